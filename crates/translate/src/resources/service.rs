use std::net::IpAddr;

use hawser_model::Name;
use k8s_openapi::api::core::v1 as api;
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;

use super::ports::{is_forwarded, port_number};
use crate::options::Options;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Service {
    pub(crate) ports: Box<[ServicePort]>,
    pub(crate) external_name: Option<Box<str>>,
    pub(crate) prefers_ipv6: bool,
    /// Its cluster IP.
    pub(crate) address: Option<IpAddr>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct ServicePort {
    /// The name is empty for an unnamed port. It picks the matching port of each slice.
    pub name: Box<str>,
    pub number: u16,
    pub is_udp: bool,
    pub app_protocol: Option<Box<str>>,
    target: Box<str>,
}

impl From<&api::Service> for Service {
    fn from(service: &api::Service) -> Self {
        let spec = service.spec.as_ref();
        let ports = spec.and_then(|spec| spec.ports.as_deref()).unwrap_or_default();
        let external = spec.filter(|spec| spec.type_.as_deref() == Some("ExternalName"));
        let first_family = spec.and_then(|spec| spec.ip_families.as_ref()?.first());
        Self {
            ports: ports.iter().filter_map(ServicePort::new).collect(),
            external_name: external.and_then(|spec| spec.external_name.as_deref()).map(Into::into),
            address: spec.and_then(|spec| spec.cluster_ip.as_ref()?.parse().ok()),
            prefers_ipv6: first_family.is_some_and(|family| family == "IPv6"),
        }
    }
}

impl Service {
    /// Like ingress-nginx, this also takes a `targetPort` for the port, but only as a last resort.
    pub(crate) fn port(&self, wanted: &Name, is_udp: bool) -> Option<&ServicePort> {
        let wanted = wanted.as_str();
        let number = wanted.parse::<u16>().ok();
        let ports = || self.ports.iter().filter(|port| port.is_udp == is_udp);
        if number == Some(Options::FIRST_PORT) {
            return ports().next();
        }
        (ports().find(|port| Some(port.number) == number))
            .or_else(|| ports().find(|port| &*port.name == wanted))
            .or_else(|| ports().find(|port| &*port.target == wanted))
    }
}

impl ServicePort {
    fn new(port: &api::ServicePort) -> Option<Self> {
        let target = match &port.target_port {
            Some(IntOrString::Int(number)) => number.to_string(),
            Some(IntOrString::String(name)) => name.clone(),
            None => String::new(),
        };
        is_forwarded(port.protocol.as_deref()).then_some(Self {
            is_udp: port.protocol.as_deref() == Some("UDP"),
            app_protocol: port.app_protocol.as_deref().map(Into::into),
            name: port.name.as_deref().unwrap_or_default().into(),
            number: port_number(port.port)?,
            target: target.into(),
        })
    }

    /// The port to connect to for an ExternalName Service, which has no slices to give it.
    pub fn external_number(&self) -> u16 {
        self.target.parse().ok().filter(|port| *port != 0).unwrap_or(self.number)
    }
}
