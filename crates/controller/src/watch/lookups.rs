//! Fetches the Secrets, ConfigMaps and DNS names that the translator asks for.

use std::collections::BTreeMap;
use std::pin::pin;

use futures::{Stream, StreamExt};
use hawser_k8s::on_demand::{Kind, OnDemand};
use hawser_model::QualifiedName;
use hawser_translate::{Change, Lookup, LookupKind};
use k8s_openapi::api::core::v1::{ConfigMap, Secret};
use tokio::sync::mpsc;
use tokio::task::AbortHandle;

use super::dns::Resolver;
use super::feed::{MAX_QUEUED, Message};

/// Runs one task for each lookup, for as long as the translator wants it.
pub struct Lookups {
    secrets: Objects<Secret>,
    config_maps: Objects<ConfigMap>,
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
        let secrets = Objects::start(secrets, sender.clone());
        let config_maps = Objects::start(config_maps, sender.clone());
        Self { secrets, config_maps, resolver: Resolver::default(), sender, tasks: BTreeMap::new() }
    }

    pub fn update(&mut self, wanted: Vec<Lookup>, released: Vec<Lookup>) {
        for lookup in released {
            if let Some(task) = self.tasks.remove(&lookup) {
                task.abort();
            }
            match &lookup {
                Lookup::Secret(key) => self.secrets.on_demand.forget(key),
                Lookup::ConfigMap(key) => self.config_maps.on_demand.forget(key),
                Lookup::Address(_) => {}
            }
        }
        for lookup in wanted {
            let task = match lookup.clone() {
                Lookup::Secret(key) => self.secrets.follow(key),
                Lookup::ConfigMap(key) => self.config_maps.follow(key),
                Lookup::Address(name) => {
                    let answers = self.resolver.follow(&name);
                    let changes = answers.map(move |found| Change::Address(name.clone(), found));
                    forward(changes.map(Message::from), self.sender.clone())
                }
            };
            self.tasks.insert(lookup, task);
        }
    }
}

/// The objects of one kind. Each is read alone, and those that a relist found changed are handed on
/// together.
struct Objects<K> {
    on_demand: OnDemand<K>,
    answers: mpsc::Sender<Change>,
}

impl<K: Kind + LookupKind> Objects<K> {
    fn start(on_demand: OnDemand<K>, feed: mpsc::Sender<Message>) -> Self {
        let (answers, mut queue) = mpsc::channel(MAX_QUEUED);
        let objects = on_demand.clone();
        tokio::spawn(async move {
            while let Some(first) = queue.recv().await {
                let mut batch = vec![first];
                let mut caught_up = pin!(objects.caught_up());
                loop {
                    tokio::select! {
                        () = &mut caught_up => break,
                        Some(change) = queue.recv() => batch.push(change),
                    }
                }
                batch.extend(std::iter::from_fn(|| queue.try_recv().ok()).take(MAX_QUEUED));
                let _ = feed.send(batch.into()).await;
            }
        });
        Self { on_demand, answers }
    }

    fn follow(&self, key: QualifiedName) -> AbortHandle {
        let changes = self.on_demand.follow(&key).map(move |found| match found {
            Ok(object) => K::answer(key.clone(), Ok(object.as_ref())),
            Err(failure) => K::answer(key.clone(), Err(failure.to_string())),
        });
        forward(changes, self.answers.clone())
    }
}

fn forward<T: Send + 'static>(
    items: impl Stream<Item = T> + Send + 'static,
    sender: mpsc::Sender<T>,
) -> AbortHandle {
    let mut items = items.boxed();
    let task = tokio::spawn(async move {
        while let Some(item) = items.next().await {
            let _ = sender.send(item).await;
        }
    });
    task.abort_handle()
}
