//! Every address that an Ingress or a Gateway ever had, as a watch sees it.

use std::sync::{Arc, Mutex};

use futures::{StreamExt, TryStreamExt};
use kube::api::{ListParams, WatchEvent, WatchParams};
use serde_json::{Value, json};

use crate::wait::until_equal;
use crate::{World, gateway};

#[derive(Default)]
struct Seen {
    statuses: Vec<String>,
    marker: String,
}

pub struct StatusWatch {
    /// Its kind and name.
    object: Value,
    seen: Arc<Mutex<Seen>>,
}

impl StatusWatch {
    /// The Ingress need not exist yet.
    pub async fn start(world: &World, name: &str) -> Self {
        Self::of_kind(world, "networking.k8s.io/v1", "Ingress", name).await
    }

    pub async fn of_gateway(world: &World, name: &str) -> Self {
        Self::of_kind(world, gateway::V1, "Gateway", name).await
    }

    async fn of_kind(world: &World, version: &str, kind: &str, name: &str) -> Self {
        let object = json!({"apiVersion": version, "kind": kind, "metadata": {"name": name}});
        let (api, only) = (world.api(version, kind), format!("metadata.name={name}"));
        let list = api.list(&ListParams::default().fields(&only)).await.unwrap();
        let seen = Arc::new(Mutex::new(Seen::default()));
        list.iter().for_each(|object| seen.lock().unwrap().note(&json!(object)));
        let (shared, mut version) = (seen.clone(), list.metadata.resource_version.unwrap());
        tokio::spawn(async move {
            while let Ok(events) = api.watch(&WatchParams::default().fields(&only), &version).await
            {
                let mut events = events.boxed();
                while let Ok(Some(event)) = events.try_next().await {
                    match event {
                        WatchEvent::Added(object) | WatchEvent::Modified(object) => {
                            shared.lock().unwrap().note(&json!(object));
                            version = object.metadata.resource_version.unwrap();
                        }
                        // The object's own version may be too old for the next watch to start from.
                        WatchEvent::Bookmark(mark) => version = mark.metadata.resource_version,
                        WatchEvent::Deleted(_) => {}
                        WatchEvent::Error(error) => {
                            panic!("the watch of a status ended: {error:?}")
                        }
                    }
                }
            }
        });
        Self { object, seen }
    }

    /// Waits for these addresses, joined by commas.
    pub async fn until(&self, addresses: &str) {
        let last = async || {
            self.seen.lock().unwrap().statuses.last().cloned().unwrap_or("no object".into())
        };
        until_equal(&format!("the status of {}", self.object["metadata"]["name"]), addresses, last)
            .await
    }

    /// Each status since the first that had an address, up to this moment.
    pub async fn history(&self, world: &World) -> Vec<String> {
        let marker = fastrand::u64(..).to_string();
        world.patch(self.object.clone(), json!({"metadata": {"labels": {"marker": marker}}})).await;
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
    fn note(&mut self, object: &Value) {
        let lists = [&object["status"]["loadBalancer"]["ingress"], &object["status"]["addresses"]];
        let entries = lists.into_iter().filter_map(Value::as_array).flatten();
        let addresses = entries
            .flat_map(|entry| ["ip", "hostname", "value"].map(|field| entry[field].as_str()));
        self.statuses.push(addresses.flatten().collect::<Vec<_>>().join(","));
        self.statuses.dedup();
        self.marker =
            object["metadata"]["labels"]["marker"].as_str().unwrap_or_default().to_owned();
    }
}
