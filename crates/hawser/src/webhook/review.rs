//! One AdmissionReview.

use std::sync::Arc;
use std::time::Duration;

use hawser_model::QualifiedName;
use hawser_translate::{Change, Lookup, Problem, Review, objects};
use k8s_openapi::api::core::v1::{ConfigMap, Secret};
use k8s_openapi::api::networking::v1::Ingress;
use kube::Client;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::runtime::Handle;
use tokio::time::timeout;

use crate::api::Decoded;
use crate::queries::Asker;
use crate::watch::on_demand::{Kind, read_one};

/// The API server drops warnings beyond 4 kB in all.
const MAX_PROBLEMS: usize = 8;
const MAX_READS: usize = 5;
const READ_DEADLINE: Duration = Duration::from_millis(500);

#[derive(Deserialize)]
struct Envelope<'a> {
    #[serde(borrow)]
    request: Admission<'a>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Admission<'a> {
    uid: String,
    operation: Option<String>,
    namespace: Option<String>,
    sub_resource: Option<String>,
    #[serde(borrow)]
    object: Option<&'a RawValue>,
    #[serde(borrow)]
    old_object: Option<&'a RawValue>,
}

#[derive(Clone)]
pub struct Reviewer {
    pub asker: Asker,
    pub client: Client,
    pub runtime: Handle,
}

impl Reviewer {
    /// `None` if the body is no review. It blocks.
    pub fn answer(&self, body: &[u8]) -> Option<Value> {
        let admission = serde_json::from_slice::<Envelope>(body).ok()?.request;
        let Review { refusals, warnings } = self.review(&admission).unwrap_or_default();
        let texts = |all: &[Problem]| {
            Vec::from_iter(
                all.iter().take(MAX_PROBLEMS).map(|it| format!("{}: {}", it.field, it.message)),
            )
        };
        let status = (!refusals.is_empty()).then(|| {
        json!({"code": 422, "message": format!("Hawser refuses this, as it could not serve it. {}", texts(&refusals).join(". "))})
    });
        Some(json!({
            "apiVersion": "admission.k8s.io/v1",
            "kind": "AdmissionReview",
            "response": {"uid": admission.uid, "allowed": refusals.is_empty(), "status": status, "warnings": texts(&warnings)},
        }))
    }

    fn review(&self, admission: &Admission) -> Option<Review> {
        let is_edit = matches!(admission.operation.as_deref(), Some("CREATE" | "UPDATE"));
        let is_whole = admission.sub_resource.as_deref().unwrap_or_default().is_empty();
        let edited = admission.ingress(admission.object.filter(|_| is_edit && is_whole)?)?;
        let before = admission.old_object.and_then(|raw| admission.ingress(raw));
        let asked = self.asker.ask(move |translator, _| translator.rehearse(edited, before));
        let (rehearsal, mut turns) = (self.runtime.block_on(asked)??, 0..MAX_READS);
        Some(rehearsal.review(|lookup| match turns.next().and(Some(lookup))? {
            Lookup::Secret(key) => self.read::<Secret>(key),
            Lookup::ConfigMap(key) => self.read::<ConfigMap>(key),
            Lookup::Address(_) => None,
        }))
    }

    /// What does not exist may be created next.
    fn read<K: Kind>(&self, key: &QualifiedName) -> Option<Change> {
        let read = async { timeout(READ_DEADLINE, read_one::<K>(&self.client, key)).await };
        let object = self.runtime.block_on(read).ok()?.ok()??;
        Some(K::change(key.clone(), Ok(Some(&object))))
    }
}

impl Admission<'_> {
    fn ingress(&self, raw: &RawValue) -> Option<Arc<objects::Ingress>> {
        let Decoded::<Ingress>(ingress) = serde_json::from_str(raw.get()).ok()?;
        let namespace = self.namespace.as_ref().or(ingress.metadata.namespace.as_ref())?;
        let key = QualifiedName::new(namespace, ingress.metadata.name.as_deref()?).ok()?;
        Some(Arc::new(objects::Ingress::new(key, &ingress)))
    }
}
