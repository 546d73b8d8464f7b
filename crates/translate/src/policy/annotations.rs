//! An object's annotations, checked against the catalogue.

use std::collections::BTreeMap;

use hawser_nginx::catalogue::annotations::{self, ALLOWLIST_SOURCE_RANGE, CANARY};
use hawser_nginx::catalogue::{Entry, Support, Trait, Values, difference, nearest};
use hawser_nginx::quoted;
use hawser_nginx::values::lists::items;
use hawser_nginx::values::scalars::boolean;

use crate::report::{Effect, Field, Problem, Reason, Subject};

/// Where an object has an annotation under both prefixes, the first wins.
const PREFIXES: [&str; 2] = ["hawser.dev/", "nginx.ingress.kubernetes.io/"];
/// Names that people copy from nginx's own configuration.
const MISTAKEN: [(&str, &str); 2] =
    [("client-max-body-size", "proxy-body-size"), ("rewrite", "rewrite-target")];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Annotations {
    pub(crate) values: Values,
    /// The annotations that protect something and have a value that cannot be used.
    pub(crate) broken: Vec<&'static str>,
    /// The annotations under Hawser's own prefix, so that problems can name them as they were
    /// written.
    ours: Vec<&'static str>,
    /// The default would allow more than was asked for, so there are no CORS headers at all.
    is_cors_broken: bool,
}

impl Annotations {
    pub(crate) const NONE: Self =
        Self { values: Values::NONE, broken: Vec::new(), ours: Vec::new(), is_cors_broken: false };

    pub(crate) fn parse(
        all: &BTreeMap<String, String>,
        subject: &Subject,
        problems: &mut Vec<Problem>,
    ) -> Self {
        let mut parsed = Self::default();
        for (key, value) in all {
            let Some(name) = PREFIXES.iter().find_map(|prefix| key.strip_prefix(prefix)) else {
                continue;
            };
            let is_ours = key.starts_with(PREFIXES[0]);
            if !is_ours && all.contains_key(&format!("{}{name}", PREFIXES[0])) {
                continue;
            }
            let complaint = match annotations::entries().find(|entry| entry.name == name) {
                Some(entry) => {
                    parsed.ours.extend(is_ours.then_some(entry.name));
                    parsed.take(
                        entry,
                        value,
                        is_in_effect(entry, all) || value.trim().eq_ignore_ascii_case("FCGI"),
                    )
                }
                None => {
                    // ingress-nginx does not have it either.
                    let field = Field::Annotation(key.clone());
                    let problem =
                        subject.problem(Reason::UnsupportedAnnotation, field, unknown(name));
                    problems.push(problem.with_effect(Effect::Unnoticed));
                    None
                }
            };
            let field = Field::Annotation(key.clone());
            problems
                .extend(complaint.map(|(reason, message)| subject.problem(reason, field, message)));
        }
        if parsed.is_cors_broken {
            parsed.values.remove(annotations::ENABLE_CORS.entry);
        }
        parsed
    }

    /// Stores a value, and returns what is wrong with it.
    fn take(
        &mut self,
        entry: &'static Entry,
        value: &str,
        is_in_effect: bool,
    ) -> Option<(Reason, String)> {
        // Templates leave empty annotations behind. An empty allowlist, though, allows nobody.
        if value.trim().is_empty() && entry.name != ALLOWLIST_SOURCE_RANGE.entry.name {
            return None;
        }
        match (entry.check)(value) {
            Ok(()) if entry.support == Support::Unsupported => {
                // "1.1" is the `proxy-http-version` that Hawser speaks anyway.
                let asks_nothing = boolean(value.trim()) == Ok(false) || value == "1.1";
                let message =
                    format!("it is not supported and has no effect; remove it. {}", entry.note);
                (!asks_nothing).then_some((Reason::UnsupportedAnnotation, message))
            }
            Ok(()) => {
                self.values.insert(entry, value);
                None
            }
            Err(remedy) if let Some(rest) = usable_items(entry, value) => {
                self.values.insert(entry, &rest);
                Some((
                    Reason::InvalidAnnotation,
                    format!("a part of the list is left out: {remedy}"),
                ))
            }
            Err(remedy)
                if ["cors-allow-origin", "cors-allow-credentials"].contains(&entry.name) =>
            {
                self.is_cors_broken = true;
                let message = format!(
                    "{} cannot be used, so no CORS header is sent: {remedy}",
                    quoted(value)
                );
                Some((Reason::InvalidAnnotation, message))
            }
            Err(remedy) if entry.has(Trait::Protects) && is_in_effect => {
                self.broken.push(entry.name);
                Some((
                    Reason::RouteClosed,
                    format!(
                        "{} cannot be used, so {}: {remedy}",
                        quoted(value),
                        consequence(entry)
                    ),
                ))
            }
            Err(remedy) => Some((
                Reason::InvalidAnnotation,
                format!("{} cannot be used, so the default applies: {remedy}", quoted(value)),
            )),
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.values.is_empty() && self.broken.is_empty()
    }

    /// An Ingress whose `canary` annotation is broken counts as a canary too. Otherwise it would
    /// stand in for its main Ingress, whose protection it lacks.
    pub(crate) fn is_canary(&self) -> bool {
        self.values.is(CANARY) || self.broken.contains(&CANARY.entry.name)
    }

    pub(crate) fn field(&self, entry: &Entry) -> Field {
        let prefix = if self.ours.contains(&entry.name) { PREFIXES[0] } else { PREFIXES[1] };
        Field::Annotation(format!("{prefix}{}", entry.name))
    }

    /// Whether some annotation is meant to keep clients out.
    pub(crate) fn keeps_clients_out(&self) -> bool {
        use annotations::*;
        let guards = [
            ALLOWLIST_SOURCE_RANGE.entry,
            WHITELIST_SOURCE_RANGE.entry,
            DENYLIST_SOURCE_RANGE.entry,
            AUTH_TYPE.entry,
            AUTH_URL.entry,
            CONFIGURATION_SNIPPET.entry,
        ];
        !self.broken.is_empty() || guards.iter().any(|entry| self.values.text(entry).is_some())
    }

    pub fn asks_for_patterns(&self) -> bool {
        self.values.is(annotations::USE_REGEX) || self.values.has(annotations::REWRITE_TARGET)
    }

    /// What a user could notice about the annotations, compared with ingress-nginx.
    pub fn differing(&self) -> impl Iterator<Item = (Field, &'static str)> {
        annotations::entries()
            .filter_map(|entry| Some((difference(entry, &self.values)?, entry)))
            .map(|(note, entry)| (self.field(entry), note))
    }
}

/// Some annotations do nothing without another, and so protect nothing either.
fn is_in_effect(entry: &Entry, all: &BTreeMap<String, String>) -> bool {
    const NEEDS: [(&str, &str); 7] = [
        // A protocol that is not known means HTTP, which must not replace TLS that is meant to be checked.
        ("backend-protocol", "proxy-ssl-secret"),
        ("proxy-ssl-", "proxy-ssl-secret"),
        ("auth-response-headers", "auth-url"),
        ("auth-proxy-set-headers", "auth-url"),
        ("auth-snippet", "auth-url"),
        ("auth-secret", "auth-type"),
        ("auth-tls-match-cn", "auth-tls-secret"),
    ];
    NEEDS.iter().find(|(start, _)| entry.name.starts_with(start)).is_none_or(|(_, needed)| {
        let value = PREFIXES.iter().find_map(|prefix| all.get(&format!("{prefix}{needed}")));
        value.is_some_and(|value| !value.trim().is_empty())
    })
}

/// The good items of a list, for those lists from which leaving an item out exposes nothing.
fn usable_items(entry: &Entry, value: &str) -> Option<String> {
    let may_shrink = ["origins", "hosts", "statuses"].contains(&entry.kind);
    let usable =
        Vec::from_iter(items(value).filter(|item| may_shrink && (entry.check)(item).is_ok()))
            .join(",");
    (!usable.is_empty() && (entry.check)(&usable).is_ok()).then_some(usable)
}

pub(crate) fn closes_host(entry: &Entry) -> bool {
    entry.has(Trait::Host) && entry.name != annotations::USE_REGEX.entry.name
}

pub(crate) fn consequence(entry: &Entry) -> &'static str {
    match entry.name {
        "canary" => "the Ingress gets no traffic",
        _ if closes_host(entry) => "its hosts answer 503",
        _ => "its routes answer 503",
    }
}

fn unknown(name: &str) -> String {
    // Early versions of ingress-nginx had these.
    if name.starts_with("lua-resty-waf") {
        return "neither Lua nor a firewall is supported, so it has no effect; remove it"
            .to_owned();
    }
    let meant = MISTAKEN.iter().find(|(mistake, _)| *mistake == name).map(|(_, meant)| *meant);
    match meant.or_else(|| nearest(name, annotations::entries())) {
        Some(meant) => {
            format!("there is no such annotation, so it has no effect; did you mean {meant}?")
        }
        None => "there is no such annotation, so it has no effect; remove it".to_owned(),
    }
}
