use std::iter;

use crate::{BackendId, Condition, HostName, Origin, Policy, Request, Shared, TooComplex, UrlPath};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Route {
    /// `None` for the route that takes unmatched requests on a host that no object owns.
    pub origin: Option<Origin>,
    /// The path as the origin wrote it, for logs and metrics.
    pub label: UrlPath,
    pub target: Target,
    /// Plain HTTP is sent to HTTPS.
    pub https_only: bool,
    /// `None` when the global settings are all there is, which costs a request nothing.
    pub policy: Option<Shared<Policy>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    Backend(BackendId),
    /// 404, unless the policy answers.
    NotFound,
    /// 503, because the route cannot be served the way that its owner asked.
    Closed,
    /// 500, because the route names a backend that it cannot have.
    Invalid,
    /// Another route, by the request's method, headers or query.
    Choice(Shared<Choice>),
    /// Another route, at random.
    Split(Shared<Split>),
}

/// Routes that share a path. The first whose conditions all hold wins, and the last has none.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Choice {
    pub host: HostName,
    /// None of these routes is a choice itself.
    pub options: Vec<(Vec<Condition>, Route)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Split {
    pub host: HostName,
    /// Each route with its part of [`Split::WHOLE`]. None is a choice or a split itself.
    pub shares: Vec<(u32, Route)>,
}

impl Choice {
    pub fn choose(&self, request: &Request) -> Result<Option<&Route>, TooComplex> {
        for (conditions, route) in &self.options {
            if Condition::all_hold(conditions, request)? {
                return Ok(Some(route));
            }
        }
        Ok(None)
    }

    pub fn has_patterns(&self) -> bool {
        self.options.iter().flat_map(|(conditions, _)| conditions).any(Condition::has_pattern)
    }
}

impl Split {
    pub const WHOLE: u32 = 1_000_000;

    /// Turns weights into shares that add up exactly. A weight of zero gets nothing.
    pub fn by_weight(host: HostName, weighted: Vec<(u32, Route)>) -> Self {
        let total: u64 = weighted.iter().map(|(weight, _)| u64::from(*weight)).sum();
        let (mut weight_so_far, mut given) = (0, 0);
        let shares = weighted.into_iter().filter_map(|(weight, route)| {
            weight_so_far += u64::from(weight);
            let until = (weight_so_far * u64::from(Self::WHOLE)).checked_div(total)? as u32;
            let share = until - std::mem::replace(&mut given, until);
            (share > 0).then_some((share, route))
        });
        Self { host, shares: shares.collect() }
    }

    /// The route for a number below [`Self::WHOLE`].
    pub fn route_for(&self, mut drawn: u32) -> Option<&Route> {
        self.shares.iter().find_map(|(share, route)| {
            let is_within = drawn < *share;
            drawn = drawn.saturating_sub(*share);
            is_within.then_some(route)
        })
    }
}

impl Route {
    /// Whether it only stands in for a route that a script is to choose.
    pub fn is_stand_in(&self) -> bool {
        self.policy.as_ref().is_some_and(|policy| policy.reroute.is_some())
    }

    /// This route, and all that its choice or split can lead to.
    pub fn with_alternatives(&self) -> impl Iterator<Item = &Self> {
        let below = self.alternatives().flat_map(|it| iter::once(it).chain(it.alternatives()));
        iter::once(self).chain(below)
    }

    fn alternatives(&self) -> impl Iterator<Item = &Self> {
        let (options, shares) = match &self.target {
            Target::Choice(choice) => (choice.options.as_slice(), &[][..]),
            Target::Split(split) => (&[][..], split.shares.as_slice()),
            _ => (&[][..], &[][..]),
        };
        options.iter().map(|(_, route)| route).chain(shares.iter().map(|(_, route)| route))
    }

    pub fn backend(&self) -> Option<&BackendId> {
        match &self.target {
            Target::Backend(id) => Some(id),
            _ => None,
        }
    }

    /// The route's own backend, and those that its policy may send a request to.
    pub fn backends(&self) -> impl Iterator<Item = &BackendId> {
        self.backend().into_iter().chain(self.policy.iter().flat_map(|policy| policy.backends()))
    }
}
