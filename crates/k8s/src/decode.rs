//! One object that cannot be decoded must not fail the list that holds everyone else's.

use std::borrow::Cow;

use kube::Resource;
use kube::api::ObjectMeta;
use kube::core::NamespaceResourceScope;
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::value::RawValue;

/// An object that is decoded as far as possible. kube has `DeserializeGuard` for this, but that
/// copies every object and still fails on bad metadata.
#[derive(Clone, Debug)]
pub struct Decoded<K>(pub K);

impl<'de, K: DeserializeOwned> Deserialize<'de> for Decoded<K> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let raw = Box::<RawValue>::deserialize(deserializer)?;
        serde_json::from_str(raw.get())
            .or_else(|_| salvage(raw.get()))
            .map(Self)
            .map_err(D::Error::custom)
    }
}

/// A tenant can write a time that the API server accepts and we cannot parse, in fields that we
/// never read. If that is not the cause, only the object's identity is kept.
fn salvage<K: DeserializeOwned>(raw: &str) -> serde_json::Result<K> {
    let mut object: Value = serde_json::from_str(raw)?;
    for unread in ["/metadata/managedFields", "/metadata/deletionTimestamp", "/status/conditions"] {
        if let Some(field) = object.pointer_mut(unread) {
            *field = Value::Null;
        }
    }
    K::deserialize(&object).or_else(|_| {
        let field = |name| object.pointer(&format!("/metadata/{name}"));
        let (namespace, name) = (field("namespace"), field("name"));
        tracing::warn!(?namespace, ?name, "an object cannot be decoded, and counts as empty");
        K::deserialize(serde_json::json!({"metadata": {
            "namespace": namespace, "name": name, "resourceVersion": field("resourceVersion"),
        }}))
    })
}

impl<K: Resource> Resource for Decoded<K> {
    type DynamicType = K::DynamicType;
    // Lets one reflector serve kinds with and without namespaces.
    type Scope = NamespaceResourceScope;

    fn kind(of: &Self::DynamicType) -> Cow<'_, str> {
        K::kind(of)
    }

    fn group(of: &Self::DynamicType) -> Cow<'_, str> {
        K::group(of)
    }

    fn version(of: &Self::DynamicType) -> Cow<'_, str> {
        K::version(of)
    }

    fn plural(of: &Self::DynamicType) -> Cow<'_, str> {
        K::plural(of)
    }

    fn metadata_api() -> bool {
        K::metadata_api()
    }

    fn meta(&self) -> &ObjectMeta {
        self.0.meta()
    }

    fn meta_mut(&mut self) -> &mut ObjectMeta {
        self.0.meta_mut()
    }
}
