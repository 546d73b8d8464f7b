//! The pods behind a Service.

use std::net::IpAddr;

use hawser_e2e::World;
use k8s_openapi::api::discovery::v1::EndpointSlice;
use kube::Api;
use kube::api::ListParams;

pub struct Endpoints {
    slices: Api<EndpointSlice>,
    ours: ListParams,
}

impl Endpoints {
    pub fn of(world: &World, service: &str) -> Self {
        Self {
            slices: Api::namespaced(world.client.clone(), &world.name),
            ours: ListParams::default().labels(&format!("kubernetes.io/service-name={service}")),
        }
    }

    pub async fn ready(&self) -> Vec<IpAddr> {
        let slices = self.slices.list(&self.ours).await.unwrap();
        (slices.into_iter().flat_map(|slice| slice.endpoints))
            .filter(|endpoint| endpoint.conditions.as_ref().unwrap().ready == Some(true))
            .map(|endpoint| endpoint.addresses[0].parse().unwrap())
            .collect()
    }
}
