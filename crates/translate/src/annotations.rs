//! ingress-nginx's annotations. Hawser applies none of them, so each is reported, and one that
//! protects something closes its routes.

use std::collections::BTreeMap;

use crate::{Problem, Reason, Subject};

const PREFIXES: [&str; 2] = ["hawser.dev/", "nginx.ingress.kubernetes.io/"];

/// Serving the backend without these would expose what their author meant to keep from clients.
const PROTECTIVE: [&str; 18] = [
    "allowlist-source-range",
    "auth-secret",
    "auth-snippet",
    "auth-tls-match-cn",
    "auth-tls-secret",
    "auth-type",
    "auth-url",
    "configuration-snippet",
    "denylist-source-range",
    "modsecurity-snippet",
    "permanent-redirect",
    "proxy-ssl-secret",
    "rewrite-target",
    "server-snippet",
    "ssl-passthrough",
    "temporal-redirect",
    "use-regex",
    "whitelist-source-range",
];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Annotations {
    pub closes_routes: bool,
    /// A canary must not stand in for its main Ingress, whose protection it lacks.
    pub is_canary: bool,
}

impl Annotations {
    pub fn parse(
        all: &BTreeMap<String, String>,
        subject: &Subject,
        problems: &mut Vec<Problem>,
    ) -> Self {
        let mut parsed = Self::default();
        for (key, value) in all {
            let Some(name) = PREFIXES.iter().find_map(|prefix| key.strip_prefix(prefix)) else {
                continue;
            };
            let is_on = !matches!(value.trim(), "" | "false" | "0.0.0.0/0,::/0");
            let (reason, outcome) = if is_on && PROTECTIVE.contains(&name) {
                parsed.closes_routes = true;
                (Reason::RouteClosed, "the routes answer 503")
            } else if is_on && name == "canary" {
                parsed.is_canary = true;
                (Reason::UnsupportedAnnotation, "the Ingress gets no traffic")
            } else {
                (Reason::UnsupportedAnnotation, "it has no effect")
            };
            let message = format!("this annotation is not supported, so {outcome}; remove it");
            problems.push(subject.problem(
                reason,
                format_args!("metadata.annotations[{key}]"),
                message,
            ));
        }
        parsed
    }
}
