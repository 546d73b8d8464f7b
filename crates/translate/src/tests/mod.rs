//! Objects in, model and problems out.

mod dry_runs;
mod gateway;
mod hosts;
mod incremental;
mod policies;
mod problems;
mod topology;

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use hawser_model::{
    Certificate, HostId, HostTable, Model, Origin, PathMatch, QualifiedName, Route,
};
use k8s_openapi::api::core::v1 as core;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::ingress::{Ingress, IngressVersion};
use crate::resources::{ConfigMap, Secret, Slice};
use crate::{
    Change, ClassRules, GatewayOptions, Lookup, Options, Resolution, Translation, Translator,
};

/// A translator, with what answers its lookups.
struct Harness {
    translator: Translator,
    secrets: BTreeMap<QualifiedName, Box<Secret>>,
    config_maps: BTreeMap<QualifiedName, Result<ConfigMap, String>>,
    addresses: BTreeMap<Arc<str>, Resolution>,
}

impl Harness {
    fn new(changes: impl IntoIterator<Item = Change>) -> Self {
        static SELF_SIGNED: LazyLock<Arc<Certificate>> =
            LazyLock::new(|| tls_secret(&["default"]).certificate.unwrap());
        let options = Options {
            classes: ClassRules {
                names: vec!["hawser".into()],
                controller: "us".into(),
                take_classless: false,
            },
            namespace_selector: Default::default(),
            disable_catch_all: false,
            annotation_prefix: Default::default(),
            http_port: 80,
            https_port: 443,
            default_backend: None,
            default_certificate: None,
            self_signed: SELF_SIGNED.clone(),
            allow_external_names: true,
            topology_aware_routing: true,
            config_map: Some(key("ops/settings")),
            tcp_config_map: None,
            udp_config_map: None,
            passthrough: true,
            http3: false,
            gateway: Some(GatewayOptions {
                controller: "us".into(),
                local_addresses: BTreeMap::new(),
                shared_class: "shared".parse().ok(),
                system_ca: None,
            }),
            gateway_pools: None,
            own_ports: Vec::new(),
            track_status: false,
            assume_references: false,
            hide_other_namespaces: false,
        };
        let mut harness = Self {
            translator: Translator::new(options),
            secrets: BTreeMap::new(),
            config_maps: [(
                key("ops/settings"),
                Ok(ConfigMap::new(key("ops/settings"), &Default::default())),
            )]
            .into(),
            addresses: BTreeMap::new(),
        };
        harness.apply(changes);
        harness
    }

    /// Applies the changes and translates until no lookup is open.
    fn apply(&mut self, changes: impl IntoIterator<Item = Change>) -> Vec<Translation> {
        let (mut changes, mut translations) = (Vec::from_iter(changes), Vec::new());
        while translations.is_empty() || !changes.is_empty() {
            for change in changes {
                match &change {
                    Change::Secret(key, secret) => {
                        drop(self.secrets.insert(key.clone(), secret.clone()))
                    }
                    Change::ConfigMap(key, found) => {
                        drop(self.config_maps.insert(key.clone(), found.clone()))
                    }
                    Change::Address(name, found) => {
                        drop(self.addresses.insert(name.clone(), found.clone()))
                    }
                    _ => {}
                }
                self.translator.apply(change);
            }
            let translation = self.translator.translate();
            changes = translation.wanted.iter().map(|lookup| self.answer(lookup)).collect();
            translations.push(translation);
        }
        translations
    }

    fn answer(&self, lookup: &Lookup) -> Change {
        match lookup.clone() {
            Lookup::Secret(key) => Change::Secret(
                key.clone(),
                self.secrets.get(&key).cloned().unwrap_or_else(|| Secret::missing().into()),
            ),
            Lookup::ConfigMap(key) => Change::ConfigMap(
                key.clone(),
                self.config_maps.get(&key).cloned().unwrap_or(Err("does not exist".into())),
            ),
            Lookup::Address(name) => Change::Address(
                name.clone(),
                self.addresses.get(&name).cloned().unwrap_or(Err("no such name".into())),
            ),
        }
    }

    fn model(&self) -> &Model {
        self.translator.model()
    }

    fn route(&self, host: &str, prefix: &str) -> &Route {
        let wanted = PathMatch::prefix(prefix.parse().unwrap());
        &self.model().hosts[&host_id(host)]
            .routes
            .iter()
            .find(|(path, _)| *path == wanted)
            .unwrap()
            .1
    }

    fn problems(&self) -> Vec<String> {
        self.translator.problems().iter().map(ToString::to_string).collect()
    }
}

fn host_id(name: &str) -> HostId {
    HostTable::Ingress.host(name.parse().unwrap())
}

fn origin(ingress: &str) -> Option<Origin> {
    Some(Origin::ingress(key(ingress)))
}

fn key(text: &str) -> QualifiedName {
    text.parse().unwrap()
}

fn parse<T: DeserializeOwned>(object: Value) -> T {
    serde_json::from_value(object).unwrap()
}

/// `place` is a host followed by a prefix.
fn rule(place: &str, service: &str) -> Value {
    let (host, path) = place.split_at(place.find('/').unwrap());
    json!({"host": host, "http": {"paths": [{"path": path, "pathType": "Prefix", "backend": backend(service)}]}})
}

fn backend(service: &str) -> Value {
    json!({"service": {"name": service, "port": {"number": 80}}})
}

fn ingress(name: &str, created_second: u8, mut spec: Value) -> Change {
    let annotations = spec["annotations"].take();
    spec.as_object_mut().unwrap().entry("ingressClassName").or_insert("hawser".into());
    let metadata = json!({"creationTimestamp": format!("2026-01-01T00:00:{created_second:02}Z"), "annotations": annotations});
    Change::Ingress(
        key(name),
        Some(IngressVersion::new(key(name), &parse(json!({"metadata": metadata, "spec": spec})))),
    )
}

fn service(name: &str, spec: Value) -> Change {
    Change::Service(key(name), Some((&parse::<core::Service>(json!({"spec": spec}))).into()))
}

fn slice(name: &str, service: &str, address_type: &str, addresses: &[&str]) -> Change {
    let endpoints: Vec<_> =
        addresses.iter().map(|address| json!({"addresses": [address]})).collect();
    let object = json!({
        "metadata": {"labels": {Slice::SERVICE_LABEL: service}},
        "addressType": address_type, "ports": [{"port": 8080}], "endpoints": endpoints,
    });
    Change::Slice(key(name), Slice::new(&key(name), &parse(object)))
}

fn tls_secret(hosts: &[&str]) -> Box<Secret> {
    let made = rcgen::generate_simple_self_signed(
        hosts.iter().map(ToString::to_string).collect::<Vec<_>>(),
    )
    .unwrap();
    let data = [
        ("ca.crt", made.cert.pem()),
        ("tls.crt", made.cert.pem()),
        ("tls.key", made.signing_key.serialize_pem()),
    ];
    let data =
        data.map(|(name, text)| (name.to_owned(), k8s_openapi::ByteString(text.into_bytes())));
    Box::new((&core::Secret { data: Some(data.into()), ..core::Secret::default() }).into())
}

fn config_map(name: &str, data: Value) -> Change {
    Change::ConfigMap(key(name), Ok(ConfigMap::new(key(name), &parse(json!({"data": data})))))
}
