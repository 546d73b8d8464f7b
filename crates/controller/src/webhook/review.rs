//! Answers one AdmissionReview.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use hawser_k8s::Decoded;
use hawser_k8s::on_demand::{Kind, read_one};
use hawser_model::QualifiedName;
use hawser_translate::{AnnotationPrefix, Change, Lookup, LookupKind, Problem, Review};
use http::StatusCode;
use k8s_openapi::api::core::v1::{ConfigMap, Secret};
use k8s_openapi::api::networking::v1::Ingress;
use kube::Client;
use kube::core::admission::{
    AdmissionRequest, AdmissionResponse, META_API_VERSION_V1, META_KIND, Operation,
};
use kube::core::{ObjectMeta, TypeMeta};
use serde::Deserialize;
use serde::de::value::MapDeserializer;
use serde_json::value::RawValue;
use tokio::runtime::Handle;
use tokio::time::timeout;

use crate::queries::QuerySender;

/// The API server drops warnings beyond 4 kB in all.
const MAX_PROBLEMS: usize = 8;
/// Together with the wait for the sync loop, this many slow reads still fit in a review's 5 s.
const MAX_READS: usize = 5;
const READ_DEADLINE: Duration = Duration::from_millis(500);
/// kube's type requires these fields and no verdict depends on them, so a review that is written
/// by hand may leave them out.
const OPTIONAL_FIELDS: [(&str, &str); 3] = [
    ("kind", r#"{"group": "", "version": "", "kind": ""}"#),
    ("resource", r#"{"group": "", "version": "", "resource": ""}"#),
    ("userInfo", "{}"),
];

type Request = AdmissionRequest<Decoded<Ingress>>;

#[derive(Clone)]
pub struct Reviewer {
    pub queries: QuerySender,
    pub prefix: AnnotationPrefix,
    pub client: Client,
    pub runtime: Handle,
}

impl Reviewer {
    /// Returns the answer as JSON, or `None` if the body is no review. This blocks its thread.
    pub fn answer(&self, body: &[u8]) -> Option<String> {
        let request = parse(body).ok()?;
        let Review { refusals, warnings } = self.review(&request).unwrap_or_default();
        let mut response = AdmissionResponse::from(&request);
        response.warnings = Some(describe(&warnings));
        if !refusals.is_empty() {
            let reasons = describe(&refusals).join(". ");
            response =
                response.deny(format!("Hawser refuses this, as it could not serve it. {reasons}"));
            // `kubectl apply --force` and Flux take 422 for an immutable field, and delete the object.
            response.result.code = StatusCode::BAD_REQUEST.as_u16();
            response.result.reason = "BadRequest".to_owned();
        }
        serde_json::to_string(&response.into_review()).ok()
    }

    /// Returns `None` when there is nothing to judge, or no way to judge it in time.
    fn review(&self, request: &Request) -> Option<Review> {
        let is_edit = matches!(request.operation, Operation::Create | Operation::Update);
        let is_subresource = request.sub_resource.as_ref().is_some_and(|name| !name.is_empty());
        if !is_edit || is_subresource {
            return None;
        }
        let edited = trimmed(request, request.object.as_ref()?, &self.prefix)?;
        let before =
            request.old_object.as_ref().and_then(|old| trimmed(request, old, &self.prefix));
        let asked = self.queries.ask(move |translator, _| translator.dry_run(edited, before));
        let dry_run = self.runtime.block_on(asked).flatten()?;
        let mut reads_left = MAX_READS;
        Some(dry_run.review(|lookup| {
            reads_left = reads_left.checked_sub(1)?;
            match lookup {
                Lookup::Secret(key) => self.read::<Secret>(key),
                Lookup::ConfigMap(key) => self.read::<ConfigMap>(key),
                Lookup::Address(_) => None,
            }
        }))
    }

    /// A missing object counts as unknown, like an unreadable one, since it may be created next.
    fn read<K: Kind + LookupKind>(&self, key: &QualifiedName) -> Option<Change> {
        let read = async { timeout(READ_DEADLINE, read_one::<K>(&self.client, key)).await };
        let Ok(Ok(Some(object))) = self.runtime.block_on(read) else { return None };
        Some(K::answer(key.clone(), Ok(Some(&object))))
    }
}

fn parse(body: &[u8]) -> serde_json::Result<Request> {
    #[derive(Deserialize)]
    struct Body<'a> {
        #[serde(borrow)]
        request: BTreeMap<&'a str, &'a RawValue>,
    }

    let mut fields = serde_json::from_slice::<Body>(body)?.request;
    for (name, empty) in OPTIONAL_FIELDS {
        fields.entry(name).or_insert(serde_json::from_str(empty)?);
    }
    let request =
        Request::deserialize(MapDeserializer::<_, serde_json::Error>::new(fields.into_iter()))?;
    let types =
        TypeMeta { api_version: META_API_VERSION_V1.to_owned(), kind: META_KIND.to_owned() };
    Ok(Request { types, ..request })
}

fn trimmed(
    request: &Request,
    Decoded(ingress): &Decoded<Ingress>,
    prefix: &AnnotationPrefix,
) -> Option<Arc<hawser_translate::Ingress>> {
    // An object that is being created need not name its namespace.
    let namespace = request.namespace.clone().or(ingress.metadata.namespace.clone());
    let meta =
        ObjectMeta { namespace, name: ingress.metadata.name.clone(), ..ObjectMeta::default() };
    Change::of_ingress(&meta, Some(ingress), prefix)?.ingress().cloned()
}

fn describe(problems: &[Problem]) -> Vec<String> {
    let shown = problems.iter().take(MAX_PROBLEMS);
    shown.map(|problem| format!("{}: {}", problem.field, problem.message)).collect()
}
