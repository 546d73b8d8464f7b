//! The maps that choose a route. A request is looked up as `HOST PATH /?`, and the longest key that
//! starts it wins. If that route names a table of patterns, those are tried next.

use std::collections::BTreeMap;

use hawser_model::{Host, HostName, Model, PathMatch, PatternTable, Route, Shared, Target};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use super::{Entry, backends, policies};

pub const MAP: &str = "maps/routes.map";
pub const PASSTHROUGH_MAP: &str = "maps/passthrough.map";
pub const TCP_MAP: &str = "maps/tcp.map";
/// A request tries one shard's patterns, and skips two rules for each other shard.
pub const SHARDS: u8 = 16;

const UNSAFE_IN_VALUES: &AsciiSet = &CONTROLS.add(b' ').add(b'|').add(b'\\').add(b'%').add(b'<');
const MAX_LABEL_CHARS: usize = 128;

pub fn pattern_map(shard: u8) -> String {
    format!("maps/patterns-{shard}.map")
}

pub fn entries(name: &HostName, host: &Host) -> BTreeMap<String, String> {
    let table = host.patterns.as_ref().map(|table| {
        let start = if table.guard().is_some() { 'g' } else { 'm' };
        format!("{}:{start}{}", table.digest().bucket(SHARDS), table.digest())
    });
    let entry = |(path, route): &(PathMatch, Route)| {
        let table = table.as_deref().filter(|_| !matches!(path, PathMatch::Exact(_)));
        (key(name, path), value(name, route, table))
    };
    host.routes.iter().map(entry).collect()
}

/// In the order that they are tried.
pub fn pattern_entries(table: &Shared<PatternTable>) -> Vec<Entry> {
    let (digest, map) = (table.digest(), pattern_map(table.digest().bucket(SHARDS)));
    let guard = table.guard().map(|(limit, guard)| {
        Entry::new(&map, format!("(*LIMIT_MATCH={limit})^g{digest}{guard}"), format!("m{digest}"))
    });
    // The guard has shown that these stay far below their own limit.
    let patterns = table.routes().iter().map(|entry| {
        let key = format!(
            "(*LIMIT_MATCH=100000)^m{digest}{}",
            entry.pattern.expression(PatternTable::OFFSET)
        );
        let rewrite =
            entry.rewrite.as_ref().map(|it| format!("|={}", it.as_str().replace('$', "\\")));
        Entry::new(
            &map,
            key,
            value(table.host(), &entry.route, None) + &rewrite.unwrap_or_default(),
        )
    });
    guard.into_iter().chain(patterns).collect()
}

pub fn passthrough_entry(name: &HostName, host: &Host) -> Option<Entry> {
    Some(Entry::new(PASSTHROUGH_MAP, name, backends::name(host.passthrough.as_ref()?)))
}

pub fn tcp_entries(model: &Model) -> impl Iterator<Item = Entry> {
    model
        .tcp
        .iter()
        .map(|(port, service)| Entry::new(TCP_MAP, port, backends::name(&service.backend)))
}

/// `normalising.tera` encodes the same three characters in a request's path.
fn key(host: &HostName, path: &PathMatch) -> String {
    let encoded = path.path().replace('%', "%25").replace(' ', "%20").replace('?', "%3F");
    match path {
        PathMatch::Exact(_) => format!("{host}{encoded}/?"),
        PathMatch::Prefix { .. } => format!("{host}{}/", encoded.trim_end_matches('/')),
    }
}

/// It holds or names all of the route, so replacing it changes the route in one step.
fn value(host: &HostName, route: &Route, table: Option<&str>) -> String {
    let backend = match &route.target {
        Target::Backend(id) => backends::name(id),
        Target::NotFound => backends::NOT_FOUND.to_owned(),
        Target::Closed => backends::CLOSED.to_owned(),
    };
    let kind = match &route.policy {
        None if table.is_none() => 0,
        Some(policy) if table.is_none() && policies::is_simple(policy) => 1,
        _ => 2,
    };
    let https = if route.https_only { "s" } else { "" };
    let quiet = if route.policy.as_ref().is_some_and(|policy| policy.unlogged) { "q" } else { "" };
    let policy =
        route.policy.as_ref().map_or(policies::NONE.to_owned(), |it| it.digest().to_string());
    let origin = route.origin.as_ref().map(ToString::to_string).unwrap_or_default();
    let (table, label) = (table.unwrap_or_default(), RouteValue::label_of(route));
    format!("{kind}{https}{quiet}|{backend}|{policy}|{table}|{origin}|{host}|{label}")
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
    /// As the rule has them, and not as the request does.
    pub host: &'a str,
    pub path: &'a str,
}

impl<'a> RouteValue<'a> {
    pub fn parse(value: &'a str) -> Self {
        let mut fields = value.split('|');
        let [kind, backend, _, _, origin, host, path] =
            [(); 7].map(|()| fields.next().unwrap_or_default());
        let (namespace, name) = origin.split_once('/').unwrap_or_default();
        let (service, port) = backends::service_and_port(backend).unwrap_or_default();
        Self { unlogged: kind.ends_with('q'), backend, service, port, namespace, name, host, path }
    }

    /// Whether it is this route of its host, whatever the policy.
    pub fn describes(&self, route: &Route) -> bool {
        let origin = route.origin.as_ref().map(|it| (it.namespace.as_str(), it.name.as_str()));
        origin.unwrap_or_default() == (self.namespace, self.name)
            && route.backend().map_or("", |id| id.service.name.as_str()) == self.service
            && Self::label_of(route) == self.path
    }

    /// What tells a route's metrics from those of its host's other routes.
    pub fn write_series(&self, out: &mut String) {
        out.clear();
        out.extend([self.namespace, "|", self.name, "|", self.service, "|", self.path]);
    }

    pub fn series_of(route: &Route) -> String {
        let origin = route.origin.as_ref().map(|it| (it.namespace.as_str(), it.name.as_str()));
        let (namespace, name) = origin.unwrap_or_default();
        let service = route.backend().map_or("", |id| id.service.name.as_str());
        [namespace, name, service, &Self::label_of(route)].join("|")
    }

    fn label_of(route: &Route) -> String {
        let start: String = route.label.as_str().chars().take(MAX_LABEL_CHARS).collect();
        utf8_percent_encode(&start, UNSAFE_IN_VALUES).to_string()
    }
}
