use std::collections::BTreeMap;

use futures::StreamExt;
use hawser_translate::{Change, Lookup};
use k8s_openapi::api::core::v1::{ConfigMap, Secret};
use tokio::sync::mpsc;
use tokio::task::AbortHandle;

use super::Message;
use super::addresses::Addresses;
use super::on_demand::OnDemand;

/// One task for each lookup that the translator wants, for as long as it does.
pub struct Lookups {
    secrets: OnDemand<Secret>,
    config_maps: OnDemand<ConfigMap>,
    addresses: Addresses,
    sender: mpsc::Sender<Message>,
    tasks: BTreeMap<Lookup, AbortHandle>,
}

impl Lookups {
    pub(super) fn new(
        secrets: OnDemand<Secret>,
        config_maps: OnDemand<ConfigMap>,
        sender: mpsc::Sender<Message>,
    ) -> Self {
        Self {
            secrets,
            config_maps,
            addresses: Addresses::default(),
            sender,
            tasks: BTreeMap::new(),
        }
    }

    pub fn update(&mut self, wanted: Vec<Lookup>, released: Vec<Lookup>) {
        for lookup in released {
            self.tasks.remove(&lookup).inspect(AbortHandle::abort);
            match &lookup {
                Lookup::Secret(key) => self.secrets.forget(key),
                Lookup::ConfigMap(key) => self.config_maps.forget(key),
                Lookup::Address(_) => {}
            }
        }
        for lookup in wanted {
            let mut changes = match lookup.clone() {
                Lookup::Secret(key) => self.secrets.follow(&key).boxed(),
                Lookup::ConfigMap(key) => self.config_maps.follow(&key).boxed(),
                Lookup::Address(name) => self
                    .addresses
                    .follow(&name)
                    .map(move |found| Change::Address(name.clone(), found))
                    .boxed(),
            };
            let sender = self.sender.clone();
            let task = tokio::spawn(async move {
                while let Some(change) = changes.next().await {
                    let _ = sender.send(Message::change(change)).await;
                }
            });
            self.tasks.insert(lookup, task.abort_handle());
        }
    }
}
