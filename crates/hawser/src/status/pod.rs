//! The pod that this process runs in, and the workload that owns it.

use std::collections::BTreeMap;
use std::env;
use std::net::IpAddr;

use hawser_model::{Name, QualifiedName};
use k8s_openapi::api::core::v1::Pod;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use kube::api::{ApiResource, DynamicObject, GroupVersionKind, ObjectMeta};
use kube::{Api, Client};
use tokio::sync::watch;

use crate::api::{self, Backoff, Call, Complaint, Failure};

/// Owner references could form a ring.
const MAX_OWNERS: usize = 8;

/// What the environment says. Outside a cluster, nothing.
#[derive(Clone, Debug, Default)]
pub struct OwnPod {
    pub namespace: Option<Name>,
    pub name: Option<Name>,
    pub ip: Option<IpAddr>,
}

/// What the API server said at start. Empty when there is no such pod.
#[derive(Clone, Debug, Default)]
pub struct Lineage {
    pub uid: Option<String>,
    pub ips: Vec<IpAddr>,
    pub labels: BTreeMap<String, String>,
    /// Of the highest owner that has one.
    pub selector: Option<kube::core::Selector>,
    /// At the top of the pod's owners.
    pub workload: Option<Workload>,
    /// `workload` has an owner that cannot be read.
    pub is_partial: bool,
}

#[derive(Clone, Debug)]
pub struct Workload {
    namespace: Name,
    reference: OwnerReference,
}

impl OwnPod {
    pub fn from_environment() -> Self {
        fn variable<T: std::str::FromStr>(name: &str) -> Option<T> {
            env::var(name).ok()?.parse().ok()
        }
        Self {
            namespace: variable("POD_NAMESPACE"),
            name: variable("POD_NAME"),
            ip: variable("POD_IP"),
        }
    }

    pub fn key(&self) -> Option<QualifiedName> {
        Some(QualifiedName { namespace: self.namespace.clone()?, name: self.name.clone()? })
    }

    /// Reads the lineage now, since the pod may be gone by the time it is needed. The result is
    /// `None` until the pod and its own owner have been read.
    pub fn trace(&self, client: &Client, needed: bool) -> watch::Receiver<Option<Lineage>> {
        let Some(key) = self.key().filter(|_| needed) else {
            return watch::channel(Some(Lineage::default())).1;
        };
        let ((sender, receiver), client) = (watch::channel(None), client.clone());
        tokio::spawn(async move {
            let (mut backoff, mut complaint) = (Backoff::default(), Complaint::default());
            loop {
                let mut lineage = Lineage::default();
                let Err((call, failure)) = lineage.read(&client, &key).await else {
                    return sender.send(Some(lineage));
                };
                complaint.log(&call, &failure);
                if lineage.workload.is_some() && failure.is(403) {
                    sender.send(Some(Lineage { is_partial: true, ..lineage }))?;
                }
                backoff.pause().await;
            }
        });
        receiver
    }
}

impl Lineage {
    async fn read(&mut self, client: &Client, key: &QualifiedName) -> Result<(), (Call, Failure)> {
        let pods = Api::<Pod>::namespaced(client.clone(), key.namespace.as_str());
        let call = || Call::to::<Pod>("get", Some(key.namespace.as_str()), None);
        let found = api::within_deadline(pods.get_opt(key.name.as_str())).await;
        let Some(pod) = found.map_err(|failure| (call(), failure))? else { return Ok(()) };
        let mut next = controller_of(&pod.metadata);
        let ips = pod.status.and_then(|status| status.pod_ips).unwrap_or_default();
        self.ips = ips.iter().filter_map(|ip| ip.ip.parse().ok()).collect();
        (self.uid, self.labels) = (pod.metadata.uid, pod.metadata.labels.unwrap_or_default());
        for _ in 0..MAX_OWNERS {
            let Some(reference) = next.take() else { break };
            let owner = Workload { namespace: key.namespace.clone(), reference };
            match owner.read(client).await.map_err(|failure| (owner.call(), failure))? {
                Some(object) => {
                    next = controller_of(&object.metadata);
                    self.selector = selector_of(&object).or(self.selector.take());
                }
                // It may be cluster-wide, or have an unusual plural, so its absence proves nothing.
                None if self.workload.is_some() => break,
                None => {}
            }
            self.workload = Some(owner);
        }
        Ok(())
    }
}

fn controller_of(meta: &ObjectMeta) -> Option<OwnerReference> {
    meta.owner_references
        .iter()
        .flatten()
        .min_by_key(|owner| owner.controller != Some(true))
        .cloned()
}

fn selector_of(workload: &DynamicObject) -> Option<kube::core::Selector> {
    use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
    let selector: LabelSelector =
        serde_json::from_value(workload.data.pointer("/spec/selector")?.clone()).ok()?;
    kube::core::Selector::try_from(selector).ok().filter(|selector| !selector.selects_all())
}

impl Workload {
    /// One of that name counts even if it was made anew, as its pods will be our successors.
    pub async fn wants_replicas(&self, client: &Client) -> Result<bool, Failure> {
        Ok(self.read(client).await?.as_ref().is_some_and(wants_replicas))
    }

    async fn read(&self, client: &Client) -> Result<Option<DynamicObject>, Failure> {
        let api = Api::namespaced_with(client.clone(), self.namespace.as_str(), &self.resource());
        api::within_deadline(api.get_opt(&self.reference.name)).await
    }

    fn resource(&self) -> ApiResource {
        let OwnerReference { api_version, kind, .. } = &self.reference;
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        ApiResource::from_gvk(&GroupVersionKind::gvk(group, version, kind))
    }

    fn call(&self) -> Call {
        let ApiResource { group, plural, .. } = self.resource();
        Call::new("get", &group, &plural, Some(self.namespace.as_str()), None)
    }
}

/// True as well for a kind that does not say.
fn wants_replicas(workload: &DynamicObject) -> bool {
    let number = |pointer| workload.data.pointer(pointer).and_then(serde_json::Value::as_i64);
    let status_is_current = number("/status/observedGeneration")
        .is_some_and(|seen| Some(seen) >= workload.metadata.generation);
    let of_daemon_set = number("/status/desiredNumberScheduled").filter(|_| status_is_current);
    workload.metadata.deletion_timestamp.is_none()
        && number("/spec/replicas").or(of_daemon_set) != Some(0)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn a_workload_wants_replicas_unless_it_clearly_does_not() {
        let daemon_set = |seen| json!({"metadata": {"generation": 2}, "status": {"desiredNumberScheduled": 0, "observedGeneration": seen}});
        for (workload, wants) in [
            (json!({"spec": {"replicas": 1}}), true),
            (json!({"spec": {"replicas": 0}}), false),
            (
                json!({"metadata": {"deletionTimestamp": "2026-01-01T00:00:00Z"}, "spec": {"replicas": 1}}),
                false,
            ),
            (json!({"spec": {"unheardOf": 0}}), true),
            (daemon_set(1), true),
            (daemon_set(2), false),
        ] {
            assert_eq!(
                super::wants_replicas(&serde_json::from_value(workload.clone()).unwrap()),
                wants,
                "{workload}"
            );
        }
    }
}
