//! Checks the ports at start, long before HAProxy would find one busy.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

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
    bind("--http-port", http_port)?;
    bind("--https-port", https_port)?;
    let socket = bind("--healthz-port", healthz_port)?;
    socket.listen(128)?;
    socket.set_nonblocking(true)?;
    Ok(TcpListener::from_std(socket.into())?)
}

fn bind(flag: &str, port: u16) -> Result<Socket> {
    let any =
        if has_ipv6() { IpAddr::from(Ipv6Addr::UNSPECIFIED) } else { Ipv4Addr::UNSPECIFIED.into() };
    let address = SocketAddr::new(any, port);
    let open = || {
        let socket = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
        socket.set_reuse_address(true)?;
        if any.is_ipv6() {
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
