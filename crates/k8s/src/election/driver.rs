//! Runs the [`Elector`] against a real Lease.

use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use futures::stream::BoxStream;
use hawser_model::QualifiedName;
use http::StatusCode;
use k8s_openapi::api::coordination::v1::Lease;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use kube::api::PostParams;
use kube::{Api, Client};
use tokio::sync::watch;
use tokio::time::{Instant, sleep_until};

use super::elector::{Elector, Outcome, Step};
use crate::client::within;
use crate::decode::Decoded;
use crate::failure::Failure;
use crate::failure_log::{Call, FailureLog};
use crate::scope::Scope;
use crate::store::snapshots;
use crate::watch_age::WatchAges;

/// With a very short TTL, calls would otherwise time out on a healthy server.
const SHORTEST_DEADLINE: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Candidate,
    Leader {
        until: Instant,
        /// Grows each time that leadership is gained after any gap.
        term: u64,
    },
    /// The Lease is released, or cannot be.
    Withdrawn,
}

impl Role {
    /// `None` unless this process leads now.
    pub fn term(&self) -> Option<u64> {
        match self {
            Self::Leader { term, .. } if self.leads() => Some(*term),
            _ => None,
        }
    }

    pub fn leads(&self) -> bool {
        matches!(self, Self::Leader { until, .. } if Instant::now() < *until)
    }
}

pub struct Driver {
    elector: Elector,
    leases: Api<Lease>,
    watched: BoxStream<'static, Vec<Arc<Decoded<Lease>>>>,
    key: QualifiedName,
    /// The zero of the times that the elector works with.
    epoch: Instant,
    campaigning: watch::Receiver<bool>,
    role: watch::Sender<Role>,
    failure_log: FailureLog,
}

impl Driver {
    pub fn new(
        client: &Client,
        ages: &WatchAges,
        key: QualifiedName,
        elector: Elector,
        campaigning: watch::Receiver<bool>,
        role: watch::Sender<Role>,
    ) -> Self {
        Self {
            elector,
            leases: Api::namespaced(client.clone(), key.namespace.as_str()),
            watched: snapshots(client, Scope::object(&key), ages, |_| {}),
            key,
            epoch: Instant::now(),
            campaigning,
            role,
            failure_log: FailureLog::default(),
        }
    }

    pub async fn run(mut self) {
        let mut failed = false;
        let mut term = 0;
        loop {
            let campaigning = *self.campaigning.borrow_and_update();
            self.elector.set_campaigning(campaigning);
            let step = self.elector.next(self.epoch.elapsed(), &MicroTime(jiff::Timestamp::now()));
            let gave_up = !campaigning && failed && matches!(step, Step::Wait(_));
            if !self.role.borrow().leads() {
                term += 1;
            }
            self.role.send_replace(match self.elector.leading_until() {
                Some(until) => Role::Leader { until: self.epoch + until, term },
                None if step == Step::Idle || gave_up => Role::Withdrawn,
                None => Role::Candidate,
            });
            let outcome = match step {
                Step::Read => self.read().await,
                Step::Write(lease) => self.write(*lease).await,
                Step::Wait(until) => {
                    self.wait(until).await;
                    continue;
                }
                Step::Idle => {
                    self.wait(self.epoch.elapsed() + self.elector.retry_period()).await;
                    continue;
                }
            };
            failed = matches!(outcome, Outcome::Failed);
            self.elector.conclude(outcome, self.epoch.elapsed());
        }
    }

    async fn wait(&mut self, until: Duration) {
        tokio::select! {
            () = sleep_until(self.epoch + until) => {}
            Ok(()) = self.campaigning.changed() => {}
            Some(leases) = self.watched.next() => {
                self.elector.note_watched(leases.first().map(|lease| &lease.0));
            }
        }
    }

    async fn read(&mut self) -> Outcome {
        match within(self.deadline(), self.leases.get_opt(self.key.name.as_str())).await {
            Ok(lease) => Outcome::Read(lease),
            Err(failure) => self.fail("get", &failure),
        }
    }

    async fn write(&mut self, mut lease: Lease) -> Outcome {
        let sent = self.epoch.elapsed();
        let name = self.key.name.as_str();
        let options = PostParams::default();
        lease.metadata.name = Some(name.to_owned());
        let (verb, result) = match lease.metadata.resource_version {
            Some(_) => (
                "update",
                within(self.deadline(), self.leases.replace(name, &options, &lease)).await,
            ),
            None => ("create", within(self.deadline(), self.leases.create(&options, &lease)).await),
        };
        match result {
            Ok(lease) => {
                self.failure_log.note_success();
                Outcome::Written { lease, sent }
            }
            Err(failure) if failure.is(StatusCode::CONFLICT) => Outcome::Conflict,
            Err(failure) => self.fail(verb, &failure),
        }
    }

    /// The deadline of one call, short enough that a leader gets a second try before its leadership
    /// ends.
    fn deadline(&self) -> Duration {
        (self.elector.retry_period() * 2).max(SHORTEST_DEADLINE)
    }

    fn fail(&mut self, verb: &'static str, failure: &Failure) -> Outcome {
        let call = Call::to::<Lease>(
            verb,
            Some(self.key.namespace.as_str()),
            Some(self.key.name.as_str()),
        );
        self.failure_log.log(&call, failure);
        Outcome::Failed
    }
}
