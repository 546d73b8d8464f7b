//! Takes a request through the checks in the order of `templates/haproxy.cfg.tera`.

use std::ops::ControlFlow::{self, Break, Continue};

use hawser_model::policy::{Demand, Verdict};
use hawser_model::script::{Edits, Effects, Scope};
use hawser_model::{
    BackendId, Candidate, Model, Pattern, Policy, QualifiedName, Request, Route, Target,
};

use super::{AppliedPolicy, Explanation, Loser};

pub struct Walk<'a> {
    pub model: &'a Model,
    pub request: Request,
    pub has_client: bool,
    pub knows_endpoints: &'a dyn Fn(&QualifiedName) -> bool,
    pub out: Explanation,
}

/// The proxy's own answer, and why.
type Checked<T = ()> = ControlFlow<(u16, String), T>;

fn refuse_if(condition: bool, status: u16, why: &str) -> Checked {
    if condition { Break((status, why.to_owned())) } else { Continue(()) }
}

impl<'a> Walk<'a> {
    pub fn run(&mut self) {
        if let Break((status, why)) = self.checks() {
            (self.out.status, self.out.why, self.out.path) = (Some(status), why, None);
        }
    }

    fn checks(&mut self) -> Checked {
        let Some(winner) = self.route()? else { return Continue(()) };
        let (route, none) = (winner.route, Policy::default());
        let policy = route.policy.as_deref().unwrap_or(&none);
        self.client_and_body(policy)?;
        refuse_if(
            route.target == Target::Closed,
            503,
            "the route is closed, as it cannot be served the way that it is written",
        )?;
        self.cors(policy)?;
        let effects = self.script(policy)?;
        if route.https_only && self.request.header("x-forwarded-proto") != Some(b"https") {
            self.out.location = Some(format!(
                "https://{}{}",
                self.request.host(),
                String::from_utf8_lossy(&self.request.target)
            ));
            return Break((
                self.model.settings.https_redirect.code(),
                "plain HTTP is redirected to HTTPS".to_owned(),
            ));
        }
        let backend = self.backend(route, policy, &effects)?;
        self.access(policy)?;
        let Some(backend) = backend else {
            let why = if route.origin.is_some() {
                "no rule of the host gives this path a backend"
            } else {
                "no Ingress has this host"
            };
            return Break((404, why.to_owned()));
        };
        self.forwarding(policy);
        let query = self.request.target.get(self.request.raw_path().len()..).unwrap_or_default();
        let rewritten = winner.rewritten.map(|path| path + &String::from_utf8_lossy(query));
        self.out.path = Some(
            effects
                .target
                .or(rewritten)
                .unwrap_or(String::from_utf8_lossy(&self.request.target).into_owned()),
        );
        self.out.why = format!(
            "goes to Service {backend}{}",
            if policy.auth.is_some() { ", if auth lets it" } else { "" }
        );
        Continue(())
    }

    /// `None` if the connection is passed through.
    fn route(&mut self) -> Checked<Option<Candidate<'a>>> {
        let (settings, request) = (&self.model.settings, &self.request);
        let Some((name, host)) = self.model.host_for(&request.host()) else {
            return Break((404, "there are no routes".to_owned()));
        };
        self.out.host = Some(name.to_string());
        if let Some(backend) = host.passthrough.as_ref().filter(|_| request.tls) {
            self.out.why = format!("the TLS connection is passed through to Service {backend}");
            self.out.ingress = host
                .all_routes()
                .find(|it| it.backend().is_some_and(|id| id.plain() == backend.plain()))
                .and_then(origin);
            self.describe_backend(backend);
            return Continue(None);
        }
        refuse_if(request.method == "TRACE", 405, "TRACE is not allowed")?;
        let matches = |all: &[Pattern], name| {
            request
                .header(name)
                .is_some_and(|value| all.iter().any(|it| matches!(it.captures(value), Ok(Some(_)))))
        };
        let blocked = &settings.blocked;
        let is_blocked = blocked
            .networks
            .iter()
            .any(|network| self.has_client && network.contains(&request.client));
        refuse_if(
            is_blocked
                || matches(&blocked.user_agents, "user-agent")
                || matches(&blocked.referers, "referer"),
            403,
            "the ConfigMap blocks this client",
        )?;
        let Some(path) = request.path() else {
            return Break((400, "the path has a bad escape, or climbs above the root".to_owned()));
        };
        refuse_if(
            name.is_catch_all() && path == b"/healthz",
            200,
            "load balancers probe this path on unknown hosts",
        )?;
        let Ok(candidates) = host.candidates(&path) else {
            return Break((
                400,
                "one of the host's patterns backtracks too much on this path".to_owned(),
            ));
        };
        let mut candidates = candidates.into_iter();
        let winner = candidates.next();
        (self.out.ingress, self.out.rule) = (
            winner.as_ref().and_then(|it| origin(it.route)),
            winner.as_ref().map(|it| it.rule.clone()),
        );
        let mut seen = Vec::from_iter(winner.iter().map(|it| it.route));
        for other in candidates
            .filter(|it| it.route.target != Target::NotFound || it.route.label.as_str() != "/")
        {
            if let Some(ingress) = origin(other.route).filter(|_| !seen.contains(&other.route)) {
                seen.push(other.route);
                self.out.lost.push(Loser {
                    ingress,
                    rule: other.rule,
                    why: "it matches too, and ranks lower".to_owned(),
                });
            }
        }
        Continue(winner)
    }

    fn note(&mut self, name: &str, effect: impl Into<String>) {
        self.out.policies.push(AppliedPolicy { name: name.to_owned(), effect: effect.into() });
    }

    fn client_and_body(&mut self, policy: &Policy) -> Checked {
        if let Some(check) = policy.client_check.as_ref().filter(|_| self.request.tls) {
            let effect = match check.demand {
                Demand::Trusted => "one from the host's CA is required, and is assumed here",
                Demand::TrustedOrNone => "none is fine, and one from another CA is refused",
                Demand::Any => "any is passed on for the pod to judge",
            };
            self.note("client certificate", effect);
        }
        let limit = policy.body_limit.unwrap_or(self.model.settings.body_limit);
        self.note(
            "body size",
            if limit == 0 { "unlimited".to_owned() } else { format!("at most {limit} bytes") },
        );
        let length = self
            .request
            .header("content-length")
            .and_then(|it| str::from_utf8(it).ok()?.parse::<u64>().ok());
        refuse_if(limit > 0 && length > Some(limit), 413, "the body is too large")
    }

    fn cors(&mut self, policy: &Policy) -> Checked {
        let Some(cors) = &policy.cors else { return Continue(()) };
        let is_allowed = cors
            .allows(self.request.header("origin").and_then(|origin| str::from_utf8(origin).ok()));
        self.note(
            "CORS",
            if is_allowed {
                "the origin is allowed, so its headers are added"
            } else {
                "no allowed origin is named, so nothing is added"
            },
        );
        refuse_if(
            is_allowed && self.request.method == "OPTIONS",
            204,
            "the proxy answers the CORS preflight",
        )
    }

    fn script(&mut self, policy: &Policy) -> Checked<Effects> {
        let effects =
            policy.script.as_ref().map(|script| script.run(&self.request)).unwrap_or_default();
        for (name, edits) in
            [("request headers", &effects.request), ("response headers", &effects.response)]
        {
            let Edits { remove, remove_starting, set, set_unless_failed, add, add_unless_failed } =
                edits;
            let removed = remove
                .iter()
                .map(|name| format!("no {name}"))
                .chain(remove_starting.iter().map(|start| format!("no {start}*")));
            let given = [set, set_unless_failed, add, add_unless_failed].into_iter().flatten();
            let all = Vec::from_iter(removed.chain(
                given.map(|(name, value)| format!("{name}: {}", String::from_utf8_lossy(value))),
            ));
            if !all.is_empty() {
                self.note(name, all.join("; "));
            }
        }
        let Some(answer) = effects.answer else { return Continue(effects) };
        self.out.location = answer.location;
        Break((answer.status.code(), "an annotation or a snippet answers".to_owned()))
    }

    fn backend<'p>(
        &mut self,
        route: &'p Route,
        policy: &'p Policy,
        effects: &Effects,
    ) -> Checked<Option<&'p BackendId>> {
        let Some(mut backend) =
            policy.tls_backend.as_deref().filter(|_| self.request.tls).or(route.backend())
        else {
            return Continue(None);
        };
        if let Some(canary) = &policy.canary {
            let chosen = effects.canary.unwrap_or(canary.per_million == 1_000_000)
                && !self.is_empty(&canary.backend);
            let share = format!("takes {}% at random", f64::from(canary.per_million) / 10_000.0);
            let effect = effects.canary.map_or(share.as_str(), |chosen| {
                if chosen {
                    "is picked by header or cookie"
                } else {
                    "is ruled out by header or cookie"
                }
            });
            self.note("canary", format!("Service {} {effect}", canary.backend));
            backend = if chosen { &canary.backend } else { backend };
        }
        if let Some(fallback) = &policy.fallback {
            self.note(
                "default backend",
                format!("Service {fallback} serves while there are no endpoints"),
            );
            backend = if self.is_empty(backend) { fallback } else { backend };
        }
        self.describe_backend(backend);
        refuse_if(self.is_empty(backend), 503, &format!("Service {backend} has no endpoints"))?;
        Continue(Some(backend))
    }

    fn endpoints(&self, id: &BackendId) -> Option<Vec<String>> {
        let servers = self.model.backends.get(id)?.servers();
        (!servers.is_empty() || (self.knows_endpoints)(&id.service))
            .then(|| servers.iter().map(ToString::to_string).collect())
    }

    fn is_empty(&self, id: &BackendId) -> bool {
        self.endpoints(id).is_some_and(|all| all.is_empty())
    }

    fn describe_backend(&mut self, id: &BackendId) {
        (self.out.backend, self.out.endpoints) = (Some(id.to_string()), self.endpoints(id));
    }

    fn access(&mut self, policy: &Policy) -> Checked {
        if let Some(limits) = &policy.limits {
            let rates = [(limits.per_second, "second"), (limits.per_minute, "minute")].into_iter();
            let rates = rates.filter_map(|(rate, unit)| {
                rate.map(|it| {
                    format!("{} a {unit}, with {} at once", it.requests, it.burst.saturating_add(1))
                })
            });
            self.note(
                "limits",
                Vec::from_iter(rates.chain(limits.connections.map(|most| format!("{most} open"))))
                    .join("; "),
            );
        }
        let verdict = policy
            .access
            .as_ref()
            .filter(|_| self.has_client)
            .and_then(|access| access.verdict(self.request.client));
        if let Some(access) = &policy.access {
            let rules = Vec::from_iter(
                access
                    .rules()
                    .take(12)
                    .map(|(network, verdict)| format!("{verdict:?} {network}").to_lowercase()),
            );
            let more = if access.rules().nth(12).is_some() { ", ..." } else { "" };
            self.note(
                "source ranges",
                format!("{}{more}; the smallest that holds the client decides", rules.join(", ")),
            );
        }
        let any_suffices = policy.auth.as_ref().is_some_and(|auth| auth.any_suffices);
        refuse_if(
            verdict == Some(Verdict::Deny) && !any_suffices,
            403,
            "the source ranges do not allow this client",
        )?;
        let Some(auth) =
            policy.auth.as_ref().filter(|_| !any_suffices || verdict != Some(Verdict::Allow))
        else {
            return Continue(());
        };
        if let Some(basic) = &auth.basic {
            self.note(
                "basic auth",
                format!("a password is needed for the realm {:?}", basic.realm.as_str()),
            );
            let has_other_way = any_suffices
                && (auth.external.is_some() || (policy.access.is_some() && !self.has_client));
            refuse_if(
                self.request.credentials().is_none() && !has_other_way,
                401,
                "the request has no password",
            )?;
        }
        if let Some(external) = &auth.external {
            self.note(
                "external auth",
                format!(
                    "{} {} must answer 2xx",
                    external.method,
                    external.url.url(&Scope::new(&self.request))
                ),
            );
        }
        Continue(())
    }

    fn forwarding(&mut self, policy: &Policy) {
        let usual = self.model.settings.timeouts;
        let (connect, idle) = (
            policy.connect_timeout.unwrap_or(usual.connect),
            policy.idle_timeout.unwrap_or(usual.backend),
        );
        let statuses = |pages: &hawser_model::policy::ErrorPages| {
            Vec::from_iter(pages.statuses.iter().map(ToString::to_string)).join(", ")
        };
        for (name, effect) in [
            (
                "mirror",
                policy.mirror.as_ref().map(|mirror| mirror.url.url(&Scope::new(&self.request))),
            ),
            (
                "affinity",
                policy
                    .affinity
                    .as_ref()
                    .map(|affinity| format!("by the cookie {}", affinity.cookie)),
            ),
            ("hashing", policy.hashing.map(|_| "the same key goes to the same pod".to_owned())),
            ("timeouts", Some(format!("{connect:?} to connect, {idle:?} of silence"))),
            (
                "error pages",
                policy.error_pages.as_deref().map(|pages| format!("for {}", statuses(pages))),
            ),
            (
                "replacements",
                policy.replacements.as_ref().map(|_| "in Location or Set-Cookie".to_owned()),
            ),
            (
                "throttle",
                policy
                    .throttle
                    .map(|throttle| format!("{} bytes a second", throttle.bytes_per_second)),
            ),
        ] {
            effect.into_iter().for_each(|effect| self.note(name, effect));
        }
    }
}

fn origin(route: &Route) -> Option<String> {
    route.origin.as_ref().map(ToString::to_string)
}
