//! Gathers the facts for the shutdown [`Decision`], and carries it out.

mod decision;
mod peers;

use std::time::Duration;

use hawser_model::QualifiedName;
use kube::Client;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout};
use tracing::{info, warn};

use super::election::Election;
use super::pod::{Lineage, OwnPod};
use super::writer::{Goal, Writer};
use crate::telemetry::metrics::Metrics;
use decision::{Decision, Endpoints, Next, Reason, Workload};
use peers::Peers;

const LOOK_INTERVAL: Duration = Duration::from_millis(200);
const CLEARING_PATIENCE: Duration = Duration::from_secs(60);

pub struct Shutdown {
    client: Client,
    lineage: watch::Receiver<Option<Lineage>>,
    /// Or why status is kept whatever happens.
    peers: Result<Peers, Reason>,
}

impl Shutdown {
    pub fn prepare(
        client: &Client,
        may_clear: bool,
        service: Option<QualifiedName>,
        pod: OwnPod,
        lineage: watch::Receiver<Option<Lineage>>,
        metrics: &Metrics,
    ) -> Self {
        let peers = match service {
            _ if !may_clear => Err(Reason::SwitchedOff),
            None => Err(Reason::NoService),
            Some(_) if pod.name.is_none() && pod.ip.is_none() => Err(Reason::NeverListed),
            Some(service) => Ok(Peers::watch(client, service, pod, lineage.clone(), metrics)),
        };
        Self { client: client.clone(), lineage, peers }
    }

    pub async fn run(self, election: &Election, writer: &Writer, lease_ttl: Duration) {
        match self.decide(election, writer, lease_ttl).await {
            Ok(peers) => clear(peers, writer).await,
            Err(reason) => info!("keeping Ingress status: {reason}"),
        }
        election.withdraw().await;
    }

    async fn decide(
        &self,
        election: &Election,
        writer: &Writer,
        lease_ttl: Duration,
    ) -> Result<&Peers, Reason> {
        let peers = self.peers.as_ref().map_err(|reason| *reason)?;
        let (signalled, mut decision) = (Instant::now(), Decision::new(lease_ttl));
        // A stopping follower must not snatch the Lease from a replica that could use it.
        election.set_campaigning(election.is_leader());
        loop {
            let endpoints = peers.look().await;
            let mut next = decision.after_endpoints(
                signalled.elapsed(),
                endpoints,
                peers.ever_listed(),
                election.is_leader(),
            );
            if next == Next::AskWorkload {
                next = Decision::after_workload(self.workload().await, writer.knows_address());
            }
            match next {
                Next::Clear => return Ok(peers),
                Next::Keep(reason) => return Err(reason),
                going_on => election.set_campaigning(going_on == Next::Campaign),
            }
            sleep(LOOK_INTERVAL).await;
        }
    }

    async fn workload(&self) -> Workload {
        let Some(lineage) = self.lineage.borrow().clone().filter(|it| !it.is_partial) else {
            return Workload::Unreadable;
        };
        let Some(workload) = lineage.workload else { return Workload::NoObjection };
        match workload.wants_replicas(&self.client).await {
            Ok(true) => Workload::WantsReplicas,
            Ok(false) => Workload::NoObjection,
            Err(_) => Workload::Unreadable,
        }
    }
}

/// Thousands of Ingresses take a while, and a successor may turn up meanwhile.
async fn clear(peers: &Peers, writer: &Writer) {
    info!("clearing Ingress status: no other replica remains, and none is wanted");
    let doubt = async {
        sleep(LOOK_INTERVAL).await;
        while peers.look().await == Endpoints::NoSuccessor {
            sleep(LOOK_INTERVAL).await;
        }
    };
    tokio::select! {
        finished = timeout(CLEARING_PATIENCE, writer.pursue(Goal::Clear)) => if finished.is_err() {
            warn!("gave up clearing Ingress status after {} s", CLEARING_PATIENCE.as_secs());
        },
        () = doubt => info!("stopped clearing Ingress status, as another replica may have appeared"),
    }
}
