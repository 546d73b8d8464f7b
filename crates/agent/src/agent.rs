//! Hands each of HAProxy's questions to the part that answers it.

use std::io;
use std::path::PathBuf;

use hawser_haproxy::RouteValue;
use hawser_haproxy::spoe::{Argument, Message, Question, Variables, answer, route_answer};
use hawser_model::policy::Auth;
use hawser_model::script::{Run, Script};
use hawser_model::{Digest, Policy, Request, Shared};

use crate::backend_mirror::BackendMirrors;
use crate::budget::Budget;
use crate::cpu_pool::{CpuPool, Work};
use crate::registry::PolicyRegistry;
use crate::verdict::Verdict;
use crate::waits::Waits;
use crate::{basic, client, external, mirror, patterns};

pub struct Agent {
    policies: PolicyRegistry,
    pub(crate) waits: Waits,
    cpu: CpuPool,
    basic: basic::PasswordChecker,
    external: external::AuthClient,
    pub(crate) mirrors: mirror::Mirrors,
    pub(crate) backend_mirrors: BackendMirrors,
}

/// A request after its scripts, with the policy of the route that they have led to.
pub struct Routed {
    pub run: Run,
    pub policy: Shared<Policy>,
    /// Some pattern could take milliseconds.
    pub may_be_slow: bool,
}

impl Agent {
    pub fn new(
        policies: PolicyRegistry,
        waits: Waits,
        budget: Budget,
        exit: PathBuf,
    ) -> io::Result<Self> {
        let clients = client::Clients::new()?;
        let mirrors = mirror::Mirrors::new(clients.clone(), budget.side_requests);
        Ok(Self {
            policies,
            waits,
            cpu: CpuPool::new()?,
            basic: basic::PasswordChecker::default(),
            external: external::AuthClient::new(clients, budget.auth),
            backend_mirrors: BackendMirrors::new(
                exit,
                mirrors.tenants.clone(),
                budget.copied_bodies,
            ),
            mirrors,
        })
    }

    /// `None` sets no variable. HAProxy then answers 503, unless it asked for a mirror.
    pub async fn answer(&self, message: &Message) -> Option<Variables> {
        let _wait = self.waits.begin();
        let route = message.route();
        let route = RouteValue::parse(&route);
        let tenant = route.namespace;
        let routed = async || self.run(message.policy()?, message.request()?, tenant).await;
        Some(match message.question {
            Question::Route => self.route(message).await?,
            Question::Choose => {
                let (choice, request) =
                    (self.policies.choice(message.policy()?)?, message.request()?);
                self.compute(true, tenant, move || {
                    patterns::choose_by_conditions(&choice, &request)
                })
                .await??
            }
            Question::Script | Question::Reroute => {
                let Routed { run, may_be_slow, .. } = routed().await?;
                let table = self
                    .policies
                    .get(message.policy()?)?
                    .reroute
                    .and_then(|it| self.policies.routes(it));
                let finish = move || match &table {
                    Some(table) => Some(route_answer(&table.host, run.route()?, &run.effects())),
                    None => Some(answer(&run.effects(), "rule")),
                };
                self.compute(may_be_slow, tenant, finish).await??
            }
            Question::Auth => {
                // A script that reads the clock could choose another route this time, so HAProxy names it.
                let auth = self.policies.get(message.final_policy()?)?.auth.clone()?;
                // This future is large, and would be copied with the task of every other question.
                Box::pin(self.auth(&auth, routed().await?, &route)).await?.variables()
            }
            Question::Mirror => {
                let Routed { run, policy, .. } = routed().await?;
                if let Some(filters) = &policy.filters {
                    let copies = self.backend_mirrors.prepare(filters, &run.scope.request, tenant);
                    copies.send(&Default::default());
                }
                self.mirrors.send(policy.mirror.as_ref()?, &run.scope, Default::default(), tenant);
                return None;
            }
        })
    }

    /// Runs the scripts of the policy that a request met first.
    pub(crate) async fn run(
        &self,
        entry: Digest,
        request: Request,
        tenant: &str,
    ) -> Option<Routed> {
        let entry = self.policies.get(entry)?;
        let may_be_slow = entry.reroute.is_some()
            || entry.script.as_ref().is_some_and(|it| it.may_be_slow_on(&request));
        let table = match entry.reroute {
            Some(digest) => Some(self.policies.routes(digest)?),
            None => None,
        };
        let run = move || {
            let run = match (&table, &entry.script) {
                (Some(table), _) => Run::of_table(table, request),
                (None, script) => {
                    Run::of_script(script.as_deref().unwrap_or(&Script::default()), request)
                }
            };
            let chosen = run.route().map(|route| {
                route.policy.clone().unwrap_or_else(|| Shared::new(Policy::default()))
            });
            Routed { run, policy: chosen.unwrap_or(entry), may_be_slow }
        };
        self.compute(may_be_slow, tenant, run).await
    }

    /// Returns `None` if the work may be slow, and the tenant has too much of that waiting.
    pub(crate) async fn compute<T: Send + 'static>(
        &self,
        may_be_slow: bool,
        tenant: &str,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Option<T> {
        if may_be_slow { self.cpu.run(Work::Matching, tenant, work).await } else { Some(work()) }
    }

    async fn route(&self, message: &Message) -> Option<Variables> {
        let table = self.policies.patterns(message.patterns()?)?;
        let (tenant, path) =
            (patterns::tenant(&table).to_owned(), message.argument(Argument::Path).to_vec());
        self.cpu.run(Work::Matching, &tenant, move || patterns::choose(&table, &path)).await?
    }

    async fn auth(
        &self,
        auth: &Shared<Auth>,
        routed: Routed,
        route: &RouteValue<'_>,
    ) -> Option<Verdict> {
        let (Routed { run, .. }, tenant) = (routed, route.namespace);
        let admitted_by_password = || Verdict::admitting_for(basic::REMEMBERED_FOR);
        let mut refusal = None;
        if let Some(basic) = &auth.basic {
            let request = run.scope.request.clone();
            let mut challenge = basic::challenge(basic);
            challenge.answer = auth
                .external
                .as_ref()
                .and_then(|it| external::sign_in(it, &run))
                .or(challenge.answer);
            match self.basic.admits(basic, &request, tenant, &self.cpu).await? {
                true if auth.satisfy_any => return Some(admitted_by_password()),
                true => {}
                false if auth.satisfy_any => refusal = Some((challenge, basic)),
                false => return Some(challenge.into()),
            }
        }
        let Some(external) = &auth.external else {
            return Some(
                refusal.map_or_else(admitted_by_password, |(challenge, _)| challenge.into()),
            );
        };
        let (script, may_be_slow) =
            (external.script.clone(), external.script.as_ref().is_some_and(|it| it.may_be_slow()));
        let prepare =
            move || (script.map(|script| run.nested(&script).effects()).unwrap_or_default(), run);
        let (of_snippet, run) = self.compute(may_be_slow, tenant, prepare).await?;
        let verdict = self.external.ask(auth.digest(), external, run, of_snippet, route).await;
        // If a password alone would admit the client, the answer is 401, unless auth-signin redirects it.
        let is_plain_refusal =
            verdict.effects.answer.as_ref().is_some_and(|answer| answer.location.is_none());
        Some(
            refusal
                .filter(|_| is_plain_refusal)
                .map_or(verdict, |(_, basic)| basic::challenge(basic).into()),
        )
    }
}
