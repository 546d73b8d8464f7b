//! The maps that choose a route. A request is looked up as `HOST PATH /?`, and the longest key that
//! starts it wins. If that route names a table of patterns, those are tried next.

use std::collections::BTreeMap;

use hawser_model::{
    Digest, Host, HostId, HostName, HostTable, Model, Origin, PathMatch, PatternRoute,
    PatternTable, Rewrite, Route, Shared, Target,
};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use super::contract::RouteField;
use super::entry::Entry;
use super::stages::Pass;
use super::{backends, gateway, policies};

pub const MAP: &str = "maps/routes.map";
pub const PASSTHROUGH_MAP: &str = "maps/passthrough.map";
pub const WILDCARDS_MAP: &str = "maps/wildcards.map";
pub const TCP_MAP: &str = "maps/tcp.map";
/// A request tries one shard's patterns, and skips two rules for each other shard.
pub const SHARDS: u8 = 16;

const UNSAFE_IN_VALUES: &AsciiSet = &CONTROLS.add(b' ').add(b'|').add(b'\\').add(b'%').add(b'<');
const MAX_LABEL_CHARS: usize = 128;
/// One step of a pattern can scan the whole path. Together these keep a guard below a millisecond,
/// and whatever needs more goes to the agent.
const GUARD_STEPS: usize = 600;
/// Far above the limit of any guard, so a pattern that has passed its guard never reaches it.
const PATTERN_STEPS: u32 = 100_000;
pub const MAX_GUARDED_PATH_BYTES: usize = 512;

pub fn pattern_map(shard: u8) -> String {
    format!("maps/patterns-{shard}.map")
}

/// Gateways' routes have a map of their own, so that no `Host` on Ingress's ports can name one.
pub fn map_of(table: HostTable) -> &'static str {
    match table {
        HostTable::Ingress => MAP,
        HostTable::Gateway(_) => gateway::ROUTES_MAP,
    }
}

/// The host's keys and values in its table's map.
pub fn entries(id: &HostId, host: &Host) -> BTreeMap<String, String> {
    let table = host.patterns.as_ref().map(table_field);
    let entry = |(path, route): &(PathMatch, Route)| {
        // An exact path outranks every pattern.
        let table = table.as_deref().filter(|_| !matches!(path, PathMatch::Exact(_)));
        (key(id, path), value(&id.name, route, table, None))
    };
    host.routes.iter().map(entry).collect()
}

/// How a route names its host's patterns.
pub(super) fn table_field(table: &Shared<PatternTable>) -> String {
    // A key that starts with `g` must pass the table's guard, which turns it into the `m` key of
    // the patterns.
    let start = if table.guard().is_some() { 'g' } else { 'm' };
    format!("{}:{start}{}", table.digest().bucket(SHARDS), table.digest())
}

/// The guard and the patterns, in the order in which they are tried.
pub fn pattern_entries(table: &Shared<PatternTable>) -> Vec<Entry> {
    let (digest, map) = (table.digest(), pattern_map(table.digest().bucket(SHARDS)));
    let guard = table.guard().map(|guard| {
        Entry::new(
            &map,
            format!("(*LIMIT_MATCH={GUARD_STEPS})^g{digest}{guard}"),
            format!("m{digest}"),
        )
    });

    let patterns = table.routes().iter().map(|entry| {
        let key = format!(
            "(*LIMIT_MATCH={PATTERN_STEPS})^m{digest}{}",
            entry.pattern.expression(PatternTable::OFFSET)
        );
        Entry::new(&map, key, value(table.host(), &entry.route, None, entry.rewrite.as_ref()))
    });
    guard.into_iter().chain(patterns).collect()
}

/// What the list of patterns would give for this entry and these groups.
pub fn matched_value(table: &PatternTable, entry: &PatternRoute, groups: &[Vec<u8>]) -> Vec<u8> {
    let mut matched = value(table.host(), &entry.route, None, None).into_bytes();
    if let Some(rewrite) = &entry.rewrite {
        matched.extend(b"|=");
        matched.extend(rewrite.expand(groups));
    }
    matched
}

/// The table of patterns that a route's value names.
pub fn table_of(value: &str) -> Option<Digest> {
    let (_shard, key) = value.split('|').nth(RouteField::Patterns as usize)?.split_once(':')?;
    key.get(1..)?.parse().ok()
}

pub fn passthrough_entry(id: &HostId, host: &Host) -> Option<Entry> {
    Some(Entry::new(PASSTHROUGH_MAP, &id.name, backends::name(host.passthrough.as_ref()?)))
}

/// Leads from a parent domain to its wildcard, if that covers names at any depth.
pub fn wildcard_entry(id: &HostId, host: &Host) -> Option<Entry> {
    let parent = id.name.as_str().strip_prefix("*.").filter(|_| host.covers_any_depth)?;
    Some(Entry::new(WILDCARDS_MAP, parent, &id.name))
}

pub fn tcp_entries(model: &Model) -> impl Iterator<Item = Entry> {
    model
        .listeners
        .tcp
        .iter()
        .map(|(port, service)| Entry::new(TCP_MAP, port, backends::name(&service.backend)))
}

/// A host's name as the rules look it up.
fn host_key(id: &HostId) -> String {
    match id.table {
        HostTable::Ingress => id.name.to_string(),
        HostTable::Gateway(table) => format!("{table}{}", id.name),
    }
}

/// An origin as the rules see it. It keys the rate limits, so no two kinds may share a form.
fn origin_field(origin: &Origin) -> String {
    match &origin.gateway {
        Some(gateway) => format!("{}/{}/{gateway}", origin.name, origin.kind.name()),
        None => origin.name.to_string(),
    }
}

/// The namespace and name of the route's origin, which are empty if it has none.
fn origin_parts(route: &Route) -> (&str, &str) {
    let name = route.origin.as_ref().map(|origin| &origin.name);
    name.map(|name| (name.namespace.as_str(), name.name.as_str())).unwrap_or_default()
}

fn key(id: &HostId, path: &PathMatch) -> String {
    let host = host_key(id);
    let encoded = policies::path_as_key(path.path());
    match path {
        PathMatch::Exact(_) => format!("{host}{encoded}/?"),
        PathMatch::Prefix { .. } => format!("{host}{}/", encoded.trim_end_matches('/')),
    }
}

/// The value holds or names all of the route, so replacing it changes the route in one step.
pub fn value(
    host: &HostName,
    route: &Route,
    table: Option<&str>,
    rewrite: Option<&Rewrite>,
) -> String {
    let backend = match &route.target {
        Target::Backend(id) => backends::name(id),
        Target::NotFound => backends::NOT_FOUND.to_owned(),
        Target::Invalid => backends::INVALID.to_owned(),
        // The rules replace a choice or a split, and refuse the request if they cannot.
        Target::Closed | Target::Choice(_) | Target::Split(_) => backends::CLOSED.to_owned(),
    };
    // The kind says where the request leaves the rules: 0 has no policy, 1 has a simple one, 3
    // takes the short pass and 2 the full one. A letter says who chooses another route, by the
    // digest in the policy's place.
    let digest = route.policy.as_ref().map(Shared::digest);
    let (kind, digest) = match (&route.target, &route.policy) {
        (Target::Choice(choice), _) if choice.has_patterns() => ('a', Some(choice.digest())),
        (Target::Choice(choice), _) => ('c', Some(choice.digest())),
        (Target::Split(split), _) => ('w', Some(split.digest())),
        (_, None) if table.is_none() => ('0', digest),
        (_, Some(policy)) if table.is_none() => match Pass::of(policy) {
            Pass::Simple => ('1', digest),
            // A route that only answers, such as with 404, must not leave the rules early, since
            // its answer is given at their end.
            Pass::Short { .. } if route.backend().is_some() => ('3', digest),
            Pass::Short { .. } | Pass::Full => ('2', digest),
        },
        _ => ('2', digest),
    };
    let https = if route.https_only { "s" } else { "" };
    let quiet = if route.policy.as_ref().is_some_and(|policy| policy.unlogged) { "q" } else { "" };
    let policy = digest.map_or(policies::NONE.to_owned(), |digest| digest.to_string());
    let field = |field: &RouteField| match field {
        RouteField::Kind => Some(format!("{kind}{https}{quiet}")),
        RouteField::Backend => Some(backend.clone()),
        RouteField::Policy => Some(policy.clone()),
        RouteField::Patterns => Some(table.unwrap_or_default().to_owned()),
        RouteField::Origin => Some(route.origin.as_ref().map(origin_field).unwrap_or_default()),
        RouteField::Host => Some(host.to_string()),
        RouteField::Path => Some(RouteValue::label_of(route)),
        // `map_regm` replaces `\1` with the pattern's group.
        RouteField::Rewrite => {
            rewrite.map(|rewrite| format!("={}", rewrite.as_str().replace('$', "\\")))
        }
    };
    Vec::from_iter(RouteField::ALL.iter().filter_map(field)).join("|")
}

/// A route as HAProxy reports it. Fields are empty when unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RouteValue<'a> {
    pub unlogged: bool,
    pub backend: &'a str,
    pub service: &'a str,
    pub port: &'a str,
    pub namespace: &'a str,
    pub name: &'a str,
    /// The kind and the Gateway of a route of Gateway API. Both are empty for an Ingress.
    pub kind: &'a str,
    pub gateway: &'a str,
    /// The host and path of the rule, and not of the request.
    pub host: &'a str,
    pub path: &'a str,
}

impl<'a> RouteValue<'a> {
    pub fn parse(value: &'a str) -> Self {
        let mut fields = [""; RouteField::ALL.len()];
        fields.iter_mut().zip(value.split('|')).for_each(|(slot, text)| *slot = text);
        let [flags, backend, origin, host, path] = [
            RouteField::Kind,
            RouteField::Backend,
            RouteField::Origin,
            RouteField::Host,
            RouteField::Path,
        ]
        .map(|field| fields.get(field as usize).copied().unwrap_or_default());
        let mut origin = origin.splitn(4, '/');
        let [namespace, name, kind, gateway] = [(); 4].map(|()| origin.next().unwrap_or_default());
        let (service, port) = backends::service_and_port(backend).unwrap_or_default();
        Self {
            unlogged: flags.ends_with('q'),
            backend,
            service,
            port,
            namespace,
            name,
            kind,
            gateway,
            host,
            path,
        }
    }

    /// Whether this value is that route of its host, whatever the policy.
    pub fn describes(&self, route: &Route) -> bool {
        let gateway = route.origin.as_ref().and_then(|it| Some((it.kind, it.gateway.as_ref()?)));
        origin_parts(route) == (self.namespace, self.name)
            && gateway.map_or(self.gateway.is_empty(), |(kind, gateway)| {
                let parts = (gateway.namespace.as_str(), gateway.name.as_str());
                kind.name() == self.kind && self.gateway.split_once('/') == Some(parts)
            })
            && route.backend().map_or("", |id| id.service.name.as_str()) == self.service
            && Self::label_of(route) == self.path
    }

    /// Writes the key that tells a route's metrics from those of its host's other routes.
    pub fn write_series(&self, out: &mut String) {
        out.clear();
        out.extend([self.namespace, "|", self.name, "|", self.service, "|", self.path]);
        if !self.gateway.is_empty() {
            out.extend(["|", self.kind, "|", self.gateway]);
        }
    }

    /// The key that [`Self::write_series`] gives for this route.
    pub fn series_of(route: &Route) -> String {
        let (namespace, name) = origin_parts(route);
        let service = route.backend().map_or("", |id| id.service.name.as_str());
        let key = [namespace, name, service, &Self::label_of(route)].join("|");
        match &route.origin {
            Some(Origin { kind, gateway: Some(gateway), .. }) => {
                format!("{key}|{}|{gateway}", kind.name())
            }
            _ => key,
        }
    }

    fn label_of(route: &Route) -> String {
        let start: String = route.label.as_str().chars().take(MAX_LABEL_CHARS).collect();
        utf8_percent_encode(&start, UNSAFE_IN_VALUES).to_string()
    }
}
