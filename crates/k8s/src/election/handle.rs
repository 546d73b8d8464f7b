//! Joins the election, and tells whether this process leads.

use std::time::Duration;

use hawser_model::QualifiedName;
use kube::Client;
use tokio::sync::watch;
use tokio::time::{sleep_until, timeout};
use tracing::{info, warn};

use super::driver::{Driver, Role};
use super::elector::Elector;
use crate::client::instance_name;
use crate::watch_age::WatchAges;

const RELEASE_DEADLINE: Duration = Duration::from_secs(3);

#[derive(Clone)]
pub struct Election {
    campaigning: watch::Sender<bool>,
    role: watch::Receiver<Role>,
}

impl Election {
    /// Campaigns for the Lease named `key`. `report` is told whether this process leads, at least
    /// each time that changes.
    pub fn start(
        client: &Client,
        key: QualifiedName,
        ttl: Duration,
        ages: &WatchAges,
        report: impl Fn(bool) + Send + 'static,
    ) -> Self {
        // Pods on the host's network share a host name, and a restarted one keeps its own.
        let identity = format!("{}_{:016x}", instance_name(), fastrand::u64(..));
        info!(lease = %key, %identity, "joining the election");
        let campaigning = watch::Sender::new(true);
        let (role_sender, role) = watch::channel(Role::Candidate);
        let elector = Elector::new(identity, ttl);
        let driver = Driver::new(client, ages, key, elector, campaigning.subscribe(), role_sender);
        let election = Self { campaigning, role };
        tokio::spawn(driver.run());
        tokio::spawn(announce(election.clone(), report));
        election
    }

    /// Ask this before each write. Leadership ends by the clock, even while the election's task
    /// waits for the API server.
    pub fn is_leader(&self) -> bool {
        self.term().is_some()
    }

    /// `None` unless this process leads. A new number means that another may have led meanwhile.
    pub fn term(&self) -> Option<u64> {
        let campaigning = *self.campaigning.borrow();
        self.role.borrow().term().filter(|_| campaigning)
    }

    pub async fn wait_for_leadership(&self) {
        let _ = self.role.clone().wait_for(|role| role.leads() && *self.campaigning.borrow()).await;
    }

    pub fn set_campaigning(&self, campaigning: bool) {
        self.campaigning.send_replace(campaigning);
    }

    /// Releases the Lease if we hold it. One failure is enough to give up, as it expires anyway.
    pub async fn withdraw(&self) {
        self.set_campaigning(false);
        let _ =
            timeout(RELEASE_DEADLINE, self.role.clone().wait_for(|role| *role == Role::Withdrawn))
                .await;
    }
}

/// Logs and reports each gain and loss of leadership.
async fn announce(mut election: Election, report: impl Fn(bool)) {
    let mut led = false;
    loop {
        let role = *election.role.borrow_and_update();
        let leads = role.leads();
        report(leads);
        let campaigning = *election.campaigning.borrow();
        match (led, leads, campaigning) {
            (false, true, _) => info!("leading: this replica writes Ingress status"),
            (true, false, true) => {
                warn!("no longer leading, as the Lease was not renewed; status is left as it is")
            }
            (true, false, false) => info!("giving up the Lease"),
            _ => {}
        }
        led = leads;
        let expiry = async {
            match role {
                Role::Leader { until, .. } if leads => sleep_until(until).await,
                _ => std::future::pending().await,
            }
        };
        tokio::select! {
            () = expiry => {}
            changed = election.role.changed() => if changed.is_err() { return },
        }
    }
}
