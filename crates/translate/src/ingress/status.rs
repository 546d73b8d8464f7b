//! Works out, for each Ingress, whether we serve it and what its status shows.

use std::collections::BTreeMap;
use std::mem;
use std::sync::Arc;

use hawser_model::{Name, QualifiedName};
use k8s_openapi::api::networking::v1 as api;

use super::class::Ownership;
use super::object::Ingress;
use super::selection::Selection;
use crate::report::{Abandoned, ObjectState, Observed, StatusChange};

/// The content of an Ingress's `status.loadBalancer.ingress`.
pub type LoadBalancerEntries = Vec<api::IngressLoadBalancerIngress>;

/// One version of an Ingress. The two parts are apart, so that a write to status causes no translation.
#[derive(Clone, Debug)]
pub struct IngressVersion {
    pub ingress: Arc<Ingress>,
    observed: Arc<Observed<LoadBalancerEntries>>,
}

impl IngressVersion {
    pub(crate) fn new(key: QualifiedName, object: &api::Ingress) -> Self {
        let meta = &object.metadata;
        let balancer = object.status.as_ref().and_then(|status| status.load_balancer.as_ref());
        let observed = Observed {
            uid: meta.uid.as_deref().unwrap_or_default().into(),
            resource_version: meta.resource_version.as_deref().unwrap_or_default().into(),
            published: balancer.and_then(|balancer| balancer.ingress.clone()).unwrap_or_default(),
        };
        Self { ingress: Arc::new(Ingress::new(key, object)), observed: Arc::new(observed) }
    }
}

#[derive(Default)]
pub struct StatusTracker {
    /// Those of other classes are here too, since an IngressClass can make them ours.
    ingresses: BTreeMap<QualifiedName, Tracked>,
    changes: Vec<StatusChange<LoadBalancerEntries>>,
}

struct Tracked {
    class: Option<Box<str>>,
    has_default_backend: bool,
    observed: Arc<Observed<LoadBalancerEntries>>,
    ownership: Ownership,
    is_abandoned: bool,
}

impl StatusTracker {
    pub fn set(
        &mut self,
        key: &QualifiedName,
        version: Option<&IngressVersion>,
        selection: &Selection,
    ) {
        let Some(IngressVersion { ingress, observed }) = version else {
            self.ingresses.remove(key);
            self.changes.push(StatusChange { object: key.clone(), state: ObjectState::Gone });
            return;
        };
        let ownership = selection.of(ingress);
        // Another controller behind the same load balancer publishes the same address, so only an
        // Ingress that was seen to leave our class may lose it.
        let was_ours = self.ingresses.get(key).is_some_and(|before| {
            before.observed.uid == observed.uid
                && (before.ownership == Ownership::Ours || before.is_abandoned)
        });
        let tracked = Tracked {
            class: ingress.class.clone(),
            has_default_backend: ingress.default_backend.is_some(),
            observed: observed.clone(),
            ownership,
            is_abandoned: was_ours && ownership == Ownership::Unclaimed,
        };
        self.changes.push(tracked.change(key));
        self.ingresses.insert(key.clone(), tracked);
    }

    /// Call it after each change to the IngressClasses, or to the selection of one `namespace`.
    pub fn follow(&mut self, selection: &Selection, namespace: Option<&Name>) {
        let is_affected = |key: &QualifiedName| namespace.is_none_or(|name| key.namespace == *name);
        for (key, tracked) in self.ingresses.iter_mut().filter(|(key, _)| is_affected(key)) {
            let ownership = selection.ownership(
                &key.namespace,
                tracked.class.as_deref(),
                tracked.has_default_backend,
            );
            if ownership != tracked.ownership {
                // Only an edit abandons an Ingress. Deleting an IngressClass or a label, which may be
                // an accident or half of an upgrade, must never blank an address.
                (tracked.ownership, tracked.is_abandoned) = (ownership, false);
                self.changes.push(tracked.change(key));
            }
        }
    }

    pub fn take_changes(&mut self) -> Vec<StatusChange<LoadBalancerEntries>> {
        mem::take(&mut self.changes)
    }
}

impl Tracked {
    fn change(&self, key: &QualifiedName) -> StatusChange<LoadBalancerEntries> {
        let observed = self.observed.clone();
        let state = match self.ownership {
            Ownership::Ours => ObjectState::Served(observed),
            _ if self.is_abandoned => {
                ObjectState::NotOurs(Some(Abandoned { observed, class: self.class.clone() }))
            }
            _ => ObjectState::NotOurs(None),
        };
        StatusChange { object: key.clone(), state }
    }
}
