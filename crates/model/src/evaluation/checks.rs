//! Takes a request through the checks in the order of `templates/haproxy.cfg.tera`.

use super::error_page;
use super::forwarded::with_forwarded_headers;
use super::result::{Answered, Cause, Evaluation, Outcome, Step};
use crate::policy::{Access, AccessRule, Auth, Canary, Cors, ErrorPages};
use crate::script::{self, Edits, Effects, Run, Status, Variable};
use crate::{
    BackendId, Candidate, Fact, Host, HostId, HostTable, ListenerMode, Model, Pattern, Policy,
    Request, Route, Target,
};

/// `templates/parts/patterns.tera` tries no pattern on a longer path.
const MAX_PATTERN_PATH_BYTES: usize = 8192;
const WHOLE_SHARE: u32 = 1_000_000;

/// What the caller knows. A check whose input is not known lets the request pass.
pub struct Known<'a> {
    /// Whether the request's `client` is a real address.
    pub client: bool,
    /// Whether a backend without servers really has none, or was only left out of the input.
    pub endpoints: &'a dyn Fn(&BackendId) -> bool,
}

/// What the proxy does with `request`, which is as the client sent it.
pub fn evaluate<'a>(model: &'a Model, request: &Request, known: &Known) -> Evaluation<'a> {
    let listener = if request.tls { model.listeners.https } else { model.listeners.http };
    evaluate_in(model, listener.hosts, request, known)
}

/// The same for a request to a port with this table of hosts. Its SNI is taken to be its host.
pub fn evaluate_in<'a>(
    model: &'a Model,
    table: HostTable,
    request: &Request,
    known: &Known,
) -> Evaluation<'a> {
    let mut walk = Walk {
        model,
        table,
        request: with_forwarded_headers(model, request),
        known,
        host: None,
        candidates: Vec::new(),
        steps: Vec::new(),
        backend: None,
    };
    let outcome = walk.run().unwrap_or_else(Outcome::Answered);
    let Walk { host, candidates, steps, backend, .. } = walk;
    Evaluation { host, candidates, steps, backend, outcome }
}

pub(super) struct Walk<'a, 'k> {
    model: &'a Model,
    table: HostTable,
    pub(super) request: Request,
    known: &'k Known<'k>,
    host: Option<&'a HostId>,
    pub(super) candidates: Vec<Candidate<'a>>,
    pub(super) steps: Vec<Step<'a>>,
    backend: Option<&'a BackendId>,
}

/// An `Err` ends the walk with the proxy's own answer.
pub(super) type Checked<'a, T = ()> = Result<T, Answered<'a>>;

pub(super) fn answer<'a>(status: Status, cause: Cause) -> Answered<'a> {
    Answered { status, cause, location: None, page_from: None }
}

pub(super) fn answer_if<'a>(condition: bool, status: Status, cause: Cause) -> Checked<'a> {
    if condition { Err(answer(status, cause)) } else { Ok(()) }
}

impl<'a> Walk<'a, '_> {
    fn run(&mut self) -> Checked<'a, Outcome<'a>> {
        let on_ingress = self.table == HostTable::Ingress;
        let (id, host) = (self.model.host_for(self.table, &self.request.host()))
            .ok_or(answer(Status::NOT_FOUND, Cause::NoHosts))?;
        self.host = Some(id);
        if let Some(backend) = host.passthrough.as_deref().filter(|_| self.request.tls) {
            self.backend = Some(backend);
            return Ok(Outcome::PassedThrough);
        }
        if host.listener.as_ref().is_some_and(|it| it.mode != ListenerMode::Requests) {
            let route = host.routes.first().map(|(_, route)| self.follow_split(route));
            self.backend = route.and_then(Route::backend);
            return Ok(Outcome::PassedThrough);
        }
        let method = &self.request.method;
        answer_if(
            on_ingress && method == "TRACE",
            Status::METHOD_NOT_ALLOWED,
            Cause::MethodNotAllowed,
        )?;
        answer_if(self.is_blocked(), Status::FORBIDDEN, Cause::Blocked)?;
        let path = self.request.path().ok_or(answer(Status::BAD_REQUEST, Cause::InvalidPath))?;
        answer_if(
            on_ingress && id.name.is_catch_all() && path == b"/healthz",
            Status::OK,
            Cause::HealthProbe,
        )?;
        let is_too_long = host.patterns.is_some() && path.len() > MAX_PATTERN_PATH_BYTES;
        answer_if(is_too_long, Status::URI_TOO_LONG, Cause::UriTooLong)?;
        self.candidates = (host.candidates(&path))
            .map_err(|_| answer(Status::BAD_REQUEST, Cause::PatternTooComplex))?;
        self.follow_alternatives()?;
        let rerouted = self.reroute(host);
        let winner =
            self.candidates.first().cloned().ok_or(answer(Status::NOT_FOUND, Cause::NoBackend))?;

        static NO_POLICY: std::sync::LazyLock<Policy> = std::sync::LazyLock::new(Policy::default);
        let policy = winner.route.policy.as_deref().unwrap_or(&NO_POLICY);
        if on_ingress {
            self.check_sizes(policy.header_limit)?;
        }
        let outcome = self.apply_policy(&winner, policy, rerouted.clone());
        outcome.map_err(|answered| {
            let alone = || Some(Run::of_script(policy.script.as_ref()?, self.request.clone()));
            match rerouted.or_else(alone).and_then(|run| error_page::replaced(&answered, &run)) {
                Some(page) => {
                    self.steps.push(Step::ScriptPage(answered.status));
                    page
                }
                None => self.divert(answered, policy.error_pages.as_deref()),
            }
        })
    }

    /// Where the winner stands in for a route that a script chooses, puts that route in its place.
    fn reroute(&mut self, host: &'a Host) -> Option<Run> {
        let table = host
            .route_table
            .as_ref()
            .filter(|_| self.candidates.first().is_some_and(|it| it.route.is_stand_in()))?;
        let run = Run::of_table(table, self.request.clone());
        let route = table.all_routes().find(|route| Some(*route) == run.route())?;
        let rule = table.rule_of(route)?;
        self.candidates = table.candidates(&self.request.path()?).ok()?;
        self.candidates.retain(|other| other.route != route);
        self.candidates.insert(0, Candidate { rule, route, rewritten: None });
        Some(run)
    }

    fn apply_policy(
        &mut self,
        winner: &Candidate<'a>,
        policy: &'a Policy,
        rerouted: Option<Run>,
    ) -> Checked<'a, Outcome<'a>> {
        let Policy {
            client_check,
            body_limit,
            cors,
            script,
            filters,
            redirect_with_port,
            tls_backend,
            canary,
            fallback,
            limits,
            access,
            auth,
            mirror,
            affinity,
            hashing,
            connect_timeout,
            idle_timeout,
            error_pages,
            replacements,
            throttle,
            // `check_sizes` has applied this already.
            header_limit: _,
            // No route that a script has chosen has this.
            reroute: _,
            // These change how a request travels, and not where it goes or what answers it.
            header_room: _,
            stream_body: _,
            resend_any_method: _,
            close_backend_connection: _,
            unlogged: _,
            tracing: _,
        } = policy;
        let (route, settings) = (winner.route, &self.model.settings);

        let mut script = script.as_deref().cloned().unwrap_or_default();
        if let Some(check) = client_check.as_ref().filter(|_| self.request.tls) {
            let subject_is_checked = script.steps().any(reads_subject);
            script.host.retain(|group| !group.iter().all(reads_subject));
            self.steps.push(Step::ClientCertificate { check, subject_is_checked });
        }
        let usual_limit = if self.table == HostTable::Ingress { settings.body_limit } else { 0 };
        self.check_body(body_limit.unwrap_or(usual_limit))?;
        answer_if(route.target == Target::Closed, Status::UNAVAILABLE, Cause::RouteClosed)?;
        if let Some(cors) = cors {
            self.check_cors(cors)?;
        }
        let filtered = filters.as_ref().map(|it| self.apply_filters(it, winner)).transpose()?;
        let run = rerouted.unwrap_or_else(|| Run::of_script(&script, self.request.clone()));
        let effects = self.note_effects(run.effects())?;
        self.request = run.scope.request.clone();
        if route.https_only {
            self.require_https(*redirect_with_port)?;
        }
        let main = tls_backend.as_deref().filter(|_| self.request.tls).or(route.backend());
        if let Some(main) = main {
            self.choose_backend(main, canary.as_deref(), effects.canary, fallback.as_deref())?;
        }
        self.steps.extend(limits.as_deref().map(Step::Limits));
        self.check_access(access.as_deref(), auth.as_deref(), &run)?;
        answer_if(route.target == Target::Invalid, Status::INTERNAL_ERROR, Cause::InvalidBackend)?;
        answer_if(main.is_none(), Status::NOT_FOUND, Cause::NoBackend)?;

        let on_the_way = [
            mirror.as_ref().map(|mirror| Step::Mirror { url: mirror.url.url(&run.scope) }),
            affinity.as_deref().map(Step::Affinity),
            hashing.map(|_| Step::Hashing),
            Some(Step::Timeouts {
                connect: connect_timeout.unwrap_or(settings.timeouts.connect),
                idle: idle_timeout.unwrap_or(settings.timeouts.backend),
            }),
            error_pages.as_deref().map(Step::ErrorPages),
            replacements.as_ref().map(|_| Step::Replacements),
            throttle.map(Step::Throttle),
        ];
        self.steps.extend(on_the_way.into_iter().flatten());
        Ok(Outcome::Forwarded {
            target: effects.target.or(filtered.flatten()).unwrap_or_else(|| self.target(winner)),
        })
    }

    fn is_blocked(&self) -> bool {
        let (blocked, request) = (&self.model.settings.blocked, &self.request);
        let header_matches = |name: &str, patterns: &[Pattern]| {
            request.header(name).is_some_and(|value| {
                patterns.iter().any(|pattern| matches!(pattern.captures(value), Ok(Some(_))))
            })
        };
        let holds_client = blocked.networks.iter().any(|network| network.contains(&request.client));
        (self.known.client && holds_client)
            || header_matches("user-agent", &blocked.user_agents)
            || header_matches("referer", &blocked.referers)
    }

    /// A route with a header limit of its own is bounded only by the proxy's buffer.
    fn check_sizes(&self, own_limit: Option<u32>) -> Checked<'a> {
        if own_limit.is_some() {
            return Ok(());
        }
        let limit = self.model.settings.header_limit as usize;
        answer_if(self.request.target.len() > limit, Status::URI_TOO_LONG, Cause::UriTooLong)?;
        let mut lines = self.request.headers.iter();
        let has_long_line =
            lines.any(|(name, value)| name.len() + ": ".len() + value.len() > limit);
        answer_if(has_long_line, Status::BAD_REQUEST, Cause::HeaderTooLong)
    }

    fn check_body(&mut self, limit: u64) -> Checked<'a> {
        self.steps.push(Step::BodyLimit(limit));
        let length = (self.request.header("content-length"))
            .and_then(|length| str::from_utf8(length).ok()?.parse::<u64>().ok());
        answer_if(limit > 0 && length > Some(limit), Status::BODY_TOO_LARGE, Cause::BodyTooLarge)
    }

    fn check_cors(&mut self, cors: &Cors) -> Checked<'a> {
        let origin = self.request.header("origin").and_then(|origin| str::from_utf8(origin).ok());
        let origin_is_allowed = cors.allows(origin);
        self.steps.push(Step::Cors { origin_is_allowed });
        let is_preflight = origin_is_allowed && self.request.method == "OPTIONS";
        answer_if(is_preflight, Status::NO_CONTENT, Cause::CorsPreflight)
    }

    fn note_effects(&mut self, effects: Effects) -> Checked<'a, Effects> {
        if effects.request != Edits::default() {
            self.steps.push(Step::RequestHeaders(effects.request.clone()));
        }
        if effects.response != Edits::default() {
            self.steps.push(Step::ResponseHeaders(effects.response.clone()));
        }
        match effects.answer {
            Some(script::Answer { status, location, .. }) => {
                Err(Answered { location, ..answer(status, Cause::Script) })
            }
            None => Ok(effects),
        }
    }

    fn require_https(&self, with_port: bool) -> Checked<'a> {
        if self.request.header("x-forwarded-proto") != Some(b"http") {
            return Ok(());
        }
        let port =
            if with_port { format!(":{}", self.model.listeners.https.port) } else { String::new() };
        let target = String::from_utf8_lossy(&self.request.target);
        let believed = self.request.header("x-forwarded-host").unwrap_or_default();
        let named =
            Request { headers: vec![("host".to_owned(), believed.into())], ..self.request.clone() };
        Err(Answered {
            location: Some(format!("https://{}{port}{target}", named.host())),
            ..answer(self.model.settings.https_redirect, Cause::HttpsRedirect)
        })
    }

    /// Where the canary's share decides at random, this follows the request to the main backend.
    fn choose_backend(
        &mut self,
        main: &'a BackendId,
        canary: Option<&'a Canary>,
        chosen: Option<bool>,
        fallback: Option<&'a BackendId>,
    ) -> Checked<'a> {
        let mut backend = main;
        if let Some(canary) = canary {
            self.steps.push(Step::Canary { canary, chosen });
            let is_chosen = chosen.unwrap_or(canary.per_million == WHOLE_SHARE);
            if is_chosen && !self.has_no_endpoints(&canary.backend) {
                let over_tls = canary.tls_backend.as_ref().filter(|_| self.request.tls);
                backend = over_tls.unwrap_or(&canary.backend);
            }
        }
        if let Some(fallback) = fallback {
            self.steps.push(Step::Fallback(fallback));
            if self.has_no_endpoints(backend) {
                backend = fallback;
            }
        }
        self.backend = Some(backend);
        answer_if(self.has_no_endpoints(backend), Status::UNAVAILABLE, Cause::NoEndpoints)
    }

    fn has_no_endpoints(&self, id: &BackendId) -> bool {
        let backend = self.model.backends.get(id);
        backend.is_some_and(|backend| backend.servers().is_empty()) && (self.known.endpoints)(id)
    }

    fn check_access(
        &mut self,
        access: Option<&'a Access>,
        auth: Option<&'a Auth>,
        run: &Run,
    ) -> Checked<'a> {
        self.steps.extend(access.map(Step::SourceRanges));
        let rule = access.and_then(|access| match self.known.client {
            true => access.rule_for(self.request.client),
            false => access.rule_for_anyone(),
        });
        let satisfy_any = auth.is_some_and(|auth| auth.satisfy_any);
        let is_denied = rule == Some(AccessRule::Deny) && !satisfy_any;
        answer_if(is_denied, Status::FORBIDDEN, Cause::SourceRange)?;
        let address_suffices = satisfy_any && rule == Some(AccessRule::Allow);
        let Some(auth) = auth.filter(|_| !address_suffices) else { return Ok(()) };
        if let Some(basic) = &auth.basic {
            self.steps.push(Step::BasicAuth(basic));
            let address_might_suffice = access.is_some() && !self.known.client && rule.is_none();
            let has_other_way = satisfy_any && (auth.external.is_some() || address_might_suffice);
            let lacks_password = self.request.credentials().is_none() && !has_other_way;
            let sign_in = auth.external.as_ref().and_then(|external| external.sign_in.as_ref());
            let location = sign_in.map(|url| run.scope.absolute(url.url(&run.scope)));
            let status = if location.is_some() { Status::FOUND } else { Status::UNAUTHORIZED };
            answer_if(lacks_password, status, Cause::NoPassword)
                .map_err(|it| Answered { location, ..it })?;
        }
        if let Some(external) = &auth.external {
            let url = external.url.url(&run.scope);
            self.steps.push(Step::ExternalAuth { method: external.method, url });
        }
        Ok(())
    }

    /// The path and query for the backend, where no script has replaced them.
    pub(super) fn target(&self, winner: &Candidate) -> String {
        let sent = String::from_utf8_lossy(&self.request.target);
        match (&winner.rewritten, sent.split_once('?')) {
            (Some(path), Some((_, query))) => format!("{path}?{query}"),
            (Some(path), None) => path.clone(),
            (None, _) => sent.into_owned(),
        }
    }

    /// Hands one of the proxy's own errors to the route's error pages, if they list its status.
    fn divert(&mut self, answered: Answered<'a>, pages: Option<&'a ErrorPages>) -> Answered<'a> {
        let Some(pages) = pages.filter(|pages| pages.statuses.contains(&answered.status)) else {
            return answered;
        };
        self.steps.push(Step::ErrorPages(pages));
        match &pages.backend {
            Some(backend) => Answered { page_from: Some(backend), ..answered },
            None => Answered { status: Status::NOT_FOUND, ..answered },
        }
    }
}

fn reads_subject(step: &script::Step) -> bool {
    let mut variables = step.when.iter().flat_map(|condition| condition.subject.variables());
    variables.any(|variable| *variable == Variable::Fact(Fact::Subject))
}
