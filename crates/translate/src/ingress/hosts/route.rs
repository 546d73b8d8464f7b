//! One route: its Ingress's base policy, with what its host, its path and its canary add.

use hawser_model::policy::{Access, Affinity, Canary};
use hawser_model::script::{
    Action, AfterRewrite, Condition, Edit, Flow, Status, Step, StepGroup, Test, Text, Variable,
};
use hawser_model::{
    BackendId, BackendMode, Balance, HeaderName, Pattern, Policy, Rewrite, Route, Shared, Target,
    UrlPath,
};
use hawser_nginx::values::scalars;
use hawser_nginx::values::variables::{ROUTE_VARIABLES, is_absolute};

use super::member::Member;
use super::shared_host::SharedHost;
use crate::ingress::object::PathRule;
use crate::options::Options;
use crate::policy::{BasePolicy, Rewriting, assemble, inherit};

const ACME_PREFIX: &str = "/.well-known/acme-challenge";
/// How cert-manager's Services for HTTP-01 challenges are named.
const SOLVER_SERVICE: &str = "cm-acme-http-solver";

pub struct RouteDraft<'a> {
    pub shared: &'a SharedHost<'a>,
    /// `None` for unmatched requests on a host that nobody owns.
    pub member: Option<Member<'a>>,
    pub label: &'a UrlPath,
    pub target: &'a Target,
    pub canary: Option<(Member<'a>, &'a PathRule)>,
    pub has_tls: bool,
}

impl RouteDraft<'_> {
    /// `pattern` is the path, if it is matched as a regular expression. The rewrite is returned where
    /// the proxy can do it without the agent.
    pub fn finish(&self, options: &Options, pattern: Option<&Pattern>) -> (Route, Option<Rewrite>) {
        if let Some(route) = self.without_annotations() {
            return (route, None);
        }
        let base = self.base();
        let mut policy = base.policy.clone();
        let (host_steps, mut steps) = (host_wide(self.shared, &mut policy), base.steps.to_vec());
        self.adjust_auth(&mut policy);

        // A target that equals its path rewrites nothing.
        let rewriting = base
            .rewrite
            .as_ref()
            .filter(|rewriting| rewriting.written != self.label.as_str())
            .filter(|rewriting| self.target != &Target::NotFound || is_absolute(&rewriting.target))
            .zip(pattern);
        let rewrite =
            rewriting.and_then(|(rewriting, pattern)| rewrite(rewriting, pattern, &mut steps));
        let rewrites_to_url =
            rewriting.is_some_and(|(rewriting, _)| is_absolute(&rewriting.target));
        let target = if base.redirects || rewrites_to_url {
            Target::NotFound
        } else {
            self.reach_backend(options, &mut policy, &mut steps)
        };

        if let Some(affinity) = policy.affinity.as_mut().filter(|_| !base.cookie_has_path) {
            self.scope_cookie(affinity, pattern);
        }
        if !matches!(target, Target::Backend(_)) {
            policy.fallback = None;
        }
        let config = self.shared.view.config;
        assemble(config, &mut policy, host_steps.clone(), steps.clone());
        if let Some(first) = self.opening_steps(&policy, pattern) {
            steps.insert(0, first);
            assemble(config, &mut policy, host_steps, steps);
        }
        // Most routes of an Ingress end up with the same policy, which then needs no new digest.
        let policy = if base.common.as_deref() == Some(&policy) {
            base.common.clone()
        } else {
            policy.share()
        };
        let https_only = target != Target::Closed && self.is_https_only();
        (Route { https_only, target, policy, ..self.bare() }, rewrite)
    }

    fn base(&self) -> &BasePolicy {
        self.member.map_or(self.shared.plain, |member| member.base)
    }

    fn bare(&self) -> Route {
        Route {
            origin: self.member.map(|member| member.ingress.origin()),
            label: self.label.clone(),
            target: self.target.clone(),
            https_only: false,
            policy: None,
        }
    }

    fn is_under(&self, paths: &[String]) -> bool {
        paths.iter().any(|path| self.label.as_str().starts_with(path))
    }

    /// The route of a closed Ingress or of an ACME challenge, to which the annotations do not apply.
    fn without_annotations(&self) -> Option<Route> {
        let is_acme = self.label.as_str().starts_with(ACME_PREFIX);
        if self.member.is_some_and(|member| self.shared.is_closed(member)) {
            // The challenge stays open, or the host could not even renew its certificate.
            let target = if is_acme { self.target.clone() } else { Target::Closed };
            return Some(Route { target, ..self.bare() });
        }
        let is_solver = matches!(self.target, Target::Backend(id) if id.service.name.as_str().starts_with(SOLVER_SERVICE));
        // When cert-manager edits an Ingress in place, the annotations are meant for the other paths.
        (is_acme && is_solver).then(|| {
            let policy = Policy { access: self.base().policy.access.clone(), ..Policy::default() };
            Route { policy: policy.share(), ..self.bare() }
        })
    }

    fn adjust_auth(&self, policy: &mut Policy) {
        let config = self.shared.view.config;
        if self.is_under(&config.no_auth) {
            policy.auth = None;
        }
        if policy.auth.as_ref().is_some_and(|auth| auth.external.is_some()) {
            // An auth service's session cookie may well be longer than a header usually is.
            policy.header_limit = policy.header_limit.or(Some(config.settings.header_room));
        }
    }

    /// Gives the backend the mode that the annotations ask for, and adds the canary.
    fn reach_backend(
        &self,
        options: &Options,
        policy: &mut Policy,
        steps: &mut Vec<StepGroup>,
    ) -> Target {
        let base = self.base();
        match self.target {
            // The operator's default backend speaks plain HTTP, whatever the Ingress's own do.
            Target::Backend(id) if Some(id) != options.default_backend_id().as_ref() => {
                policy.tls_backend = base
                    .tls_mode
                    .as_ref()
                    .map(|mode| Box::new(in_mode(id, &self.with_shared_cookie(mode))));
                // The canary's steps go first, since no condition is looked at after a rewrite.
                steps.splice(..0, self.add_canary(policy));
                Target::Backend(in_mode(id, &self.with_shared_cookie(&base.mode)))
            }
            other => other.clone(),
        }
    }

    /// Limits the affinity cookie to the route's path, or to `/` if that is not safe in a header.
    fn scope_cookie(&self, affinity: &mut Affinity, pattern: Option<&Pattern>) {
        let path = pattern.map_or_else(|| self.label.as_str().to_owned(), Pattern::literal_start);
        let path =
            scalars::only(&path, "-_./~:@+=", 1024).map_or("/".to_owned(), |path| path.to_string());
        affinity.attributes =
            format!("; Path={path}{}", affinity.attributes).parse().unwrap_or_default();
    }

    fn is_https_only(&self) -> bool {
        let Some(member) = self.member else { return false };
        let host_has_tls = self.has_tls && self.shared.has_tls_for(member.ingress);
        !self.is_under(&self.shared.view.config.no_redirect)
            && member.base.https_only.unwrap_or(host_has_tls)
    }

    /// A cookie with a path of its own may reach the host's other Services too.
    fn with_shared_cookie(&self, mode: &Shared<BackendMode>) -> Shared<BackendMode> {
        let affinity = self.base().policy.affinity.as_ref().filter(|_| self.base().cookie_has_path);
        match affinity.is_some_and(|it| self.shared.shares_cookie(&it.cookie, self.target)) {
            true => Shared::new(BackendMode {
                balance: Balance::SharedCookie,
                ..BackendMode::clone(mode)
            }),
            false => mode.clone(),
        }
    }

    /// The steps that set `$service_name` and the like, and the groups of the path, if the policy reads them.
    fn opening_steps(&self, policy: &Policy, pattern: Option<&Pattern>) -> Option<StepGroup> {
        let (namespace, name) = self
            .member
            .map(|it| (it.ingress.key.namespace.as_str(), it.ingress.key.name.as_str()))
            .unwrap_or_default();
        let (service, port) = match self.target {
            Target::Backend(id) => (id.service.name.as_str(), id.port.as_str()),
            _ => ("", ""),
        };
        let is_read = |wanted: &str| {
            policy.variables().any(|it| matches!(it, Variable::Own(name) if **name == *wanted))
        };
        let upstream = format!("{namespace}-{service}-{port}");
        let values = ROUTE_VARIABLES.into_iter().zip([
            namespace,
            name,
            service,
            port,
            self.label.as_str(),
            &upstream,
        ]);
        let assignments = values.filter(|(name, _)| is_read(name));
        let mut steps =
            Vec::from_iter(assignments.map(|(name, value)| {
                Step::always(Flow::Assign(name.into(), Text::literal(value)))
            }));
        let reads_groups = |pattern: &&Pattern| {
            policy.variables().any(|it| matches!(it, Variable::Group(_)))
                || pattern.group_names().iter().any(|(_, name)| is_read(name))
        };
        steps.extend(pattern.filter(reads_groups).map(|pattern| {
            let when = Condition {
                subject: Variable::Path.into(),
                test: Test::Matches(pattern.clone()),
                negated: false,
            };
            Step { when: Some(when), actions: Vec::new() }
        }));
        (!steps.is_empty()).then(|| Shared::new(steps))
    }

    /// Returns the steps that choose the canary. It is reached as the main Service is, apart from
    /// how its pods are chosen.
    fn add_canary(&self, policy: &mut Policy) -> Option<StepGroup> {
        let main = self.base();
        let (Member { base, .. }, PathRule { target: Target::Backend(id), .. }) = self.canary?
        else {
            return None;
        };
        let rule = base.canary.as_ref()?;
        if let Some(affinity) = &mut policy.affinity {
            affinity.sticky_canary &= rule.is_sticky;
        }
        let balance = match base.mode.balance {
            _ if policy.affinity.as_ref().is_some_and(|affinity| affinity.sticky_canary) => {
                Balance::Cookie
            }
            Balance::Cookie => Balance::RoundRobin,
            own => own,
        };
        policy.hashing = policy.hashing.or(base.policy.hashing);
        let reached_like = |main: &Shared<BackendMode>| {
            let via_service_address = base.mode.via_service_address;
            in_mode(
                id,
                &Shared::new(BackendMode {
                    balance,
                    via_service_address,
                    ..BackendMode::clone(main)
                }),
            )
        };
        policy.canary = Some(Box::new(Canary {
            backend: reached_like(&main.mode),
            tls_backend: main.tls_mode.as_ref().map(reached_like),
            per_million: rule.per_million,
        }));
        Some(rule.steps.clone())
    }
}

/// A route that only answers or denies.
pub fn answering(
    shared: &SharedHost,
    origin: Option<Member>,
    label: &UrlPath,
    steps: StepGroup,
    access: Option<Shared<Access>>,
) -> Route {
    let mut policy = Policy { access, ..Policy::default() };
    let before = host_wide(shared, &mut policy);
    assemble(shared.view.config, &mut policy, before, vec![steps]);
    let (target, policy) =
        if shared.closed { (Target::Closed, None) } else { (Target::NotFound, policy.share()) };
    Route {
        origin: origin.map(|member| member.ingress.origin()),
        label: label.clone(),
        target,
        https_only: false,
        policy,
    }
}

/// Adds the host's client check, server snippets and ranges to a policy. Returns the steps that
/// come before a route's own.
fn host_wide(shared: &SharedHost, policy: &mut Policy) -> Vec<StepGroup> {
    policy.client_check = shared.client_auth.map(|client_auth| client_auth.check.clone());
    let mut steps = Vec::from_iter(shared.client_auth.map(|client_auth| client_auth.steps.clone()));
    for (_, server) in shared.servers() {
        steps.push(server.steps.clone());
        inherit(policy, &server.limits);
    }
    // As in nginx, a route's own ranges replace the host's.
    policy.access = policy
        .access
        .take()
        .or_else(|| shared.access.clone())
        .or_else(|| shared.view.config.default_access.clone());
    steps
}

/// Returns the rewrite if the proxy can do it alone, and otherwise adds a step for it.
fn rewrite(
    rewriting: &Rewriting,
    pattern: &Pattern,
    steps: &mut Vec<StepGroup>,
) -> Option<Rewrite> {
    let mut more = Vec::new();
    if let Some(prefix) = &rewriting.forwarded_prefix {
        let edit = Edit::SetRequestHeader(HeaderName::known("x-forwarded-prefix"), prefix.clone());
        more.push(Step::always(edit));
    }
    // The proxy rewrites after the script, so a script that changes the path or passes it on does both itself.
    let concerns_path = |action: &Action| match action {
        Action::Flow(Flow::Rewrite { then, .. }) => !matches!(then, AfterRewrite::Redirect(_)),
        Action::Flow(flow) => matches!(flow, Flow::Stop | Flow::SetQuery(_)),
        Action::Edit(edit) => {
            edit.texts().into_iter().flat_map(Text::variables).any(|it| *it == Variable::Path)
        }
    };
    let is_scripted = steps
        .iter()
        .flat_map(|group| group.iter())
        .flat_map(|step| &step.actions)
        .any(concerns_path);
    let plain = Rewrite::new(&rewriting.written).filter(|_| !is_scripted);
    if plain.is_none() {
        let then = if is_absolute(&rewriting.target) {
            AfterRewrite::Redirect(Status::FOUND)
        } else {
            AfterRewrite::Stay
        };
        more.push(Step::always(Flow::Rewrite {
            pattern: pattern.clone(),
            target: rewriting.target.clone(),
            then,
        }));
    }
    steps.extend((!more.is_empty()).then(|| Shared::new(more)));
    plain
}

/// The backend in this mode. Where TLS needs a name and the annotations give none, it gets the
/// Service's.
fn in_mode(id: &BackendId, mode: &Shared<BackendMode>) -> BackendId {
    let needs_name = mode
        .tls
        .as_ref()
        .is_some_and(|tls| tls.name.is_none() && (tls.ca.is_some() || tls.send_name));
    if !needs_name {
        return id.with_mode(mode);
    }
    let mut named = BackendMode::clone(mode);
    if let Some(tls) = &mut named.tls {
        tls.name = format!("{}.{}.svc", id.service.name, id.service.namespace).parse().ok();
    }
    id.with_mode(&Shared::new(named))
}
