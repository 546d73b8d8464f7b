//! Tells people about problems: one log line, and a Warning Event on the object.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use hawser_translate::Problem;
use k8s_openapi::api::core::v1::ObjectReference;
use k8s_openapi::api::events::v1::Event;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use kube::api::{ObjectMeta, PostParams};
use kube::{Api, Client};
use tokio::sync::{mpsc, watch};
use tokio::time::{Instant, sleep};
use tracing::warn;

use crate::api::{self, Backoff, Call, Complaint};
use crate::telemetry::metrics::Metrics;

/// Objects applied together arrive in any order, and a reference that dangles for a moment is no news.
const SETTLE: Duration = Duration::from_secs(1);
const MAX_QUEUED_EVENTS: usize = 4096;
const MAX_TRIES: u32 = 8;
const MAX_NOTE_BYTES: usize = 1024;

pub struct Reporter {
    /// Holds only problems that still stand, so the cluster bounds it.
    unreported: watch::Sender<BTreeMap<Problem, Instant>>,
    metrics: Arc<Metrics>,
}

impl Reporter {
    pub fn start(client: Client, metrics: Arc<Metrics>) -> Self {
        let unreported = watch::Sender::new(BTreeMap::new());
        let (events, queue) = mpsc::channel(MAX_QUEUED_EVENTS);
        tokio::spawn(report_settled(unreported.clone(), events));
        tokio::spawn(publish_events(client, queue));
        Self { unreported, metrics }
    }

    pub fn update(&self, raised: Vec<Problem>, resolved: Vec<Problem>) {
        self.unreported.send_if_modified(|unreported| {
            for problem in resolved {
                self.metrics.problems(problem.reason).dec();
                unreported.remove(&problem);
            }
            for problem in raised {
                self.metrics.problems(problem.reason).inc();
                unreported.insert(problem, Instant::now());
            }
            !unreported.is_empty()
        });
    }
}

async fn report_settled(
    unreported: watch::Sender<BTreeMap<Problem, Instant>>,
    events: mpsc::Sender<Problem>,
) {
    let mut news = unreported.subscribe();
    while news.wait_for(|unreported| !unreported.is_empty()).await.is_ok() {
        sleep(SETTLE / 4).await;
        let mut settled = Vec::new();
        unreported.send_modify(|all| {
            settled.extend(all.extract_if(.., |_, since| since.elapsed() >= SETTLE))
        });
        for (problem, _) in settled {
            warn!(reason = %problem.reason, "{problem}");
            let _ = events.try_send(problem);
        }
    }
}

/// kube's `Recorder` would merge two messages that share a reason, and lose the second.
async fn publish_events(client: Client, mut queue: mpsc::Receiver<Problem>) {
    let mut complaint = Complaint::default();
    while let Some(problem) = queue.recv().await {
        let Some(event) = event(&problem) else { continue };
        let namespace = event.metadata.namespace.as_deref().unwrap_or_default();
        let events = Api::<Event>::namespaced(client.clone(), namespace);
        let mut backoff = Backoff::default();
        while let Err(failure) =
            api::within_deadline(events.create(&PostParams::default(), &event)).await
        {
            // An earlier try arrived after all.
            if failure.is(409) {
                break;
            }
            complaint.log(&Call::to::<Event>("create", Some(namespace), None), &failure);
            if !failure.is_passing() || backoff.pause().await == MAX_TRIES {
                break;
            }
        }
    }
}

fn event(problem: &Problem) -> Option<Event> {
    let (kind, key, uid) = problem.subject.object()?;
    let mut note = format!("{}: {}", problem.field, problem.message);
    note.truncate(note.floor_char_boundary(MAX_NOTE_BYTES));
    let stem: String = key.name.as_str().chars().take(200).collect();
    Some(Event {
        metadata: ObjectMeta {
            name: Some(format!("{}.{:016x}", stem.trim_end_matches(['.', '-']), fastrand::u64(..))),
            namespace: Some(key.namespace.to_string()),
            ..ObjectMeta::default()
        },
        regarding: Some(ObjectReference {
            api_version: Some(
                if kind == "Ingress" { "networking.k8s.io/v1" } else { "v1" }.to_owned(),
            ),
            kind: Some(kind.to_owned()),
            namespace: Some(key.namespace.to_string()),
            name: Some(key.name.to_string()),
            uid: Some(uid.to_string()),
            ..ObjectReference::default()
        }),
        type_: Some("Warning".to_owned()),
        reason: Some(problem.reason.to_string()),
        action: Some("Translate".to_owned()),
        note: Some(note),
        event_time: Some(MicroTime(jiff::Timestamp::now())),
        reporting_controller: Some("hawser.dev/ingress-controller".to_owned()),
        reporting_instance: Some(api::instance_name().chars().take(128).collect()),
        ..Event::default()
    })
}
