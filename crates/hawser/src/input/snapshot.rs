//! A fixed set of objects, and its translation.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::Result;
use futures::{StreamExt, stream};
use hawser_controller::watch::{LookupKind, Resolver};
use hawser_k8s::on_demand::read_one;
use hawser_model::QualifiedName;
use hawser_translate::objects::{self, Slice, class_of, key_of};
use hawser_translate::{Change, Lookup, Options, Translator};
use http::StatusCode;
use k8s_openapi::api::core::v1::{ConfigMap, Secret, Service};
use k8s_openapi::api::discovery::v1::EndpointSlice;
use k8s_openapi::api::networking::v1::{Ingress, IngressClass};
use kube::Client;

use super::settings;
use crate::flags::InputFlags;

const READS_AT_ONCE: usize = 8;

#[derive(Default)]
pub struct Snapshot {
    /// Each Ingress with the name of its class.
    pub ingresses: BTreeMap<QualifiedName, (Option<String>, Arc<objects::Ingress>)>,
    /// Classes, Services and slices.
    others: Vec<Change>,
    pub(super) secrets: BTreeMap<QualifiedName, Secret>,
    pub(super) config_maps: BTreeMap<QualifiedName, ConfigMap>,
    /// The Services whose EndpointSlices are in the input. Files need not list any.
    pub with_slices: BTreeSet<QualifiedName>,
    /// `None` for files, where an object that is left out is assumed to be in order.
    pub client: Option<Client>,
    /// Remarks for the user about what could not be looked at.
    pub notes: BTreeSet<String>,
}

impl Snapshot {
    pub(super) fn add_class(&mut self, class: &IngressClass) {
        self.others.extend(
            class.metadata.name.clone().map(|name| Change::IngressClass(name, Some(class.into()))),
        );
    }

    pub(super) fn add_ingress(&mut self, ingress: &Ingress) {
        let Some(key) = key_of(&ingress.metadata) else { return };
        let class = class_of(ingress).map(str::to_owned);
        self.ingresses.insert(key.clone(), (class, objects::Ingress::new(key, ingress).into()));
    }

    pub(super) fn add_service(&mut self, service: &Service) {
        self.others.extend(
            key_of(&service.metadata).map(|key| Change::Service(key, Some(service.into()))),
        );
    }

    pub(super) fn add_slice(&mut self, slice: &EndpointSlice) {
        let Some(key) = key_of(&slice.metadata) else { return };
        let service = slice
            .metadata
            .labels
            .as_ref()
            .and_then(|labels| key.sibling(labels.get(Slice::SERVICE_LABEL)?).ok());
        self.with_slices.extend(service);
        self.others.push(Change::Slice(key.clone(), Slice::new(&key, slice)));
    }

    /// Files do not say how Hawser will be started. So unless flags say otherwise, every class is
    /// served, passthrough is on, and a ConfigMap that looks like ingress-nginx's holds the
    /// settings.
    pub fn options(&self, flags: &InputFlags) -> Result<Options> {
        let mut options = flags.routing.translator_options(flags.cluster.class_rules())?;
        if self.client.is_some() {
            return Ok(options);
        }
        if !flags.cluster.is_class_given {
            options.classes.names = self.classes().into_iter().flatten().collect();
            options.classes.take_classless = true;
        }
        let config_map = options.config_map.or_else(|| settings::among(&self.config_maps));
        Ok(Options { assume_references: true, passthrough: true, config_map, ..options })
    }

    /// Translates all classes together, though no one controller would serve them so, and prints
    /// the notes.
    pub async fn translate_as_one(&mut self, flags: &InputFlags) -> Result<Translator> {
        if self.client.is_none() && !flags.cluster.is_class_given && self.classes().len() > 1 {
            let note = "the files' classes are taken together; pick one with --ingress-class";
            self.notes.insert(note.to_owned());
        }
        let translator = self.translate(self.options(flags)?, true).await;
        self.notes.iter().for_each(|note| eprintln!("warning: {note}"));
        Ok(translator)
    }

    pub fn classes(&self) -> BTreeSet<Option<String>> {
        self.ingresses.values().map(|(class, _)| class.clone()).collect()
    }

    /// With `resolve`, the names of ExternalName Services are looked up in DNS. The answers are
    /// only right on a machine where the proxy would get the same.
    pub async fn translate(&mut self, options: Options, resolve: bool) -> Translator {
        let mut translator = Translator::new(options.clone());
        let ingresses = self
            .ingresses
            .iter()
            .map(|(key, (_, ingress))| Change::Ingress(key.clone(), Some(ingress.clone())));
        self.others.iter().cloned().chain(ingresses).for_each(|change| translator.apply(change));
        let resolver = (resolve && self.client.is_some()).then(Resolver::default);
        loop {
            let wanted = translator.translate().wanted;
            if wanted.is_empty() {
                return translator;
            }
            let answers = stream::iter(wanted)
                .map(async |lookup| (self.answer(&lookup, resolver.as_ref()).await, lookup));
            for (answer, lookup) in
                answers.buffer_unordered(READS_AT_ONCE).collect::<Vec<_>>().await
            {
                let known = match answer {
                    Ok(known) => known,
                    Err(note) => {
                        self.notes.insert(note);
                        None
                    }
                };
                translator.apply(known.unwrap_or_else(|| Translator::assumption(&options, lookup)));
            }
        }
    }

    /// Both `Ok(None)` and an `Err` mean that the object is assumed to be in order. An `Err` is a
    /// note that tells the user why.
    async fn answer(
        &self,
        lookup: &Lookup,
        resolver: Option<&Resolver>,
    ) -> Result<Option<Change>, String> {
        match lookup {
            Lookup::Secret(key) => self.object(key, &self.secrets).await,
            Lookup::ConfigMap(key) => self.object(key, &self.config_maps).await,
            Lookup::Address(name) => Ok(match resolver {
                Some(resolver) => Box::pin(resolver.follow(name))
                    .next()
                    .await
                    .map(|found| Change::Address(name.clone(), found)),
                None => None,
            }),
        }
    }

    async fn object<K: LookupKind>(
        &self,
        key: &QualifiedName,
        in_files: &BTreeMap<QualifiedName, K>,
    ) -> Result<Option<Change>, String> {
        let Some(client) = &self.client else {
            return Ok(in_files.get(key).map(|object| K::change(key.clone(), Ok(Some(object)))));
        };
        match read_one::<K>(client, key).await {
            Ok(found) => Ok(Some(K::change(key.clone(), Ok(found.as_ref())))),
            Err(failure) if failure.is(StatusCode::FORBIDDEN) => Err(format!(
                "there is no right to list {}, so they are taken to be in order",
                K::plural(&())
            )),
            Err(failure) => Ok(Some(K::change(key.clone(), Err(failure.to_string())))),
        }
    }
}
