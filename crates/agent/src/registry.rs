//! The policies, and the tables of patterns and of routes, that HAProxy may ask about, by digest.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::sync::{Arc, PoisonError, RwLock};
use std::time::{Duration, Instant};

use hawser_model::{
    Choice, Digest, HostId, Model, PatternTable, Policy, RouteTable, Shared, Target, Touched,
};

/// A request that read its route just before a change may still ask about the old policy: after its
/// script, say, which can wait for a thread, it asks about auth.
const KEPT_FOR: Duration = Duration::from_secs(90);
const MAX_RETIRED: usize = 20_000;

#[derive(Clone, Default)]
pub struct PolicyRegistry(Arc<RwLock<Registry>>);

#[derive(Default)]
struct Registry {
    /// Each policy, with the number of times that `of_hosts`, `replaced` and `retired` hold it.
    all: HashMap<Digest, (Asked, usize)>,
    of_hosts: BTreeMap<HostId, Vec<Digest>>,
    /// Policies that have left the model, though HAProxy may not have heard of that yet.
    replaced: BTreeMap<HostId, Vec<Digest>>,
    /// Policies that HAProxy's routes no longer name, each with the time since when.
    retired: VecDeque<(Instant, Digest)>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Asked {
    Policy(Shared<Policy>),
    Patterns(Shared<PatternTable>),
    Routes(Shared<RouteTable>),
    Choice(Shared<Choice>),
}

impl Asked {
    fn digest(&self) -> Digest {
        match self {
            Self::Policy(policy) => policy.digest(),
            Self::Patterns(table) => table.digest(),
            Self::Routes(table) => table.digest(),
            Self::Choice(choice) => choice.digest(),
        }
    }
}

impl PolicyRegistry {
    /// Adds the policies of the touched hosts. Call it before HAProxy gets the model.
    pub fn expect(&self, model: &Model, touched: &Touched) {
        let registry = &mut *self.0.write().unwrap_or_else(PoisonError::into_inner);

        for name in &touched.hosts {
            let host = model.hosts.get(name);
            let routes = host.into_iter().flat_map(|host| host.all_routes());
            let policies = routes
                .filter_map(|route| route.policy.clone())
                .filter(|policy| needs_agent(policy));
            let costly =
                host.and_then(|host| host.patterns.clone()).filter(|table| table.guard().is_some());
            let choices = host.iter().flat_map(|host| &host.routes).filter_map(|(_, route)| {
                match &route.target {
                    Target::Choice(choice) if choice.has_patterns() => Some(choice.clone()),
                    _ => None,
                }
            });
            let policies = BTreeSet::from_iter(
                policies
                    .map(Asked::Policy)
                    .chain(choices.map(Asked::Choice))
                    .chain(costly.map(Asked::Patterns))
                    .chain(host.and_then(|host| host.route_table.clone()).map(Asked::Routes)),
            );
            let digests = Vec::from_iter(policies.iter().map(Asked::digest));
            if registry.of_hosts.get(name).map_or(&[][..], Vec::as_slice) == digests {
                continue;
            }
            for policy in policies {
                let (_, holders) =
                    registry.all.entry(policy.digest()).or_insert_with(|| (policy.clone(), 0));
                *holders += 1;
            }
            let before = match digests.is_empty() {
                true => registry.of_hosts.remove(name),
                false => registry.of_hosts.insert(name.clone(), digests),
            };
            // If a host has changed several times since `confirm`, HAProxy is only known to run its
            // oldest version.
            if registry.replaced.contains_key(name) {
                registry.retire(before.unwrap_or_default());
            } else {
                registry.replaced.insert(name.clone(), before.unwrap_or_default());
            }
        }
    }

    /// Begins to forget the policies that were replaced. Call it once HAProxy runs the model.
    pub fn confirm(&self) {
        let registry = &mut *self.0.write().unwrap_or_else(PoisonError::into_inner);
        let replaced = std::mem::take(&mut registry.replaced);
        registry.retire(replaced.into_values().flatten().collect());
    }

    pub(crate) fn get(&self, digest: Digest) -> Option<Shared<Policy>> {
        let Asked::Policy(policy) = self.find(digest)? else { return None };
        Some(policy)
    }

    pub(crate) fn patterns(&self, digest: Digest) -> Option<Shared<PatternTable>> {
        let Asked::Patterns(table) = self.find(digest)? else { return None };
        Some(table)
    }

    pub(crate) fn routes(&self, digest: Digest) -> Option<Shared<RouteTable>> {
        let Asked::Routes(table) = self.find(digest)? else { return None };
        Some(table)
    }

    pub(crate) fn choice(&self, digest: Digest) -> Option<Shared<Choice>> {
        let Asked::Choice(choice) = self.find(digest)? else { return None };
        Some(choice)
    }

    fn find(&self, digest: Digest) -> Option<Asked> {
        let registry = self.0.read().unwrap_or_else(PoisonError::into_inner);
        registry.all.get(&digest).map(|(asked, _)| asked.clone())
    }
}

impl Registry {
    fn retire(&mut self, digests: Vec<Digest>) {
        let now = Instant::now();
        self.retired.extend(digests.into_iter().map(|digest| (now, digest)));
        while let Some(&(since, digest)) = self.retired.front()
            && (self.retired.len() > MAX_RETIRED || now - since > KEPT_FOR)
        {
            self.retired.pop_front();
            if let Some((_, holders)) = self.all.get_mut(&digest) {
                *holders -= 1;
                if *holders == 0 {
                    self.all.remove(&digest);
                }
            }
        }
    }
}

fn needs_agent(policy: &Policy) -> bool {
    let Policy {
        script,
        auth,
        mirror,
        error_pages,
        reroute,
        filters,
        client_check: _,
        header_limit: _,
        header_room: _,
        body_limit: _,
        stream_body: _,
        cors: _,
        redirect_with_port: _,
        tls_backend: _,
        canary: _,
        fallback: _,
        limits: _,
        access: _,
        affinity: _,
        hashing: _,
        connect_timeout: _,
        idle_timeout: _,
        resend_any_method: _,
        close_backend_connection: _,
        replacements: _,
        throttle: _,
        unlogged: _,
        tracing: _,
    } = policy;
    reroute.is_some()
        || script.is_some()
        || auth.is_some()
        || mirror.is_some()
        || error_pages.is_some()
        || filters.as_ref().is_some_and(|it| !it.mirrors.is_empty())
}
