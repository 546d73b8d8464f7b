//! The addresses of the nodes that our ready pods run on, for an install without a publish Service.

use std::collections::BTreeSet;
use std::time::Duration;

use futures::{StreamExt, TryStreamExt, stream};
use hawser_k8s::{Call, Failure, FailureLog, Scope, WatchAges, snapshots, within_deadline};
use hawser_model::QualifiedName;
use k8s_openapi::api::core::v1::{Node, Pod, PodSpec, PodStatus};
use kube::api::ObjectMeta;
use kube::{Api, Client};
use tokio::sync::watch;
use tokio::time::{Instant, sleep_until, timeout};

use super::entry::{Address, Addresses};
use crate::status::pod::PodDetails;

/// Nodes are read and not watched: their addresses hardly change, and a cluster has many.
const REFRESH: Duration = Duration::from_secs(60);
const RETRY: Duration = Duration::from_secs(3);
const READS_AT_ONCE: usize = 8;
/// These labels differ between the pods of two revisions of one workload.
const REVISION_LABELS: [&str; 3] =
    ["pod-template-hash", "controller-revision-hash", "pod-template-generation"];

pub async fn follow(
    client: Client,
    own: QualifiedName,
    internal: bool,
    mut details: watch::Receiver<Option<PodDetails>>,
    ages: WatchAges,
    publish: impl Fn(Addresses),
) {
    let Some(details) =
        details.wait_for(Option::is_some).await.ok().and_then(|known| known.clone())
    else {
        return;
    };
    let mut snapshots = snapshots(&client, siblings(&own, details), &ages, trim);
    // `None` until the pods have been listed.
    let mut nodes: Option<BTreeSet<String>> = None;
    let mut due = Instant::now();
    let mut failure_log = FailureLog::default();
    loop {
        tokio::select! {
            Some(pods) = snapshots.next() => {
                let current = Some(pods.iter().filter_map(|pod| node_if_ready(&pod.0)).collect());
                if current == nodes {
                    continue;
                }
                nodes = current;
            }
            () = sleep_until(due), if nodes.is_some() => {}
        }
        let Some(nodes) = &nodes else { continue };
        let read = timeout(REFRESH, addresses(&client, nodes, internal))
            .await
            .unwrap_or(Err(Failure::timed_out()));
        due = Instant::now() + if read.is_ok() { REFRESH } else { RETRY };
        match read {
            Ok(addresses) => publish(addresses),
            Err(failure) => failure_log.log(&Call::to::<Node>("get", None, None), &failure),
        }
    }
}

/// The pods of our workload. Its selector is preferred to our own labels, because a selector cannot
/// change while an upgrade may change any other label.
fn siblings(own: &QualifiedName, details: PodDetails) -> Scope {
    let stable =
        details.labels.iter().filter(|(name, _)| !REVISION_LABELS.contains(&name.as_str()));
    let selector = match details.selector {
        Some(selector) => selector.to_string(),
        None => stable.map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(","),
    };
    if selector.is_empty() {
        Scope::object(own)
    } else {
        Scope::namespace(own.namespace.as_str()).labels(&selector)
    }
}

/// A DaemonSet has a pod on every node, so only what `node_if_ready` reads is stored.
fn trim(pod: &mut Pod) {
    let Pod { metadata, spec, status } = std::mem::take(pod);
    let ObjectMeta { name, namespace, deletion_timestamp, .. } = metadata;
    pod.metadata = ObjectMeta { name, namespace, deletion_timestamp, ..ObjectMeta::default() };
    pod.spec = spec.map(|spec| PodSpec { node_name: spec.node_name, ..PodSpec::default() });
    pod.status =
        status.map(|status| PodStatus { conditions: status.conditions, ..PodStatus::default() });
}

fn node_if_ready(pod: &Pod) -> Option<String> {
    let conditions = pod.status.as_ref()?.conditions.as_ref()?;
    let is_ready =
        conditions.iter().any(|condition| condition.type_ == "Ready" && condition.status == "True");
    if !is_ready || pod.metadata.deletion_timestamp.is_some() {
        return None;
    }
    pod.spec.as_ref()?.node_name.clone()
}

async fn addresses(
    client: &Client,
    names: &BTreeSet<String>,
    internal: bool,
) -> Result<Addresses, Failure> {
    let reads = stream::iter(names.clone()).map(|name| {
        let nodes = Api::<Node>::all(client.clone());
        async move { within_deadline(nodes.get_opt(&name)).await }
    });
    let found: Vec<Option<Node>> = reads.buffer_unordered(READS_AT_ONCE).try_collect().await?;
    Ok(found.into_iter().flatten().flat_map(|node| of_node(node, internal)).collect())
}

fn of_node(node: Node, internal: bool) -> Vec<Address> {
    let all = node.status.and_then(|status| status.addresses).unwrap_or_default();
    let kind = if !internal && all.iter().any(|address| address.type_ == "ExternalIP") {
        "ExternalIP"
    } else {
        "InternalIP"
    };
    all.iter()
        .filter(|address| address.type_ == kind)
        .filter_map(|address| Address::new(Some(&address.address), None))
        .collect()
}
