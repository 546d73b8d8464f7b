//! Builders for the objects that tests apply. [`crate::World::apply`] adds the namespace.

use std::net::IpAddr;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use crate::Pod;
use crate::certificates::Pair;
use crate::pod::PORT;

#[derive(Clone, Debug)]
pub struct Ingress(pub Value);

impl Ingress {
    pub fn new(name: &str, class: &str) -> Self {
        Self(json!({
            "apiVersion": "networking.k8s.io/v1", "kind": "Ingress",
            "metadata": {"name": name}, "spec": {"ingressClassName": class},
        }))
    }

    /// `place` is a host followed by a path. Without a host, the rule takes any.
    pub fn prefix(self, place: &str, service: &str) -> Self {
        self.rule(place, "Prefix", backend(service))
    }

    pub fn exact(self, place: &str, service: &str) -> Self {
        self.rule(place, "Exact", backend(service))
    }

    pub fn specific(self, place: &str, service: &str) -> Self {
        self.rule(place, "ImplementationSpecific", backend(service))
    }

    pub fn rule(self, place: &str, path_type: &str, backend: Value) -> Self {
        let (host, path) = place.split_at(place.find('/').unwrap_or(place.len()));
        self.push("rules", json!({"host": host, "http": {"paths": [{"path": path, "pathType": path_type, "backend": backend}]}}))
    }

    pub fn default_backend(mut self, service: &str) -> Self {
        self.0["spec"]["defaultBackend"] = backend(service);
        self
    }

    pub fn tls(self, host: &str, secret: &str) -> Self {
        self.push("tls", json!({"hosts": [host], "secretName": secret}))
    }

    pub fn class(mut self, class: Option<&str>) -> Self {
        self.0["spec"]["ingressClassName"] = json!(class);
        self
    }

    /// A name without a prefix gets ingress-nginx's.
    pub fn annotated(mut self, name: &str, value: &str) -> Self {
        let key = if name.contains('/') {
            name.to_owned()
        } else {
            format!("nginx.ingress.kubernetes.io/{name}")
        };
        self.0["metadata"]["annotations"][key] = json!(value);
        self
    }

    pub fn annotated_with(self, all: &[(&str, &str)]) -> Self {
        all.iter().fold(self, |ingress, (name, value)| ingress.annotated(name, value))
    }

    fn push(mut self, list: &str, item: Value) -> Self {
        match &mut self.0["spec"][list] {
            Value::Array(items) => items.push(item),
            empty => *empty = json!([item]),
        }
        self
    }
}

impl From<Ingress> for Value {
    fn from(ingress: Ingress) -> Self {
        ingress.0
    }
}

/// `web` means port 80. `web:81` and `web:http` name another.
pub fn backend(service: &str) -> Value {
    let (name, port) = service.split_once(':').unwrap_or((service, "80"));
    let port = port
        .parse::<u16>()
        .map_or_else(|_| json!({"name": port}), |number| json!({"number": number}));
    json!({"service": {"name": name, "port": port}})
}

pub fn service(name: &str) -> Value {
    service_with(name, json!({"ports": [{"name": "http", "port": 80, "targetPort": PORT}]}))
}

pub fn external_name(name: &str, target: &str) -> Value {
    service_with(name, json!({"type": "ExternalName", "externalName": target}))
}

pub fn service_with(name: &str, spec: Value) -> Value {
    json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": name}, "spec": spec})
}

/// Named like its Service. Its endpoints have no conditions, as in a hand-written slice.
pub fn slice<'a>(service: &str, pods: impl IntoIterator<Item = &'a Pod>) -> Value {
    slice_at(service, pods.into_iter().map(|pod| pod.ip))
}

pub fn slice_at(service: &str, addresses: impl IntoIterator<Item = IpAddr>) -> Value {
    let addresses = Vec::from_iter(addresses);
    json!({
        "apiVersion": "discovery.k8s.io/v1", "kind": "EndpointSlice",
        "metadata": {"name": service, "labels": {"kubernetes.io/service-name": service}},
        "addressType": if addresses.iter().any(IpAddr::is_ipv6) { "IPv6" } else { "IPv4" },
        "ports": [{"name": "http", "port": PORT}],
        "endpoints": addresses.iter().map(|ip| json!({"addresses": [ip]})).collect::<Vec<_>>(),
    })
}

/// Its port is 53.
pub fn udp_service(name: &str) -> Value {
    let port = json!({"name": "dns", "port": 53, "targetPort": PORT, "protocol": "UDP"});
    service_with(name, json!({"ports": [port]}))
}

pub fn udp_slice(service: &str, addresses: impl IntoIterator<Item = IpAddr>) -> Value {
    let mut slice = slice_at(service, addresses);
    slice["ports"] = json!([{"name": "dns", "port": PORT, "protocol": "UDP"}]);
    slice
}

pub fn secret(name: &str, entries: &[(&str, &[u8])]) -> Value {
    let data: serde_json::Map<_, _> = entries
        .iter()
        .map(|(key, bytes)| (key.to_string(), json!(STANDARD.encode(bytes))))
        .collect();
    json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "data": data})
}

pub fn config_map(name: &str, entries: &[(&str, &str)]) -> Value {
    let data = std::collections::BTreeMap::from_iter(entries.iter().copied());
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": data})
}

pub fn tls_secret(name: &str, pair: &Pair) -> Value {
    secret(name, &[("tls.crt", pair.chain.as_bytes()), ("tls.key", pair.key.as_bytes())])
}

pub fn ingress_class(name: &str, controller: &str) -> Value {
    json!({"apiVersion": "networking.k8s.io/v1", "kind": "IngressClass", "metadata": {"name": name}, "spec": {"controller": controller}})
}

/// An RBAC rule.
pub fn rule(group: &str, resources: &[&str], verbs: &[&str]) -> Value {
    json!({"apiGroups": [group], "resources": resources, "verbs": verbs})
}

/// All that routing needs.
pub fn read_rules() -> Vec<Value> {
    let read = ["list", "watch"];
    vec![
        rule("networking.k8s.io", &["ingresses", "ingressclasses"], &read),
        rule("discovery.k8s.io", &["endpointslices"], &read),
        rule("", &["services", "secrets"], &read),
    ]
}
