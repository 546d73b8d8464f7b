//! Follows the Gateways' Services in every replica, and tells translation what they say.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::StreamExt;
use futures::stream::BoxStream;
use hawser_k8s::{Followed, Scope, WatchAges, reflect_optional};
use hawser_model::{QualifiedName, Socket, SocketPools};
use hawser_translate::Change;
use hawser_translate::gateway::{Balancer, GatewayChange};
use k8s_openapi::api::core::v1::Service;
use kube::Client;
use tokio::sync::watch;

use super::naming::Naming;
use super::record::{Record, Records, named_sockets, owned_sockets};
use crate::gateway::availability_log::AvailabilityLog;
use crate::watch::{Availability, Source};

/// Nodes and load balancers go on sending to a socket for a while after its Service has changed.
const REST_AFTER_USE: Duration = Duration::from_secs(60);

/// Why each Gateway's Service is not as the Gateway asks.
pub type Faults = BTreeMap<QualifiedName, String>;

pub struct Directory {
    pub known: watch::Receiver<Known>,
    /// The leader sets these, and translation hears of them with the Services.
    pub faults: watch::Sender<Faults>,
}

#[derive(Default)]
pub struct Known {
    pub records: Records,
    /// When each socket ceased to be named. The pools bound this.
    freed: BTreeMap<Socket, Instant>,
}

/// A Service's name, and what it says unless it is gone.
type News = (String, Option<Arc<Record>>);

impl Known {
    /// The sockets that may still get another Gateway's traffic, even if a fresh list shows them free.
    pub fn recently_used(&self) -> BTreeSet<Socket> {
        let resting = self.freed.iter().filter(|(_, since)| since.elapsed() < REST_AFTER_USE);
        resting.map(|(socket, _)| *socket).chain(named_sockets(&self.records)).collect()
    }

    fn update(&mut self, all: Vec<News>) {
        let before = named_sockets(&self.records);
        let names = BTreeSet::from_iter(all.iter().map(|(name, _)| Some(name)));
        self.records.retain(|_, record| !names.contains(&record.service.metadata.name.as_ref()));
        let records = all.into_iter().filter_map(|(_, record)| record);
        self.records.extend(records.map(|record| (record.gateway.clone(), record)));
        let after = named_sockets(&self.records);
        self.freed.extend(before.difference(&after).map(|socket| (*socket, Instant::now())));
    }

    fn balancers(&self, faults: &Faults) -> BTreeMap<QualifiedName, Balancer> {
        let mut all = BTreeMap::<_, Balancer>::new();
        for (gateway, sockets) in owned_sockets(&self.records) {
            let addresses = self.records.get(gateway).map(|record| record.addresses.clone());
            let addresses = addresses.unwrap_or_default();
            all.insert(gateway.clone(), Balancer { sockets, addresses, fault: None });
        }
        for (gateway, fault) in faults {
            all.entry(gateway.clone()).or_default().fault = Some(fault.clone());
        }
        all
    }
}

pub fn follow(
    client: &Client,
    naming: &Naming,
    pools: SocketPools,
    source: Source,
    ages: &WatchAges,
) -> Directory {
    let scope = Scope::namespace(naming.namespace.as_str()).labels(&naming.selector());
    let naming = naming.clone();
    let events = reflect_optional::<Service, _>(client, scope, ages, move |meta, service| {
        let record = service.and_then(|service| Record::new(service, &naming, pools));
        Some((meta.name.clone()?, record.map(Arc::new)))
    });
    let (known, faults) = (watch::Sender::default(), watch::Sender::default());
    let directory = Directory { known: known.subscribe(), faults: faults.clone() };
    tokio::spawn(forward(events, known, faults, source));
    directory
}

async fn forward(
    mut events: BoxStream<'static, Followed<News>>,
    known: watch::Sender<Known>,
    faults: watch::Sender<Faults>,
    source: Source,
) {
    let consequence = "only the Gateways whose Services were read before have sockets";
    let mut log = AvailabilityLog::new("Service", "v1", consequence);
    let mut new_faults = faults.subscribe();
    let mut sent = BTreeMap::new();
    loop {
        let availability = tokio::select! {
            _ = new_faults.changed() => None,
            Some(event) = events.next() => {
                log.note(&event);
                take_in(event, &known)
            }
        };
        let balancers = known.borrow().balancers(&new_faults.borrow_and_update());
        source.send(differences(&sent, &balancers)).await;
        sent = balancers;
        if let Some(availability) = availability {
            source.report(availability).await;
        }
    }
}

fn take_in(event: Followed<News>, known: &watch::Sender<Known>) -> Option<Availability> {
    let (all, availability) = match event {
        Followed::Changed(news) => (vec![news], None),
        Followed::Listed(all) | Followed::Absent(all) => (all, Some(Availability::Listed)),
        Followed::Forbidden(_) => return Some(Availability::Forbidden),
        Followed::Failed => return Some(Availability::Failed),
    };
    known.send_modify(|known| known.update(all));
    availability
}

fn differences(
    old: &BTreeMap<QualifiedName, Balancer>,
    new: &BTreeMap<QualifiedName, Balancer>,
) -> Vec<Change> {
    let gone = old.keys().filter(|gateway| !new.contains_key(gateway));
    let changed = new.keys().filter(|gateway| old.get(gateway) != new.get(gateway));
    gone.chain(changed)
        .map(|gateway| GatewayChange::Balancer(gateway.clone(), new.get(gateway).cloned()))
        .map(Change::Gateway)
        .collect()
}
