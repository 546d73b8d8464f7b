//! A fixed set of objects, and its translation.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::Result;
use futures::{StreamExt, stream};
use hawser_controller::watch::Resolver;
use hawser_k8s::on_demand::{Kind, read_one};
use hawser_model::{QualifiedName, SocketPools};

use hawser_translate::{
    AnnotationPrefix, Change, Convert, Ingress, Lookup, LookupKind, Options, Translator,
};
use http::StatusCode;
use k8s_openapi::api::core::v1::{ConfigMap, Namespace, Secret, Service};
use k8s_openapi::api::discovery::v1::EndpointSlice;
use k8s_openapi::api::networking::v1 as networking;
use kube::{Client, Resource};

use super::gateway_objects::{self, GatewayObject};
use super::list::list;
use super::{settings, sockets};
use crate::flags::InputFlags;

const READS_AT_ONCE: usize = 8;

#[derive(Default)]
pub struct Snapshot {
    pub ingresses: BTreeMap<QualifiedName, Arc<Ingress>>,
    /// These are kept whole, since how they are read depends on each controller's flags.
    pub ingress_objects: Vec<networking::Ingress>,
    pub(super) classes: Vec<networking::IngressClass>,
    pub services: Vec<Service>,
    pub(super) slices: Vec<EndpointSlice>,
    pub(super) namespaces: Vec<Namespace>,
    pub(super) secrets: BTreeMap<QualifiedName, Secret>,
    /// These also take the place of a cluster's.
    pub config_maps: BTreeMap<QualifiedName, ConfigMap>,
    pub gateway_objects: Vec<GatewayObject>,
    /// Where the Gateways get their sockets.
    pub(super) pools: Option<SocketPools>,
    /// The Services whose EndpointSlices are in the input. Files need not list any.
    pub with_slices: BTreeSet<QualifiedName>,
    /// `None` for files, where an object that is left out is assumed to be in order.
    pub client: Option<Client>,
    /// Remarks for the user about what could not be looked at.
    pub notes: BTreeSet<String>,
    /// Why some files of a folder were left out.
    pub unreadable: Vec<String>,
}

impl Snapshot {
    pub(super) fn add_ingress(&mut self, object: networking::Ingress) {
        let change =
            Change::of_ingress(&object.metadata, Some(&object), &AnnotationPrefix::default());
        if let Some(ingress) = change.as_ref().and_then(Change::ingress) {
            self.ingresses.insert(ingress.key().clone(), ingress.clone());
        }
        self.ingress_objects.push(object);
    }

    /// Files do not say how Hawser will be started. So unless flags say otherwise, every class is
    /// served, passthrough is on, and a ConfigMap that looks like ingress-nginx's holds the
    /// settings.
    pub fn options(&self, flags: &InputFlags) -> Result<Options> {
        let mut options = flags.routing.translator_options(&flags.cluster)?;
        if !self.gateway_objects.is_empty() {
            options.gateway = flags.with_gateway_api().translator_options();
        }
        if self.client.is_some() {
            return Ok(options);
        }
        if !flags.cluster.is_class_given {
            options.classes.names = self.classes().into_iter().flatten().collect();
            options.classes.take_classless = true;
        }
        let extensions = gateway_objects::extensions(&self.gateway_objects);
        let config_map =
            options.config_map.or_else(|| settings::among(&self.config_maps, &extensions));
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
        self.warn_of_unreadable_files();
        translator
    }

    pub fn warn_of_unreadable_files(&self) {
        self.unreadable.iter().for_each(|cause| eprintln!("warning: left out: {cause}"));
    }

    pub fn classes(&self) -> BTreeSet<Option<String>> {
        self.ingresses.values().map(|ingress| ingress.class().map(str::to_owned)).collect()
    }

    /// With `resolve`, the names of ExternalName Services are looked up in DNS. The answers are
    /// only right on a machine where the proxy would get the same.
    pub async fn translate(&mut self, options: Options, resolve: bool) -> Translator {
        let mut translator = Translator::new(options.clone());
        let mut changes = self.selected_namespaces(&options).await;
        changes.extend(convert(&self.classes, &options));
        changes.extend(convert(&self.ingress_objects, &options));
        changes.extend(convert(&self.services, &options));
        changes.extend(convert(&self.slices, &options));
        if options.gateway.is_some() {
            changes.extend(self.namespaces.iter().filter_map(gateway_objects::labels_of));
            changes.extend(self.gateway_objects.iter().filter_map(GatewayObject::change));
        }
        for change in changes {
            if let Change::Slice(_, Some(slice)) = &change {
                self.with_slices.insert(slice.service.clone());
            }
            translator.apply(change);
        }
        let resolver = (resolve && self.client.is_some()).then(Resolver::default);
        let mut pools = self.pools;
        loop {
            let wanted = translator.translate().wanted;
            if wanted.is_empty() {
                // Only now is it known which ports each Gateway has.
                let Some(pools) = pools.take() else { return translator };
                sockets::hand_out(&translator, pools)
                    .into_iter()
                    .for_each(|it| translator.apply(it));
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

    /// A namespace whose labels are not known is taken to match the selector.
    async fn selected_namespaces(&mut self, options: &Options) -> Vec<Change> {
        if options.namespace_selector.is_empty() {
            return Vec::new();
        }
        if let Some(client) = &self.client {
            self.namespaces = list(client, None).await.unwrap_or_default();
        }
        let known = BTreeSet::from_iter(
            self.namespaces.iter().filter_map(|it| it.metadata.name.as_deref()),
        );
        let mut unknown = BTreeSet::from_iter(self.ingresses.keys().map(|key| &key.namespace));
        unknown.retain(|name| !known.contains(name.as_str()));
        if !unknown.is_empty() {
            self.notes.insert(format!(
                "the labels of these namespaces cannot be read, so they are taken to match --watch-namespace-selector: {}",
                Vec::from_iter(unknown.iter().map(|name| name.as_str())).join(", ")
            ));
        }
        let assumed = unknown.into_iter().map(|name| Change::Namespace(name.clone(), true));
        assumed.chain(convert(&self.namespaces, options)).collect()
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
        let Some(client) = self.client.as_ref().filter(|_| !in_files.contains_key(key)) else {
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

fn convert<K: Convert + Resource>(
    objects: &[K],
    options: &Options,
) -> impl Iterator<Item = Change> {
    objects.iter().filter_map(|object| K::change(object.meta(), Some(object), options))
}
