//! Fetches the Secrets, ConfigMaps and DNS names that the translator asks for.

use std::collections::BTreeMap;

use futures::StreamExt;
use futures::stream::BoxStream;
use hawser_k8s::on_demand::{Kind, OnDemand};
use hawser_model::QualifiedName;
use hawser_translate::{Change, Lookup, LookupKind};
use k8s_openapi::api::core::v1::{ConfigMap, Secret};
use tokio::sync::mpsc;
use tokio::task::AbortHandle;

use super::dns::Resolver;
use super::feed::Message;

/// Runs one task for each lookup, for as long as the translator wants it.
pub struct Lookups {
    secrets: OnDemand<Secret>,
    config_maps: OnDemand<ConfigMap>,
    resolver: Resolver,
    sender: mpsc::Sender<Message>,
    tasks: BTreeMap<Lookup, AbortHandle>,
}

impl Lookups {
    pub(super) fn new(
        secrets: OnDemand<Secret>,
        config_maps: OnDemand<ConfigMap>,
        sender: mpsc::Sender<Message>,
    ) -> Self {
        Self { secrets, config_maps, resolver: Resolver::default(), sender, tasks: BTreeMap::new() }
    }

    pub fn update(&mut self, wanted: Vec<Lookup>, released: Vec<Lookup>) {
        for lookup in released {
            if let Some(task) = self.tasks.remove(&lookup) {
                task.abort();
            }
            match &lookup {
                Lookup::Secret(key) => self.secrets.forget(key),
                Lookup::ConfigMap(key) => self.config_maps.forget(key),
                Lookup::Address(_) => {}
            }
        }
        for lookup in wanted {
            let mut changes = match lookup.clone() {
                Lookup::Secret(key) => follow(&self.secrets, key),
                Lookup::ConfigMap(key) => follow(&self.config_maps, key),
                Lookup::Address(name) => self
                    .resolver
                    .follow(&name)
                    .map(move |found| Change::Address(name.clone(), found))
                    .boxed(),
            };
            let sender = self.sender.clone();
            let task = tokio::spawn(async move {
                while let Some(change) = changes.next().await {
                    let _ = sender.send(change.into()).await;
                }
            });
            self.tasks.insert(lookup, task.abort_handle());
        }
    }
}

fn follow<K: Kind + LookupKind>(
    objects: &OnDemand<K>,
    key: QualifiedName,
) -> BoxStream<'static, Change> {
    let changes = objects.follow(&key).map(move |found| match found {
        Ok(object) => K::answer(key.clone(), Ok(object.as_ref())),
        Err(failure) => K::answer(key.clone(), Err(failure.to_string())),
    });
    changes.boxed()
}
