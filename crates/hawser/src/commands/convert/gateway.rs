//! The Gateway, with listeners of their own for each host.
//!
//! A request reaches only the routes of the listener that best matches its host. So a host inherits
//! nothing from a wildcard above it, as under Ingress, and only its own namespaces can add to it.

use std::collections::BTreeSet;

use hawser_model::{HostName, Name, QualifiedName};
use hawser_translate::Kind;
use serde_json::{Value, json};

use super::manifests::{Manifests, free_name, present};

/// The CRDs' limit for a Gateway, and for each of its ListenerSets.
const MAX_LISTENERS: usize = 64;

pub struct Gateway {
    key: QualifiedName,
    class: String,
    pub is_shared: bool,
    listeners: Vec<Value>,
    names: BTreeSet<String>,
}

pub enum Protocol {
    Http,
    Https(QualifiedName),
    Passthrough,
}

impl Gateway {
    pub fn new(key: QualifiedName, class: &str, is_shared: bool) -> Self {
        Self {
            key,
            class: class.to_owned(),
            is_shared,
            listeners: Vec::new(),
            names: BTreeSet::new(),
        }
    }

    /// Adds a listener for the routes of these namespaces, and returns their `parentRef`.
    pub fn listen(
        &mut self,
        manifests: &mut Manifests,
        host: &HostName,
        protocol: &Protocol,
        namespaces: &BTreeSet<&Name>,
    ) -> Value {
        let (kind, parent) = self.holder(self.listeners.len() / MAX_LISTENERS);
        let (written, port, tls) = match protocol {
            Protocol::Http => ("HTTP", 80, None),
            Protocol::Passthrough => ("TLS", 443, Some(json!({"mode": "Passthrough"}))),
            Protocol::Https(secret) => {
                let reference = manifests.reference((kind, &self.key.namespace), "Secret", secret);
                ("HTTPS", 443, Some(json!({"certificateRefs": [reference]})))
            }
        };
        let stem = format!("{}-{}", written.to_lowercase(), host.as_str().replace('*', "any"));
        let name = free_name(&stem, "", |name| self.names.contains(name));
        self.names.insert(name.clone());
        let are_beside = namespaces.iter().all(|it| **it == self.key.namespace);
        let values = Vec::from_iter(namespaces.iter().map(|it| it.as_str()));
        let selector = json!({"matchExpressions": [{"key": "kubernetes.io/metadata.name", "operator": "In", "values": values}]});
        let fields = [
            ("name", Some(json!(name))),
            ("protocol", Some(json!(written))),
            ("port", Some(json!(port))),
            ("hostname", (!host.is_catch_all()).then(|| json!(host.as_str()))),
            ("tls", tls),
            (
                "allowedRoutes",
                (!are_beside)
                    .then(|| json!({"namespaces": {"from": "Selector", "selector": selector}})),
            ),
        ];
        self.listeners.push(present(fields));
        json!({"kind": kind.name(), "namespace": self.key.namespace.as_str(), "name": parent, "sectionName": name})
    }

    /// The object that holds this run of listeners.
    fn holder(&self, run: usize) -> (Kind, String) {
        match run {
            0 => (Kind::Gateway, self.key.name.to_string()),
            _ => (
                Kind::ListenerSet,
                free_name(self.key.name.as_str(), &format!("-{run}"), |_| false),
            ),
        }
    }

    pub fn finish(self, manifests: &mut Manifests) {
        for (run, listeners) in self.listeners.chunks(MAX_LISTENERS).enumerate() {
            if run == 0 {
                let has_sets = self.listeners.len() > MAX_LISTENERS;
                let spec = present([
                    ("gatewayClassName", Some(json!(self.class))),
                    ("listeners", Some(json!(listeners))),
                    ("allowedListeners", has_sets.then(|| json!({"namespaces": {"from": "Same"}}))),
                ]);
                manifests.add(Kind::Gateway, &self.key, "", spec);
            } else {
                let spec =
                    json!({"parentRef": {"name": self.key.name.as_str()}, "listeners": listeners});
                manifests.add(Kind::ListenerSet, &self.key, &format!("-{run}"), spec);
            }
        }
    }
}
