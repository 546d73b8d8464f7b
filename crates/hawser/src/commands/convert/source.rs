//! The Ingresses' model, and what it no longer tells: annotations as text, and Services' ports.

use std::collections::BTreeMap;

use hawser_model::{HostName, QualifiedName, Route, Settings};
use hawser_nginx::catalogue::{Support, annotations};
use hawser_translate::{AnnotationPrefix, Field, Translator, key_of};
use k8s_openapi::api::core::v1::ServicePort;
use k8s_openapi::api::networking::v1::Ingress;

use crate::input::Snapshot;

pub struct Source<'a> {
    pub translator: &'a Translator,
    ingresses: BTreeMap<QualifiedName, Ingress>,
    pub ports: BTreeMap<QualifiedName, Vec<ServicePort>>,
}

impl<'a> Source<'a> {
    pub fn new(translator: &'a Translator, snapshot: &Snapshot) -> Self {
        let ingresses = snapshot.ingress_objects.iter();
        let ports = snapshot.services.iter().filter_map(|service| {
            Some((key_of(&service.metadata)?, service.spec.as_ref()?.ports.clone()?))
        });
        Self {
            translator,
            ingresses: ingresses
                .filter_map(|it| Some((key_of(&it.metadata)?, it.clone())))
                .collect(),
            ports: ports.collect(),
        }
    }

    pub fn settings(&self) -> &'a Settings {
        &self.translator.model().settings
    }

    /// Each route that an Ingress asked for, with that Ingress.
    pub fn routes(&self) -> impl Iterator<Item = (&'a QualifiedName, &'a Route)> + use<'a> {
        let all = self.translator.model().hosts.values().flat_map(|host| host.all_routes());
        all.filter_map(|route| Some((&route.origin.as_ref()?.name, route)))
    }

    /// The annotations that have an effect, by their names without a prefix.
    pub fn annotations(&self, ingress: &QualifiedName) -> BTreeMap<&'static str, &str> {
        let Some(all) = self.ingresses.get(ingress).and_then(|it| it.metadata.annotations.as_ref())
        else {
            return BTreeMap::new();
        };
        let prefix = &self.translator.options().annotation_prefix;
        let supported = annotations::entries()
            .filter(|it| matches!(it.support, Support::Works | Support::Differs));
        let found = supported.filter_map(|entry| {
            let usual = Field::Annotation(format!("{}/{}", AnnotationPrefix::USUAL, entry.name));
            let Field::Annotation(written) = prefix.as_written(usual) else { return None };
            let value = all.get(&format!("hawser.dev/{}", entry.name)).or(all.get(&written))?;
            let is_usable = !value.trim().is_empty() && (entry.check)(value).is_ok();
            is_usable.then_some((entry.name, value.as_str()))
        });
        found.collect()
    }

    /// The Secret that `spec.tls` lists for this host, even if it does not exist yet.
    pub fn listed_secret(&self, ingress: &QualifiedName, host: &HostName) -> Option<QualifiedName> {
        let mut entries = self.ingresses.get(ingress)?.spec.as_ref()?.tls.iter().flatten();
        let entry = entries.find(|it| it.hosts.iter().flatten().any(|it| it == host.as_str()))?;
        ingress.sibling(entry.secret_name.as_ref()?).ok()
    }
}
