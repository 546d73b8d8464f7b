use std::fmt;
use std::net::SocketAddr;

use crate::{CaBundle, Certificate, Ciphers, HostName, Name, QualifiedName, Shared, TlsVersion};

/// One port of one Service, by the number or the name that routes know it by.
///
/// Routes that reach the port in different modes get different backends, so one route's settings
/// never apply to another's requests.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BackendId {
    pub service: QualifiedName,
    pub port: Name,
    mode: Option<Shared<BackendMode>>,
}

/// How a backend's pods are chosen and spoken to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct BackendMode {
    pub protocol: Protocol,
    pub tls: Option<BackendTls>,
    pub balance: Balance,
    pub retry: Retry,
    /// Send to the service's own address, and leave choosing a pod to the cluster.
    pub via_service_address: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Protocol {
    Http1,
    Http2,
    Tcp {
        send_proxy_header: bool,
    },
    /// Hawser itself relays the datagrams.
    Udp,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct BackendTls {
    /// The authorities that a pod's certificate must lead to. `None` accepts any certificate.
    pub ca: Option<Shared<CaBundle>>,
    /// What the proxy presents to the pod.
    pub client_certificate: Option<Shared<Certificate>>,
    /// The name that a trusted certificate must hold.
    pub name: Option<HostName>,
    /// Whether `name` is also sent as the SNI.
    pub send_name: bool,
    /// The request's host is sent as the SNI, and takes the place of `name`.
    pub send_host: bool,
    /// If there are any, the certificate must hold one of these, and `name` is only the SNI.
    pub alternative_names: Vec<AlternativeName>,
    pub versions: Option<(TlsVersion, TlsVersion)>,
    pub ciphers: Option<Ciphers>,
}

/// A subject alternative name of a pod's certificate.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum AlternativeName {
    Dns(HostName),
    /// Such as a SPIFFE ID. It is only ever compared.
    Uri(Box<str>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Balance {
    RoundRobin,
    LeastBusy,
    /// By the route's [`crate::policy::Hashing`].
    Hash,
    /// By the route's [`crate::policy::Affinity`].
    Cookie,
    /// The same, where other Services get the cookie too. One that names no pod here is hashed.
    SharedCookie,
}

/// When a failed request is tried again. Only a few combinations exist, so that the proxy can hold
/// a profile for each from the start.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Retry {
    on: RetryOn,
    tries: u8,
}

/// What counts as a failure. Up to `ServerError`, each variant includes the ones before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum RetryOn {
    /// The connection fails, or it ends before the response's headers.
    NoConnection,
    /// The connection fails, or it ends or times out before the response's headers.
    NoResponse,
    /// The response is not valid HTTP.
    BadResponse,
    GatewayError,
    ServerError,
    /// No response, or one of [`Retry::STATUSES`] whose bit is set here.
    Statuses(u8),
}

impl BackendId {
    pub fn new(service: QualifiedName, port: Name) -> Self {
        Self { service, port, mode: None }
    }

    pub fn with_mode(&self, mode: &Shared<BackendMode>) -> Self {
        Self { mode: (**mode != BackendMode::PLAIN).then(|| mode.clone()), ..self.clone() }
    }

    /// The same port in the plain mode, which sorts directly before the port's other modes.
    pub fn plain(&self) -> Self {
        Self { mode: None, ..self.clone() }
    }

    pub fn mode(&self) -> &BackendMode {
        self.mode.as_deref().unwrap_or(&BackendMode::PLAIN)
    }

    /// Tells this backend from the same port's other modes. It is `None` for the plain mode.
    pub fn variant(&self) -> Option<crate::Digest> {
        self.mode.as_ref().map(Shared::digest)
    }
}

impl BackendMode {
    pub const PLAIN: Self = Self {
        protocol: Protocol::Http1,
        tls: None,
        balance: Balance::RoundRobin,
        retry: Retry::DEFAULT,
        via_service_address: false,
    };
}

impl Balance {
    pub const ALL: [Self; 5] =
        [Self::RoundRobin, Self::LeastBusy, Self::Hash, Self::Cookie, Self::SharedCookie];

    pub fn is_sticky(self) -> bool {
        matches!(self, Self::Cookie | Self::SharedCookie)
    }

    pub fn is_hashed(self) -> bool {
        matches!(self, Self::Hash | Self::SharedCookie)
    }
}

impl Retry {
    pub const DEFAULT: Self = Self { on: RetryOn::NoResponse, tries: 3 };
    const NEVER: Self = Self { on: RetryOn::NoResponse, tries: 1 };
    const TRIES: [u8; 3] = [2, 3, 5];

    /// Rounds `tries`, which includes the first, down to a number that has a profile.
    pub fn new(on: RetryOn, tries: u32) -> Self {
        let fitting = Self::TRIES.into_iter().rfind(|it| u32::from(*it) <= tries);
        fitting.map_or(Self::NEVER, |tries| Self { on, tries })
    }

    pub fn all() -> impl Iterator<Item = Self> {
        use RetryOn::*;
        let causes = [NoResponse, BadResponse, GatewayError, ServerError].into_iter();
        causes.flat_map(|on| Self::TRIES.map(|tries| Self { on, tries })).chain([Self::NEVER])
    }

    /// The statuses that a route of Gateway API may list.
    pub const STATUSES: [u16; 4] = [500, 502, 503, 504];
    /// For a route of Gateway API that says nothing, whose timeouts must not be multiplied.
    pub const RECONNECT: Self = Self { on: RetryOn::NoConnection, tries: 3 };
    const ATTEMPTS: [u8; 6] = [1, 2, 3, 5, 10, 25];

    /// Rounds `attempts`, which leaves out the first try, down to a number that has a profile. The
    /// error is a status that is not among [`Self::STATUSES`].
    pub fn on_statuses(statuses: &[u16], attempts: u32) -> Result<Self, u16> {
        let bit = |status: &u16| Self::STATUSES.iter().position(|it| it == status).ok_or(*status);
        let bits = statuses.iter().try_fold(0, |bits, it| Ok::<_, u16>(bits | 1 << bit(it)?))?;
        let fitting = Self::ATTEMPTS.into_iter().rfind(|it| u32::from(*it) <= attempts);
        Ok(fitting.map_or(Self::NEVER, |it| Self { on: RetryOn::Statuses(bits), tries: it + 1 }))
    }

    /// The combinations that Gateway API needs beside [`Self::all`].
    pub fn all_for_gateways() -> impl Iterator<Item = Self> {
        let causes = (0..1 << Self::STATUSES.len()).map(RetryOn::Statuses);
        let listed = causes.flat_map(|on| Self::ATTEMPTS.map(|it| Self { on, tries: it + 1 }));
        listed.chain([Self::RECONNECT])
    }

    pub fn on(self) -> RetryOn {
        self.on
    }

    pub fn tries(self) -> u8 {
        self.tries
    }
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
    /// The servers in the proxy's own zone or on its node, sorted. It is empty if all count alike.
    near: Box<[SocketAddr]>,
}

impl Backend {
    /// Takes each server with whether it is remote. If all are, none is.
    pub fn with_remote(servers: impl IntoIterator<Item = (SocketAddr, bool)>) -> Self {
        let mut servers = Vec::from_iter(servers);
        servers.sort_unstable();
        servers.dedup_by_key(|(address, _)| *address);
        let has_remote = servers.iter().any(|(_, is_remote)| *is_remote);
        let near = servers.iter().filter(|(_, is_remote)| has_remote && !is_remote);
        Self {
            near: near.map(|(address, _)| *address).collect(),
            servers: servers.iter().map(|(address, _)| *address).collect(),
        }
    }

    /// The servers that are not remote.
    pub fn preferred(&self) -> &[SocketAddr] {
        if self.near.is_empty() { &self.servers } else { &self.near }
    }

    /// A remote server takes new clients only while none of the preferred ones works.
    pub fn is_remote(&self, server: &SocketAddr) -> bool {
        !self.near.is_empty() && self.near.binary_search(server).is_err()
    }

    /// The addresses are sorted, and none appears twice.
    pub fn servers(&self) -> &[SocketAddr] {
        &self.servers
    }

    pub fn has(&self, server: &SocketAddr) -> bool {
        self.servers.binary_search(server).is_ok()
    }

    /// The servers that `other` lacks, or that are remote in only one of the two.
    pub fn difference<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a SocketAddr> {
        // Both lists are sorted, so one pass over them is enough.
        let mut others = other.servers.iter().peekable();
        self.servers.iter().filter(move |server| {
            while others.next_if(|it| it < server).is_some() {}
            others.next_if_eq(server).is_none() || self.is_remote(server) != other.is_remote(server)
        })
    }
}

impl FromIterator<SocketAddr> for Backend {
    fn from_iter<I: IntoIterator<Item = SocketAddr>>(servers: I) -> Self {
        Self::with_remote(servers.into_iter().map(|server| (server, false)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_difference_has_the_servers_that_are_new_or_remote_in_only_one_backend() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut backend = || {
            let server = |_| (SocketAddr::from(([10, 0, 0, random.u8(..12)], 80)), random.bool());
            Backend::with_remote((0..8).map(server))
        };
        for _ in 0..500 {
            let (one, other) = (backend(), backend());
            let differs = |it: &&_| !other.has(it) || one.is_remote(it) != other.is_remote(it);
            assert!(one.difference(&other).eq(one.servers().iter().filter(differs)), "{one:?}");
        }
    }
}
