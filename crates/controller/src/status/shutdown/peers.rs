//! Tells this process from its peers among the publish Service's endpoints. Labels play no part.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use futures::StreamExt;
use hawser_k8s::{Decoded, Scope, WatchAges, snapshots, within};
use hawser_model::QualifiedName;
use hawser_translate::Slice;
use k8s_openapi::api::core::v1::Service;
use k8s_openapi::api::discovery::v1::{Endpoint, EndpointSlice};
use kube::api::ListParams;
use kube::{Api, Client};
use tokio::sync::watch;
use tracing::info;

use super::decision::Endpoints;
use crate::status::pod::{OwnPod, PodDetails};

const READ_DEADLINE: Duration = Duration::from_secs(3);

#[derive(Clone)]
pub struct Peers {
    client: Client,
    service: QualifiedName,
    pod: OwnPod,
    details: watch::Receiver<Option<PodDetails>>,
    was_ever_endpoint: Arc<AtomicBool>,
}

impl Peers {
    /// Watches the slices from the start, since by SIGTERM our own endpoint may be gone from them.
    pub fn watch(
        client: &Client,
        service: QualifiedName,
        pod: OwnPod,
        details: watch::Receiver<Option<PodDetails>>,
        ages: &WatchAges,
    ) -> Self {
        let mut snapshots =
            snapshots::<EndpointSlice>(client, Scope::slices_of(&service), ages, |_| {});
        let peers = Self {
            client: client.clone(),
            service,
            pod,
            details,
            was_ever_endpoint: Arc::default(),
        };
        let watcher = peers.clone();
        tokio::spawn(async move {
            while let Some(slices) = snapshots.next().await {
                slices.iter().for_each(|slice| watcher.note_own_endpoint(&slice.0));
            }
        });
        peers
    }

    pub fn was_ever_endpoint(&self) -> bool {
        self.was_ever_endpoint.load(Ordering::Relaxed)
    }

    pub async fn read_endpoints(&self) -> Endpoints {
        let QualifiedName { namespace, name } = &self.service;
        let services = Api::<Decoded<Service>>::namespaced(self.client.clone(), namespace.as_str());
        let slices =
            Api::<Decoded<EndpointSlice>>::namespaced(self.client.clone(), namespace.as_str());
        let named = ListParams::default().fields(&format!("metadata.name={name}"));
        let labelled = ListParams::default().labels(&format!("{}={name}", Slice::SERVICE_LABEL));
        // A deleted Service loses its slices even if its pods go on. So the Service is read second,
        // to prove that it still existed when the slices were read.
        let read = async { Ok((slices.list(&labelled).await?, services.list(&named).await?)) };
        let (slices, services) = match within(READ_DEADLINE, read).await {
            Ok(found) => found,
            Err(failure) => {
                info!("cannot read the endpoints of Service {}: {failure}", self.service);
                return Endpoints::Unreadable;
            }
        };
        if !services.iter().any(|service| service.0.metadata.deletion_timestamp.is_none()) {
            return Endpoints::Unreadable;
        }
        slices.iter().for_each(|slice| self.note_own_endpoint(&slice.0));
        let mut endpoints = slices.iter().flat_map(|slice| &slice.0.endpoints);
        if endpoints.any(|endpoint| !self.is_us(endpoint) && !is_terminating(endpoint)) {
            Endpoints::Successor
        } else {
            Endpoints::NoSuccessor
        }
    }

    fn note_own_endpoint(&self, slice: &EndpointSlice) {
        if slice.endpoints.iter().any(|endpoint| self.is_us(endpoint)) {
            self.was_ever_endpoint.store(true, Ordering::Relaxed);
        }
    }

    /// Goes by the pod's name where it can. On the host's network a successor has our IP address.
    fn is_us(&self, endpoint: &Endpoint) -> bool {
        let details = self.details.borrow();
        let details = details.as_ref();
        if let (Some(target), Some(name)) = (&endpoint.target_ref, &self.pod.name) {
            let namespace = self.pod.namespace.as_ref().map(|namespace| namespace.as_str());
            let uid = details.and_then(|details| details.uid.as_deref());
            return target.name.as_deref() == Some(name.as_str())
                && equal_if_known(namespace, target.namespace.as_deref())
                && equal_if_known(uid, target.uid.as_deref());
        }
        let Some(ip) = endpoint.addresses.first().and_then(|address| address.parse().ok()) else {
            return false;
        };
        self.pod.ip == Some(ip) || details.is_some_and(|details| details.ips.contains(&ip))
    }
}

fn is_terminating(endpoint: &Endpoint) -> bool {
    endpoint.conditions.as_ref().is_some_and(|conditions| conditions.terminating == Some(true))
}

fn equal_if_known(ours: Option<&str>, theirs: Option<&str>) -> bool {
    ours.is_none() || theirs.is_none() || ours == theirs
}
