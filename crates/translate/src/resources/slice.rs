use std::net::IpAddr;

use hawser_model::QualifiedName;
use k8s_openapi::api::discovery::v1 as api;

use super::ports::{is_forwarded, port_number};
use super::topology::Hints;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Slice {
    pub service: QualifiedName,
    /// The slice is of type FQDN, whose endpoints are skipped.
    pub(crate) holds_names: bool,
    ports: Box<[(Box<str>, u16)]>,
    pub(crate) endpoints: Box<[Endpoint]>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Endpoint {
    pub ip: IpAddr,
    pub readiness: Readiness,
    pub hints: Option<Box<Hints>>,
}

/// The better comes first. An endpoint that is neither takes no traffic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Readiness {
    Ready,
    TerminatingButServing,
}

impl Slice {
    pub const SERVICE_LABEL: &str = "kubernetes.io/service-name";

    /// `None` for a slice that belongs to no Service.
    pub fn new(key: &QualifiedName, slice: &api::EndpointSlice) -> Option<Self> {
        let service = slice.metadata.labels.as_ref()?.get(Self::SERVICE_LABEL)?;
        let holds_names = slice.address_type == "FQDN";
        let ports =
            slice.ports.iter().flatten().filter(|port| is_forwarded(port.protocol.as_deref()));
        let ports = ports.filter_map(|port| {
            Some((port.name.as_deref().unwrap_or_default().into(), port_number(port.port?)?))
        });
        let endpoints = slice.endpoints.iter().filter(|_| !holds_names).filter_map(endpoint);
        Some(Self {
            service: key.sibling(service).ok()?,
            holds_names,
            ports: ports.collect(),
            endpoints: endpoints.collect(),
        })
    }

    /// Hints that nothing follows would only take memory.
    pub(crate) fn without_hints(mut self) -> Self {
        self.endpoints.iter_mut().for_each(|endpoint| endpoint.hints = None);
        self
    }

    pub(crate) fn port(&self, name: &str) -> Option<u16> {
        self.ports.iter().find(|(ours, _)| &**ours == name).map(|(_, number)| *number)
    }
}

fn endpoint(endpoint: &api::Endpoint) -> Option<Endpoint> {
    let conditions = endpoint.conditions.clone().unwrap_or_default();
    let readiness = if conditions.ready.unwrap_or(true) {
        Readiness::Ready
    } else if conditions.serving.unwrap_or(true) && conditions.terminating.unwrap_or(false) {
        Readiness::TerminatingButServing
    } else {
        return None;
    };
    let hints = endpoint.hints.as_ref().map(|hints| Box::new(hints.into()));
    Some(Endpoint { ip: endpoint.addresses.first()?.parse().ok()?, readiness, hints })
}
