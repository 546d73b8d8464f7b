//! The objects that are printed, each with a name of its own.

use std::collections::BTreeMap;

use hawser_model::{Name, QualifiedName};
use hawser_translate::Kind;
use serde_json::{Map, Value, json};

use super::backends::Backend;
use super::extension::Extension;

/// Leaves room for an ending within the limit of 253 characters.
const MAX_STEM_BYTES: usize = 230;

#[derive(Default)]
pub struct Manifests {
    /// In the order in which they are to be applied.
    objects: BTreeMap<(u8, Kind, Name, String), Value>,
    /// The name of each object that many rules may need, by its owner and its content.
    shared: BTreeMap<(Kind, QualifiedName, String), String>,
}

/// The first of `STEM+ENDING`, `STEM+ENDING-2` and so on that is not taken.
pub fn free_name(stem: &str, ending: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let stem = stem.get(..MAX_STEM_BYTES).map_or(stem, |it| it.trim_end_matches(['-', '.']));
    let numbered = (2..usize::MAX).map(|number| format!("{stem}{ending}-{number}"));
    [format!("{stem}{ending}")]
        .into_iter()
        .chain(numbered)
        .find(|name| !is_taken(name))
        .unwrap_or_default()
}

/// An object of the fields that have a value.
pub fn present<const N: usize>(fields: [(&str, Option<Value>); N]) -> Value {
    fields.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
}

impl Manifests {
    /// Adds an object beside `owner` that is named after it, and returns the name.
    pub fn add(
        &mut self,
        kind: Kind,
        owner: &QualifiedName,
        ending: &str,
        content: Value,
    ) -> String {
        // Nothing is served before the Gateway exists, so with it last, `/` never answers for an
        // `/admin` that is still to come.
        let rank = match kind {
            Kind::ConfigMap | Kind::ReferenceGrant | Kind::BackendTlsPolicy => 0,
            Kind::ListenerSet => 2,
            Kind::Gateway => 3,
            _ => 1,
        };
        let key = |name: &str| (rank, kind, owner.namespace.clone(), name.to_owned());
        let name = match kind {
            Kind::Gateway => owner.name.to_string(),
            _ => {
                free_name(owner.name.as_str(), ending, |name| self.objects.contains_key(&key(name)))
            }
        };
        let field = if kind == Kind::ConfigMap { "data" } else { "spec" };
        let metadata = json!({"name": name, "namespace": owner.namespace.as_str()});
        let object = json!({"apiVersion": kind.api_version(), "kind": kind.name(), "metadata": metadata, field: content});
        self.objects.insert(key(&name), object);
        name
    }

    fn add_once(
        &mut self,
        kind: Kind,
        owner: &QualifiedName,
        ending: &str,
        content: Value,
    ) -> String {
        let key = (kind, owner.clone(), content.to_string());
        if let Some(name) = self.shared.get(&key) {
            return name.clone();
        }
        let name = self.add(kind, owner, ending, content);
        self.shared.insert(key, name.clone());
        name
    }

    pub fn extension_filter(&mut self, ingress: &QualifiedName, extension: &Extension) -> Value {
        let name = self.add_once(Kind::ConfigMap, ingress, "-route-policy", json!(extension.data));
        json!({"type": "ExtensionRef", "extensionRef": {"group": "", "kind": "ConfigMap", "name": name}})
    }

    /// A reference from an object of this kind and namespace, with the grant that it may need.
    pub fn reference(
        &mut self,
        (kind, from): (Kind, &Name),
        to_kind: &str,
        to: &QualifiedName,
    ) -> Map<String, Value> {
        let mut reference = Map::from_iter([("name".to_owned(), json!(to.name.as_str()))]);
        if to.namespace != *from {
            reference.insert("namespace".into(), to.namespace.as_str().into());
            let grant = json!({
                "from": [{"group": Kind::GATEWAY_GROUP, "kind": kind.name(), "namespace": from.as_str()}],
                "to": [{"group": "", "kind": to_kind, "name": to.name.as_str()}],
            });
            self.add_once(Kind::ReferenceGrant, to, "", grant);
        }
        reference
    }

    pub fn backend_ref(
        &mut self,
        from: (Kind, &Name),
        backend: &Backend,
        weight: Option<u32>,
    ) -> Value {
        if let Some(spec) = &backend.tls_policy {
            self.add_once(Kind::BackendTlsPolicy, &backend.service, "", spec.clone());
        }
        let mut reference = self.reference(from, "Service", &backend.service);
        reference.insert("port".into(), backend.port.into());
        reference.extend(weight.map(|weight| ("weight".to_owned(), weight.into())));
        reference.into()
    }

    pub fn into_objects(self) -> Vec<Value> {
        self.objects.into_values().collect()
    }
}
