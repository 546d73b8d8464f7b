//! One route: its Ingress's intent, with what its host, its path and its canary add.

use hawser_model::policy::{Access, Canary};
use hawser_model::script::{Edit, Flow, Part, Script, Status, Step, Test, Text, Variable};
use hawser_model::{
    BackendId, BackendMode, Balance, HeaderName, Pattern, Policy, Rewrite, Route, Shared, Target,
    UrlPath,
};

use super::{Member, Site};
use crate::cluster::Reader;
use crate::intent::{Intent, Rewriting, inherit};
use crate::objects::PathRule;
use crate::values::variables::{OF_ROUTE, is_absolute};

const ACME_PREFIX: &str = "/.well-known/acme-challenge";
const SOLVER_SERVICE: &str = "cm-acme-http-solver";

pub struct Draft<'a> {
    pub site: &'a Site<'a>,
    /// `None` for unmatched requests on a host that nobody owns.
    pub member: Option<Member<'a>>,
    pub label: &'a UrlPath,
    pub target: &'a Target,
    pub canary: Option<(Member<'a>, &'a PathRule)>,
    pub has_tls: bool,
}

impl Draft<'_> {
    /// `pattern` is the path, if it is matched as one.
    pub fn finish(&self, reader: &Reader, pattern: Option<&Pattern>) -> (Route, Option<Rewrite>) {
        let (site, globals) = (self.site, reader.globals());
        let intent = self.member.map_or(site.plain, |member| member.intent);
        let origin = self.member.map(|member| member.ingress.key.clone());
        let bare = Route {
            origin,
            label: self.label.clone(),
            target: self.target.clone(),
            https_only: false,
            policy: None,
        };
        let is_under =
            |paths: &[String]| paths.iter().any(|path| self.label.as_str().starts_with(path));
        let is_acme = self.label.as_str().starts_with(ACME_PREFIX);
        if self.member.is_some_and(|member| site.is_closed(member)) {
            // Without its answer the host could not even renew its certificate.
            return (if is_acme { bare } else { Route { target: Target::Closed, ..bare } }, None);
        }
        if is_acme
            && bare.backend().is_some_and(|id| id.service.name.as_str().starts_with(SOLVER_SERVICE))
        {
            // When cert-manager edits an Ingress in place, the annotations are meant for the other paths.
            return (
                Route {
                    policy: Policy { access: intent.policy.access.clone(), ..Policy::default() }
                        .share(),
                    ..bare
                },
                None,
            );
        }

        let (mut policy, mut steps) = (intent.policy.clone(), self.route_variables(intent));
        steps.extend(host_wide(site, &mut policy));
        steps.extend(intent.steps.clone());
        if is_under(&globals.no_auth) {
            policy.auth = None;
        }
        if policy.auth.as_ref().is_some_and(|auth| auth.external.is_some()) {
            // The service's session may well be longer than one header usually is.
            policy.header_limit = policy.header_limit.or(Some(globals.settings.header_room));
        }
        let rewriting =
            intent.rewrite.as_ref().filter(|it| it.written != self.label.as_str()).zip(pattern);
        let rewrite =
            rewriting.and_then(|(rewriting, pattern)| rewrite(rewriting, pattern, &mut steps));
        let target = match self.target {
            _ if intent.redirects || rewriting.is_some_and(|(it, _)| is_absolute(&it.target)) => {
                Target::NotFound
            }
            // The operator's default backend speaks plain HTTP, whatever the Ingress's own do.
            Target::Backend(id) if Some(id) != reader.options.default_backend_id().as_ref() => {
                policy.tls_backend =
                    intent.tls_mode.as_ref().map(|mode| Box::new(reached(id, mode)));
                // First, since no condition is looked at after a rewrite.
                steps.splice(..0, self.split(intent, &mut policy));
                Target::Backend(reached(id, &intent.mode))
            }
            other => other.clone(),
        };
        if let Some(affinity) = policy.affinity.as_mut().filter(|_| !intent.cookie_has_path) {
            let path =
                pattern.map_or_else(|| self.label.as_str().to_owned(), Pattern::literal_start);
            let path = crate::values::scalars::only(&path, "-_./~:@+=", 1024)
                .map_or("/".to_owned(), |path| path.to_string());
            affinity.attributes =
                format!("; Path={path}{}", affinity.attributes).parse().unwrap_or_default();
        }
        policy.script = Script::join(steps);
        let policy = if intent.usual.as_deref() == Some(&policy) {
            intent.usual.clone()
        } else {
            policy.share()
        };
        let by_host =
            || self.has_tls && self.member.is_some_and(|member| site.has_tls_for(member.ingress));
        let may_redirect =
            self.member.is_some() && target != Target::Closed && !is_under(&globals.no_redirect);
        (
            Route {
                https_only: may_redirect && intent.https_only.unwrap_or_else(by_host),
                target,
                policy,
                ..bare
            },
            rewrite,
        )
    }

    fn route_variables(&self, intent: &Intent) -> Vec<Part> {
        let Some(member) = self.member.filter(|_| intent.reads_route) else { return Vec::new() };
        let key = &member.ingress.key;
        let (service, port) = match self.target {
            Target::Backend(id) => (id.service.name.as_str(), id.port.as_str()),
            _ => ("", ""),
        };
        let pairs =
            OF_ROUTE.into_iter().zip([key.namespace.as_str(), key.name.as_str(), service, port]);
        vec![Shared::new(
            pairs
                .map(|(name, value)| Step::always(Flow::Assign(name.into(), Text::literal(value))))
                .collect(),
        )]
    }

    /// The canary is reached as the main Service is, apart from how its pods are chosen.
    fn split(&self, main: &Intent, policy: &mut Policy) -> Option<Part> {
        let (Member { intent, .. }, PathRule { target: Target::Backend(id), .. }) = self.canary?
        else {
            return None;
        };
        let rule = intent.canary.as_ref()?;
        policy.affinity.iter_mut().for_each(|affinity| affinity.pins_canary &= rule.is_sticky);
        let balance = match intent.mode.balance {
            _ if policy.affinity.as_ref().is_some_and(|affinity| affinity.pins_canary) => {
                Balance::Cookie
            }
            Balance::Cookie => Balance::RoundRobin,
            own => own,
        };
        policy.hashing = policy.hashing.or(intent.policy.hashing);
        let mode = BackendMode {
            balance,
            via_service_address: intent.mode.via_service_address,
            ..BackendMode::clone(&main.mode)
        };
        policy.canary = Some(Box::new(Canary {
            backend: reached(id, &Shared::new(mode)),
            per_million: rule.per_million,
        }));
        Some(rule.steps.clone())
    }
}

/// A route that only answers or denies.
pub fn answering(
    site: &Site,
    origin: Option<Member>,
    label: &UrlPath,
    steps: Part,
    access: Option<Shared<Access>>,
) -> Route {
    let mut policy = Policy { access, ..Policy::default() };
    let before = host_wide(site, &mut policy);
    policy.script = Script::join(before.into_iter().chain([site.plain.steps[0].clone(), steps]));
    let (target, policy) =
        if site.closed { (Target::Closed, None) } else { (Target::NotFound, policy.share()) };
    Route {
        origin: origin.map(|member| member.ingress.key.clone()),
        label: label.clone(),
        target,
        https_only: false,
        policy,
    }
}

/// Returns the steps that come before a route's own.
fn host_wide(site: &Site, policy: &mut Policy) -> Vec<Part> {
    policy.client_check = site.clients.map(|clients| clients.check.clone());
    let mut steps = Vec::from_iter(site.clients.map(|clients| clients.steps.clone()));
    for (_, server) in site.servers() {
        steps.push(server.steps.clone());
        inherit(policy, &server.limits);
    }
    // As in nginx, a route's own ranges replace the host's.
    policy.access = policy.access.take().or_else(|| site.access.clone());
    steps
}

/// Returns the rewrite if the proxy can do it alone, and otherwise adds a step for it.
fn rewrite(rewriting: &Rewriting, pattern: &Pattern, steps: &mut Vec<Part>) -> Option<Rewrite> {
    let mut more = Vec::new();
    if let Some(prefix) = &rewriting.forwarded_prefix {
        let edit = Edit::SetRequestHeader(HeaderName::known("x-forwarded-prefix"), prefix.clone());
        more.push(if prefix.is_constant() {
            Step::always(edit)
        } else {
            Step::when(Variable::Path, Test::Matches(pattern.clone()), edit)
        });
    }
    let plain = Rewrite::new(&rewriting.written);
    if plain.is_none() {
        let redirect = is_absolute(&rewriting.target).then_some(Status::FOUND);
        more.push(Step::always(Flow::Rewrite {
            pattern: pattern.clone(),
            target: rewriting.target.clone(),
            redirect,
        }));
    }
    steps.extend((!more.is_empty()).then(|| Shared::new(more)));
    plain
}

fn reached(id: &BackendId, mode: &Shared<BackendMode>) -> BackendId {
    let needs_name = mode
        .tls
        .as_ref()
        .is_some_and(|tls| tls.name.is_none() && (tls.trust.is_some() || tls.send_name));
    if !needs_name {
        return id.with_mode(mode);
    }
    let mut named = BackendMode::clone(mode);
    named.tls.iter_mut().for_each(|tls| {
        tls.name = format!("{}.{}.svc", id.service.name, id.service.namespace).parse().ok()
    });
    id.with_mode(&Shared::new(named))
}
