//! The fields that we set on a Gateway's Services.
//!
//! They are written by server-side apply. So the API server keeps what others set, such as node
//! ports, and removes what we set earlier and no longer do.

use std::collections::BTreeMap;

use hawser_model::{QualifiedName, Socket};
use hawser_translate::Kind;
use hawser_translate::gateway::{BalancerRequest, Port};
use k8s_openapi::api::core::v1::{Service, ServicePort, ServiceSpec};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use kube::ResourceExt;
use kube::api::ObjectMeta;

use super::config::{ServiceConfig, ServiceType};
use super::metadata::{Pairs, admit, is_reserved};
use super::naming::{CONTROLLER_LABEL, GATEWAY_ANNOTATION, Naming, short_digest};
use super::record::transport;

/// A digest of all that we applied. It shows when a field that we no longer want must be removed.
const APPLIED_ANNOTATION: &str = "hawser.dev/applied";
const NAME_LABEL: &str = "gateway.networking.k8s.io/gateway-name";
const NAMESPACE_LABEL: &str = "hawser.dev/gateway-namespace";
const MAX_LABEL_CHARS: usize = 63;

pub struct Manifest {
    pub service: Service,
    pub digest: String,
}

impl Manifest {
    /// The Service in our namespace. What it leaves out of `request` is added to `faults`.
    pub fn balancer(
        naming: &Naming,
        config: &ServiceConfig,
        gateway: &QualifiedName,
        request: &BalancerRequest,
        sockets: &BTreeMap<Port, Socket>,
        faults: &mut Vec<String>,
    ) -> Self {
        let mut labels = common_labels(naming, gateway);
        labels.insert(NAMESPACE_LABEL.to_owned(), gateway.namespace.to_string());
        let mut annotations = config.annotations.clone();
        annotations.insert(GATEWAY_ANNOTATION.to_owned(), gateway.to_string());
        for (what, refused) in [
            ("labels", admit(&mut labels, &request.labels, &config.allowed_labels)),
            (
                "annotations",
                admit(&mut annotations, &request.annotations, &config.allowed_annotations),
            ),
        ] {
            if !refused.is_empty() {
                faults.push(format!(
                    "its Service lacks the {what} {}, which the operator does not let a Gateway set; \
                     remove them from spec.infrastructure, or have them added to --gateway-allowed-{what}",
                    refused.join(", ")
                ));
            }
        }
        // Setting `externalIPs` in its place would let a tenant capture the traffic to any address.
        let address = request.address.filter(|_| config.service_type == ServiceType::LoadBalancer);
        if address != request.address {
            faults.push(format!(
                "its Service is of type {}, which cannot ask for an address; remove spec.addresses",
                config.service_type.name()
            ));
        }
        let metadata = ObjectMeta {
            name: Some(naming.service(gateway)),
            namespace: Some(naming.namespace.to_string()),
            labels: Some(labels),
            annotations: Some(annotations),
            ..ObjectMeta::default()
        };
        let mut ports = Vec::from_iter(sockets.iter().map(|(port, it)| service_port(*port, *it)));
        if config.http3 {
            ports.extend(sockets.iter().filter_map(|(port, it)| http3_port(request, *port, *it)));
        }
        let spec = ServiceSpec {
            type_: Some(config.service_type.name().to_owned()),
            external_traffic_policy: (config.keeps_client_addresses
                && config.service_type != ServiceType::ClusterIp)
                .then(|| "Local".to_owned()),
            selector: Some(config.pod_selector.clone()),
            ports: Some(ports),
            load_balancer_ip: address.map(|address| address.to_string()),
            ..ServiceSpec::default()
        };
        Self::new(metadata, spec)
    }

    /// The ExternalName Service beside the Gateway. It is in the tenant's own namespace, so it takes
    /// whatever the tenant asks for.
    pub fn infrastructure(
        naming: &Naming,
        gateway: &QualifiedName,
        uid: &str,
        request: &BalancerRequest,
    ) -> Self {
        let (mut labels, mut annotations) = (request.labels.clone(), request.annotations.clone());
        labels.retain(|key, _| !is_reserved(key));
        labels.extend(common_labels(naming, gateway));
        annotations.retain(|key, _| !is_reserved(key));
        let metadata = ObjectMeta {
            name: Some(naming.infrastructure_service(gateway)),
            namespace: Some(gateway.namespace.to_string()),
            labels: Some(labels),
            annotations: Some(annotations),
            owner_references: Some(vec![OwnerReference {
                api_version: Kind::Gateway.api_version().to_owned(),
                kind: Kind::Gateway.name().to_owned(),
                name: gateway.name.to_string(),
                uid: uid.to_owned(),
                ..OwnerReference::default()
            }]),
            ..ObjectMeta::default()
        };
        let target = format!("{}.{}.svc.cluster.local", naming.service(gateway), naming.namespace);
        let spec = ServiceSpec {
            type_: Some("ExternalName".to_owned()),
            external_name: Some(target),
            ..ServiceSpec::default()
        };
        Self::new(metadata, spec)
    }

    fn new(metadata: ObjectMeta, spec: ServiceSpec) -> Self {
        let mut service = Service { metadata, spec: Some(spec), status: None };
        let digest = short_digest(&serde_json::to_string(&service).unwrap_or_default());
        service.annotations_mut().insert(APPLIED_ANNOTATION.to_owned(), digest.clone());
        Self { service, digest }
    }

    /// Whether this manifest was the last that we applied, and nobody has changed its fields since.
    pub fn is_applied_to(&self, found: &Service) -> bool {
        let includes =
            |all: &Pairs, some: &Pairs| some.iter().all(|(key, it)| all.get(key) == Some(it));
        let (Some(ours), Some(spec)) = (&self.service.spec, &found.spec) else { return false };
        let has_port = |port: &ServicePort| {
            spec.ports.iter().flatten().any(|it| {
                (it.port, &it.protocol, &it.target_port)
                    == (port.port, &port.protocol, &port.target_port)
            })
        };
        includes(found.labels(), self.service.labels())
            && includes(found.annotations(), self.service.annotations())
            && (&spec.type_, &spec.selector) == (&ours.type_, &ours.selector)
            && (ours.load_balancer_ip.is_none() || ours.load_balancer_ip == spec.load_balancer_ip)
            && ours.ports.iter().flatten().all(has_port)
    }
}

/// Both kinds of Service name their controller, so that one selector finds all that it leaves behind.
fn common_labels(naming: &Naming, gateway: &QualifiedName) -> Pairs {
    let mut labels = Pairs::from([
        ("app.kubernetes.io/managed-by".to_owned(), "hawser".to_owned()),
        (CONTROLLER_LABEL.to_owned(), naming.controller_digest()),
    ]);
    if gateway.name.as_str().len() <= MAX_LABEL_CHARS {
        labels.insert(NAME_LABEL.to_owned(), gateway.name.to_string());
    }
    labels
}

fn service_port(port: Port, socket: Socket) -> ServicePort {
    ServicePort {
        name: Some(format!("{}-{}", socket.protocol.label(), port.number)),
        port: port.number.into(),
        protocol: Some(transport(port.is_udp).to_owned()),
        target_port: Some(IntOrString::Int(socket.port.into())),
        ..ServicePort::default()
    }
}

/// The UDP port that leads to a socket for HTTPS, unless the Gateway has a UDP listener there.
fn http3_port(request: &BalancerRequest, port: Port, socket: Socket) -> Option<ServicePort> {
    let udp = Port { is_udp: true, ..port };
    (socket.can_serve_http3() && !request.ports.contains_key(&udp)).then(|| ServicePort {
        name: Some(format!("http3-{}", port.number)),
        ..service_port(udp, socket)
    })
}
