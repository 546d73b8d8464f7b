//! Brings each Ingress's status in line, for as long as we lead.

mod register;

use std::sync::Arc;
use std::time::Duration;

use futures::{StreamExt, stream};
use hawser_translate::{Classes, Ownership};
use k8s_openapi::api::networking::v1::{Ingress, IngressClass};
use kube::api::{ListParams, Patch, PatchParams};
use kube::{Api, Client, ResourceExt};
use serde_json::json;
use tokio::sync::watch;
use tokio::time::{Instant, sleep_until};
use tracing::warn;

use super::address::Addresses;
use super::election::Election;
use crate::api::{self, Backoff, Call, Complaint, Decoded, Failure};
use crate::telemetry::metrics::Metrics;
pub use register::Register;
use register::{Book, Write};

const WRITES_AT_ONCE: usize = 10;
const BATCH: usize = 50;
const RETRY: Duration = Duration::from_secs(2);
const WARN_AGAIN: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    Publish,
    /// Take our addresses off, and leave anybody else's.
    Clear,
}

pub struct Writer {
    client: Client,
    register: Register,
    addresses: watch::Sender<Addresses>,
    election: Election,
    metrics: Arc<Metrics>,
}

impl Writer {
    pub fn new(
        client: Client,
        register: Register,
        addresses: watch::Sender<Addresses>,
        election: Election,
        metrics: Arc<Metrics>,
    ) -> Self {
        Self { client, register, addresses, election, metrics }
    }

    pub fn knows_address(&self) -> bool {
        !self.addresses.borrow().is_empty()
    }

    /// Publishing never ends. Clearing does, once nothing is left to clear.
    pub async fn pursue(&self, goal: Goal) {
        let (mut addresses, mut news) = (self.addresses.subscribe(), self.register.0.subscribe());
        let (mut backoff, mut complaint, mut warned) =
            (Backoff::default(), Complaint::default(), None::<Instant>);
        let mut pursued = None;
        loop {
            self.election.leadership().await;
            let ours = addresses.borrow_and_update().clone();
            if pursued.as_ref() != Some(&ours) {
                self.edit(Book::start_over);
                pursued = Some(ours.clone());
            }
            let (writes, contested) =
                self.edit(|book| book.take(BATCH, goal, &ours, Instant::now()));
            if let Some(key) =
                contested.filter(|_| warned.is_none_or(|at| at.elapsed() > WARN_AGAIN))
            {
                warned = Some(Instant::now());
                warn!(
                    "Ingress {key}: status.loadBalancer keeps being overwritten by another writer, so we write it \
                     less often; run only one controller with status on for each class, or give them one --election-id"
                );
            }
            let wrote = !writes.is_empty();
            let results: Vec<_> = stream::iter(writes)
                .map(|write| self.write(write))
                .buffer_unordered(WRITES_AT_ONCE)
                .collect()
                .await;
            if let Some((call, failure)) = results.into_iter().find_map(Result::err) {
                complaint.log(&call, &failure);
                // A refusal may concern only those Ingresses, while an overloaded server needs rest.
                tokio::select! {
                    _ = backoff.pause() => {}
                    _ = news.wait_for(Book::has_work), if !failure.is_passing() => {}
                }
            } else if wrote {
                complaint.resolve();
                backoff.reset();
            }

            let (has_work, due) = self.edit(|book| (book.has_work(), book.next_due()));
            if goal == Goal::Clear && !has_work && due.is_none() {
                return;
            }
            tokio::select! {
                _ = news.wait_for(Book::has_work) => {}
                _ = addresses.changed() => {}
                () = sleep_until(due.unwrap_or_else(Instant::now)), if due.is_some() => {}
            }
        }
    }

    fn edit<T: Default>(&self, edit: impl FnOnce(&mut Book) -> T) -> T {
        let mut result = T::default();
        self.register.0.send_modify(|book| result = edit(book));
        result
    }

    async fn write(&self, write: Write) -> Result<(), (Call, Failure)> {
        let retry = |write: Write| self.edit(|book| book.delay(write.key, Instant::now() + RETRY));
        if let Some(class) = &write.unless_claimed {
            match self.is_unclaimed(class.as_deref()).await {
                Ok(true) => {}
                // Without the right to know, as in an install confined to namespaces, it stays.
                Ok(false) => return Ok(()),
                Err(failure) if failure.is(403) => return Ok(()),
                Err(failure) => {
                    retry(write);
                    return Err((Call::to::<IngressClass>("list", None, None), failure));
                }
            }
        }
        if !self.election.is_leader() {
            retry(write);
            return Ok(());
        }
        let namespace = write.key.namespace.as_str();
        let call =
            Call::new("patch", "networking.k8s.io", "ingresses/status", Some(namespace), None);
        let ingresses = Api::<Decoded<Ingress>>::namespaced(self.client.clone(), namespace);
        // With the version, an Ingress that has just changed class is not overwritten.
        let patch = Patch::Merge(json!({
            "metadata": {"resourceVersion": write.version},
            "status": {"loadBalancer": {"ingress": write.entries}},
        }));
        let options =
            PatchParams { field_manager: Some("hawser".to_owned()), ..PatchParams::default() };
        let outcome =
            api::within_deadline(ingresses.patch_status(write.key.name.as_str(), &options, &patch))
                .await;
        let (label, result) = match outcome {
            Ok(_) => {
                self.edit(|book| book.note_written(write, Instant::now()));
                ("written", Ok(()))
            }
            Err(failure) if failure.is(404) => ("gone", Ok(())),
            Err(failure) => {
                // After a conflict, the newer object arrives first and is decided on afresh.
                retry(write);
                if failure.is(409) {
                    ("conflict", Ok(()))
                } else {
                    ("failed", Err((call, failure)))
                }
            }
        };
        self.metrics.note_status_write(label);
        result
    }

    /// The watches have no order among them, so the class may exist though we have not heard of it.
    async fn is_unclaimed(&self, class: Option<&str>) -> Result<bool, Failure> {
        let all = api::within_deadline(
            Api::<IngressClass>::all(self.client.clone()).list(&ListParams::default()),
        )
        .await?;
        let mut classes = Classes::new(self.register.0.borrow().rules.clone());
        for object in &all {
            classes.set(object.name_any(), Some(object.into()));
        }
        Ok(classes.ownership(class) == Ownership::Unclaimed)
    }
}
