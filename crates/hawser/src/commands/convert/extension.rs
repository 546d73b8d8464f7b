//! The ConfigMap for a rule's `ExtensionRef` filter, which holds what Gateway API lacks.

use std::collections::BTreeMap;

use hawser_model::policy::{Access, AccessRule};
use hawser_model::{IpNet, Name, Policy, Protocol, QualifiedName, Route};
use hawser_translate::gateway::extension_takes_key;

use super::source::Source;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Extension {
    pub namespace: Name,
    pub data: BTreeMap<&'static str, String>,
}

/// The ConfigMaps that may give a rule this route's protection, the plainest first.
pub fn candidates(source: &Source, ingress: &QualifiedName, route: &Route) -> Vec<Extension> {
    let policy = route.policy.as_deref().cloned().unwrap_or_default();
    // A path may be exempt from its Ingress's annotations, as an ACME challenge is.
    let applies = |name: &str| match name {
        "load-balance" => true,
        "satisfy" => policy.auth.is_some(),
        "limit-rate" | "limit-rate-after" => policy.throttle.is_some(),
        _ if name.contains("opentelemetry") => policy.tracing.is_some(),
        _ if name.starts_with("auth-") => policy.auth.is_some(),
        _ if name.starts_with("limit-") => policy.limits.is_some(),
        _ if name.starts_with("upstream-hash-by") => policy.hashing.is_some(),
        _ => {
            (name.starts_with("affinity") || name.starts_with("session-"))
                && policy.affinity.is_some()
        }
    };
    let annotations = source.annotations(ingress).into_iter();
    let copied = annotations.filter(|(name, _)| extension_takes_key(name) && applies(name));
    let mut data = BTreeMap::from_iter(copied.map(|(name, value)| (name, value.to_owned())));
    // These two may come from a snippet or from the settings, so they are written from the policy.
    data.extend(policy.access.iter().flat_map(|access| ranges(access)));
    data.extend(body_limit(source, route).map(|bytes| ("proxy-body-size", size(bytes))));

    let mut all = vec![Extension { namespace: ingress.namespace.clone(), data: data.clone() }];
    let has_external_auth = policy.auth.as_ref().is_some_and(|auth| auth.external.is_some());
    if source.translator.options().config_map.is_some() && !has_external_auth {
        data.insert("enable-global-auth", "false".to_owned());
        all.push(Extension { namespace: ingress.namespace.clone(), data });
    }
    all
}

/// Names the protection of the route that a rule with this policy would lack, or have otherwise.
pub fn mismatch(source: &Source, route: &Route, converted: &Policy) -> Option<&'static str> {
    let wanted = route.policy.as_deref().cloned().unwrap_or_default();
    let satisfy_any = wanted.auth.as_ref().is_some_and(|auth| auth.satisfy_any);
    if wanted.auth != converted.auth {
        Some(
            "its auth depends on a snippet, which an ExtensionRef cannot hold; use annotations alone",
        )
    } else if !decide_alike(wanted.access.as_deref(), converted.access.as_deref(), satisfy_any) {
        Some(
            "its source ranges are more than one list of denied and one of allowed networks; simplify them",
        )
    } else if wanted.limits != converted.limits
        || body_limit(source, route) != converted.body_limit.filter(|limit| *limit > 0)
    {
        Some("its limits cannot be written in an ExtensionRef; set them with annotations alone")
    } else {
        None
    }
}

/// `None` is unlimited, as a Gateway's routes are by themselves. A gRPC stream is not measured.
fn body_limit(source: &Source, route: &Route) -> Option<u64> {
    let own = route.policy.as_ref().and_then(|policy| policy.body_limit);
    let is_grpc = route.backend().is_some_and(|id| id.mode().protocol == Protocol::Http2);
    Some(own.unwrap_or(source.settings().body_limit)).filter(|limit| *limit > 0 && !is_grpc)
}

fn size(bytes: u64) -> String {
    let unit =
        [(1 << 20, "m"), (1 << 10, "k")].into_iter().find(|(it, _)| bytes.is_multiple_of(*it));
    unit.map_or(bytes.to_string(), |(factor, unit)| format!("{}{unit}", bytes / factor))
}

fn ranges(access: &Access) -> Vec<(&'static str, String)> {
    let with = |wanted| access.rules().filter(move |(_, rule)| *rule == wanted).map(|(it, _)| it);
    let is_everyone = |network: &IpNet| network.prefix_len() == 0;
    // An allowlist denies everyone else by itself.
    let is_allowlist = with(AccessRule::Allow).next().is_some()
        && access.rules().filter(|(network, _)| is_everyone(network)).count()
            == Access::everyone().len();
    let allowed = Vec::from_iter(with(AccessRule::Allow).filter(|_| is_allowlist));
    let denied =
        Vec::from_iter(with(AccessRule::Deny).filter(|it| !(is_allowlist && is_everyone(it))));
    let lists = [("allowlist-source-range", allowed), ("denylist-source-range", denied)];
    let written = lists.into_iter().filter(|(_, networks)| !networks.is_empty());
    written
        .map(|(key, all)| (key, Vec::from_iter(all.iter().map(IpNet::to_string)).join(",")))
        .collect()
}

/// To be allowed differs from being unlisted only under `satisfy: any`.
fn decide_alike(one: Option<&Access>, other: Option<&Access>, satisfy_any: bool) -> bool {
    let [one, other] =
        [one, other].map(|it| BTreeMap::from_iter(it.into_iter().flat_map(Access::rules)));
    let decide = |rules: &BTreeMap<IpNet, AccessRule>, network: &IpNet| {
        let mut around = std::iter::successors(Some(*network), IpNet::supernet);
        around
            .find_map(|it| rules.get(&it).copied())
            .filter(|it| satisfy_any || *it == AccessRule::Deny)
    };
    one.keys().chain(other.keys()).all(|network| decide(&one, network) == decide(&other, network))
}
