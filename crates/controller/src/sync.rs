//! The one loop that owns the model and HAProxy. It applies each change at once, and whatever
//! arrives meanwhile is the next batch.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use hawser_auth::Policies;
use hawser_haproxy::{Applied, ApplyError, Proxy};
use hawser_model::Touched;
use hawser_translate::{Change, Translator};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until};
use tracing::{debug, error, info};

use crate::inbox::Inbox;
use crate::lifecycle::Lifecycle;
use crate::problems::Reporter;
use crate::queries::Query;
use crate::telemetry::metrics::Metrics;
use crate::watch::Lookups;

pub struct SyncLoop {
    pub translator: Translator,
    pub proxy: Proxy,
    pub policies: Policies,
    pub queries: mpsc::Receiver<Query>,
    pub inbox: Inbox,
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
            self.inbox.receive_during(self.proxy.announce_stop()).await;
            self.serve_until(sleep_until(Instant::now() + grace_period), &mut touched).await;
            info!("draining");
            tokio::spawn(self.inbox.feed_status_only());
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
            let changes = self.inbox.next().await;
            changes.into_iter().for_each(|change| self.translator.apply(change));
            // The time that a first list takes says nothing about how fast changes are served.
            self.inbox.unserved_since = None;
            if !self.inbox.has_listed_everything() {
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
        loop {
            tokio::select! {
                () = &mut end => return,
                changes = self.inbox.next() => {
                    changes.into_iter().for_each(|change| self.translator.apply(change));
                }
                Some(query) = self.queries.recv() => query(&self.translator, self.proxy.applied()),
                () = self.proxy.attention() => {
                    if let Some(stats) = self.inbox.receive_during(self.proxy.tend()).await {
                        self.metrics.note_worker(stats);
                    }
                    self.lifecycle.set_serving(self.proxy.is_serving());
                }
            }
            if let Err(error) = self.apply(touched).await {
                error!("{error}; trying again");
            }
        }
    }

    /// Brings the model up to date, and adds to `touched` what HAProxy has yet to learn.
    fn translate(&mut self, touched: &mut Touched) {
        let translation = self.translator.translate();
        self.policies.expect(self.translator.model(), &translation.touched);
        self.metrics.served.follow(self.translator.model(), &translation.touched);
        touched.merge(translation.touched);
        self.lookups.update(translation.wanted, translation.released);
        self.reporter.update(translation.raised, translation.resolved);
    }

    /// Translates and applies. What HAProxy refuses is set aside, and the rest is applied again.
    async fn apply(&mut self, touched: &mut Touched) -> Result<(), ApplyError> {
        let started = Instant::now();
        let outcome = loop {
            self.translate(touched);
            let applying = self.proxy.apply(self.translator.model(), touched);
            match self.inbox.receive_during(applying).await {
                Ok(Applied::Refused(refusals)) => {
                    for (refused, cause) in refusals {
                        self.translator.apply(Change::Refused(refused, cause));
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
            Applied::Postponed => None,
            _ => self.inbox.unserved_since.take(),
        };
        if let Applied::Loaded(_) = outcome {
            release_free_memory();
        }
        if let Applied::Updated | Applied::Loaded(_) = outcome {
            self.policies.confirm();
            if let Some(since) = unserved_since {
                self.metrics.change_time.observe(since.elapsed().as_secs_f64());
            }
            let Touched { hosts, backends, certificates, .. } = std::mem::take(touched);
            let (hosts, backends, certificates) = (hosts.len(), backends.len(), certificates.len());
            debug!(hosts, backends, certificates, took = ?started.elapsed(), "applied changes");
        }
        Ok(())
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
