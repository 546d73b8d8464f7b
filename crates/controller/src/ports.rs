//! Checks the ports at start, long before HAProxy would find one busy.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};

use anyhow::{Result, anyhow, bail};
use socket2::{Domain, Socket, Type};
use tokio::net::TcpListener;

/// Only the API server, probes and scrapes connect to these listeners.
const BACKLOG: i32 = 128;

pub(crate) struct Ports {
    pub http: u16,
    pub https: u16,
    pub admin: u16,
    /// QUIC needs the UDP port with the number of `https`.
    pub http3: bool,
}

pub fn has_ipv6() -> bool {
    std::net::UdpSocket::bind((Ipv6Addr::UNSPECIFIED, 0)).is_ok()
}

/// Checks that all the ports are free, and returns the admin server's listener.
pub(crate) fn claim(Ports { http, https, admin, http3 }: Ports) -> Result<TcpListener> {
    if http == https || admin == http || admin == https {
        bail!("--http-port, --https-port and --healthz-port must be three different ports");
    }
    bind("--http-port", any_address(http), Type::STREAM)?;
    bind("--https-port", any_address(https), Type::STREAM)?;
    if http3 {
        bind("--https-port", any_address(https), Type::DGRAM)?;
    }
    listen("--healthz-port", any_address(admin))
}

fn any_address(port: u16) -> SocketAddr {
    SocketAddr::new(Ipv6Addr::UNSPECIFIED.into(), port)
}

/// An error tells the operator to change `flag`.
pub(crate) fn listen(flag: &str, address: SocketAddr) -> Result<TcpListener> {
    let socket = bind(flag, address, Type::STREAM)?;
    socket.listen(BACKLOG)?;
    socket.set_nonblocking(true)?;
    Ok(TcpListener::from_std(socket.into())?)
}

/// `[::]` listens on both IPv6 and IPv4, or on IPv4 alone on a machine without IPv6.
fn bind(flag: &str, mut address: SocketAddr, kind: Type) -> Result<Socket> {
    let port = address.port();
    if address == any_address(port) && !has_ipv6() {
        address.set_ip(Ipv4Addr::UNSPECIFIED.into());
    }
    let open = || {
        let socket = Socket::new(Domain::for_address(address), kind, None)?;
        // With this option, a UDP socket would share a port that is in use.
        socket.set_reuse_address(kind == Type::STREAM)?;
        if address.is_ipv6() {
            socket.set_only_v6(false)?;
        }
        socket.bind(&address.into()).map(|()| socket)
    };
    open().map_err(|error: io::Error| {
        let remedy = match error.kind() {
            io::ErrorKind::PermissionDenied => {
                "grant NET_BIND_SERVICE, or choose a port above 1023"
            }
            _ => "stop what is using it, or choose another port",
        };
        let transport = if kind == Type::DGRAM { "UDP " } else { "" };
        anyhow!("cannot listen on {transport}port {port}: {error}; {remedy} with {flag}")
    })
}
