//! Gathers the facts for the shutdown [`Decision`], and carries it out.

use std::time::Duration;

use hawser_k8s::{Election, WatchAges};
use hawser_model::QualifiedName;
use kube::Client;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout};
use tracing::{info, warn};

use super::decision::{Decision, Endpoints, Next, Reason, Workload};
use super::peers::Peers;
use crate::status::kind::Kind;
use crate::status::pod::{OwnPod, PodDetails};
use crate::status::register::Goal;
use crate::status::writer::Writer;

const POLL_INTERVAL: Duration = Duration::from_millis(200);
const CLEARING_DEADLINE: Duration = Duration::from_secs(60);

pub struct Shutdown {
    client: Client,
    details: watch::Receiver<Option<PodDetails>>,
    /// An `Err` says why status is kept whatever happens.
    peers: Result<Peers, Reason>,
}

impl Shutdown {
    pub fn prepare(
        client: &Client,
        may_clear: bool,
        service: Option<QualifiedName>,
        pod: OwnPod,
        details: watch::Receiver<Option<PodDetails>>,
        ages: &WatchAges,
    ) -> Self {
        let peers = match service {
            _ if !may_clear => Err(Reason::SwitchedOff),
            None => Err(Reason::NoService),
            Some(_) if pod.name.is_none() && pod.ip.is_none() => Err(Reason::NeverListed),
            Some(service) => Ok(Peers::watch(client, service, pod, details.clone(), ages)),
        };
        Self { client: client.clone(), details, peers }
    }

    pub async fn run(self, election: &Election, writer: &Writer<impl Kind>, lease_ttl: Duration) {
        match self.decide(election, writer, lease_ttl).await {
            Ok(peers) => clear(peers, writer).await,
            Err(reason) => info!("keeping Ingress status: {reason}"),
        }
        election.withdraw().await;
    }

    async fn decide(
        &self,
        election: &Election,
        writer: &Writer<impl Kind>,
        lease_ttl: Duration,
    ) -> Result<&Peers, Reason> {
        let peers = self.peers.as_ref().map_err(|reason| *reason)?;
        let (signalled, mut decision) = (Instant::now(), Decision::new(lease_ttl));
        // A stopping follower must not snatch the Lease from a replica that could use it.
        election.set_campaigning(election.is_leader());
        loop {
            let endpoints = peers.read_endpoints().await;
            let mut next = decision.after_endpoints(
                signalled.elapsed(),
                endpoints,
                peers.was_ever_endpoint(),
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
            sleep(POLL_INTERVAL).await;
        }
    }

    async fn workload(&self) -> Workload {
        let Some(details) = self.details.borrow().clone().filter(|details| !details.is_partial)
        else {
            return Workload::Unreadable;
        };
        let Some(workload) = details.workload else { return Workload::NoObjection };
        match workload.wants_replicas(&self.client).await {
            Ok(true) => Workload::WantsReplicas,
            Ok(false) => Workload::NoObjection,
            Err(_) => Workload::Unreadable,
        }
    }
}

/// Clearing thousands of objects takes a while, so it stops if a successor turns up meanwhile.
async fn clear(peers: &Peers, writer: &Writer<impl Kind>) {
    info!("clearing Ingress status: no other replica remains, and none is wanted");
    let successor_may_exist = async {
        sleep(POLL_INTERVAL).await;
        while peers.read_endpoints().await == Endpoints::NoSuccessor {
            sleep(POLL_INTERVAL).await;
        }
    };
    tokio::select! {
        finished = timeout(CLEARING_DEADLINE, writer.run(Goal::Clear)) => if finished.is_err() {
            warn!("gave up clearing Ingress status after {} s", CLEARING_DEADLINE.as_secs());
        },
        () = successor_may_exist => info!("stopped clearing Ingress status, as another replica may have appeared"),
    }
}
