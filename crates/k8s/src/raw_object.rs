//! An object of a kind that is known only at run time, with its spec and status left as JSON text.

use std::borrow::Cow;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::api::{ApiResource, ObjectMeta};
use kube::core::DynamicResourceScope;
use kube::{Api, Client, Resource};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

/// Nothing that a tenant can write makes it fail to decode, so no object can fail a list. A page of
/// these also takes far less memory than one of kube's `DynamicObject`.
#[derive(Clone, Debug, Deserialize)]
pub struct RawObject {
    /// Only the name, the namespace, and the identity and versions that the API server sets.
    #[serde(deserialize_with = "trimmed_metadata")]
    pub metadata: ObjectMeta,
    pub spec: Option<Box<RawValue>>,
    pub status: Option<Box<RawValue>>,
}

impl RawObject {
    /// Without a namespace, it covers the whole cluster.
    pub fn api(client: Client, resource: &ApiResource, namespace: Option<&str>) -> Api<Self> {
        match namespace {
            Some(namespace) => Api::namespaced_with(client, namespace, resource),
            None => Api::all_with(client, resource),
        }
    }

    /// The spec as a tree, which is an empty object if there is none.
    pub fn parse_spec(&self) -> serde_json::Value {
        serde_json::from_str(self.spec.as_deref().map_or("{}", RawValue::get)).unwrap_or_default()
    }
}

fn trimmed_metadata<'de, D: Deserializer<'de>>(deserializer: D) -> Result<ObjectMeta, D::Error> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Trimmed {
        name: Option<String>,
        namespace: Option<String>,
        uid: Option<String>,
        resource_version: Option<String>,
        generation: Option<i64>,
        creation_timestamp: Option<String>,
    }
    let Trimmed { name, namespace, uid, resource_version, generation, creation_timestamp } =
        Trimmed::deserialize(deserializer)?;
    Ok(ObjectMeta {
        name,
        namespace,
        uid,
        resource_version,
        generation,
        creation_timestamp: creation_timestamp.and_then(|time| time.parse().ok()).map(Time),
        ..ObjectMeta::default()
    })
}

impl Resource for RawObject {
    type DynamicType = ApiResource;
    type Scope = DynamicResourceScope;

    fn kind(of: &ApiResource) -> Cow<'_, str> {
        of.kind.as_str().into()
    }

    fn group(of: &ApiResource) -> Cow<'_, str> {
        of.group.as_str().into()
    }

    fn version(of: &ApiResource) -> Cow<'_, str> {
        of.version.as_str().into()
    }

    fn plural(of: &ApiResource) -> Cow<'_, str> {
        of.plural.as_str().into()
    }

    fn meta(&self) -> &ObjectMeta {
        &self.metadata
    }

    fn meta_mut(&mut self) -> &mut ObjectMeta {
        &mut self.metadata
    }
}
