//! Checks the ports at start, long before HAProxy would find one busy.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};

use anyhow::{Result, anyhow, bail};
use socket2::{Domain, Socket, Type};
use tokio::net::TcpListener;

use crate::flags::ProxyFlags;

pub fn has_ipv6() -> bool {
    std::net::UdpSocket::bind((Ipv6Addr::UNSPECIFIED, 0)).is_ok()
}

/// Returns the listener for probes and metrics.
pub fn claim(flags: &ProxyFlags) -> Result<TcpListener> {
    let ProxyFlags { http_port, https_port, healthz_port, .. } = *flags;
    if http_port == https_port || [http_port, https_port].contains(&healthz_port) {
        bail!("--http-port, --https-port and --healthz-port must be three different ports");
    }
    bind("--http-port", any_address(http_port))?;
    bind("--https-port", any_address(https_port))?;
    listen("--healthz-port", any_address(healthz_port))
}

fn any_address(port: u16) -> SocketAddr {
    SocketAddr::new(Ipv6Addr::UNSPECIFIED.into(), port)
}

pub fn listen(flag: &str, address: SocketAddr) -> Result<TcpListener> {
    let socket = bind(flag, address)?;
    socket.listen(128)?;
    socket.set_nonblocking(true)?;
    Ok(TcpListener::from_std(socket.into())?)
}

/// `[::]` stands for both families, or for IPv4 where there is no other.
fn bind(flag: &str, mut address: SocketAddr) -> Result<Socket> {
    let port = address.port();
    if address == any_address(port) && !has_ipv6() {
        address.set_ip(Ipv4Addr::UNSPECIFIED.into());
    }
    let open = || {
        let socket = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
        socket.set_reuse_address(true)?;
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
        anyhow!("cannot listen on port {port}: {error}; {remedy} with {flag}")
    })
}
