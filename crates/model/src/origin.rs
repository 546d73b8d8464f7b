use std::fmt;
use std::sync::Arc;

use crate::name::QualifiedName;

/// The object that asked for a route. Logs and metrics name it, and its routes share rate limits.
///
/// Objects of different kinds may have the same name, and must share nothing.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Origin {
    pub kind: OriginKind,
    pub name: QualifiedName,
    /// The Gateway that a route of Gateway API is served through.
    pub gateway: Option<Arc<QualifiedName>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum OriginKind {
    Ingress,
    HttpRoute,
    GrpcRoute,
    TlsRoute,
    TcpRoute,
    UdpRoute,
}

impl OriginKind {
    /// The kind as Kubernetes spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Ingress => "Ingress",
            Self::HttpRoute => "HTTPRoute",
            Self::GrpcRoute => "GRPCRoute",
            Self::TlsRoute => "TLSRoute",
            Self::TcpRoute => "TCPRoute",
            Self::UdpRoute => "UDPRoute",
        }
    }
}

impl Origin {
    pub fn ingress(name: QualifiedName) -> Self {
        Self { kind: OriginKind::Ingress, name, gateway: None }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind.name(), self.name)
    }
}
