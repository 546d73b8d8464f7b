//! The sentences for an evaluation.

use hawser_model::evaluation::{Answered, Cause, Evaluation, Outcome, Step};
use hawser_model::policy::{Access, ClientVerification, Limits};
use hawser_model::script::Edits;
use hawser_model::script::Status;

use super::output::AppliedPolicy;

const MAX_RANGES_SHOWN: usize = 12;

pub fn outcome(evaluation: &Evaluation) -> String {
    let backend = evaluation.backend.map(ToString::to_string).unwrap_or_default();
    let route = evaluation.candidates.first().map(|winner| winner.route);
    let Answered { cause, page_from, status, .. } = match &evaluation.outcome {
        Outcome::Answered(answered) => answered,
        Outcome::PassedThrough => {
            return format!("the TLS connection is passed through to Service {backend}");
        }
        Outcome::Forwarded { .. } => {
            let has_auth = route.and_then(|route| route.policy.as_ref()?.auth.as_ref()).is_some();
            return format!(
                "goes to Service {backend}{}",
                if has_auth { ", if auth lets it" } else { "" }
            );
        }
    };
    let why = match cause {
        Cause::NoHosts => "there are no routes",
        Cause::MethodNotAllowed => "TRACE is not allowed",
        Cause::Blocked => "the ConfigMap blocks this client",
        Cause::InvalidPath => "the path has a bad escape, or climbs above the root",
        Cause::HealthProbe => "load balancers probe this path on unknown hosts",
        Cause::UriTooLong => "the URL is too long",
        Cause::HeaderTooLong => "a header is too long",
        Cause::PatternTooComplex => "one of the host's patterns backtracks too much on this path",
        Cause::BodyTooLarge => "the body is too large",
        Cause::RouteClosed => {
            "the route is closed, as it cannot be served the way that it is written"
        }
        Cause::CorsPreflight => "the proxy answers the CORS preflight",
        Cause::InvalidBackend => "the rule has no backend that it may use",
        Cause::RedirectFilter => "a filter redirects it",
        Cause::Script => "an annotation or a snippet answers",
        Cause::HttpsRedirect => "plain HTTP is redirected to HTTPS",
        Cause::NoEndpoints => &format!("Service {backend} has no endpoints"),
        Cause::SourceRange => "the source ranges do not allow this client",
        Cause::NoPassword => "the request has no password",
        Cause::NoBackend if route.is_some_and(|route| route.origin.is_some()) => {
            "no rule of the host gives this path a backend"
        }
        Cause::NoBackend => "no Ingress has this host",
    };
    match page_from {
        Some(pages) => format!("{why}, so Service {} is asked for the error page", pages.service),
        None if let Some(Step::ScriptPage(error)) = evaluation.steps.last() => {
            format!("{why}, and error_page replaces that {error}")
        }
        None if *status == Status::NOT_FOUND
            && matches!(evaluation.steps.last(), Some(Step::ErrorPages(_))) =>
        {
            format!("{why}, and custom-http-errors turns that answer into the built-in 404")
        }
        None => why.to_owned(),
    }
}

/// Scripts read the names, so they never change.
pub fn step(step: &Step) -> AppliedPolicy {
    let (name, effect) = match step {
        Step::ClientCertificate { check, subject_is_checked } => {
            let rule = match check.verification {
                ClientVerification::Required => {
                    "one from the host's CA is required, and is assumed here"
                }
                ClientVerification::Optional => "none is fine, and one from another CA is refused",
                ClientVerification::Any => "any is passed on for the pod to judge",
            };
            let subject = if *subject_is_checked { "; its subject must match too" } else { "" };
            ("client certificate", format!("{rule}{subject}"))
        }
        Step::BodyLimit(0) => ("body size", "unlimited".to_owned()),
        Step::BodyLimit(bytes) => ("body size", format!("at most {bytes} bytes")),
        Step::Cors { origin_is_allowed: true } => {
            ("CORS", "the origin is allowed, so its headers are added".to_owned())
        }
        Step::Cors { origin_is_allowed: false } => {
            ("CORS", "no allowed origin is named, so nothing is added".to_owned())
        }
        Step::RequestHeaders(changes) => ("request headers", edits(changes)),
        Step::ResponseHeaders(changes) => ("response headers", edits(changes)),
        Step::Canary { canary, chosen } => {
            let choice = match chosen {
                Some(true) => "is picked by header or cookie",
                Some(false) => "is ruled out by header or cookie",
                None => &format!("takes {}% at random", f64::from(canary.per_million) / 10_000.0),
            };
            ("canary", format!("Service {} {choice}", canary.backend))
        }
        Step::Fallback(backend) => {
            ("default backend", format!("Service {backend} serves while there are no endpoints"))
        }
        Step::Limits(all) => ("limits", limits(all)),
        Step::SourceRanges(access) => ("source ranges", ranges(access)),
        Step::BasicAuth(basic) => {
            ("basic auth", format!("a password is needed for the realm {:?}", basic.realm.as_str()))
        }
        Step::ExternalAuth { method, url } => {
            ("external auth", format!("{method} {url} must answer 2xx"))
        }
        Step::Mirror { url } => ("mirror", url.clone()),
        Step::BackendMirror(mirror) => {
            ("mirror", format!("{}% go to Service {}", percent(mirror.per_million), mirror.backend))
        }
        Step::Split(split) => {
            let shares = split.shares.iter().map(|(share, route)| match route.backend() {
                Some(backend) => format!("{}% go to Service {backend}", percent(*share)),
                None => format!("{}% are answered by the proxy", percent(*share)),
            });
            ("split", Vec::from_iter(shares).join(", "))
        }
        Step::Affinity(affinity) => ("affinity", format!("by the cookie {}", affinity.cookie)),
        Step::Hashing => ("hashing", "the same key goes to the same pod".to_owned()),
        Step::Timeouts { connect, idle } => {
            ("timeouts", format!("{connect:?} to connect, {idle:?} of silence"))
        }
        Step::ErrorPages(pages) => {
            let statuses = Vec::from_iter(pages.statuses.iter().map(ToString::to_string));
            ("error pages", format!("for {}", statuses.join(", ")))
        }
        Step::ScriptPage(status) => ("error pages", format!("error_page answers for {status}")),
        Step::Replacements => ("replacements", "in Location or Set-Cookie".to_owned()),
        Step::Throttle(throttle) => {
            ("throttle", format!("{} bytes a second", throttle.bytes_per_second))
        }
    };
    AppliedPolicy { name: name.to_owned(), effect }
}

fn edits(edits: &Edits) -> String {
    let Edits { remove, remove_starting, set, set_unless_failed, add, add_unless_failed } = edits;
    let removed = remove.iter().map(|name| format!("no {name}"));
    let removed_by_start = remove_starting.iter().map(|start| format!("no {start}*"));
    let given = [set, set_unless_failed, add, add_unless_failed].into_iter().flatten();
    let given = given.map(|(name, value)| format!("{name}: {}", String::from_utf8_lossy(value)));
    Vec::from_iter(removed.chain(removed_by_start).chain(given)).join("; ")
}

fn limits(limits: &Limits) -> String {
    let mut parts = Vec::new();
    for (rate, unit) in [(limits.per_second, "second"), (limits.per_minute, "minute")] {
        if let Some(rate) = rate {
            parts.push(format!(
                "{} a {unit}, with {} at once",
                rate.requests,
                rate.burst.saturating_add(1)
            ));
        }
    }
    parts.extend(limits.connections.map(|most| format!("{most} open")));
    parts.join("; ")
}

fn ranges(access: &Access) -> String {
    let shown = access.rules().take(MAX_RANGES_SHOWN);
    let shown =
        Vec::from_iter(shown.map(|(network, rule)| format!("{rule:?} {network}").to_lowercase()));
    let more = if access.rules().nth(MAX_RANGES_SHOWN).is_some() { ", ..." } else { "" };
    format!("{}{more}; the smallest that holds the client decides", shown.join(", "))
}

fn percent(per_million: u32) -> f64 {
    f64::from(per_million) / 10_000.0
}
