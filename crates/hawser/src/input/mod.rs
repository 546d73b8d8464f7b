//! The objects that a subcommand looks at: from files, or read once from a cluster.

pub mod documents;
mod files;
mod settings;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use clap::Args;
use futures::{StreamExt, stream};
use hawser_model::QualifiedName;
use hawser_translate::objects::{self, Slice, class_of, key_of};
use hawser_translate::{Change, Lookup, Options, Translator};
use k8s_openapi::api::core::v1::{ConfigMap, Secret, Service};
use k8s_openapi::api::discovery::v1::EndpointSlice;
use k8s_openapi::api::networking::v1::{Ingress, IngressClass};
use kube::api::ListParams;
use kube::{Api, Client, Resource};
use serde::de::DeserializeOwned;

use crate::api::{self, Decoded};
use crate::flags::{ClusterFlags, RoutingFlags};
use crate::watch::addresses::Addresses;
use crate::watch::on_demand::{Kind, read_one};

const PAGE_SIZE: u32 = 500;
const READS_AT_ONCE: usize = 8;

#[derive(Debug, Args)]
pub struct InputFlags {
    /// Read manifests from this file or folder, or - for standard input [default: the cluster]
    #[arg(short = 'f', long = "filename", value_name = "PATH")]
    pub files: Vec<PathBuf>,
    #[command(flatten, next_help_heading = "Cluster")]
    pub cluster: ClusterFlags,
    #[command(flatten, next_help_heading = "Routing")]
    pub routing: RoutingFlags,
}

#[derive(Default)]
pub struct Snapshot {
    /// Each with its class.
    pub ingresses: BTreeMap<QualifiedName, (Option<String>, Arc<objects::Ingress>)>,
    /// Classes, Services and slices.
    others: Vec<Change>,
    secrets: BTreeMap<QualifiedName, Secret>,
    config_maps: BTreeMap<QualifiedName, ConfigMap>,
    /// Files need not list endpoints, and for these Services they do.
    pub with_slices: BTreeSet<QualifiedName>,
    /// `None` for files, where whatever is left out is taken on trust.
    pub client: Option<Client>,
    /// What could not be looked at.
    pub notes: BTreeSet<String>,
}

impl Snapshot {
    pub async fn read(files: &[PathBuf], flags: &ClusterFlags) -> Result<Self> {
        if !files.is_empty() {
            return files::read(files, &flags.namespaces());
        }
        let client = api::connect(flags.kubeconfig.as_deref()).await?;
        let mut snapshot = Self::default();
        // An install that is confined to namespaces goes by class names.
        for class in list::<IngressClass>(&client, None).await.unwrap_or_default() {
            snapshot.add_class(&class);
        }
        let namespaces = flags.namespaces();
        let scopes = namespaces
            .iter()
            .map(|name| Some(name.as_str()))
            .chain(namespaces.is_empty().then_some(None));
        for namespace in scopes {
            list(&client, namespace).await?.iter().for_each(|it| snapshot.add_ingress(it));
            list(&client, namespace).await?.iter().for_each(|it| snapshot.add_service(it));
            list(&client, namespace).await?.iter().for_each(|it| snapshot.add_slice(it));
        }
        Ok(Self { client: Some(client), ..snapshot })
    }

    fn add_class(&mut self, class: &IngressClass) {
        self.others.extend(
            class.metadata.name.clone().map(|name| Change::IngressClass(name, Some(class.into()))),
        );
    }

    fn add_ingress(&mut self, ingress: &Ingress) {
        let entry = |key: QualifiedName| {
            (
                key.clone(),
                (class_of(ingress).map(str::to_owned), objects::Ingress::new(key, ingress).into()),
            )
        };
        self.ingresses.extend(key_of(&ingress.metadata).map(entry));
    }

    fn add_service(&mut self, service: &Service) {
        self.others.extend(
            key_of(&service.metadata).map(|key| Change::Service(key, Some(service.into()))),
        );
    }

    fn add_slice(&mut self, slice: &EndpointSlice) {
        let Some(key) = key_of(&slice.metadata) else { return };
        let service = slice
            .metadata
            .labels
            .as_ref()
            .and_then(|labels| key.sibling(labels.get(Slice::SERVICE_LABEL)?).ok());
        self.with_slices.extend(service);
        self.others.push(Change::Slice(key.clone(), Slice::new(&key, slice)));
    }

    /// Files do not say how Hawser will be started. So unless flags do, every class counts, and so
    /// do passthrough and what looks like ingress-nginx's ConfigMap.
    pub fn options(&self, flags: &InputFlags) -> Result<Options> {
        let mut options = flags.routing.translator_options(flags.cluster.class_rules())?;
        if self.client.is_some() {
            return Ok(options);
        }
        if !flags.cluster.names_class {
            options.classes.names = self.classes().into_iter().flatten().collect();
            options.classes.take_classless = true;
        }
        let config_map = options.config_map.or_else(|| settings::among(&self.config_maps));
        Ok(Options { assume_references: true, passthrough: true, config_map, ..options })
    }

    /// For a subcommand that takes all classes together, though no controller would.
    pub async fn translate_as_one(&mut self, flags: &InputFlags) -> Result<Translator> {
        if self.client.is_none() && !flags.cluster.names_class && self.classes().len() > 1 {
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

    /// `resolve` looks up ExternalName Services, which is only right where the proxy would.
    pub async fn translate(&mut self, options: Options, resolve: bool) -> Translator {
        let mut translator = Translator::new(options.clone());
        let ingresses = self
            .ingresses
            .iter()
            .map(|(key, (_, ingress))| Change::Ingress(key.clone(), Some(ingress.clone())));
        self.others.iter().cloned().chain(ingresses).for_each(|change| translator.apply(change));
        let addresses = Some(Addresses::default()).filter(|_| resolve && self.client.is_some());
        loop {
            let wanted = translator.translate().wanted;
            if wanted.is_empty() {
                return translator;
            }
            let answers = stream::iter(wanted)
                .map(async |lookup| (self.answer(&lookup, addresses.as_ref()).await, lookup));
            for (answer, lookup) in
                answers.buffer_unordered(READS_AT_ONCE).collect::<Vec<_>>().await
            {
                let known =
                    answer.unwrap_or_else(|note| self.notes.insert(note).then_some(None).flatten());
                translator.apply(known.unwrap_or_else(|| Translator::assumption(&options, lookup)));
            }
        }
    }

    /// `None` is to be taken on trust, and so is an `Err`, which says why.
    async fn answer(
        &self,
        lookup: &Lookup,
        addresses: Option<&Addresses>,
    ) -> Result<Option<Change>, String> {
        match lookup {
            Lookup::Secret(key) => self.object(key, &self.secrets).await,
            Lookup::ConfigMap(key) => self.object(key, &self.config_maps).await,
            Lookup::Address(name) => Ok(match addresses {
                Some(addresses) => Box::pin(addresses.follow(name))
                    .next()
                    .await
                    .map(|found| Change::Address(name.clone(), found)),
                None => None,
            }),
        }
    }

    async fn object<K: Kind>(
        &self,
        key: &QualifiedName,
        in_files: &BTreeMap<QualifiedName, K>,
    ) -> Result<Option<Change>, String> {
        let Some(client) = &self.client else {
            return Ok(in_files.get(key).map(|object| K::change(key.clone(), Ok(Some(object)))));
        };
        match read_one::<K>(client, key).await {
            Ok(found) => Ok(Some(K::change(key.clone(), Ok(found.as_ref())))),
            Err(failure) if failure.is(403) => Err(format!(
                "there is no right to list {}, so they are taken to be in order",
                K::plural(&())
            )),
            Err(failure) => Ok(Some(K::change(key.clone(), Err(failure.to_string())))),
        }
    }
}

pub async fn list<K>(client: &Client, namespace: Option<&str>) -> Result<Vec<K>>
where
    K: Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned,
{
    let api = namespace.map_or_else(
        || Api::<Decoded<K>>::all(client.clone()),
        |name| Api::namespaced(client.clone(), name),
    );
    let (mut all, mut page) = (Vec::new(), ListParams::default().limit(PAGE_SIZE));
    loop {
        let found = api::within_deadline(api.list(&page)).await.map_err(|failure| {
            let remedy = if failure.is(403) {
                "grant list on them, or name your namespaces with --watch-namespace"
            } else {
                "check --kubeconfig, or read files with -f"
            };
            anyhow!("cannot list {}: {failure}; {remedy}", K::plural(&()))
        })?;
        all.extend(found.items.into_iter().map(|object| object.0));
        page.continue_token = found.metadata.continue_.filter(|token| !token.is_empty());
        if page.continue_token.is_none() {
            return Ok(all);
        }
    }
}
