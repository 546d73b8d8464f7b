//! One controller's pods. Each gets a label of its own, as from a service mesh or a cost tool, and
//! has its log followed, so that the log outlives it.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::{AsyncBufReadExt, StreamExt};
use hawser_e2e::eventually;
use k8s_openapi::api::core::v1::Pod;
use k8s_openapi::jiff::Timestamp;
use kube::api::{ListParams, LogParams, Patch, PatchParams};
use kube::{Api, Client, ResourceExt};
use serde_json::json;
use tokio::task::JoinHandle;

use super::try_run;

type Logs = Arc<Mutex<BTreeMap<String, Vec<String>>>>;

pub struct Pods {
    api: Api<Pod>,
    ours: ListParams,
    logs: Logs,
    follower: JoinHandle<()>,
}

impl Pods {
    pub fn follow(client: &Client, namespace: &str, controller: &str) -> Self {
        let api = Api::namespaced(client.clone(), namespace);
        let ours = ListParams::default().labels(&format!("hawser.dev/controller={controller}"));
        let logs = Logs::default();
        let follower = tokio::spawn(follow_all(api.clone(), ours.clone(), logs.clone()));
        Self { api, ours, logs, follower }
    }

    pub async fn list(&self) -> Vec<Pod> {
        self.api.list(&self.ours).await.unwrap().items
    }

    /// Waits until all of `gone` are, and at least `count` others are ready, labelled and followed.
    pub async fn settle(&self, count: usize, gone: &[Pod]) -> Vec<Pod> {
        eventually(&format!("{count} pods are ready and the old ones are gone"), async || {
            let pods = self.list().await;
            let logs = self.logs.lock().unwrap();
            let is_settled = |pod: &Pod| {
                is_ready(pod)
                    && pod.labels().contains_key("unique")
                    && logs.get(&pod.name_any()).is_some_and(|log| !log.is_empty())
                    && gone.iter().all(|old| old.uid() != pod.uid())
            };
            if pods.len() >= count && pods.iter().all(is_settled) {
                return Ok(pods);
            }
            Err(json!(Vec::from_iter(pods.iter().map(|pod| &pod.status))).to_string())
        })
        .await
    }

    pub async fn until_none(&self) {
        let names = async || Vec::from_iter(self.list().await.iter().map(ResourceExt::name_any));
        hawser_e2e::wait::until_equal("the list of pods", [""; 0], names).await
    }

    pub async fn nodes(&self) -> Vec<IpAddr> {
        let pods = self.list().await.into_iter();
        let mut nodes: Vec<_> =
            pods.map(|pod| pod.status.unwrap().host_ip.unwrap().parse().unwrap()).collect();
        nodes.sort();
        nodes.dedup();
        nodes
    }

    /// The nodes' addresses, as a status watch gives them.
    pub async fn node_list(&self) -> String {
        Vec::from_iter(self.nodes().await.iter().map(IpAddr::to_string)).join(",")
    }

    /// The lines about refused calls, in the log of every pod that there has been.
    pub fn refusals(&self) -> Vec<String> {
        let logs = self.logs.lock().unwrap();
        assert!(logs.values().flatten().any(|line| line.contains("starting")), "no log was read");
        let lines = logs.values().flatten();
        lines.filter(|line| line.to_lowercase().contains("forbidden")).cloned().collect()
    }

    /// From SIGTERM to the end, by the pod's own log.
    pub async fn time_to_stop(&self, pod: &Pod) -> Duration {
        eventually("the log shows a clean stop", async || {
            let logs = self.logs.lock().unwrap();
            let time = |words: &str| {
                let line = logs[&pod.name_any()].iter().find(|line| line.contains(words));
                let line = line.ok_or(format!("no line with {words:?}"))?;
                Ok::<Timestamp, String>(line.split(' ').next().unwrap().parse().unwrap())
            };
            Ok(time("INFO stopped")?.duration_since(time("INFO stopping:")?).unsigned_abs())
        })
        .await
    }

    /// No 403, and no container that had to be restarted.
    pub async fn assert_untroubled(&self) {
        assert_eq!(self.refusals(), [""; 0]);
        for pod in self.list().await {
            let containers = pod.status.unwrap().container_statuses.unwrap();
            assert_eq!(containers[0].restart_count, 0, "{containers:?}");
        }
    }
}

/// Runs a shell script in the pod.
pub async fn shell(pod: &Pod, script: &str) -> Result<String, String> {
    let (namespace, name) = (pod.namespace().unwrap(), pod.name_any());
    let said = try_run(&format!("kubectl -n {namespace} exec {name} -- sh -c"), &[script]).await;
    said.map(|text| text.trim().to_owned())
}

fn is_ready(pod: &Pod) -> bool {
    let mut conditions = pod.status.iter().flat_map(|status| &status.conditions).flatten();
    pod.metadata.deletion_timestamp.is_none()
        && conditions.any(|condition| condition.type_ == "Ready" && condition.status == "True")
}

async fn follow_all(api: Api<Pod>, ours: ListParams, logs: Logs) {
    loop {
        for pod in api.list(&ours).await.into_iter().flatten() {
            let name = pod.name_any();
            if !pod.labels().contains_key("unique") {
                let label = Patch::Merge(json!({"metadata": {"labels": {"unique": pod.uid()}}}));
                let _ = api.patch(&name, &PatchParams::default(), &label).await;
            }
            // Asked for any sooner, a log can end before it has begun.
            let mut containers = pod.status.iter().flat_map(|s| &s.container_statuses).flatten();
            if containers
                .any(|container| container.started == Some(true) || container.restart_count > 0)
                && !logs.lock().unwrap().contains_key(&name)
            {
                logs.lock().unwrap().insert(name.clone(), Vec::new());
                tokio::spawn(read_log(api.clone(), name, logs.clone()));
            }
        }
        tokio::time::sleep(Duration::from_millis(500)).await;
    }
}

async fn read_log(api: Api<Pod>, name: String, logs: Logs) {
    let whole = LogParams { follow: true, ..LogParams::default() };
    if let Ok(stream) = api.log_stream(&name, &whole).await {
        let mut lines = Box::pin(stream).lines();
        while let Some(Ok(line)) = lines.next().await {
            logs.lock().unwrap().get_mut(&name).unwrap().push(line);
        }
    }
    // To be asked for again.
    logs.lock().unwrap().retain(|other, log| *other != name || !log.is_empty());
}

impl Drop for Pods {
    fn drop(&mut self) {
        self.follower.abort();
        if let (true, Ok(logs)) = (std::thread::panicking(), self.logs.lock()) {
            for (name, log) in logs.iter() {
                eprintln!("--- {name}\n{}", log[log.len().saturating_sub(15)..].join("\n"));
            }
        }
    }
}
