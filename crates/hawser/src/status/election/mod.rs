//! Runs the [`Elector`] against a real Lease.

mod elector;
#[cfg(test)]
mod simulation;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use futures::stream::BoxStream;
use hawser_model::QualifiedName;
use k8s_openapi::api::coordination::v1::Lease;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use kube::api::PostParams;
use kube::{Api, Client};
use tokio::sync::watch;
use tokio::time::{Instant, sleep_until, timeout};
use tracing::{info, warn};

use crate::api::{self, Call, Complaint, Failure, Reflected, Scope, reflect};
use crate::telemetry::metrics::Metrics;
use elector::{Elector, Outcome, Step};

const RELEASE_PATIENCE: Duration = Duration::from_secs(3);

#[derive(Clone)]
pub struct Election {
    campaigning: watch::Sender<bool>,
    standing: watch::Receiver<Standing>,
}

#[derive(Clone, Copy, PartialEq)]
enum Standing {
    Candidate,
    Leader {
        until: Instant,
    },
    /// The Lease is released, or cannot be.
    Withdrawn,
}

impl Standing {
    fn leads(&self) -> bool {
        matches!(self, Self::Leader { until } if Instant::now() < *until)
    }
}

impl Election {
    pub fn start(
        client: &Client,
        key: QualifiedName,
        ttl: Duration,
        metrics: &Arc<Metrics>,
    ) -> Self {
        // Pods on the host's network share a host name, and a restarted one keeps its own.
        let identity = format!("{}_{:016x}", api::instance_name(), fastrand::u64(..));
        info!(lease = %key, %identity, "joining the election");
        let election = (watch::Sender::new(true), watch::Sender::new(Standing::Candidate));
        let handle = Self { campaigning: election.0.clone(), standing: election.1.subscribe() };
        let driver = Driver {
            elector: Elector::new(identity, ttl),
            leases: Api::namespaced(client.clone(), key.namespace.as_str()),
            news: reflect(client, Scope::object(&key), metrics),
            key,
            epoch: Instant::now(),
            campaigning: election.0.subscribe(),
            standing: election.1,
            complaint: Complaint::default(),
        };
        tokio::spawn(driver.run());
        tokio::spawn(announce(handle.clone(), metrics.clone()));
        handle
    }

    /// Ask before each write: it ends by the clock, whatever the election's task is waiting for.
    pub fn is_leader(&self) -> bool {
        *self.campaigning.borrow() && self.standing.borrow().leads()
    }

    pub async fn leadership(&self) {
        let _ = self
            .standing
            .clone()
            .wait_for(|standing| standing.leads() && *self.campaigning.borrow())
            .await;
    }

    pub fn set_campaigning(&self, campaigning: bool) {
        self.campaigning.send_replace(campaigning);
    }

    /// Releases the Lease if we hold it. One failure is enough to give up, as it expires anyway.
    pub async fn withdraw(&self) {
        self.set_campaigning(false);
        let _ = timeout(
            RELEASE_PATIENCE,
            self.standing.clone().wait_for(|standing| *standing == Standing::Withdrawn),
        )
        .await;
    }
}

async fn announce(mut election: Election, metrics: Arc<Metrics>) {
    let mut led = false;
    loop {
        let standing = *election.standing.borrow_and_update();
        let leads = standing.leads();
        metrics.leader.set(leads.into());
        match (std::mem::replace(&mut led, leads), leads, *election.campaigning.borrow()) {
            (false, true, _) => info!("leading: this replica writes Ingress status"),
            (true, false, true) => {
                warn!("no longer leading, as the Lease was not renewed; status is left as it is")
            }
            (true, false, false) => info!("giving up the Lease"),
            _ => {}
        }
        let expiry = async {
            match standing {
                Standing::Leader { until } if leads => sleep_until(until).await,
                _ => std::future::pending().await,
            }
        };
        tokio::select! {
            () = expiry => {}
            changed = election.standing.changed() => if changed.is_err() { return },
        }
    }
}

struct Driver {
    elector: Elector,
    leases: Api<Lease>,
    news: BoxStream<'static, Reflected<Lease>>,
    key: QualifiedName,
    epoch: Instant,
    campaigning: watch::Receiver<bool>,
    standing: watch::Sender<Standing>,
    complaint: Complaint,
}

impl Driver {
    async fn run(mut self) {
        let mut failed = false;
        loop {
            let campaigning = *self.campaigning.borrow_and_update();
            self.elector.set_campaigning(campaigning);
            let step = self.elector.next(self.epoch.elapsed(), &MicroTime(jiff::Timestamp::now()));
            let gave_up = !campaigning && failed && matches!(step, Step::Wait(_));
            self.standing.send_replace(match self.elector.leading_until() {
                Some(until) => Standing::Leader { until: self.epoch + until },
                None if step == Step::Idle || gave_up => Standing::Withdrawn,
                None => Standing::Candidate,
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
            Some(news) = self.news.next() => match news {
                Reflected::Present(lease) => self.elector.hear(Some(&lease)),
                Reflected::Gone(_) => self.elector.hear(None),
                Reflected::Listed | Reflected::Forbidden => {}
            },
        }
    }

    async fn read(&mut self) -> Outcome {
        match api::within(self.deadline(), self.leases.get_opt(self.key.name.as_str())).await {
            Ok(lease) => Outcome::Read(lease),
            Err(failure) => self.fail("get", &failure),
        }
    }

    async fn write(&mut self, mut lease: Lease) -> Outcome {
        let (sent, name, options) =
            (self.epoch.elapsed(), self.key.name.as_str(), PostParams::default());
        lease.metadata.name = Some(name.to_owned());
        let (verb, result) = match lease.metadata.resource_version {
            Some(_) => (
                "update",
                api::within(self.deadline(), self.leases.replace(name, &options, &lease)).await,
            ),
            None => {
                ("create", api::within(self.deadline(), self.leases.create(&options, &lease)).await)
            }
        };
        match result {
            Ok(lease) => {
                self.complaint.resolve();
                Outcome::Written { lease, sent }
            }
            Err(failure) if failure.is(409) => Outcome::Conflict,
            Err(failure) => self.fail(verb, &failure),
        }
    }

    /// Short enough that a leader gets a second try before its time is up.
    fn deadline(&self) -> Duration {
        (self.elector.retry_period() * 2).max(Duration::from_secs(1))
    }

    fn fail(&mut self, verb: &'static str, failure: &Failure) -> Outcome {
        let call = Call::to::<Lease>(
            verb,
            Some(self.key.namespace.as_str()),
            Some(self.key.name.as_str()),
        );
        self.complaint.log(&call, failure);
        Outcome::Failed
    }
}
