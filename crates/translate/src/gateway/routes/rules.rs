//! A route's rules, as the routes that each of their matches leads to.

use std::sync::Arc;
use std::time::Duration;

use hawser_model::policy::{Affinity, Filters};
use hawser_model::script::Script;
use hawser_model::{
    BackendId, BackendMode, Balance, Origin, OriginKind, Policy, Route, Shared, Target, encode_path,
};
use hawser_nginx::quoted;

use super::backends::{self, PolicyUses, Setting};
use super::filters::{FilterReader, Filtered};
use super::matches::Match;
use super::timing::Timing;
use crate::gateway::api;
use crate::gateway::fault::Fault;
use crate::gateway::input::Object;
use crate::gateway::references::Referrer;
use crate::report::{Field, Kind};

/// A gRPC stream may rightly be silent for long, and a GRPCRoute has no field to say so.
const GRPC_IDLE_TIMEOUT: Duration = Duration::from_secs(3600);

/// One match of one rule.
#[derive(Debug, PartialEq, Eq)]
pub struct Entry {
    pub matched: Match,
    /// There is at least one, and each weight is above zero.
    pub weighted: Vec<(u32, Route)>,
}

impl Entry {
    /// Whether some client is kept from its backends on purpose.
    pub fn protects(&self) -> bool {
        let keeps_out = |it: &Policy| it.access.is_some() || it.auth.is_some();
        let mut routes = self.weighted.iter().map(|(_, route)| route);
        routes.any(|it| it.target == Target::Closed || it.policy.as_deref().is_some_and(keeps_out))
    }
}

/// What is wrong with a route's rules, wherever it is attached.
#[derive(Default, PartialEq, Eq)]
pub struct Findings {
    pub has_valid_rule: bool,
    pub invalid: Vec<Fault>,
    pub unresolved: Vec<Fault>,
    pub policy_uses: PolicyUses,
}

/// One backend of a rule, with all the filters that its requests meet.
struct Share {
    weight: u32,
    backend: Option<BackendId>,
    filtered: Filtered,
}

struct RuleReader<'x, 'a, 'r> {
    filters: FilterReader<'x, 'a, 'r>,
    route: &'x Object<api::Route>,
    origin: Origin,
}

pub fn translate(
    referrer: &mut Referrer,
    route: &Object<api::Route>,
    setting: &Setting,
    findings: &mut Findings,
) -> Arc<[Entry]> {
    let Findings { has_valid_rule, invalid, unresolved, policy_uses: uses } = findings;

    let (kind, name) = (origin_kind(referrer.from.kind), referrer.from.name.clone());
    let origin = Origin { kind, name, gateway: Some(setting.parent.gateway.clone()) };
    let mut reader =
        RuleReader { filters: FilterReader { referrer, setting, uses, unresolved }, route, origin };
    // An HTTPRoute without rules has one, which matches everything and has no backend.
    let implied = [api::Rule::default()];
    let rules = route.spec.rules.as_deref().unwrap_or(&implied);
    *has_valid_rule |= rules.is_empty() && route.unreadable.is_none();

    let mut entries = Vec::new();
    for (at, rule) in rules.iter().enumerate() {
        let field = format!("rules[{at}]");
        match reader.rule(rule, &field) {
            Ok(valid) => {
                *has_valid_rule = true;
                entries.extend(valid);
            }
            Err(fault) => {
                invalid.push(fault);
                entries.extend(reader.refusing(rule));
            }
        }
    }
    for faults in [invalid, reader.filters.unresolved] {
        faults.sort();
        faults.dedup();
    }
    entries.into()
}

impl RuleReader<'_, '_, '_> {
    fn rule(&mut self, rule: &api::Rule, field: &str) -> Result<Vec<Entry>, Fault> {
        if let Some(cause) = &self.route.unreadable {
            return Err(Fault::unsupported("rules", cause));
        }
        if let Some(name) = rule.unknown.keys().next() {
            return Err(Fault::unsupported(
                field,
                format!("the field {} is not supported; remove it", quoted(name)),
            ));
        }
        let matches = rule.matches.iter().enumerate();
        let matches = matches.map(|(at, it)| {
            Match::new(it).map_err(|it| it.below(format_args!("{field}.matches[{at}]")))
        });
        let mut matches = matches.collect::<Result<Vec<_>, _>>()?;
        matches.extend(rule.matches.is_empty().then(Match::everything));
        let timing = Timing::new(rule).map_err(|fault| fault.below(field))?;
        let shares = self.shares(rule, field)?;

        let entry = |matched: Match| {
            let route = |share: &Share| {
                Some((share.weight, self.route(share, &matched, timing, shares.len() > 1)?))
            };
            let weighted =
                shares.iter().map(route).collect::<Option<Box<_>>>().ok_or_else(|| {
                    Fault::unsupported(
                        field,
                        "ReplacePrefixMatch needs a prefix; give each match the type PathPrefix",
                    )
                })?;
            Ok(Entry { matched, weighted: weighted.into() })
        };
        matches.into_iter().map(entry).collect()
    }

    /// An invalid rule keeps its requests, or they would fall to a rule that lacks its filters. A match
    /// that is itself invalid is widened for that only if the rule may protect something.
    fn refusing(&self, rule: &api::Rule) -> Vec<Entry> {
        const HARMLESS: [&str; 6] = [
            "RequestHeaderModifier",
            "ResponseHeaderModifier",
            "RequestMirror",
            "RequestRedirect",
            "URLRewrite",
            "CORS",
        ];
        let mut filters =
            rule.filters.iter().chain(rule.backend_refs.iter().flat_map(|it| &it.filters));
        let may_protect = self.route.unreadable.is_some()
            || filters.any(|filter| !HARMLESS.contains(&filter.r#type.as_str()));
        let matches = rule.matches.iter().filter_map(|it| {
            Match::new(it).ok().or_else(|| may_protect.then(|| Match::around(it)))
        });
        let entry = |matched: Match| {
            let route = self.bare_route(&matched, self.no_backend());
            Entry { matched, weighted: vec![(1, route)] }
        };
        matches.chain(rule.matches.is_empty().then(Match::everything)).map(entry).collect()
    }

    /// Without any backend that has weight, the filters still apply.
    fn shares(&mut self, rule: &api::Rule, field: &str) -> Result<Vec<Share>, Fault> {
        let common = self.filters.read(Filtered::default(), &rule.filters, field)?;
        let mut shares = Vec::new();
        for (at, written) in rule.backend_refs.iter().enumerate() {
            let field = format!("{field}.backendRefs[{at}]");
            let filtered = self.filters.read(common.clone(), &written.filters, &field)?;
            let FilterReader { referrer, setting, uses, unresolved } = &mut self.filters;
            let backend = backends::resolve(referrer, &written.target, setting, uses)
                .unwrap_or_else(|fault| {
                    unresolved.push(fault.below(&field));
                    None
                });
            if let Some(backend) = &backend {
                let subject = self.route.subject(referrer.from.kind, &referrer.from.name);
                referrer.reader.check_backend(&subject, backend, || Field::spec(&field));
            }
            shares.push(Share { weight: written.weight.unwrap_or(1), backend, filtered });
        }
        shares.retain(|share| share.weight > 0);
        if shares.is_empty() {
            shares.push(Share { weight: 1, backend: None, filtered: common });
        }
        Ok(shares)
    }

    /// Returns `None` if a filter replaces a prefix that the match does not have.
    fn route(
        &self,
        share: &Share,
        matched: &Match,
        timing: Timing,
        is_split: bool,
    ) -> Option<Route> {
        let Filtered { steps, cors, path, redirect, mirrors, extension, is_closed } =
            &share.filtered;
        if *is_closed {
            return Some(self.bare_route(matched, Target::Closed));
        }
        let path = match path {
            Some(path) => Some(path.for_match(matched)?),
            None => None,
        };
        let filters = Filters {
            cors: cors.clone(),
            path,
            redirect: redirect.clone(),
            mirrors: mirrors.clone(),
            deadline: timing.deadline,
        };
        let (is_grpc, setting) = (self.origin.kind == OriginKind::GrpcRoute, self.filters.setting);
        let mut policy = Policy {
            filters: (filters != Filters::default()).then(|| Box::new(filters)),
            idle_timeout: timing.idle.or(is_grpc.then_some(GRPC_IDLE_TIMEOUT)),
            resend_any_method: timing.retry.is_some(),
            // Ingress's ports would otherwise limit and hold bodies as ingress-nginx does.
            body_limit: setting.parent.is_shared.then_some(0),
            stream_body: is_grpc || setting.parent.is_shared,
            ..Policy::default()
        };
        let (mut script, mut balance) = (Script::default(), Balance::RoundRobin);
        if let Some(base) = extension {
            let Policy {
                body_limit,
                limits,
                access,
                auth,
                affinity,
                hashing,
                throttle,
                tracing,
                ..
            } = base.policy.clone();
            let affinity =
                affinity.map(|it| if base.cookie_has_path { it } else { with_path(it, matched) });
            policy = Policy {
                body_limit: body_limit.or(policy.body_limit),
                limits,
                access,
                auth,
                affinity,
                hashing,
                throttle,
                tracing,
                ..policy
            };
            script.route.push(base.steps[1].clone());
            // One cookie serves all the Services of a split.
            balance = if is_split && base.mode.balance.is_sticky() {
                Balance::SharedCookie
            } else {
                base.mode.balance
            };
        }
        script.route.push(Shared::new(steps.clone()));
        policy.script = script.share();

        let target = share.backend.as_ref().map_or_else(
            || self.no_backend(),
            |backend| {
                let retry = timing.retry.unwrap_or(backend.mode().retry);
                Target::Backend(backend.with_mode(&Shared::new(BackendMode {
                    balance,
                    retry,
                    ..backend.mode().clone()
                })))
            },
        );
        Some(Route { policy: policy.share(), ..self.bare_route(matched, target) })
    }

    fn bare_route(&self, matched: &Match, target: Target) -> Route {
        Route {
            origin: Some(self.origin.clone()),
            label: matched.label.clone(),
            target,
            https_only: false,
            policy: None,
        }
    }

    /// gRPC clients take 503 for `UNAVAILABLE`, which is what Gateway API asks for there.
    fn no_backend(&self) -> Target {
        if self.origin.kind == OriginKind::GrpcRoute { Target::Closed } else { Target::Invalid }
    }
}

/// Limits the cookie to the match's path, as far as a cookie can name it.
fn with_path(mut affinity: Box<Affinity>, matched: &Match) -> Box<Affinity> {
    let path = Some(encode_path(matched.path.path().as_bytes())).filter(|path| !path.contains(';'));
    let attributes = format!("; Path={}{}", path.as_deref().unwrap_or("/"), affinity.attributes);
    affinity.attributes = attributes.parse().unwrap_or(affinity.attributes);
    affinity
}

fn origin_kind(kind: Kind) -> OriginKind {
    match kind {
        Kind::GrpcRoute => OriginKind::GrpcRoute,
        Kind::TlsRoute => OriginKind::TlsRoute,
        Kind::TcpRoute => OriginKind::TcpRoute,
        Kind::UdpRoute => OriginKind::UdpRoute,
        _ => OriginKind::HttpRoute,
    }
}
