//! Follows whichever source of addresses the operator chose.

use hawser_k8s::WatchAges;
use hawser_model::QualifiedName;
use kube::Client;
use tokio::sync::watch;

use super::entry::Addresses;
use super::{nodes, service};
use crate::status::pod::{OwnPod, PodDetails};

pub enum AddressSource {
    Service(QualifiedName),
    Fixed(Addresses),
    /// The nodes that our ready pods run on. `internal` ignores their external addresses.
    Nodes {
        internal: bool,
    },
}

impl AddressSource {
    pub(crate) fn service(&self) -> Option<&QualifiedName> {
        match self {
            Self::Service(key) => Some(key),
            Self::Fixed(_) | Self::Nodes { .. } => None,
        }
    }

    /// Returns a channel that always holds the present addresses.
    pub(crate) fn follow(
        self,
        client: &Client,
        pod: &OwnPod,
        details: watch::Receiver<Option<PodDetails>>,
        ages: &WatchAges,
    ) -> watch::Sender<Addresses> {
        let addresses = watch::Sender::<Addresses>::default();
        let sender = addresses.clone();
        let publish = move |new: Addresses| {
            sender.send_if_modified(|current| {
                let differs = *current != new;
                *current = new;
                differs
            });
        };
        let (client, ages) = (client.clone(), ages.clone());
        match self {
            Self::Fixed(fixed) => publish(fixed),
            Self::Service(key) => {
                tokio::spawn(service::follow(client, key, ages, publish));
            }
            Self::Nodes { internal } => {
                if let Some(pod) = pod.key() {
                    tokio::spawn(nodes::follow(client, pod, internal, details, ages, publish));
                }
            }
        }
        addresses
    }
}
