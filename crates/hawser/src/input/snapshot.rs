//! A fixed set of objects, and its translation.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::Result;
use futures::{StreamExt, stream};
use hawser_controller::watch::Resolver;
use hawser_k8s::on_demand::{Kind, read_one};
use hawser_model::QualifiedName;

use hawser_translate::{Change, Convert, Ingress, Lookup, LookupKind, Options, Translator};
use http::StatusCode;
use k8s_openapi::api::core::v1::{ConfigMap, Secret};
use kube::{Client, Resource};

use super::settings;
use crate::flags::InputFlags;

const READS_AT_ONCE: usize = 8;

#[derive(Default)]
pub struct Snapshot {
    pub ingresses: BTreeMap<QualifiedName, Arc<Ingress>>,
    /// Every Ingress, IngressClass, Service and slice, in the order of the input.
    changes: Vec<Change>,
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
    pub(super) fn add<K: Convert + Resource>(&mut self, object: &K) {
        let Some(change) = K::change(object.meta(), Some(object)) else { return };
        if let Some(ingress) = change.ingress() {
            self.ingresses.insert(ingress.key().clone(), ingress.clone());
        }
        if let Change::Slice(_, Some(slice)) = &change {
            self.with_slices.insert(slice.service.clone());
        }
        self.changes.push(change);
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
    pub async fn translate_as_one(&mut self, flags: &InputFlags, options: Options) -> Translator {
        if self.client.is_none() && !flags.cluster.is_class_given && self.classes().len() > 1 {
            let note = "the files' classes are taken together; pick one with --ingress-class";
            self.notes.insert(note.to_owned());
        }
        let translator = self.translate(options, true).await;
        self.notes.iter().for_each(|note| eprintln!("warning: {note}"));
        translator
    }

    pub fn classes(&self) -> BTreeSet<Option<String>> {
        self.ingresses.values().map(|ingress| ingress.class().map(str::to_owned)).collect()
    }

    /// With `resolve`, the names of ExternalName Services are looked up in DNS. The answers are
    /// only right on a machine where the proxy would get the same.
    pub async fn translate(&mut self, options: Options, resolve: bool) -> Translator {
        let mut translator = Translator::new(options.clone());
        self.changes.iter().cloned().for_each(|change| translator.apply(change));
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
                translator.apply(known.unwrap_or_else(|| Change::assumed(lookup, &options)));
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

    async fn object<K: Kind + LookupKind>(
        &self,
        key: &QualifiedName,
        in_files: &BTreeMap<QualifiedName, K>,
    ) -> Result<Option<Change>, String> {
        let Some(client) = &self.client else {
            return Ok(in_files.get(key).map(|object| K::answer(key.clone(), Ok(Some(object)))));
        };
        match read_one::<K>(client, key).await {
            Ok(found) => Ok(Some(K::answer(key.clone(), Ok(found.as_ref())))),
            Err(failure) if failure.is(StatusCode::FORBIDDEN) => Err(format!(
                "there is no right to list {}, so they are taken to be in order",
                K::plural(&())
            )),
            Err(failure) => Ok(Some(K::answer(key.clone(), Err(failure.to_string())))),
        }
    }
}
