//! Where to send requests, so that each route gets some.

use std::collections::BTreeSet;

use hawser_model::{HostId, HostName, Model, Route, encode_path};

/// Stands for any name where a rule has a wildcard, or no host.
const ANY_LABEL: &str = "hawser-compare";

/// What is appended to the literal start of a pattern, in the hope of a path that matches it.
const GUESSED_ENDINGS: [&str; 7] = ["", "/", "1", "a", "1/", "a/", "/a"];

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Target {
    pub host: String,
    pub path: String,
    pub ingress: String,
    /// The `Origin` header of the CORS preflight. If the route lists origins, it is one of those.
    pub origin: String,
}

/// Also returns a line about each pattern for which no path is known.
pub fn of(model: &Model) -> (BTreeSet<Target>, Vec<String>) {
    let (mut targets, mut missed) = (BTreeSet::new(), Vec::new());
    for (HostId { name, .. }, host) in &model.hosts {
        let of_paths = host.routes.iter().map(|(_, route)| (route.label.as_str(), route));
        targets.extend(of_paths.filter_map(|(path, route)| Target::new(name, path, route)));
        for entry in host.patterns.iter().flat_map(|table| table.routes()) {
            let start = entry.pattern.literal_start();
            let guesses = GUESSED_ENDINGS.map(|ending| start.clone() + ending);
            let fits =
                |path: &&String| matches!(entry.pattern.captures(path.as_bytes()), Ok(Some(_)));
            match (
                guesses.iter().filter(|path| path.starts_with('/')).find(fits),
                &entry.route.origin,
            ) {
                (Some(path), _) => targets.extend(Target::new(name, path, &entry.route)),
                (None, Some(origin)) => missed.push(format!(
                    "pattern {:?} of host {name} ({origin}): no path is known to match it",
                    entry.pattern.source()
                )),
                (None, None) => {}
            }
        }
    }
    (targets, missed)
}

impl Target {
    fn new(name: &HostName, path: &str, route: &Route) -> Option<Self> {
        let host = match name.is_catch_all() {
            true => format!("{ANY_LABEL}.invalid"),
            false => name.as_str().replace('*', ANY_LABEL),
        };
        let cors = route.policy.as_ref().and_then(|policy| policy.cors.as_ref());
        let allowed = cors.and_then(|cors| cors.origins.as_ref()?.first());
        Some(Self {
            ingress: route.origin.as_ref().filter(|_| path.starts_with('/'))?.name.to_string(),
            origin: allowed.map_or(format!("https://{host}"), |origin| {
                origin.as_str().replace('*', ANY_LABEL)
            }),
            path: encode_path(path.as_bytes()),
            host,
        })
    }
}
