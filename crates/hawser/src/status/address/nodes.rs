//! Without a Service or a fixed list: the nodes that our ready pods run on.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use futures::{StreamExt, TryStreamExt, stream};
use hawser_model::QualifiedName;
use k8s_openapi::api::core::v1::{Node, Pod};
use kube::{Api, Client, ResourceExt};
use tokio::sync::watch;
use tokio::time::{Instant, sleep_until, timeout};

use super::{Address, Addresses};
use crate::api::{self, Call, Complaint, Failure, Reflected, Scope, reflect};
use crate::status::pod::Lineage;
use crate::telemetry::metrics::Metrics;

/// Nodes are read and not watched: their addresses hardly change, and a cluster has many.
const REFRESH: Duration = Duration::from_secs(60);
const RETRY: Duration = Duration::from_secs(3);
const REVISION_LABELS: [&str; 3] =
    ["pod-template-hash", "controller-revision-hash", "pod-template-generation"];

pub async fn follow(
    client: Client,
    own: QualifiedName,
    internal: bool,
    mut lineage: watch::Receiver<Option<Lineage>>,
    metrics: Arc<Metrics>,
    publish: impl Fn(Addresses),
) {
    let Some(lineage) =
        lineage.wait_for(Option::is_some).await.ok().and_then(|known| known.clone())
    else {
        return;
    };
    let mut events = reflect::<Pod>(&client, siblings(&own, lineage), &metrics);
    let (mut placed, mut listed) = (BTreeMap::new(), false);
    let (mut nodes_read, mut due, mut complaint) = (None, Instant::now(), Complaint::default());
    loop {
        tokio::select! {
            Some(event) = events.next() => match event {
                Reflected::Present(pod) => drop(placed.insert(pod.name_any(), node_if_ready(&pod))),
                Reflected::Gone(meta) => drop(placed.remove(&meta.name.unwrap_or_default())),
                Reflected::Listed => listed = true,
                Reflected::Forbidden => {}
            },
            () = sleep_until(due), if listed => nodes_read = None,
        }
        let nodes: BTreeSet<String> = placed.values().flatten().cloned().collect();
        if !listed || nodes_read.as_ref() == Some(&nodes) {
            continue;
        }
        let read = timeout(REFRESH, addresses(&client, &nodes, internal))
            .await
            .unwrap_or(Err(Failure::timed_out()));
        due = Instant::now() + if read.is_ok() { REFRESH } else { RETRY };
        nodes_read = Some(nodes);
        match read {
            Ok(addresses) => publish(addresses),
            Err(failure) => complaint.log(&Call::to::<Node>("get", None, None), &failure),
        }
    }
}

/// A workload's selector cannot change, while an upgrade may change any other label.
fn siblings(own: &QualifiedName, lineage: Lineage) -> Scope {
    let stable =
        lineage.labels.iter().filter(|(name, _)| !REVISION_LABELS.contains(&name.as_str()));
    let selector = match lineage.selector {
        Some(selector) => selector.to_string(),
        None => stable.map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(","),
    };
    if selector.is_empty() {
        Scope::object(own)
    } else {
        Scope::namespace(own.namespace.as_str()).labels(&selector)
    }
}

fn node_if_ready(pod: &Pod) -> Option<String> {
    let conditions = pod.status.as_ref()?.conditions.as_ref()?;
    let ready =
        conditions.iter().any(|condition| condition.type_ == "Ready" && condition.status == "True");
    pod.spec
        .as_ref()?
        .node_name
        .clone()
        .filter(|_| ready && pod.metadata.deletion_timestamp.is_none())
}

async fn addresses(
    client: &Client,
    names: &BTreeSet<String>,
    internal: bool,
) -> Result<Addresses, Failure> {
    let reads = stream::iter(names.clone()).map(|name| {
        let nodes = Api::<Node>::all(client.clone());
        async move {
            api::within_deadline(nodes.get_opt(&name))
                .await
                .map(|node| node.map(|node| of_node(node, internal)))
        }
    });
    let found: Vec<_> = reads.buffer_unordered(8).try_collect().await?;
    Ok(found.into_iter().flatten().flatten().collect())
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
