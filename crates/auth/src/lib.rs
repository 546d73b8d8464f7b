//! The agent that HAProxy asks about whatever a map cannot answer: basic and external auth, scripts
//! that read the request, mirrors and error pages.
//!
//! It runs on threads of its own, and everything slow waits in its tenant's queue, so one route's
//! trouble reaches neither other routes nor the sync loop. HAProxy takes silence for a refusal.

mod basic;
mod client;
mod external;
mod hashes;
mod mirror;
mod pages;
mod policies;
mod server;
mod shares;

use std::sync::Arc;
use std::{io, thread};

use hawser_haproxy::RouteValue;
use hawser_haproxy::agent::{Message, Sockets, variables};
use hawser_model::policy::Auth;
use hawser_model::script::{Effects, Status};
use hawser_model::{Policy, Request, Shared};

pub use client::unverified as unverified_tls;
pub use policies::Policies;

struct Agent {
    policies: Policies,
    processor: shares::Processor,
    basic: basic::Checker,
    external: external::Asker,
    mirrors: mirror::Mirrors,
    pages: pages::Pages,
}

/// Listens at once, and serves until the process ends.
pub fn start(sockets: Sockets, threads: usize) -> io::Result<Policies> {
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(threads.div_ceil(2).clamp(1, 8))
        .max_blocking_threads(shares::MAX_THREADS)
        .thread_name("agent")
        .enable_all()
        .build()?;
    let entered = runtime.enter();
    let listener = server::listen(&sockets.agent)?;
    let (policies, clients) = (Policies::default(), client::Clients::new()?);
    let agent = Agent {
        policies: policies.clone(),
        processor: shares::Processor::default(),
        basic: basic::Checker::default(),
        external: external::Asker::new(clients.clone()),
        mirrors: mirror::Mirrors::new(clients),
        pages: pages::Pages::new(sockets.exit),
    };
    drop(entered);
    thread::Builder::new()
        .spawn(move || runtime.block_on(server::serve(listener, Arc::new(agent))))?;
    Ok(policies)
}

impl Agent {
    /// `None` makes HAProxy answer 503 to a script or to auth.
    async fn answer(&self, message: &Message) -> Option<Vec<(&'static str, Vec<u8>)>> {
        let policy = self.policies.get(message.policy()?)?;
        let route = message.text("route");
        let route = RouteValue::parse(&route);
        let (effects, reason) = match message.name.as_str() {
            "script" => (self.script(&policy, message.request()?, route.namespace).await?, "rule"),
            "auth" => {
                let effects =
                    self.auth(policy.auth.as_ref()?, &message.request()?, route.namespace).await?;
                let failed = effects
                    .answer
                    .as_ref()
                    .is_some_and(|answer| answer.status == Status::INTERNAL_ERROR);
                (effects, if failed { "auth_failed" } else { "unauthorized" })
            }
            "page" => {
                (self.pages.fetch(policy.error_pages.as_ref()?, &route, message).await?, "page")
            }
            _ => {
                self.mirrors.send(policy.mirror.as_ref()?, message, route.namespace);
                return None;
            }
        };
        let mut variables = variables(&effects, reason);
        variables.push(("done", b"1".into()));
        Some(variables)
    }

    async fn script(&self, policy: &Policy, request: Request, tenant: &str) -> Option<Effects> {
        let script = policy.script.clone()?;
        if !script.may_be_slow() {
            return Some(script.run(&request));
        }
        self.processor.run(shares::Work::Matching, tenant, move || script.run(&request)).await
    }

    async fn auth(&self, auth: &Shared<Auth>, request: &Request, tenant: &str) -> Option<Effects> {
        let mut refusal = None;
        if let Some(basic) = &auth.basic {
            match self.basic.admits(basic, request, tenant, &self.processor).await? {
                true if auth.any_suffices => return Some(Effects::default()),
                true => {}
                false if auth.any_suffices => refusal = Some(basic::challenge(basic)),
                false => return Some(basic::challenge(basic)),
            }
        }
        let Some(external) = &auth.external else { return Some(refusal.unwrap_or_default()) };
        let effects = self.external.ask(auth.digest(), external, request, tenant).await;
        // Where a password would do, the client is asked for it, unless there is a page to sign in at.
        let is_plain_refusal =
            effects.answer.as_ref().is_some_and(|answer| answer.location.is_none());
        Some(refusal.filter(|_| is_plain_refusal).unwrap_or(effects))
    }
}
