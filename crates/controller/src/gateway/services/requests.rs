//! The Gateways that are ours, and the Service that each asks for.

use std::collections::BTreeMap;
use std::sync::Arc;

use hawser_model::QualifiedName;
use hawser_translate::Kind;
use hawser_translate::gateway::{BalancerRequest, ObjectId, Status, Verdict};
use tokio::sync::watch;

pub type Gateways = BTreeMap<QualifiedName, Arc<Gateway>>;

#[derive(PartialEq)]
pub struct Gateway {
    pub uid: Arc<str>,
    /// `None` leaves its Service as it is, if it has one.
    pub request: Option<BalancerRequest>,
}

/// The sync loop fills it, and the keeper reads it. Clones share the Gateways.
#[derive(Clone, Default)]
pub struct Requests(watch::Sender<Gateways>);

impl Requests {
    pub fn subscribe(&self) -> watch::Receiver<Gateways> {
        self.0.subscribe()
    }

    /// Most verdicts change only a count or a condition, and those do not wake the keeper.
    pub fn follow(&self, verdicts: &[(ObjectId, Option<Arc<Verdict>>)]) {
        for (id, verdict) in verdicts {
            let (Kind::Gateway, Some(namespace)) = (id.kind, id.namespace.clone()) else {
                continue;
            };
            let key = QualifiedName { namespace, name: id.name.clone() };
            self.0.send_if_modified(|all| match verdict.as_deref() {
                Some(Verdict { uid, status: Status::Gateway(status), .. }) => {
                    let new =
                        Arc::new(Gateway { uid: uid.clone(), request: status.balancer.clone() });
                    all.insert(key, new.clone()) != Some(new)
                }
                _ => all.remove(&key).is_some(),
            });
        }
    }
}
