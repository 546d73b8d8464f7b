//! Every status that an Ingress ever had, as a watch sees it.

use std::sync::{Arc, Mutex};

use futures::{StreamExt, TryStreamExt};
use kube::api::{ListParams, WatchEvent, WatchParams};
use serde_json::{Value, json};

use crate::World;
use crate::wait::until_equal;

#[derive(Default)]
struct Seen {
    statuses: Vec<String>,
    marker: String,
}

pub struct StatusWatch {
    name: String,
    seen: Arc<Mutex<Seen>>,
}

impl StatusWatch {
    /// The Ingress need not exist yet.
    pub async fn start(world: &World, name: &str) -> Self {
        let (api, only) =
            (world.api("networking.k8s.io/v1", "Ingress"), format!("metadata.name={name}"));
        let list = api.list(&ListParams::default().fields(&only)).await.unwrap();
        let seen = Arc::new(Mutex::new(Seen::default()));
        list.iter().for_each(|ingress| seen.lock().unwrap().note(&json!(ingress)));
        let (shared, mut version) = (seen.clone(), list.metadata.resource_version.unwrap());
        tokio::spawn(async move {
            while let Ok(events) = api.watch(&WatchParams::default().fields(&only), &version).await
            {
                let mut events = events.boxed();
                while let Ok(Some(event)) = events.try_next().await {
                    if let WatchEvent::Added(ingress) | WatchEvent::Modified(ingress) = event {
                        shared.lock().unwrap().note(&json!(ingress));
                        version = ingress.metadata.resource_version.unwrap();
                    }
                }
            }
        });
        Self { name: name.to_owned(), seen }
    }

    /// Waits for these addresses, joined by commas.
    pub async fn until(&self, addresses: &str) {
        let last = async || {
            self.seen.lock().unwrap().statuses.last().cloned().unwrap_or("no Ingress".into())
        };
        until_equal(&format!("the status of {}", self.name), addresses, last).await
    }

    /// Each status since the first that had an address, up to this moment.
    pub async fn history(&self, world: &World) -> Vec<String> {
        let marker = fastrand::u64(..).to_string();
        world
            .patch(world.ingress(&self.name), json!({"metadata": {"labels": {"marker": marker}}}))
            .await;
        until_equal("the watch's marker", marker, async || {
            self.seen.lock().unwrap().marker.clone()
        })
        .await;
        self.seen
            .lock()
            .unwrap()
            .statuses
            .iter()
            .skip_while(|status| status.is_empty())
            .cloned()
            .collect()
    }
}

impl Seen {
    fn note(&mut self, ingress: &Value) {
        let entries = ingress["status"]["loadBalancer"]["ingress"].as_array().into_iter().flatten();
        let addresses =
            entries.flat_map(|entry| [entry["ip"].as_str(), entry["hostname"].as_str()]);
        self.statuses.push(addresses.flatten().collect::<Vec<_>>().join(","));
        self.statuses.dedup();
        self.marker =
            ingress["metadata"]["labels"]["marker"].as_str().unwrap_or_default().to_owned();
    }
}
