//! The addresses to publish, and where they come from.

mod nodes;
mod service;

use std::collections::BTreeSet;
use std::net::IpAddr;
use std::str::FromStr;

use hawser_model::{HostName, QualifiedName};
use k8s_openapi::api::networking::v1::IngressLoadBalancerIngress;
use kube::Client;
use tokio::sync::watch;

use super::pod::{Lineage, OwnPod};
use crate::flags::StatusFlags;
use crate::telemetry::metrics::Metrics;

/// One entry of an Ingress's status, in a form that the API server accepts.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Address {
    hostname: Option<HostName>,
    ip: Option<IpAddr>,
}

/// Empty means unknown, and unknown means leave alone.
pub type Addresses = BTreeSet<Address>;

impl Address {
    /// `None` if neither part is valid: one bad entry would fail the whole write.
    pub fn new(ip: Option<&str>, hostname: Option<&str>) -> Option<Self> {
        let hostname = hostname.map(|name| name.trim_end_matches('.').to_ascii_lowercase());
        let ip = [ip, hostname.as_deref()].into_iter().flatten().find_map(|text| text.parse().ok());
        let hostname =
            hostname.filter(|name| name.parse::<IpAddr>().is_err() && !name.starts_with('*'));
        let hostname = hostname.and_then(|name| name.parse().ok());
        (ip.is_some() || hostname.is_some()).then_some(Self { hostname, ip })
    }

    pub fn of(entry: &IngressLoadBalancerIngress) -> Option<Self> {
        Self::new(entry.ip.as_deref(), entry.hostname.as_deref())
    }

    pub fn entry(&self) -> IngressLoadBalancerIngress {
        let (ip, hostname) =
            (self.ip.map(|ip| ip.to_string()), self.hostname.as_ref().map(ToString::to_string));
        IngressLoadBalancerIngress { ip, hostname, ports: None }
    }
}

impl FromStr for Address {
    type Err = &'static str;

    fn from_str(raw: &str) -> Result<Self, Self::Err> {
        Self::new(None, Some(raw.trim()))
            .ok_or("write an IP address or a DNS name, without scheme or port")
    }
}

pub enum Source {
    Service(QualifiedName),
    Fixed(Addresses),
    Nodes { pod: QualifiedName, internal: bool },
}

impl Source {
    pub fn choose(flags: &StatusFlags, pod: &OwnPod) -> Option<Self> {
        if let Some(service) = &flags.publish_service {
            Some(Self::Service(service.clone()))
        } else if !flags.publish_status_address.is_empty() {
            Some(Self::Fixed(flags.publish_status_address.iter().cloned().collect()))
        } else {
            Some(Self::Nodes { pod: pod.key()?, internal: flags.report_node_internal_ip_address })
        }
    }

    pub fn service(&self) -> Option<&QualifiedName> {
        match self {
            Self::Service(key) => Some(key),
            Self::Fixed(_) | Self::Nodes { .. } => None,
        }
    }

    pub fn follow(
        self,
        client: &Client,
        lineage: watch::Receiver<Option<Lineage>>,
        metrics: &std::sync::Arc<Metrics>,
    ) -> watch::Sender<Addresses> {
        let addresses = watch::Sender::default();
        let (out, client, metrics) = (addresses.clone(), client.clone(), metrics.clone());
        let publish = move |new: Addresses| {
            out.send_if_modified(|old| std::mem::replace(old, new.clone()) != new);
        };
        match self {
            Self::Fixed(fixed) => publish(fixed),
            Self::Service(key) => {
                drop(tokio::spawn(service::follow(client, key, metrics, publish)))
            }
            Self::Nodes { pod, internal } => {
                drop(tokio::spawn(nodes::follow(client, pod, internal, lineage, metrics, publish)))
            }
        }
        addresses
    }
}
