//! Makes the writes that follow from the register, for as long as we lead.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use hawser_k8s::{Call, Election, Failure, FailureLog, RawObject, within_deadline};
use hawser_model::Name;
use hawser_translate::Kind;
use hawser_translate::gateway::ObjectId;
use hawser_translate::gateway::api::ParentRef;
use http::StatusCode;
use kube::Client;
use kube::api::{Patch, PatchParams};
use serde_json::{Map, Value, json};
use tokio::task::yield_now;
use tokio::time::{Instant, sleep, sleep_until};
use tracing::warn;

use super::merge::Merge;
use super::register::{Job, Observed, Outcome, Register};
use crate::gateway::resource::resource;
use crate::telemetry::metrics::Metrics;

const WRITES_AT_ONCE: usize = 16;
/// A write that finds the API server overloaded keeps its place this long, which slows all others.
const OVERLOAD_PAUSE: Duration = Duration::from_secs(1);
const WARN_AGAIN_AFTER: Duration = Duration::from_secs(60);

pub struct StatusWriter {
    pub client: Client,
    pub controller: String,
    /// The watched namespaces. Empty means all.
    pub namespaces: Vec<Name>,
    pub register: Register,
    pub metrics: Arc<Metrics>,
}

impl StatusWriter {
    pub async fn run(&self, election: &Election) {
        loop {
            election.wait_for_leadership().await;
            if let Some(term) = election.term() {
                self.register.set_leading(true);
                self.lead(election, term).await;
                self.register.set_leading(false);
            }
            yield_now().await;
        }
    }

    async fn lead(&self, election: &Election, term: u64) {
        let mut running = FuturesUnordered::new();
        let mut failure_logs = BTreeMap::<Kind, FailureLog>::new();
        let mut last_warning = None::<Instant>;
        while election.term() == Some(term) {
            while running.len() < WRITES_AT_ONCE
                && let Some(job) = self.register.take(Instant::now())
            {
                running.push(async move { (self.work(&job).await, job) });
            }
            let due = self.register.next_due().filter(|_| running.len() < WRITES_AT_ONCE);
            let (result, job) = tokio::select! {
                Some(finished) = running.next() => finished,
                () = self.register.wait_for_news() => continue,
                () = sleep_until(due.unwrap_or_else(Instant::now)), if due.is_some() => continue,
            };
            let outcome = result.unwrap_or_else(|failure| {
                failure_logs.entry(job.id.kind).or_default().log(&call(&job.id), &failure);
                if failure.is_missing_right() { Outcome::Forbidden } else { Outcome::Failed }
            });
            if matches!(outcome, Outcome::Paused)
                && last_warning.is_none_or(|at| at.elapsed() > WARN_AGAIN_AFTER)
            {
                last_warning = Some(Instant::now());
                warn_of_rival(&job.id);
            }
            self.register.finish(job, outcome, Instant::now());
        }
    }

    async fn work(&self, job: &Job) -> Result<Outcome, Failure> {
        let Some(mut fields) = self.difference(job) else {
            // A new leader compares thousands of objects, and must not hold its thread meanwhile.
            yield_now().await;
            return Ok(Outcome::NoDifference);
        };
        if job.paused_until.is_some() {
            return Ok(Outcome::Paused);
        }
        let mut answer = self.patch(job, &fields).await;
        // The experimental CRDs before v1.2 have this field in another shape.
        if answer.as_ref().is_err_and(|failure| failure.is(StatusCode::UNPROCESSABLE_ENTITY))
            && fields.remove("supportedFeatures").is_some()
        {
            answer = self.patch(job, &fields).await;
        }
        let (label, result) = match answer {
            Ok(stored) => ("written", Ok(Outcome::Written(Observed::from(&stored)))),
            Err(failure) if failure.is(StatusCode::NOT_FOUND) => ("gone", Ok(Outcome::Outdated)),
            Err(failure) if failure.is(StatusCode::CONFLICT) => ("conflict", Ok(Outcome::Outdated)),
            Err(failure) => ("failed", Err(failure)),
        };
        self.metrics.note_status_write(label);
        if result.as_ref().is_err_and(Failure::is_transient) {
            sleep(OVERLOAD_PAUSE).await;
        }
        result
    }

    fn difference(&self, job: &Job) -> Option<Map<String, Value>> {
        let is_watched = |namespace: &String| {
            self.namespaces.is_empty() || self.namespaces.iter().any(|it| it.as_str() == namespace)
        };
        let merge = Merge {
            kind: job.id.kind,
            verdict: &job.verdict,
            controller: &self.controller,
            now: &format!("{:.0}", jiff::Timestamp::now()),
            can_see: &|parent: &ParentRef| {
                job.knows_parents && parent.namespace.as_ref().is_none_or(is_watched)
            },
        };
        // A status that we cannot read may hold others' entries, so it is left alone.
        merge.patch(&serde_json::from_str(&job.observed.status).ok()?)
    }

    async fn patch(&self, job: &Job, fields: &Map<String, Value>) -> Result<RawObject, Failure> {
        let ObjectId { kind, namespace, name } = &job.id;
        let namespace = namespace.as_ref().map(Name::as_str);
        let api = RawObject::api(self.client.clone(), &resource(*kind), namespace);
        // Lists are replaced whole, so the version keeps us from undoing what another has just written.
        let patch = Patch::Merge(json!({
            "metadata": {"resourceVersion": job.observed.resource_version},
            "status": fields,
        }));
        let options =
            PatchParams { field_manager: Some("hawser".to_owned()), ..PatchParams::default() };
        within_deadline(api.patch_status(name.as_str(), &options, &patch)).await
    }
}

fn call(id: &ObjectId) -> Call {
    let subresource = format!("{}/status", resource(id.kind).plural);
    let namespace = id.namespace.as_ref().map(Name::as_str);
    Call::new("patch", Kind::GATEWAY_GROUP, &subresource, namespace, None)
}

fn warn_of_rival(ObjectId { kind, namespace, name }: &ObjectId) {
    let namespace = namespace.as_ref().map(|it| format!("{it}/")).unwrap_or_default();
    warn!(
        "{kind} {namespace}{name}: its status keeps being overwritten by another writer, so we write it \
         less often; give each installation a --gateway-controller-name of its own"
    );
}
