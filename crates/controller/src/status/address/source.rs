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

    pub(crate) fn follow(
        self,
        client: &Client,
        pod: &OwnPod,
        details: watch::Receiver<Option<PodDetails>>,
        ages: &WatchAges,
    ) -> FollowedAddresses {
        let (current, mut term) = (watch::Sender::default(), 0);
        let (client, pod, ages) = (client.clone(), pod.key(), ages.clone());
        let followed = FollowedAddresses(current.clone());
        tokio::spawn(async move {
            let mut changes = current.subscribe();
            loop {
                let publish = |addresses| {
                    current.send_if_modified(|reading: &mut Reading| {
                        let new = Some(addresses);
                        let is_news = reading.term == term && reading.addresses != new;
                        if is_news {
                            reading.addresses = new;
                        }
                        is_news
                    });
                };
                let follow = async {
                    let (client, details, ages) = (client.clone(), details.clone(), ages.clone());
                    match (&self, pod.clone()) {
                        (Self::Fixed(fixed), _) => publish(fixed.clone()),
                        (Self::Service(key), _) => {
                            service::follow(client, key.clone(), ages, publish).await
                        }
                        (Self::Nodes { internal }, Some(pod)) => {
                            nodes::follow(client, pod, *internal, details, ages, publish).await
                        }
                        (Self::Nodes { .. }, None) => {}
                    }
                    std::future::pending().await
                };
                // Dropping the old watch matters as much as the new list. It could still deliver
                // addresses that are older than the list's.
                term = tokio::select! {
                    never = follow => never,
                    Ok(reading) = changes.wait_for(|reading| reading.term != term) => reading.term,
                };
            }
        });
        followed
    }
}

#[derive(Default)]
pub(crate) struct Reading {
    /// The term of leadership at whose start the source was listed.
    term: u64,
    /// `None` until that list has arrived.
    addresses: Option<Addresses>,
}

/// The present addresses of a source.
#[derive(Clone)]
pub(crate) struct FollowedAddresses(watch::Sender<Reading>);

impl FollowedAddresses {
    pub fn has_any(&self) -> bool {
        self.0.borrow().addresses.as_ref().is_some_and(|addresses| !addresses.is_empty())
    }

    /// `None` while the source is being read.
    pub fn latest(&self) -> Option<Addresses> {
        self.0.borrow().addresses.clone()
    }

    /// The addresses, if they have been read during this term. Otherwise the source is read afresh,
    /// because a replica that was cut off may have missed a change that the last leader published.
    pub fn for_term(&self, term: u64) -> Option<Addresses> {
        self.0.send_if_modified(|reading| {
            let is_new = reading.term != term;
            if is_new {
                *reading = Reading { term, addresses: None };
            }
            is_new
        });
        self.0.borrow().addresses.clone()
    }

    pub fn changes(&self) -> watch::Receiver<Reading> {
        self.0.subscribe()
    }
}
