//! Makes the writes that the register asks for, for as long as we lead.

use std::sync::Arc;
use std::time::Duration;

use futures::{StreamExt, stream};
use hawser_k8s::{Backoff, Call, Decoded, Election, Failure, FailureLog, within_deadline};
use http::StatusCode;
use kube::api::{Patch, PatchParams};
use kube::{Api, Client};
use serde_json::json;
use tokio::time::{Instant, sleep_until};
use tracing::warn;

use super::address::FollowedAddresses;
use super::kind::Kind;
use super::register::{Batch, Condition, Goal, Register, Write};
use crate::telemetry::metrics::Metrics;

const WRITES_AT_ONCE: usize = 10;
/// A new address is noticed only between two batches, so they are small.
const BATCH_SIZE: usize = 50;
const RETRY: Duration = Duration::from_secs(2);
const WARN_AGAIN_AFTER: Duration = Duration::from_secs(60);

pub struct Writer<K: Kind> {
    pub client: Client,
    pub register: Register<K>,
    pub addresses: FollowedAddresses,
    pub election: Election,
    pub metrics: Arc<Metrics>,
}

impl<K: Kind> Writer<K> {
    pub fn knows_address(&self) -> bool {
        self.addresses.has_any()
    }

    /// Publishing never returns. Clearing returns once nothing is left to clear.
    pub async fn run(&self, goal: Goal) {
        let mut addresses = self.addresses.changes();
        let mut last_addresses = None;
        let mut backoff = Backoff::default();
        let mut failure_log = FailureLog::default();
        let mut last_warning = None::<Instant>;
        loop {
            self.election.wait_for_leadership().await;
            let Some(term) = self.election.term() else {
                // Leadership has ended within this moment.
                tokio::task::yield_now().await;
                continue;
            };
            addresses.mark_unchanged();
            let Some(ours) = self.addresses.for_term(term) else {
                let _ = addresses.changed().await;
                continue;
            };
            if last_addresses.as_ref() != Some(&ours) {
                self.register.start_over();
                last_addresses = Some(ours.clone());
            }
            let Batch { writes, contested } =
                self.register.take(BATCH_SIZE, goal, &ours, Instant::now());
            if let Some(key) = contested
                && last_warning.is_none_or(|at| at.elapsed() > WARN_AGAIN_AFTER)
            {
                last_warning = Some(Instant::now());
                warn!(
                    "{} {key}: {} keeps being overwritten by another writer, so we write it less often; \
                     run only one controller with status on for each class, or give them one --election-id",
                    K::kind(&()),
                    K::STATUS_FIELD,
                );
            }
            let had_writes = !writes.is_empty();
            let results: Vec<_> = stream::iter(writes)
                .map(|write| self.write(write, term))
                .buffer_unordered(WRITES_AT_ONCE)
                .collect()
                .await;
            if let Some((call, failure)) = results.into_iter().find_map(Result::err) {
                failure_log.log(&call, &failure);
                // An overloaded server needs the whole pause. A refusal may concern only those
                // objects, so others end the pause early.
                tokio::select! {
                    _ = backoff.pause() => {}
                    () = self.register.wait_for_work(), if !failure.is_transient() => {}
                }
            } else if had_writes {
                failure_log.note_success();
                backoff.reset();
            }

            let due = self.register.next_due();
            if goal == Goal::Clear && !self.register.has_work() && due.is_none() {
                return;
            }
            tokio::select! {
                () = self.register.wait_for_work() => {}
                _ = addresses.changed() => {}
                () = sleep_until(due.unwrap_or_else(Instant::now)), if due.is_some() => {}
            }
        }
    }

    async fn write(&self, write: Write<K>, term: u64) -> Result<(), (Call, Failure)> {
        // The watches have no order among them, so the class may exist though we have not seen it.
        if let Condition::UnlessClaimed(class) = &write.condition {
            match K::is_claimed(&self.client, class.as_deref()).await {
                Ok(false) => {}
                Ok(true) => return Ok(()),
                // An install that is confined to namespaces cannot know, so the address stays.
                Err(failure) if failure.is(StatusCode::FORBIDDEN) => return Ok(()),
                Err(failure) => {
                    self.retry(write);
                    return Err((Call::to::<K::Class>("list", None, None), failure));
                }
            }
        }
        if self.election.term() != Some(term) {
            self.retry(write);
            return Ok(());
        }
        let (label, result) = match self.patch(&write).await {
            Ok(()) => {
                self.register.note_written(write, Instant::now());
                ("written", Ok(()))
            }
            Err(failure) if failure.is(StatusCode::NOT_FOUND) => ("gone", Ok(())),
            // The newer version normally arrives before the retry is due, and is judged afresh.
            Err(failure) if failure.is(StatusCode::CONFLICT) => {
                self.retry(write);
                ("conflict", Ok(()))
            }
            Err(failure) => {
                let resource = format!("{}/status", K::plural(&()));
                let namespace = Some(write.key.namespace.as_str());
                let call = Call::new("patch", &K::group(&()), &resource, namespace, None);
                self.retry(write);
                ("failed", Err((call, failure)))
            }
        };
        self.metrics.note_status_write(label);
        result
    }

    async fn patch(&self, write: &Write<K>) -> Result<(), Failure> {
        let api = Api::<Decoded<K>>::namespaced(self.client.clone(), write.key.namespace.as_str());
        // The version makes the patch fail if the object has changed, perhaps to another class.
        let patch = Patch::Merge(json!({
            "metadata": {"resourceVersion": write.resource_version},
            "status": K::patch(&write.status),
        }));
        let options =
            PatchParams { field_manager: Some("hawser".to_owned()), ..PatchParams::default() };
        within_deadline(api.patch_status(write.key.name.as_str(), &options, &patch)).await?;
        Ok(())
    }

    fn retry(&self, write: Write<K>) {
        self.register.delay(write.key, Instant::now() + RETRY);
    }
}
