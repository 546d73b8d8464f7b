//! Chooses a route by patterns where HAProxy could not do so cheaply.

use std::time::{Duration, Instant};

use hawser_haproxy::spoe::{Variables, answer, pattern_answer, route_answer};
use hawser_model::script::{Effects, Status};
use hawser_model::{Choice, Condition, PatternTable, Request, TooComplex};

/// Each pattern is limited alone, and a host may have hundreds.
const DEADLINE: Duration = Duration::from_secs(2);

/// The namespace that wrote the first costly pattern, and so pays for trying them.
pub fn tenant(table: &PatternTable) -> &str {
    let costly = table.routes().iter().filter(|entry| !entry.pattern.is_simple());
    let mut origins = costly.filter_map(|entry| entry.route.origin.as_ref());
    origins.next().map_or("", |origin| origin.name.namespace.as_str())
}

/// Returns `None` if time runs out.
pub fn choose(table: &PatternTable, path: &[u8]) -> Option<Variables> {
    let started = Instant::now();
    for entry in table.routes() {
        match entry.pattern.captures(path) {
            Ok(Some(groups)) => return Some(pattern_answer(table, entry, &groups)),
            // This pattern might have won, so no later route may take the request.
            Err(TooComplex) => return Some(too_complex()),
            Ok(None) if started.elapsed() > DEADLINE => return None,
            Ok(None) => {}
        }
    }
    Some(answer(&Effects::default(), ""))
}

/// Returns `None` if time runs out.
pub fn choose_by_conditions(choice: &Choice, request: &Request) -> Option<Variables> {
    let started = Instant::now();
    for (conditions, route) in choice.options.iter().take_while(|_| started.elapsed() < DEADLINE) {
        match Condition::all_hold(conditions, request) {
            Ok(true) => return Some(route_answer(&choice.host, route, &Effects::default())),
            Ok(false) => {}
            Err(TooComplex) => return Some(too_complex()),
        }
    }
    None
}

fn too_complex() -> Variables {
    answer(&Effects::answering(Status::BAD_REQUEST), "bad_request")
}
