//! Creates the Events that are due.

use std::time::{Duration, SystemTime};

use http::StatusCode;
use k8s_openapi::api::events::v1::Event;
use kube::api::PostParams;
use kube::{Api, Client};
use tokio::sync::watch;
use tokio::time::timeout;

use super::standing::{Due, Standing};
use super::warning::Warning;
use crate::backoff::Backoff;
use crate::client::within_deadline;
use crate::failure_log::{Call, FailureLog};

const CHECK_INTERVAL: Duration = Duration::from_secs(10);

/// Clones share the warnings. No method waits.
#[derive(Clone)]
pub struct Publisher(watch::Sender<Standing>);

impl Publisher {
    /// `controller` becomes each Event's `reportingController`.
    pub fn start(client: Client, controller: &'static str) -> Self {
        let publisher = Self(watch::Sender::default());
        tokio::spawn(publisher.clone().run(client, controller));
        publisher
    }

    /// Shows the warning from now until it is resolved.
    pub fn raise(&self, warning: Warning) {
        self.0.send_modify(|standing| standing.insert(warning));
    }

    /// The last Event stays until it expires.
    pub fn resolve(&self, warning: &Warning) {
        self.0.send_modify(|standing| standing.remove(warning));
    }

    async fn run(self, client: Client, controller: &'static str) {
        let mut standing = self.0.subscribe();
        let (mut backoff, mut failure_log) = (Backoff::default(), FailureLog::default());
        loop {
            let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
            let turns = standing.borrow_and_update().turns(now);
            if turns.is_empty() {
                let _ = timeout(CHECK_INTERVAL, standing.changed()).await;
            }
            for turn in turns {
                for due in turn {
                    if !create(&client, &due, controller, &mut failure_log).await {
                        backoff.pause().await;
                        break;
                    }
                    backoff.reset();
                    self.0.send_modify(|standing| standing.note_done(&due));
                }
            }
        }
    }
}

/// Returns false if the call is worth making again soon.
async fn create(client: &Client, due: &Due, controller: &str, log: &mut FailureLog) -> bool {
    let namespace = due.warning.object.namespace.as_str();
    let events = Api::<Event>::namespaced(client.clone(), namespace);
    let event = due.warning.to_event(controller, due.period);
    match within_deadline(events.create(&PostParams::default(), &event)).await {
        Ok(_) => true,
        // The name is taken, so another replica or an earlier try has created it.
        Err(failure) if failure.is(StatusCode::CONFLICT) => true,
        Err(failure) => {
            log.log(&Call::to::<Event>("create", Some(namespace), None), &failure);
            !failure.is_transient()
        }
    }
}
