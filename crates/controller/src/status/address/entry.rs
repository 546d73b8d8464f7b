//! One address in a status.

use std::collections::BTreeSet;
use std::net::IpAddr;
use std::str::FromStr;

use hawser_model::HostName;
use hawser_translate::gateway;
use k8s_openapi::api::networking::v1::IngressLoadBalancerIngress;

/// One entry of an Ingress's status, in a form that the API server accepts.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Address {
    hostname: Option<HostName>,
    ip: Option<IpAddr>,
}

/// An empty set means that our address is unknown, and then status is left alone.
pub type Addresses = BTreeSet<Address>;

impl Address {
    /// Returns `None` if neither part is valid, since one bad entry would fail the whole write. An
    /// IP address that is given as the host name is moved to `ip`.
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

    /// An address of Gateway API is an IP address or a name, so an entry with both gives two.
    pub(crate) fn for_gateway(&self) -> impl Iterator<Item = gateway::Address> + use<> {
        let hostname = self.hostname.as_ref().map(ToString::to_string);
        self.ip
            .map(gateway::Address::Ip)
            .into_iter()
            .chain(hostname.map(gateway::Address::Hostname))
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
