use std::collections::BTreeMap;

use futures::StreamExt;
use hawser_translate::{Change, Lookup};
use tokio::sync::mpsc;
use tokio::task::AbortHandle;

use super::Message;
use super::addresses::Addresses;
use super::secrets::Secrets;

/// One task for each lookup that the translator wants, for as long as it does.
pub struct Lookups {
    secrets: Secrets,
    addresses: Addresses,
    sender: mpsc::Sender<Message>,
    tasks: BTreeMap<Lookup, AbortHandle>,
}

impl Lookups {
    pub(super) fn new(secrets: Secrets, sender: mpsc::Sender<Message>) -> Self {
        Self { secrets, addresses: Addresses::default(), sender, tasks: BTreeMap::new() }
    }

    pub fn update(&mut self, wanted: Vec<Lookup>, released: Vec<Lookup>) {
        for lookup in released {
            self.tasks.remove(&lookup).inspect(AbortHandle::abort);
            if let Lookup::Secret(key) = &lookup {
                self.secrets.forget(key);
            }
        }
        for lookup in wanted {
            let mut changes = match lookup.clone() {
                Lookup::Secret(key) => self
                    .secrets
                    .follow(&key)
                    .map(move |secret| Change::Secret(key.clone(), secret))
                    .boxed(),
                Lookup::Address(name) => self
                    .addresses
                    .follow(&name)
                    .map(move |found| Change::Address(name.clone(), found))
                    .boxed(),
            };
            let sender = self.sender.clone();
            let task = tokio::spawn(async move {
                while let Some(change) = changes.next().await {
                    let _ = sender.send(Message::Change(change)).await;
                }
            });
            self.tasks.insert(lookup, task.abort_handle());
        }
    }
}
