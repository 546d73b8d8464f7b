//! Where to send requests, so that each route gets some.

use std::collections::BTreeSet;

use hawser_controller::explanation::GatewayRoute;
use hawser_model::{
    Condition, Host, HostId, HostName, HostTable, ListenerMode, Pattern, QualifiedName, Route,
    encode_path,
};
use hawser_translate::Translator;

/// Stands for any name where a rule has a wildcard, or no host.
const ANY_LABEL: &str = "hawser-compare";

/// What is appended to the literal start of a pattern, in the hope of a path that matches it.
const GUESSED_ENDINGS: [&str; 7] = ["", "/", "1", "a", "1/", "a/", "/a"];

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Target {
    pub host: String,
    pub path: String,
    pub ingress: String,
    pub route: Option<GatewayRoute>,
    /// The `Origin` header of the CORS preflight. If the route lists origins, it is one of those.
    pub origin: String,
}

/// Also returns a line about each rule for which no request is known. With `only`, the routes of
/// that Gateway are all that count.
pub fn of(
    translator: &Translator,
    only: Option<&QualifiedName>,
) -> (BTreeSet<Target>, Vec<String>) {
    let ports = translator.gateways().ports().filter(|it| [80, 443].contains(&it.port.number));
    let reachable = BTreeSet::from_iter(ports.map(|port| port.hosts).chain([HostTable::Ingress]));
    let (mut targets, mut missed) = (BTreeSet::new(), Vec::new());
    let mut asked = BTreeSet::new();
    for (HostId { table, name }, host) in &translator.model().hosts {
        let is_http = host.listener.as_ref().is_none_or(|it| it.mode == ListenerMode::Requests);
        for (route, pattern, needs_more) in rules(host) {
            let Some(origin) = &route.origin else { continue };
            if only.is_some_and(|only| origin.gateway.as_deref() != Some(only)) {
                continue;
            }
            let label = route.label.as_str();
            let (rule, path) = match pattern {
                Some(it) => (format!("pattern {:?}", it.source()), guess(it)),
                None => (format!("path {label:?}"), Some(label.to_owned())),
            };
            let obstacle = match path {
                _ if !is_http || !reachable.contains(table) => "it is not HTTP on port 80 or 443",
                _ if needs_more => "it needs a certain method, header or parameter",
                None => "no path is known to match it",
                Some(path) => {
                    // A converted route would only repeat the requests of its Ingress.
                    let is_new = asked.insert((name, path.clone())) || origin.gateway.is_none();
                    targets.extend(Target::new(name, &path, route).filter(|_| is_new));
                    continue;
                }
            };
            let line = format!("{rule} of host {name} ({origin}): {obstacle}");
            missed.extend((origin.gateway.is_none() || !missed.contains(&line)).then_some(line));
        }
    }
    (targets, missed)
}

/// Each route with its path's pattern, and whether it asks more of a request than a path.
fn rules(host: &Host) -> Vec<(&Route, Option<&Pattern>, bool)> {
    let mut all = Vec::new();
    for (_, route) in &host.routes {
        let hawser_model::Target::Choice(choice) = &route.target else {
            all.push((route, None, false));
            continue;
        };
        all.extend(choice.options.iter().map(|(conditions, route)| {
            let pattern = conditions.iter().find_map(|it| match it {
                Condition::Path(pattern) => Some(pattern),
                _ => None,
            });
            let is_met = |it: &Condition| matches!(it, Condition::Path(_) | Condition::Tls(_));
            (route, pattern, !conditions.iter().all(is_met))
        }));
    }
    let of_patterns = host.patterns.iter().flat_map(|table| table.routes());
    all.extend(of_patterns.map(|entry| (&entry.route, Some(&entry.pattern), false)));
    all
}

fn guess(pattern: &Pattern) -> Option<String> {
    let start = pattern.literal_start();
    let fits = |path: &String| matches!(pattern.captures(path.as_bytes()), Ok(Some(_)));
    let guesses = GUESSED_ENDINGS.map(|ending| start.clone() + ending);
    guesses.into_iter().filter(|path| path.starts_with('/')).find(fits)
}

impl Target {
    fn new(name: &HostName, path: &str, route: &Route) -> Option<Self> {
        let host = match name.is_catch_all() {
            true => format!("{ANY_LABEL}.invalid"),
            false => name.as_str().replace('*', ANY_LABEL),
        };
        let cors = route.policy.as_ref().and_then(|policy| policy.cors.as_ref());
        let allowed = cors.and_then(|cors| cors.origins.as_ref()?.first());
        let owner = route.origin.as_ref().filter(|_| path.starts_with('/'))?;
        let filter = route.policy.as_ref().and_then(|it| it.filters.as_ref()?.cors.as_ref());
        let of_filter = filter.and_then(|cors| cors.origins.as_ref()?.first()).map(|it| {
            format!("{}://{}:{}", if it.https { "https" } else { "http" }, it.host, it.port)
        });
        let allowed = allowed.map(|origin| origin.as_str().to_owned()).or(of_filter);
        Some(Self {
            ingress: if owner.gateway.is_none() { owner.name.to_string() } else { String::new() },
            route: GatewayRoute::of(owner),
            origin: allowed
                .map_or(format!("https://{host}"), |origin| origin.replace('*', ANY_LABEL)),
            path: encode_path(path.as_bytes()),
            host,
        })
    }
}
