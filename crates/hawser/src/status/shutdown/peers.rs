//! Tells this process from its peers among the publish Service's endpoints. Labels play no part.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use futures::StreamExt;
use hawser_model::QualifiedName;
use hawser_translate::objects::Slice;
use k8s_openapi::api::core::v1::Service;
use k8s_openapi::api::discovery::v1::{Endpoint, EndpointSlice};
use kube::api::ListParams;
use kube::{Api, Client};
use tokio::sync::watch;
use tracing::info;

use super::decision::Endpoints;
use crate::api::{self, Decoded, Reflected, reflect};
use crate::status::pod::{Lineage, OwnPod};
use crate::telemetry::metrics::Metrics;
use crate::watch::slices_of;

const READ_DEADLINE: Duration = Duration::from_secs(3);

#[derive(Clone)]
pub struct Peers {
    client: Client,
    service: QualifiedName,
    pod: OwnPod,
    lineage: watch::Receiver<Option<Lineage>>,
    ever_listed: Arc<AtomicBool>,
}

impl Peers {
    /// Watches until we are listed, since by SIGTERM our endpoint may be gone again.
    pub fn watch(
        client: &Client,
        service: QualifiedName,
        pod: OwnPod,
        lineage: watch::Receiver<Option<Lineage>>,
        metrics: &Metrics,
    ) -> Self {
        let mut events = reflect::<EndpointSlice>(client, slices_of(&service), metrics);
        let peers =
            Self { client: client.clone(), service, pod, lineage, ever_listed: Arc::default() };
        let watcher = peers.clone();
        tokio::spawn(async move {
            while let Some(event) = events.next().await {
                if let Reflected::Present(slice) = event {
                    watcher.has_successor(&slice);
                }
            }
        });
        peers
    }

    pub fn ever_listed(&self) -> bool {
        self.ever_listed.load(Ordering::Relaxed)
    }

    pub async fn look(&self) -> Endpoints {
        let QualifiedName { namespace, name } = &self.service;
        let services = Api::<Decoded<Service>>::namespaced(self.client.clone(), namespace.as_str());
        let slices =
            Api::<Decoded<EndpointSlice>>::namespaced(self.client.clone(), namespace.as_str());
        let named = ListParams::default().fields(&format!("metadata.name={name}"));
        let labelled = ListParams::default().labels(&format!("{}={name}", Slice::SERVICE_LABEL));
        // In this order: a deleted Service loses its slices, whether or not its pods go on.
        let read = async { Ok((slices.list(&labelled).await?, services.list(&named).await?)) };
        match api::within(READ_DEADLINE, read).await {
            Ok((_, found))
                if found
                    .items
                    .iter()
                    .all(|service| service.0.metadata.deletion_timestamp.is_some()) =>
            {
                Endpoints::Unreadable
            }
            Ok((slices, _)) => {
                match slices.iter().filter(|slice| self.has_successor(&slice.0)).count() {
                    0 => Endpoints::NoSuccessor,
                    _ => Endpoints::Successor,
                }
            }
            Err(failure) => {
                info!("cannot read the endpoints of Service {}: {failure}", self.service);
                Endpoints::Unreadable
            }
        }
    }

    /// Also notes whether the slice lists us.
    fn has_successor(&self, slice: &EndpointSlice) -> bool {
        let (ours, others): (Vec<_>, Vec<_>) =
            slice.endpoints.iter().partition(|endpoint| self.is_us(endpoint));
        self.ever_listed.fetch_or(!ours.is_empty(), Ordering::Relaxed);
        others.iter().any(|other| {
            other.conditions.as_ref().and_then(|conditions| conditions.terminating) != Some(true)
        })
    }

    /// Addresses are only a fall-back: on the host's network, a successor has ours.
    fn is_us(&self, endpoint: &Endpoint) -> bool {
        let lineage = self.lineage.borrow();
        let differ = |ours: Option<&str>, theirs: &Option<String>| {
            ours.zip(theirs.as_deref()).is_some_and(|(a, b)| a != b)
        };
        match (&endpoint.target_ref, &self.pod.name) {
            (Some(target), Some(name)) => {
                target.name.as_deref() == Some(name.as_str())
                    && !differ(
                        self.pod.namespace.as_ref().map(|name| name.as_str()),
                        &target.namespace,
                    )
                    && !differ(lineage.as_ref().and_then(|known| known.uid.as_deref()), &target.uid)
            }
            _ => endpoint.addresses.first().and_then(|address| address.parse().ok()).is_some_and(
                |ip| {
                    self.pod.ip == Some(ip)
                        || lineage.as_ref().is_some_and(|known| known.ips.contains(&ip))
                },
            ),
        }
    }
}
