//! The sockets that Gateways are served on.
//!
//! The proxy cannot begin to listen while it runs. So it binds pools of sockets at start, and each
//! Gateway's Service maps the Gateway's ports to some of them.

use std::fmt;
use std::net::IpAddr;
use std::ops::RangeInclusive;
use std::str::FromStr;

/// What a socket speaks. Each has a pool of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum SocketProtocol {
    Http,
    Https,
    /// The SNI decides whether a connection is passed through, decrypted, or served as HTTPS.
    Tls,
    Tcp,
    /// Hawser itself listens on these.
    Udp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Socket {
    pub protocol: SocketProtocol,
    /// `None` for a socket of a pool, which listens on every address.
    pub address: Option<IpAddr>,
    pub port: u16,
}

/// A range of ports, of which each protocol gets a fifth, in the order of [`SocketProtocol::ALL`].
///
/// Services record the ports that they were given, so this division never changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SocketPools {
    first_port: u16,
    ports_each: u16,
}

impl SocketProtocol {
    pub const ALL: [Self; 5] = [Self::Http, Self::Https, Self::Tls, Self::Tcp, Self::Udp];

    pub fn label(self) -> &'static str {
        match self {
            Self::Http => "http",
            Self::Https => "https",
            Self::Tls => "tls",
            Self::Tcp => "tcp",
            Self::Udp => "udp",
        }
    }

    pub fn has_certificates(self) -> bool {
        matches!(self, Self::Https | Self::Tls)
    }
}

impl Socket {
    /// Whether QUIC may use this socket's port. QUIC cannot be passed through by its SNI, and on a
    /// local address a UDP listener may claim the port at any time.
    pub fn can_serve_http3(self) -> bool {
        self.protocol == SocketProtocol::Https && self.address.is_none()
    }
}

impl SocketPools {
    /// Every socket that this protocol's pool may grow to, lowest first.
    pub fn sockets(self, protocol: SocketProtocol) -> impl Iterator<Item = Socket> {
        let first = self.first_port + self.ports_each * protocol as u16;
        (0..self.ports_each).map(move |at| Socket { protocol, address: None, port: first + at })
    }

    /// The socket that a Service's `targetPort` names.
    pub fn socket_at(self, port: u16) -> Option<Socket> {
        let pool = port.checked_sub(self.first_port)? / self.ports_each;
        let protocol = *SocketProtocol::ALL.get(usize::from(pool))?;
        Some(Socket { protocol, address: None, port })
    }

    pub fn ports(self) -> RangeInclusive<u16> {
        let count = self.ports_each * SocketProtocol::ALL.len() as u16;
        self.first_port..=self.first_port + (count - 1)
    }
}

impl FromStr for SocketPools {
    type Err = &'static str;

    fn from_str(raw: &str) -> Result<Self, Self::Err> {
        let parse = || {
            let (first, last) = raw.split_once('-')?;
            let (first_port, last): (u16, u16) = (first.parse().ok()?, last.parse().ok()?);
            let count = last.checked_sub(first_port.checked_sub(1)?)?;
            let ports_each = count / SocketProtocol::ALL.len() as u16;
            (ports_each > 0).then_some(Self { first_port, ports_each })
        };
        parse().ok_or("write a range of at least five ports, such as 20000-24999")
    }
}

/// Safe in a configuration line and in a file's name.
impl fmt::Display for Socket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.protocol.label(), self.port)?;
        match self.address {
            Some(address) => write!(f, "-{}", address.to_string().replace(':', "_")),
            None => Ok(()),
        }
    }
}

#[test]
fn each_port_of_the_range_belongs_to_one_pool() {
    let pools: SocketPools = "65526-65535".parse().unwrap();
    let sockets = Vec::from_iter(SocketProtocol::ALL.into_iter().flat_map(|it| pools.sockets(it)));
    assert_eq!(Vec::from_iter(sockets.iter().map(|it| it.port)), Vec::from_iter(pools.ports()));
    assert!(sockets.iter().all(|socket| pools.socket_at(socket.port) == Some(*socket)));
    assert_eq!(pools.socket_at(65525), None);
    for range in ["0-100", "10-13", "20-10", "80"] {
        assert!(range.parse::<SocketPools>().is_err(), "{range}");
    }
}
