//! Finds the node and the zone that this replica runs in, for topology-aware routing.

use std::time::Duration;

use hawser_k8s::{Backoff, Call, Failure, FailureLog, within_deadline};
use hawser_model::QualifiedName;
use hawser_translate::{Change, Location};
use k8s_openapi::api::core::v1::{Node, Pod};
use kube::api::ObjectMeta;
use kube::{Api, Client};
use tokio::time::sleep;
use tracing::{info, warn};

use super::feed::{Availability, Source};

const ZONE_LABEL: &str = "topology.kubernetes.io/zone";
/// A cloud's controller may label a new node some time after its first pods have started.
const UNLABELLED_PAUSE: Duration = Duration::from_secs(30);

/// Runs until the zone is known, since a pod never moves. Until then, all zones count alike.
pub async fn find(client: Client, pod: Option<QualifiedName>, source: Source) {
    let Some(pod) = pod else {
        warn!(
            "--enable-topology-aware-routing has no effect without the pod's name; set POD_NAME and POD_NAMESPACE"
        );
        return source.report(Availability::Listed).await;
    };
    let (mut backoff, mut failure_log) = (Backoff::default(), FailureLog::default());
    let (mut known, mut has_warned) = (Location::default(), false);
    loop {
        let mut found = known.clone();
        let outcome = read(&client, &pod, &mut found).await;
        if found != known {
            source.send(vec![Change::Location(found.clone())]).await;
            known = found;
        }
        if let Err((call, failure)) = outcome {
            failure_log.log(&call, &failure);
            let is_forbidden = failure.is_missing_right();
            source
                .report(if is_forbidden { Availability::Forbidden } else { Availability::Failed })
                .await;
            backoff.pause().await;
            continue;
        }
        failure_log.note_success();
        source.report(Availability::Listed).await;
        let node = known.node.as_deref().unwrap_or_default();
        if let Some(zone) = &known.zone {
            info!(%node, %zone, "following the hints of EndpointSlices");
            return;
        }
        if !std::mem::replace(&mut has_warned, true) {
            warn!(%node, "requests go to all zones until our node has the label {ZONE_LABEL}");
        }
        sleep(UNLABELLED_PAUSE).await;
    }
}

async fn read(
    client: &Client,
    key: &QualifiedName,
    location: &mut Location,
) -> Result<(), (Call, Failure)> {
    let zone_of = |meta: ObjectMeta| meta.labels?.remove(ZONE_LABEL).filter(|it| !it.is_empty());
    let namespace = key.namespace.as_str();
    let pods = Api::<Pod>::namespaced(client.clone(), namespace);
    let pod = within_deadline(pods.get(key.name.as_str())).await;
    let pod = pod.map_err(|failure| (Call::to::<Pod>("get", Some(namespace), None), failure))?;
    location.node = pod.spec.and_then(|spec| spec.node_name);
    // A pod that has the label itself needs no right to read nodes.
    location.zone = zone_of(pod.metadata);
    if let (Some(name), None) = (&location.node, &location.zone) {
        let node = within_deadline(Api::<Node>::all(client.clone()).get_metadata(name)).await;
        let node = node.map_err(|failure| (Call::to::<Node>("get", None, None), failure))?;
        location.zone = zone_of(node.metadata);
    }
    Ok(())
}
