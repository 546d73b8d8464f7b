//! What the operator decided about the Gateways' Services.

use std::collections::BTreeMap;
use std::str::FromStr;

use hawser_model::SocketPools;

pub struct ServiceConfig {
    pub pools: SocketPools,
    /// The labels of our pods. If it is empty, no Service is written.
    pub pod_selector: BTreeMap<String, String>,
    pub service_type: ServiceType,
    /// Sets `externalTrafficPolicy: Local`, without which kube-proxy hides clients' addresses.
    pub keeps_client_addresses: bool,
    /// The operator's own, for every Service.
    pub annotations: BTreeMap<String, String>,
    /// What a Gateway may set on its Service: names, or prefixes that end in `*` or `/`.
    pub allowed_annotations: Vec<String>,
    pub allowed_labels: Vec<String>,
    pub max_per_namespace: Option<usize>,
    /// Whether each Gateway also gets an ExternalName Service in its own namespace.
    pub infrastructure_services: bool,
    /// Whether each port for HTTPS also gets a UDP port, for QUIC.
    pub http3: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ServiceType {
    LoadBalancer,
    NodePort,
    ClusterIp,
}

impl ServiceType {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::LoadBalancer => "LoadBalancer",
            Self::NodePort => "NodePort",
            Self::ClusterIp => "ClusterIP",
        }
    }
}

impl FromStr for ServiceType {
    type Err = &'static str;

    fn from_str(raw: &str) -> Result<Self, Self::Err> {
        let mut all = [Self::LoadBalancer, Self::NodePort, Self::ClusterIp].into_iter();
        all.find(|it| it.name() == raw).ok_or("write LoadBalancer, NodePort or ClusterIP")
    }
}
