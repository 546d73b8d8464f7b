//! The ports that the proxy listens on, and what each leads to.

use std::collections::BTreeMap;

use crate::backend::BackendId;
use crate::host::HostTable;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Listeners {
    pub http: HttpListener,
    pub https: HttpListener,
    /// By the port that each listens on.
    pub tcp: BTreeMap<u16, TcpService>,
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
        [self.http.port, self.https.port].into_iter().chain(self.tcp.keys().copied()).collect()
    }

    /// The two ports that all Ingresses share.
    pub fn for_ingress(http_port: u16, https_port: u16) -> Self {
        let on = |port| HttpListener { port, hosts: HostTable::Ingress };
        Self { http: on(http_port), https: on(https_port), tcp: BTreeMap::new() }
    }
}

impl Default for Listeners {
    fn default() -> Self {
        Self::for_ingress(80, 443)
    }
}
