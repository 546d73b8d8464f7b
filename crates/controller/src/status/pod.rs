//! The pod that this process runs in, and the workload that owns it.

use std::collections::BTreeMap;
use std::env;
use std::net::IpAddr;

use hawser_k8s::{Backoff, Call, Failure, FailureLog, within_deadline};
use hawser_model::{Name, QualifiedName};
use http::StatusCode;
use k8s_openapi::api::core::v1::Pod;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use kube::api::{ApiResource, DynamicObject, GroupVersionKind, ObjectMeta};
use kube::{Api, Client};
use tokio::sync::watch;

/// Owner references could form a cycle, so only this many are followed.
const MAX_OWNERS: usize = 8;

/// The pod as `POD_NAMESPACE`, `POD_NAME` and `POD_IP` describe it. Outside a cluster none is set.
#[derive(Clone, Debug, Default)]
pub struct OwnPod {
    pub namespace: Option<Name>,
    pub name: Option<Name>,
    pub ip: Option<IpAddr>,
}

/// What the API server said about the pod at start. It is empty when there is no such pod.
#[derive(Clone, Debug, Default)]
pub struct PodDetails {
    pub uid: Option<String>,
    pub ips: Vec<IpAddr>,
    pub labels: BTreeMap<String, String>,
    /// The pod selector of the highest owner that has one.
    pub selector: Option<kube::core::Selector>,
    /// The owner at the top of the chain: for example the Deployment, and not its ReplicaSet.
    pub workload: Option<Workload>,
    /// Whether `workload` has an owner in turn, which we have no right to read.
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

    /// Reads the details now, since the pod may be gone by the time they are needed. The result is
    /// `None` until the pod and its direct owner have been read.
    pub fn read_details(
        &self,
        client: &Client,
        needed: bool,
    ) -> watch::Receiver<Option<PodDetails>> {
        let Some(key) = self.key().filter(|_| needed) else {
            return watch::channel(Some(PodDetails::default())).1;
        };
        let (sender, receiver) = watch::channel(None);
        let client = client.clone();
        tokio::spawn(async move {
            let (mut backoff, mut failure_log) = (Backoff::default(), FailureLog::default());
            loop {
                let mut details = PodDetails::default();
                let Err((call, failure)) = details.read(&client, &key).await else {
                    return sender.send(Some(details));
                };
                failure_log.log(&call, &failure);
                if details.workload.is_some() && failure.is(StatusCode::FORBIDDEN) {
                    sender.send(Some(PodDetails { is_partial: true, ..details }))?;
                }
                backoff.pause().await;
            }
        });
        receiver
    }
}

impl PodDetails {
    async fn read(&mut self, client: &Client, key: &QualifiedName) -> Result<(), (Call, Failure)> {
        let pods = Api::<Pod>::namespaced(client.clone(), key.namespace.as_str());
        let call = || Call::to::<Pod>("get", Some(key.namespace.as_str()), None);
        let found = within_deadline(pods.get_opt(key.name.as_str())).await;
        let Some(pod) = found.map_err(|failure| (call(), failure))? else { return Ok(()) };
        let mut next = controller_of(&pod.metadata);
        let ips = pod.status.and_then(|status| status.pod_ips).unwrap_or_default();
        self.ips = ips.iter().filter_map(|ip| ip.ip.parse().ok()).collect();
        self.uid = pod.metadata.uid;
        self.labels = pod.metadata.labels.unwrap_or_default();
        for _ in 0..MAX_OWNERS {
            let Some(reference) = next.take() else { break };
            let owner = Workload { namespace: key.namespace.clone(), reference };
            match owner.read(client).await.map_err(|failure| (owner.call(), failure))? {
                Some(object) => {
                    next = controller_of(&object.metadata);
                    self.selector = selector_of(&object).or(self.selector.take());
                }
                // A higher owner may be cluster-scoped or have an unusual plural, so not finding it
                // does not prove that it is gone.
                None if self.workload.is_some() => break,
                None => {}
            }
            self.workload = Some(owner);
        }
        Ok(())
    }
}

/// The owner that is marked as the controller, or else the first one.
fn controller_of(meta: &ObjectMeta) -> Option<OwnerReference> {
    let owners = meta.owner_references.as_ref()?;
    owners.iter().find(|owner| owner.controller == Some(true)).or(owners.first()).cloned()
}

fn selector_of(workload: &DynamicObject) -> Option<kube::core::Selector> {
    use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
    let selector: LabelSelector =
        serde_json::from_value(workload.data.pointer("/spec/selector")?.clone()).ok()?;
    kube::core::Selector::try_from(selector).ok().filter(|selector| !selector.selects_all())
}

impl Workload {
    /// A workload of the same name counts even if it was created anew, as its pods will succeed us.
    pub async fn wants_replicas(&self, client: &Client) -> Result<bool, Failure> {
        Ok(self.read(client).await?.as_ref().is_some_and(wants_replicas))
    }

    async fn read(&self, client: &Client) -> Result<Option<DynamicObject>, Failure> {
        let api = Api::namespaced_with(client.clone(), self.namespace.as_str(), &self.resource());
        within_deadline(api.get_opt(&self.reference.name)).await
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

/// A kind that does not say how many replicas it wants is taken to want some.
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
