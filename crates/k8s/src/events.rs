//! Publishes Warning Events. kube's `Recorder` would merge two messages that share a reason, and
//! lose the second.

use hawser_model::QualifiedName;
use http::StatusCode;
use k8s_openapi::api::core::v1::ObjectReference;
use k8s_openapi::api::events::v1::Event;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use kube::api::{ObjectMeta, PostParams};
use kube::{Api, Client};
use tokio::sync::mpsc;

use crate::backoff::Backoff;
use crate::client::{instance_name, within_deadline};
use crate::failure_log::{Call, FailureLog};

const MAX_QUEUED: usize = 4096;
/// With the back-off between them, these tries outlast an outage of about ten seconds.
const MAX_TRIES: u32 = 8;
/// The API server's limit for `note`.
const MAX_NOTE_BYTES: usize = 1024;
/// The API server's limit for `reportingInstance`.
const MAX_INSTANCE_CHARS: usize = 128;
/// An Event is named after its object. This leaves room for a random suffix within a name's 253.
const MAX_NAME_PREFIX_CHARS: usize = 200;

/// What `kubectl describe` is to show on one object.
pub struct Warning {
    pub api_version: &'static str,
    pub kind: String,
    pub object: QualifiedName,
    pub uid: String,
    /// What the controller was doing, in one word.
    pub action: &'static str,
    pub reason: String,
    pub note: String,
}

pub struct Publisher(mpsc::Sender<Warning>);

impl Publisher {
    /// `controller` becomes each Event's `reportingController`.
    pub fn start(client: Client, controller: &'static str) -> Self {
        let (sender, mut queue) = mpsc::channel::<Warning>(MAX_QUEUED);
        tokio::spawn(async move {
            let mut failure_log = FailureLog::default();
            while let Some(warning) = queue.recv().await {
                create(&client, &warning.into_event(controller), &mut failure_log).await;
            }
        });
        Self(sender)
    }

    /// Never waits. The warning is dropped if the queue is full.
    pub fn publish(&self, warning: Warning) {
        let _ = self.0.try_send(warning);
    }
}

async fn create(client: &Client, event: &Event, failure_log: &mut FailureLog) {
    let namespace = event.metadata.namespace.as_deref().unwrap_or_default();
    let events = Api::<Event>::namespaced(client.clone(), namespace);
    let mut backoff = Backoff::default();
    while let Err(failure) = within_deadline(events.create(&PostParams::default(), event)).await {
        // The name is taken, so an earlier try arrived after all.
        if failure.is(StatusCode::CONFLICT) {
            return;
        }
        failure_log.log(&Call::to::<Event>("create", Some(namespace), None), &failure);
        if !failure.is_transient() || backoff.pause().await == MAX_TRIES {
            return;
        }
    }
}

impl Warning {
    fn into_event(mut self, controller: &str) -> Event {
        self.note.truncate(self.note.floor_char_boundary(MAX_NOTE_BYTES));
        let QualifiedName { namespace, name } = &self.object;
        let prefix: String = name.as_str().chars().take(MAX_NAME_PREFIX_CHARS).collect();
        // A name is invalid with a dot or a hyphen just before a dot.
        let prefix = prefix.trim_end_matches(['.', '-']);
        Event {
            metadata: ObjectMeta {
                name: Some(format!("{prefix}.{:016x}", fastrand::u64(..))),
                namespace: Some(namespace.to_string()),
                ..ObjectMeta::default()
            },
            regarding: Some(ObjectReference {
                api_version: Some(self.api_version.to_owned()),
                kind: Some(self.kind),
                namespace: Some(namespace.to_string()),
                name: Some(name.to_string()),
                uid: Some(self.uid),
                ..ObjectReference::default()
            }),
            type_: Some("Warning".to_owned()),
            reason: Some(self.reason),
            action: Some(self.action.to_owned()),
            note: Some(self.note),
            event_time: Some(MicroTime(jiff::Timestamp::now())),
            reporting_controller: Some(controller.to_owned()),
            reporting_instance: Some(instance_name().chars().take(MAX_INSTANCE_CHARS).collect()),
            ..Event::default()
        }
    }
}
