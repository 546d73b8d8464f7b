//! The one loop that owns the model and HAProxy. It applies each change at once, and whatever
//! arrives meanwhile is the next batch.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use futures::FutureExt;
use hawser_haproxy::{Applied, ApplyError, Proxy};
use hawser_model::{Rejected, Touched};
use hawser_translate::{Change, Translator};
use k8s_openapi::api::networking::v1::Ingress;
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until};
use tracing::{debug, error, info};

use crate::gateway::Verdicts;
use crate::lifecycle::Lifecycle;
use crate::problems::Reporter;
use crate::queries::Query;
use crate::status::Register;
use crate::telemetry::metrics::Metrics;
use crate::watch::{Feed, Lookups};

pub struct SyncLoop {
    pub translator: Translator,
    pub proxy: Proxy,
    pub agent: hawser_agent::Handle,
    pub ocsp: hawser_agent::OcspFetcher,
    pub queries: mpsc::Receiver<Query>,
    pub feed: Feed,
    /// `None` when this replica writes no status.
    pub register: Option<Register<Ingress>>,
    /// `None` when this replica writes nothing for Gateway API.
    pub verdicts: Option<Verdicts>,
    pub lookups: Lookups,
    pub reporter: Reporter,
    pub lifecycle: Lifecycle,
    pub metrics: Arc<Metrics>,
}

impl SyncLoop {
    pub async fn run(mut self, grace_period: Duration) -> Result<()> {
        let Lifecycle { stop, abort, .. } = self.lifecycle.clone();
        match stop.run_until_cancelled(self.start()).await {
            Some(started) => started?,
            None => return Ok(()),
        }
        info!("ready");
        let serve = async {
            let mut touched = Touched::default();
            self.serve_until(stop.cancelled(), &mut touched).await;
            info!(
                ?grace_period,
                "stopping: readiness fails, and connections are accepted for the grace period"
            );
            self.proxy.announce_stop().await;
            self.serve_until(sleep_until(Instant::now() + grace_period), &mut touched).await;
            info!("draining");
            // Routes no longer change, but status still needs the watches to decide what to clear.
            let (mut feed, mut translator, register) = (self.feed, self.translator, self.register);
            tokio::spawn(async move {
                loop {
                    take_in(feed.next().await, &mut translator, register.as_ref());
                }
            });
            self.proxy.drain().await;
        };
        abort.run_until_cancelled(serve).await;
        info!("stopped");
        Ok(())
    }

    /// HAProxy first listens once it knows every route, so no early request gets a wrong 404.
    async fn start(&mut self) -> Result<()> {
        let mut touched = Touched::default();
        loop {
            let changes = self.feed.next().await;
            take_in(changes, &mut self.translator, self.register.as_ref());
            // The time that a first list takes says nothing about how fast changes are served.
            self.feed.unserved_since = None;
            if !self.feed.has_listed_everything() {
                continue;
            }
            self.translate(&mut touched);
            if self.translator.is_complete() {
                self.apply(&mut touched).await.context("cannot start HAProxy")?;
            }
            if self.lifecycle.has_started() {
                return Ok(());
            }
        }
    }

    async fn serve_until(&mut self, end: impl Future<Output = ()>, touched: &mut Touched) {
        let mut end = std::pin::pin!(end);
        let mut has_more = !touched.is_empty();
        loop {
            tokio::select! {
                () = &mut end => return,
                changes = self.feed.next() => {
                    take_in(changes, &mut self.translator, self.register.as_ref());
                }
                // Between two slices of a large change, whatever has arrived goes first.
                () = tokio::task::yield_now(), if has_more => {
                    let changes = self.feed.next().now_or_never().unwrap_or_default();
                    take_in(changes, &mut self.translator, self.register.as_ref());
                }
                Some(query) = self.queries.recv() => query(&self.translator, &self.proxy),
                Some((socket, cause)) = self.agent.next_busy_socket() => {
                    self.translator.apply(Change::Rejected(Rejected::Socket(socket), cause));
                }
                staples = self.ocsp.next_staples() => {
                    for (chain, staple) in staples {
                        self.proxy.set_staple(chain, Some(staple));
                    }
                }
                () = self.proxy.next_wake_up() => {
                    if let Some(stats) = self.proxy.check_worker(self.agent.waiting_since()).await {
                        self.metrics.note_worker(stats);
                    }
                    self.lifecycle.set_serving(self.proxy.is_serving());
                }
            }
            let outcome = self.apply(touched).await;
            has_more = matches!(outcome, Ok(Applied::PartlyUpdated));
            if let Err(error) = outcome {
                error!("{error}; trying again");
            }
        }
    }

    /// Brings the model up to date, and adds to `touched` what HAProxy has yet to learn.
    fn translate(&mut self, touched: &mut Touched) {
        let translation = self.translator.translate();
        self.agent.expect(self.translator.model(), &translation.touched);
        for chain in self.ocsp.follow(self.translator.model(), &translation.touched) {
            self.proxy.set_staple(chain, None);
        }
        self.metrics.served.follow(self.translator.model(), &translation.touched);
        touched.merge(translation.touched);
        self.lookups.update(translation.wanted, translation.released);
        self.reporter.update(translation.raised, translation.resolved);
    }

    /// Translates and applies. What HAProxy refuses is set aside, and the rest is applied again.
    async fn apply(&mut self, touched: &mut Touched) -> Result<Applied, ApplyError> {
        let started = Instant::now();
        let outcome = loop {
            self.translate(touched);
            match self.proxy.apply(self.translator.model(), touched).await {
                Ok(Applied::Rejected(refusals)) => {
                    for (refused, cause) in refusals {
                        self.translator.apply(Change::Rejected(refused, cause));
                    }
                    // If nothing could be set aside, it was our own self-signed certificate.
                    if !self.translator.has_work() {
                        break Err(ApplyError::DefaultCertificate);
                    }
                }
                outcome => break outcome,
            }
        };
        self.metrics.note_sync(&outcome, started.elapsed(), self.translator.model());
        self.lifecycle.set_serving(self.proxy.is_serving());
        let outcome = outcome?;
        let unserved_since = match outcome {
            Applied::Postponed | Applied::PartlyUpdated => None,
            _ => self.feed.unserved_since.take(),
        };
        // Verdicts say that listeners are programmed, so they wait until HAProxy runs the whole model.
        if let Applied::Unchanged | Applied::Updated | Applied::Loaded(_) = outcome {
            let changed = self.translator.take_verdicts();
            if let Some(verdicts) = &self.verdicts {
                verdicts.publish(changed, &self.feed);
            }
        }
        if let Applied::Loaded(_) = outcome {
            release_free_memory();
        }
        if let Applied::Updated | Applied::Loaded(_) = outcome {
            self.agent.confirm();
            if let Some(since) = unserved_since {
                self.metrics.change_time.observe(since.elapsed().as_secs_f64());
            }
            debug!(took = ?started.elapsed(), "applied changes");
        }
        Ok(outcome)
    }
}

/// Status hears of each batch before HAProxy does, so it goes on while HAProxy refuses changes.
fn take_in(
    changes: Vec<Change>,
    translator: &mut Translator,
    register: Option<&Register<Ingress>>,
) {
    changes.into_iter().for_each(|change| translator.apply(change));
    if let Some(register) = register {
        register.apply(translator.take_status());
    }
}

/// Listing and rendering need far more memory than is kept, and glibc would not give it back
/// unasked.
#[allow(unsafe_code)]
fn release_free_memory() {
    // SAFETY: it takes the allocator's locks, and touches only memory that is free.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::malloc_trim(0);
    }
}
