//! Works out, for each Ingress, whether we serve it and what its status shows. This does no I/O.

use std::collections::BTreeMap;
use std::sync::Arc;

use hawser_model::QualifiedName;
use hawser_translate::objects::class_of;
use hawser_translate::{Change, ClassRules, Classes, Ownership};
use k8s_openapi::api::networking::v1::{Ingress, IngressLoadBalancerIngress};

/// The content of an Ingress's `status.loadBalancer.ingress`.
pub type LoadBalancerEntries = Vec<IngressLoadBalancerIngress>;

/// One object whose verdict or published status may have changed. `S` is its kind's status.
pub struct StatusChange<S> {
    pub object: QualifiedName,
    pub state: ObjectState<S>,
}

pub enum ObjectState<S> {
    Served(Arc<Observed<S>>),
    /// It exists and is not ours. Its status is left alone unless it was abandoned.
    NotOurs(Option<Abandoned<S>>),
    Gone,
}

/// One version of an object, as the API server showed it.
#[derive(Clone)]
pub struct Observed<S> {
    pub uid: Box<str>,
    pub resource_version: Box<str>,
    pub published: S,
}

/// An object that was ours until it was edited to name a class which no controller claims. Nobody
/// will overwrite our address on it.
pub struct Abandoned<S> {
    pub observed: Arc<Observed<S>>,
    pub class: Option<Box<str>>,
}

/// The fields of an Ingress that status needs.
pub struct IngressStatus {
    class: Option<Box<str>>,
    observed: Arc<Observed<LoadBalancerEntries>>,
}

impl IngressStatus {
    pub fn of(ingress: &Ingress) -> Self {
        let balancer = ingress.status.as_ref().and_then(|status| status.load_balancer.as_ref());
        let observed = Observed {
            uid: ingress.metadata.uid.as_deref().unwrap_or_default().into(),
            resource_version: ingress
                .metadata
                .resource_version
                .as_deref()
                .unwrap_or_default()
                .into(),
            published: balancer.and_then(|balancer| balancer.ingress.clone()).unwrap_or_default(),
        };
        Self { class: class_of(ingress).map(Into::into), observed: Arc::new(observed) }
    }
}

pub struct StatusTracker {
    classes: Classes,
    /// Those of other classes too, since an IngressClass can make them ours.
    ingresses: BTreeMap<QualifiedName, Tracked>,
}

struct Tracked {
    status: IngressStatus,
    is_abandoned: bool,
}

impl StatusTracker {
    pub fn new(rules: ClassRules) -> Self {
        Self { classes: Classes::new(rules), ingresses: BTreeMap::new() }
    }

    /// Adds to `out` what `change` means for status. `status` comes with each Ingress that exists.
    pub fn apply(
        &mut self,
        change: &Change,
        status: Option<IngressStatus>,
        out: &mut Vec<StatusChange<LoadBalancerEntries>>,
    ) {
        match (change, status) {
            (Change::Ingress(key, _), Some(status)) => {
                let tracked = Tracked { is_abandoned: self.is_abandoned(key, &status), status };
                out.push(tracked.change(key, &self.classes));
                self.ingresses.insert(key.clone(), tracked);
            }
            (Change::Ingress(key, _), None) => {
                self.ingresses.remove(key);
                out.push(StatusChange { object: key.clone(), state: ObjectState::Gone });
            }
            (Change::IngressClass(name, class), _) => {
                let before = self.classes.clone();
                if !self.classes.set(name.clone(), class.clone()) {
                    return;
                }
                for (key, tracked) in &mut self.ingresses {
                    let class = tracked.status.class.as_deref();
                    if before.ownership(class) != self.classes.ownership(class) {
                        // Only an edit abandons an Ingress. Deleting an IngressClass, which may be
                        // an accident or half of an upgrade, must never blank an address.
                        tracked.is_abandoned = false;
                        out.push(tracked.change(key, &self.classes));
                    }
                }
            }
            _ => {}
        }
    }

    /// Another controller behind the same load balancer publishes the same address, so only an
    /// Ingress that was seen to leave our class may lose it.
    fn is_abandoned(&self, key: &QualifiedName, now: &IngressStatus) -> bool {
        let Some(before) = self.ingresses.get(key) else { return false };
        let was_ours = self.classes.ownership(before.status.class.as_deref()) == Ownership::Ours;
        before.status.observed.uid == now.observed.uid
            && (was_ours || before.is_abandoned)
            && self.classes.ownership(now.class.as_deref()) == Ownership::Unclaimed
    }
}

impl Tracked {
    fn change(&self, key: &QualifiedName, classes: &Classes) -> StatusChange<LoadBalancerEntries> {
        let IngressStatus { class, observed } = &self.status;
        let state = if classes.ownership(class.as_deref()) == Ownership::Ours {
            ObjectState::Served(observed.clone())
        } else if self.is_abandoned {
            ObjectState::NotOurs(Some(Abandoned {
                observed: observed.clone(),
                class: class.clone(),
            }))
        } else {
            ObjectState::NotOurs(None)
        };
        StatusChange { object: key.clone(), state }
    }
}
