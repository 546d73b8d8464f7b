//! One warning, and the Event that shows it.

use std::hash::{DefaultHasher, Hash, Hasher};

use hawser_model::QualifiedName;
use k8s_openapi::api::core::v1::ObjectReference;
use k8s_openapi::api::events::v1::Event;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use kube::api::ObjectMeta;

use crate::client::instance_name;

/// Half of the API server's default `--event-ttl`.
const PERIOD_SECONDS: u64 = 1800;
/// The API server's limit for `note`.
const MAX_NOTE_BYTES: usize = 1024;
/// The API server's limit for `reportingInstance`.
const MAX_INSTANCE_CHARS: usize = 128;
/// An Event is named after its object. This leaves room for a suffix within a name's 253.
const MAX_NAME_PREFIX_CHARS: usize = 200;

/// What `kubectl describe` is to show on one object.
#[derive(Hash)]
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

/// The number of the half hour that a warning is in. The digest shifts each warning's half hours, so
/// that the Events of a cluster are not all due at once.
pub(super) fn period(digest: u64, unix_seconds: u64) -> u64 {
    unix_seconds.saturating_add(digest % PERIOD_SECONDS) / PERIOD_SECONDS
}

impl Warning {
    /// The same in every replica that runs the same release.
    pub(super) fn digest(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.hash(&mut hasher);
        hasher.finish()
    }

    pub(super) fn to_event(&self, controller: &str, period: u64) -> Event {
        let mut note = self.note.clone();
        note.truncate(note.floor_char_boundary(MAX_NOTE_BYTES));
        let QualifiedName { namespace, name } = &self.object;
        let prefix: String = name.as_str().chars().take(MAX_NAME_PREFIX_CHARS).collect();
        // A name is invalid with a dot or a hyphen just before a dot.
        let prefix = prefix.trim_end_matches(['.', '-']);
        Event {
            metadata: ObjectMeta {
                name: Some(format!("{prefix}.{:016x}", self.digest().wrapping_add(period))),
                namespace: Some(namespace.to_string()),
                ..ObjectMeta::default()
            },
            regarding: Some(ObjectReference {
                api_version: Some(self.api_version.to_owned()),
                kind: Some(self.kind.clone()),
                namespace: Some(namespace.to_string()),
                name: Some(name.to_string()),
                uid: Some(self.uid.clone()),
                ..ObjectReference::default()
            }),
            type_: Some("Warning".to_owned()),
            reason: Some(self.reason.clone()),
            action: Some(self.action.to_owned()),
            note: Some(note),
            event_time: Some(MicroTime(jiff::Timestamp::now())),
            reporting_controller: Some(controller.to_owned()),
            reporting_instance: Some(instance_name().chars().take(MAX_INSTANCE_CHARS).collect()),
            ..Event::default()
        }
    }
}
