use std::fmt;
use std::net::SocketAddr;

use crate::{Name, QualifiedName};

/// One port of one service, by the number or the name that routes know it by.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BackendId {
    pub service: QualifiedName,
    pub port: Name,
}

impl fmt::Display for BackendId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.service, self.port)
    }
}

/// The servers that take new requests. With none, its routes answer 503.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Backend {
    servers: Box<[SocketAddr]>,
}

impl Backend {
    /// Sorted, each once.
    pub fn servers(&self) -> &[SocketAddr] {
        &self.servers
    }

    pub fn has(&self, server: &SocketAddr) -> bool {
        self.servers.binary_search(server).is_ok()
    }
}

impl FromIterator<SocketAddr> for Backend {
    fn from_iter<I: IntoIterator<Item = SocketAddr>>(servers: I) -> Self {
        let mut servers = Vec::from_iter(servers);
        servers.sort_unstable();
        servers.dedup();
        Self { servers: servers.into() }
    }
}
