//! The objects of Gateway API among the input.

use std::collections::BTreeSet;

use hawser_model::QualifiedName;
use hawser_translate::gateway::GatewayChange;
use hawser_translate::{Change, Kind, key_of};
use k8s_openapi::api::core::v1::Namespace;
use kube::api::ObjectMeta;
use serde_json::Value;

/// Its spec stays as it was written, since the translator reports what cannot be read.
pub struct GatewayObject {
    pub kind: Kind,
    pub metadata: ObjectMeta,
    pub spec: Value,
}

impl GatewayObject {
    pub fn new(kind: Kind, key: &QualifiedName, spec: Value) -> Self {
        let (namespace, name) = (Some(key.namespace.to_string()), Some(key.name.to_string()));
        Self { kind, metadata: ObjectMeta { namespace, name, ..ObjectMeta::default() }, spec }
    }

    pub(super) fn change(&self) -> Option<Change> {
        GatewayChange::new(self.kind, &self.metadata, Some(&self.spec)).map(Change::Gateway)
    }
}

/// The API server gives each namespace a label with its name, which a manifest lacks.
pub(super) fn labels_of(namespace: &Namespace) -> Option<Change> {
    let name = namespace.metadata.name.as_ref()?;
    let mut labels = namespace.metadata.labels.clone().unwrap_or_default();
    labels.insert("kubernetes.io/metadata.name".to_owned(), name.clone());
    Some(Change::Gateway(GatewayChange::NamespaceLabels(name.parse().ok()?, Some(labels))))
}

/// The ConfigMaps that `ExtensionRef` filters name.
pub(super) fn extensions(objects: &[GatewayObject]) -> BTreeSet<QualifiedName> {
    fn items<'a>(owner: &'a Value, field: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
        owner.get(field).and_then(Value::as_array).into_iter().flatten()
    }
    let mut found = BTreeSet::new();
    for object in objects {
        let rules = items(&object.spec, "rules");
        let owners = rules.flat_map(|rule| items(rule, "backendRefs").chain([rule]));
        found.extend(owners.flat_map(|owner| items(owner, "filters")).filter_map(|filter| {
            key_of(&object.metadata)?.sibling(filter.pointer("/extensionRef/name")?.as_str()?).ok()
        }));
    }
    found
}
