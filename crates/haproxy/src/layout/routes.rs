//! The routes map. A request is looked up as `HOST PATH /?`, and the longest key that starts it wins.

use std::collections::BTreeMap;

use hawser_model::{Host, HostName, PathMatch, Route, Target};

use super::backends;

pub const MAP: &str = "maps/routes.map";

pub fn entries(name: &HostName, host: &Host) -> BTreeMap<String, String> {
    host.routes.iter().map(|(path, route)| (key(name, path), value(route))).collect()
}

/// `request-checks.tera` encodes the same three characters in a request's path.
fn key(host: &HostName, path: &PathMatch) -> String {
    let encoded = path.path().replace('%', "%25").replace(' ', "%20").replace('?', "%3F");
    match path {
        PathMatch::Exact(_) => format!("{host}{encoded}/?"),
        PathMatch::Prefix { .. } => format!("{host}{}/", encoded.trim_end_matches('/')),
    }
}

/// `BACKEND|FLAGS|ORIGIN`. It holds all of the route, so replacing it changes the route in one step.
fn value(route: &Route) -> String {
    let backend = match &route.target {
        Target::Backend(id) => backends::name(id),
        Target::NotFound => backends::NOT_FOUND.to_owned(),
        Target::Closed => backends::CLOSED.to_owned(),
    };
    let flags = if route.https_only { "s" } else { "" };
    let origin = route.origin.as_ref().map(ToString::to_string).unwrap_or_default();
    format!("{backend}|{flags}|{origin}")
}

/// The backend and origin in a map value.
pub fn parse_value(value: &str) -> (&str, &str) {
    let mut fields = value.split('|');
    (fields.next().unwrap_or_default(), fields.nth(1).unwrap_or_default())
}
