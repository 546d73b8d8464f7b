//! An Ingress, trimmed to what translation reads.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;

use hawser_model::{
    BackendId, HostName, InvalidPath, Origin, PathMatch, QualifiedName, Target, UrlPath,
};
use hawser_nginx::catalogue::annotations::{FROM_TO_WWW_REDIRECT, SERVER_ALIAS};
use hawser_nginx::quoted;
use k8s_openapi::api::networking::v1 as api;

use crate::policy::{Annotated, Annotations};
use crate::report::{Field, Kind, Problem, Reason, Subject};
use crate::resources::port_number;

const MAX_PATHS: usize = 5000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ingress {
    pub(crate) key: QualifiedName,
    pub(crate) subject: Subject,
    pub(crate) created: i64,
    pub(crate) class: Option<Box<str>>,
    pub annotations: Annotations,
    pub(crate) extra_names: Box<[ExtraName]>,
    /// The paths of each host, sorted by host.
    rules: Box<[(HostName, Box<[PathRule]>)]>,
    pub(crate) default_backend: Option<Target>,
    pub(crate) tls: Box<[TlsEntry]>,
    /// What is wrong with the object taken alone.
    pub(crate) problems: Vec<Problem>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct PathRule {
    pub position: Position,
    pub written: UrlPath,
    pub path: PathMatch,
    pub target: Target,
}

/// An alias or a `www.` twin of one of the Ingress's hosts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct ExtraName {
    pub name: HostName,
    pub source: HostName,
    /// Whether the name redirects to its host. An alias serves as the host does.
    pub redirects: bool,
}

/// A path's place in the object's `spec`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Position {
    rule: usize,
    path: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct TlsEntry {
    pub hosts: Box<[HostName]>,
    pub secret: Option<QualifiedName>,
}

/// The field wins over the old annotation.
fn class_of(ingress: &api::Ingress) -> Option<&str> {
    let field = ingress.spec.as_ref().and_then(|spec| spec.ingress_class_name.as_deref());
    let annotation = || ingress.metadata.annotations.as_ref()?.get("kubernetes.io/ingress.class");
    field.or_else(|| annotation().map(String::as_str)).filter(|class| !class.is_empty())
}

impl Ingress {
    pub(crate) fn new(key: QualifiedName, object: &api::Ingress) -> Self {
        let meta = &object.metadata;
        let subject = Subject::new(Kind::Ingress, key.clone(), meta.uid.as_deref());
        let mut problems = Vec::new();
        let annotations = (meta.annotations.as_ref())
            .map(|all| Annotations::parse(all, &subject, &mut problems))
            .unwrap_or_default();
        let mut parser =
            Parser { key: &key, subject: &subject, annotations: &annotations, problems };
        let no_spec = api::IngressSpec::default();
        let spec = object.spec.as_ref().unwrap_or(&no_spec);

        let mut rules = parser.rules(spec.rules.as_deref().unwrap_or_default());
        let default_backend = (spec.default_backend.as_ref())
            .map(|backend| parser.target(backend, &"defaultBackend"));
        if rules.is_empty() && default_backend.is_some() {
            rules.insert(HostName::catch_all(), Vec::new());
        }
        let tls = spec
            .tls
            .iter()
            .flatten()
            .enumerate()
            .map(|(at, entry)| parser.tls(at, entry))
            .collect();
        let problems = parser.problems;
        let named = spec.rules.iter().flatten().filter_map(|rule| rule.host.as_ref()?.parse().ok());
        Self {
            extra_names: extra_names(
                &annotations,
                named.filter(|host| rules.contains_key(host)).collect(),
            ),
            key,
            subject,
            // An object that has not been created yet is newer than all the others.
            created: meta.creation_timestamp.as_ref().map_or(i64::MAX, |time| time.0.as_second()),
            class: class_of(object).map(Into::into),
            annotations,
            rules: rules.into_iter().map(|(host, paths)| (host, paths.into())).collect(),
            default_backend,
            tls,
            problems,
        }
    }

    /// Sorts Ingresses from the oldest to the newest. Within one second the last name comes first,
    /// so that the winner under ingress-nginx stays the winner.
    pub(crate) fn seniority(&self) -> (i64, Reverse<String>) {
        (self.created, Reverse(self.key.to_string()))
    }

    pub fn class(&self) -> Option<&str> {
        self.class.as_deref()
    }

    pub fn key(&self) -> &QualifiedName {
        &self.key
    }

    pub(crate) fn origin(&self) -> Origin {
        Origin::ingress(self.key.clone())
    }

    /// Returns `None` if the Ingress has no annotation of ours.
    pub(crate) fn annotated(&self) -> Option<Annotated<'_>> {
        (!self.annotations.is_empty()).then_some(Annotated {
            annotations: &self.annotations,
            subject: &self.subject,
            namespace: &self.key.namespace,
            group_names: self
                .all_paths()
                .flat_map(|rule| crate::policy::group_names(&rule.written))
                .collect(),
        })
    }

    pub fn hosts(&self) -> impl Iterator<Item = &HostName> {
        self.rules.iter().map(|(host, _)| host)
    }

    pub(crate) fn paths(&self, host: &HostName) -> &[PathRule] {
        let at = self.rules.binary_search_by(|(name, _)| name.cmp(host)).ok();
        at.and_then(|at| self.rules.get(at)).map_or(&[], |(_, paths)| paths)
    }

    pub(crate) fn all_paths(&self) -> impl Iterator<Item = &PathRule> {
        self.rules.iter().flat_map(|(_, paths)| paths)
    }
}

fn extra_names(annotations: &Annotations, hosts: Vec<HostName>) -> Box<[ExtraName]> {
    let aliases = annotations.values.own(SERVER_ALIAS).unwrap_or_default().into_iter();
    let aliases = aliases.filter_map(|name| {
        Some(ExtraName { name, source: hosts.first()?.clone(), redirects: false })
    });
    let twins =
        hosts.iter().filter(|_| annotations.values.is(FROM_TO_WWW_REDIRECT)).filter_map(|host| {
            let twin = host
                .as_str()
                .strip_prefix("www.")
                .map_or_else(|| format!("www.{host}"), str::to_owned);
            Some(ExtraName { name: twin.parse().ok()?, source: host.clone(), redirects: true })
        });
    aliases.chain(twins).filter(|_| !annotations.is_canary()).collect()
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "rules[{}].http.paths[{}]", self.rule, self.path)
    }
}

struct Parser<'a> {
    key: &'a QualifiedName,
    subject: &'a Subject,
    annotations: &'a Annotations,
    problems: Vec<Problem>,
}

impl Parser<'_> {
    fn report(&mut self, reason: Reason, field: impl fmt::Display, message: String) {
        self.problems.push(self.subject.problem(reason, Field::spec(field), message));
    }

    fn rules(&mut self, rules: &[api::IngressRule]) -> BTreeMap<HostName, Vec<PathRule>> {
        let mut by_host = BTreeMap::<_, Vec<_>>::new();
        let mut count = 0;
        for (at, rule) in rules.iter().enumerate() {
            let Some(host) = self.host(at, rule.host.as_deref().unwrap_or_default()) else {
                continue;
            };
            let paths = rule.http.as_ref().map_or(&[][..], |http| &http.paths);
            // A rule without paths still creates a host, so it counts towards the limit.
            let was_within_limit = count <= MAX_PATHS;
            count += paths.len().max(1);
            if count > MAX_PATHS && was_within_limit {
                let message = format!(
                    "an Ingress may hold {MAX_PATHS} paths, so this rule and those after it are not \
                     served; move some paths to another Ingress"
                );
                self.report(Reason::InvalidRule, format_args!("rules[{at}]"), message);
            }
            if count > MAX_PATHS && !self.annotations.keeps_clients_out() {
                break;
            }
            for (path, raw) in paths.iter().enumerate() {
                let Some(mut rule) = self.path(Position { rule: at, path }, raw) else { continue };
                // Were it left out, a less protected route would take its requests.
                if count > MAX_PATHS {
                    rule.target = Target::Closed;
                }
                by_host.entry(host.clone()).or_default().push(rule);
            }
            by_host.entry(host).or_default();
        }
        by_host
    }

    fn host(&mut self, rule: usize, raw: &str) -> Option<HostName> {
        if raw.is_empty() {
            return Some(HostName::catch_all());
        }
        raw.parse()
            .map_err(|error| {
                let message = format!("{} is not served: {error}", quoted(raw));
                self.report(Reason::InvalidRule, format_args!("rules[{rule}].host"), message);
            })
            .ok()
    }

    fn path(&mut self, position: Position, raw: &api::HTTPIngressPath) -> Option<PathRule> {
        let text = raw.path.as_deref().filter(|path| !path.is_empty()).unwrap_or("/");
        let parsed = if self.annotations.asks_for_patterns() {
            UrlPath::of_pattern(text)
        } else {
            text.parse()
        };
        let written = match parsed {
            Ok(written) => written,
            Err(error) => return self.refuse_path(position, text, &error),
        };
        let path = match raw.path_type.as_str() {
            "Exact" => PathMatch::Exact(written.clone()),
            _ => PathMatch::prefix(written.clone()),
        };
        let target = self.target(&raw.backend, &format_args!("{position}.backend"));
        Some(PathRule { position, written, path, target })
    }

    /// A path that was to be protected closes as much of itself as can be read, so that a less
    /// protected route does not take its requests.
    fn refuse_path(
        &mut self,
        position: Position,
        text: &str,
        error: &InvalidPath,
    ) -> Option<PathRule> {
        let start = text.split(char::is_control).next().unwrap_or_default();
        let start = match start.get(..start.floor_char_boundary(UrlPath::MAX_BYTES)) {
            // Half a segment would match no request as a prefix.
            Some(cut) if cut.len() < start.len() => {
                cut.rsplit_once('/').map_or(cut, |(whole, _)| whole)
            }
            _ => start,
        };
        let start = if start.is_empty() { "/" } else { start };
        let closed = start.parse::<UrlPath>().ok().filter(|_| self.annotations.keeps_clients_out());
        let outcome =
            if closed.is_some() { ", and what it was to protect answers 503" } else { "" };
        let message = format!("{} is not served{outcome}: {error}", quoted(text));
        self.report(Reason::InvalidRule, format_args!("{position}.path"), message);
        let written = closed?;
        Some(PathRule {
            position,
            path: PathMatch::prefix(written.clone()),
            written,
            target: Target::Closed,
        })
    }

    fn target(&mut self, backend: &api::IngressBackend, field: &dyn fmt::Display) -> Target {
        let message = match &backend.service {
            Some(service) => match self.backend_id(service) {
                Some(id) => return Target::Backend(id),
                None => {
                    "the route answers 503; give service.name and one of service.port.number and service.port.name"
                }
            },
            None => {
                "only Services can be backends, so the route answers 503; name a service in place of the resource"
            }
        };
        self.report(Reason::UnusableBackend, field, message.to_owned());
        Target::Closed
    }

    fn backend_id(&self, service: &api::IngressServiceBackend) -> Option<BackendId> {
        let port = service.port.as_ref()?;
        let port = match port.number.and_then(port_number) {
            Some(number) => number.into(),
            None => port.name.as_deref()?.parse().ok()?,
        };
        Some(BackendId::new(self.key.sibling(&service.name).ok()?, port))
    }

    fn tls(&mut self, at: usize, entry: &api::IngressTLS) -> TlsEntry {
        let secret = entry.secret_name.as_deref().filter(|name| !name.is_empty()).and_then(|name| {
            (self.key.sibling(name))
                .map_err(|_| {
                    let message = format!(
                        "{} is no Secret's name, so the default certificate is served; name a Secret \
                         in the Ingress's own namespace",
                        quoted(name)
                    );
                    self.report(Reason::UnusableCertificate, format_args!("tls[{at}].secretName"), message);
                })
                .ok()
        });
        let hosts =
            entry.hosts.iter().flatten().filter_map(|host| host.to_ascii_lowercase().parse().ok());
        TlsEntry { hosts: hosts.collect(), secret }
    }
}
