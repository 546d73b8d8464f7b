//! Hands each of HAProxy's questions to the part that answers it.

use std::io;
use std::path::PathBuf;

use hawser_haproxy::RouteValue;
use hawser_haproxy::spoe::{Argument, Message, Question, Variables, answer};
use hawser_model::policy::Auth;
use hawser_model::script::{Effects, Status};
use hawser_model::{Policy, Request, Shared};

use crate::budget::Budget;
use crate::cpu_pool::{CpuPool, Work};
use crate::registry::PolicyRegistry;
use crate::waits::Waits;
use crate::{basic, client, external, mirror, pages, patterns};

pub struct Agent {
    policies: PolicyRegistry,
    waits: Waits,
    cpu: CpuPool,
    basic: basic::PasswordChecker,
    external: external::AuthClient,
    mirrors: mirror::Mirrors,
    pages: pages::Pages,
}

impl Agent {
    /// `exit` is the socket through which the agent reaches backends.
    pub fn new(
        policies: PolicyRegistry,
        waits: Waits,
        budget: Budget,
        exit: PathBuf,
    ) -> io::Result<Self> {
        let clients = client::Clients::new()?;
        Ok(Self {
            policies,
            waits,
            cpu: CpuPool::new()?,
            basic: basic::PasswordChecker::default(),
            external: external::AuthClient::new(clients.clone(), budget.auth),
            mirrors: mirror::Mirrors::new(clients, budget.side_requests),
            pages: pages::Pages::new(exit, budget.side_requests),
        })
    }

    /// `None` sets no variable. HAProxy then answers 503 if it asked about a script or about auth.
    pub async fn answer(&self, message: &Message) -> Option<Variables> {
        let _wait = self.waits.begin();
        let policy = || self.policies.get(message.policy()?);
        let route = message.route();
        let route = RouteValue::parse(&route);
        let tenant = route.namespace;
        Some(match message.question {
            Question::Route => self.route(message).await?,
            Question::Script => {
                answer(&self.script(&*policy()?, message.request()?, tenant).await?, "rule")
            }
            Question::Auth => {
                let effects =
                    self.auth(policy()?.auth.as_ref()?, &message.request()?, tenant).await?;
                let status = effects.answer.as_ref().map(|answer| answer.status);
                let has_failed = status == Some(Status::INTERNAL_ERROR);
                answer(&effects, if has_failed { "auth_failed" } else { "unauthorized" })
            }
            Question::Page => {
                let policy = policy()?;
                let pages = policy.error_pages.as_ref()?;
                answer(&self.pages.fetch(pages, &route, message).await?, "page")
            }
            Question::Mirror => {
                self.mirrors.send(policy()?.mirror.as_ref()?, message, tenant);
                return None;
            }
        })
    }

    async fn route(&self, message: &Message) -> Option<Variables> {
        let table = self.policies.patterns(message.patterns()?)?;
        let (tenant, path) =
            (patterns::tenant(&table).to_owned(), message.argument(Argument::Path).to_vec());
        self.cpu.run(Work::Matching, &tenant, move || patterns::choose(&table, &path)).await?
    }

    async fn script(&self, policy: &Policy, request: Request, tenant: &str) -> Option<Effects> {
        let script = policy.script.clone()?;
        if !script.may_be_slow() {
            return Some(script.run(&request));
        }
        self.cpu.run(Work::Matching, tenant, move || script.run(&request)).await
    }

    async fn auth(&self, auth: &Shared<Auth>, request: &Request, tenant: &str) -> Option<Effects> {
        let mut refusal = None;
        if let Some(basic) = &auth.basic {
            match self.basic.admits(basic, request, tenant, &self.cpu).await? {
                true if auth.satisfy_any => return Some(Effects::default()),
                true => {}
                false if auth.satisfy_any => refusal = Some(basic::challenge(basic)),
                false => return Some(basic::challenge(basic)),
            }
        }
        let Some(external) = &auth.external else { return Some(refusal.unwrap_or_default()) };
        let effects = self.external.ask(auth.digest(), external, request, tenant).await;
        // If a password alone would admit the client, the answer is 401, unless auth-signin
        // redirects it.
        let is_plain_refusal =
            effects.answer.as_ref().is_some_and(|answer| answer.location.is_none());
        Some(refusal.filter(|_| is_plain_refusal).unwrap_or(effects))
    }
}
