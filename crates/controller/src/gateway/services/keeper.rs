//! Keeps the Gateways' Services as the plan says, for as long as we lead.

use std::time::Duration;

use futures::{StreamExt, stream};
use hawser_k8s::{Election, FailureLog};
use kube::Client;
use tokio::task::yield_now;
use tokio::time::{Instant, sleep_until};

use super::api::{FailedCall, ServiceApi};
use super::config::ServiceConfig;
use super::directory::{Directory, Faults};
use super::naming::Naming;
use super::plan::{Action, Plan, Planner, Step};
use super::requests::Requests;
use super::retries::Retries;

const WRITES_AT_ONCE: usize = 8;
/// New requests are noticed only between two rounds, so those are short.
const STEPS_PER_ROUND: usize = 64;
/// An idle keeper looks this often whether it still leads.
const LONGEST_WAIT: Duration = Duration::from_secs(10);

pub struct Keeper {
    api: ServiceApi,
    config: ServiceConfig,
    directory: Directory,
    requests: Requests,
}

/// What is remembered during one term of leadership.
struct Term<'a> {
    election: &'a Election,
    number: u64,
    retries: Retries,
    failure_log: FailureLog,
}

impl Keeper {
    pub fn new(
        client: &Client,
        naming: Naming,
        config: ServiceConfig,
        directory: Directory,
    ) -> Self {
        let api = ServiceApi { client: client.clone(), naming };
        Self { api, config, directory, requests: Requests::default() }
    }

    pub fn requests(&self) -> Requests {
        self.requests.clone()
    }

    pub async fn run(&self, election: &Election) {
        loop {
            election.wait_for_leadership().await;
            if let Some(number) = election.term() {
                let (retries, failure_log) = Default::default();
                self.lead(Term { election, number, retries, failure_log }).await;
                self.directory.faults.send_replace(Faults::new());
            }
            yield_now().await;
        }
    }

    async fn lead(&self, mut term: Term<'_>) {
        let (mut requests, mut known) = (self.requests.subscribe(), self.directory.known.clone());
        while term.election.term() == Some(term.number) {
            let gateways = requests.borrow_and_update().clone();
            let (records, recently_used) = {
                let known = known.borrow_and_update();
                (known.records.clone(), known.recently_used())
            };
            let planner = Planner {
                naming: &self.api.naming,
                config: &self.config,
                gateways: &gateways,
                recently_used: &recently_used,
            };
            term.retries.forget_old(Instant::now());
            let plan = self.round(&planner, planner.plan(&records), &mut term).await;
            self.report(&plan, &term.retries);

            let now = Instant::now();
            let due = plan.steps.iter().map(|step| term.retries.due(step).unwrap_or(now));
            tokio::select! {
                _ = requests.changed() => {}
                _ = known.changed() => {}
                () = sleep_until(due.fold(now + LONGEST_WAIT, Instant::min)) => {}
            }
        }
    }

    /// `draft` follows from the watch, which may lag behind our own writes and the last leader's. It
    /// says only whether there is work, and sockets are handed out from a fresh list.
    async fn round(&self, planner: &Planner<'_>, draft: Plan, term: &mut Term<'_>) -> Plan {
        let drafted = due_steps(&draft, &term.retries);
        if drafted.is_empty() {
            return draft;
        }
        let plan = match self.api.list(self.config.pools).await {
            Ok(records) => planner.plan(&records),
            Err(failed) => {
                drafted.into_iter().for_each(|step| term.note(step, Some(&failed)));
                return draft;
            }
        };
        let (election, number) = (term.election, term.number);
        let work =
            Vec::from_iter(due_steps(&plan, &term.retries).into_iter().map(|step| async move {
                (step, self.make(step, || election.term() == Some(number)).await)
            }));
        let mut results = stream::iter(work).buffer_unordered(WRITES_AT_ONCE);
        while let Some((step, result)) = results.next().await {
            term.note(step, result.err().as_deref());
        }
        drop(results);
        plan
    }

    async fn make(&self, step: &Step, leads: impl Fn() -> bool) -> Result<(), Box<FailedCall>> {
        match &step.action {
            _ if !leads() => Ok(()),
            Action::Apply(manifest) | Action::ApplyInfrastructure(manifest) => {
                self.api.apply(manifest).await
            }
            Action::Retire(record) => {
                if !self.api.is_given_up(&step.gateway).await? || !leads() {
                    return Ok(());
                }
                // The load balancer goes first, as it costs money and the other may be forbidden.
                self.api.delete(record).await?;
                if self.config.infrastructure_services {
                    self.api.delete_infrastructure(&step.gateway).await?;
                }
                Ok(())
            }
        }
    }

    fn report(&self, plan: &Plan, retries: &Retries) {
        let mut all = plan.faults.clone();
        for step in &plan.steps {
            let Some(fault) = retries.fault(step) else { continue };
            let faults = all.entry(step.gateway.clone()).or_default();
            if !faults.contains(fault) {
                faults.push(fault.clone());
            }
        }
        let all =
            Faults::from_iter(all.into_iter().map(|(key, faults)| (key, faults.join("; and "))));
        if *self.directory.faults.borrow() != all {
            self.directory.faults.send_replace(all);
        }
    }
}

impl Term<'_> {
    fn note(&mut self, step: &Step, failed: Option<&FailedCall>) {
        if let Some(FailedCall { call, failure }) = failed {
            self.failure_log.log(call, failure);
        }
        self.retries.note(step, failed.map(FailedCall::fault), Instant::now());
    }
}

/// First tries come before repeats, so that Services which always fail hold up no others.
fn due_steps<'a>(plan: &'a Plan, retries: &Retries) -> Vec<&'a Step> {
    let now = Instant::now();
    let is_due = |step: &&Step| retries.due(step).is_none_or(|due| due <= now);
    let mut steps = Vec::from_iter(plan.steps.iter().filter(is_due));
    steps.sort_by_cached_key(|step| retries.due(step));
    steps.truncate(STEPS_PER_ROUND);
    steps
}
