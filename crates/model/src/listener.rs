//! The ports that the proxy listens on, and what each leads to.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::backend::BackendId;
use crate::certificate::{CaBundle, Certificate};
use crate::host::HostTable;
use crate::host_name::HostName;
use crate::name::QualifiedName;
use crate::shared::Shared;
use crate::socket::Socket;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Listeners {
    pub http: HttpListener,
    pub https: HttpListener,
    /// By the port that each listens on.
    pub tcp: BTreeMap<u16, TcpService>,
    /// The UDP services, by the port that each listens on. Hawser itself relays them.
    pub udp: BTreeMap<u16, BackendId>,
    /// The sockets that a Gateway has. A connection to any other socket of a pool is refused.
    pub gateways: BTreeMap<Socket, Arc<GatewayPort>>,
}

/// One port of one Gateway, with all the listeners that share it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GatewayPort {
    pub gateway: Arc<QualifiedName>,
    /// The port that clients connect to, which is not the socket's.
    pub number: u16,
    /// A UDP listener of the Gateway has this number, so HTTP/3 cannot have it.
    pub is_udp_taken: bool,
    pub hosts: HostTable,
    /// The listeners that end TLS, by their host names.
    pub certificates: BTreeMap<HostName, ListenerTls>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ListenerTls {
    pub certificates: Vec<Shared<Certificate>>,
    /// The Secret of each certificate, for metrics and explanations.
    pub secrets: Vec<QualifiedName>,
    pub clients: Option<ClientAuthorities>,
}

/// Handshakes ask for a client certificate from these authorities.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ClientAuthorities {
    pub ca: Shared<CaBundle>,
    /// A client without a valid one is refused.
    pub is_required: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HttpListener {
    pub port: u16,
    /// A request that arrives here can reach only the hosts of this table.
    pub hosts: HostTable,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TcpService {
    pub backend: BackendId,
    pub expect_proxy_header: bool,
}

impl Listeners {
    pub fn ports(&self) -> Vec<u16> {
        let others = self.tcp.keys().copied().chain(self.gateways.keys().map(|socket| socket.port));
        [self.http.port, self.https.port].into_iter().chain(others).collect()
    }

    /// The two ports that all Ingresses share.
    pub fn for_ingress(http_port: u16, https_port: u16) -> Self {
        let on = |port| HttpListener { port, hosts: HostTable::Ingress };
        Self {
            http: on(http_port),
            https: on(https_port),
            tcp: BTreeMap::new(),
            udp: BTreeMap::new(),
            gateways: BTreeMap::new(),
        }
    }
}

impl Default for Listeners {
    fn default() -> Self {
        Self::for_ingress(80, 443)
    }
}

impl GatewayPort {
    /// The authorities that the port's HTTPS clients must have a certificate from.
    pub fn required_ca(&self) -> Option<&Shared<CaBundle>> {
        self.certificates.values().find_map(|tls| tls.clients.as_ref()?.required_ca())
    }
}

impl ClientAuthorities {
    pub fn required_ca(&self) -> Option<&Shared<CaBundle>> {
        self.is_required.then_some(&self.ca)
    }
}
