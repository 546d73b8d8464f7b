//! A backend's endpoints as HAProxy's servers.

use std::net::SocketAddr;

use hawser_model::{Backend, BackendId, BackendTls, Digest, Protocol, Settings};

use super::certificates::StoredPem;

/// One failed connection takes a server out, since a retry avoids only the server that it has just
/// tried. HAProxy then probes it each second. It cannot do without probing the others, but once a day
/// is enough.
const WATCH_OPTIONS: &str = "check inter 24h fastinter 1s downinter 1s rise 1 fall 1 \
     init-state fully-up observe layer4 error-limit 1 on-error mark-down";

/// Over how many milliseconds HAProxy spreads the first probes after a load. It multiplies this by each
/// server's position in 32 bits, and would probe at once wherever that overflows.
pub fn probe_spread_ms(watched_servers: usize) -> usize {
    i32::MAX as usize / (watched_servers + 1)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Server {
    pub address: SocketAddr,
    pub role: Role,
    /// It is a backup server, for when the pods near us are all ejected. Affinity cookies still lead to it.
    pub is_remote: bool,
}

/// HAProxy cannot change these options of a server, so an endpoint gets another server when its role changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// It is never ejected.
    Plain,
    /// It is ejected while it accepts no connection.
    Watched,
    /// It takes requests only while all the watched servers are ejected.
    Standby,
}

/// A server that is a Unix socket of Hawser, which makes the TLS connection to the pod.
pub struct RelayedServer {
    pub pod: SocketAddr,
    pub socket_name: String,
    pub is_watched: bool,
}

impl RelayedServer {
    /// With the digest and the longest path of a state folder, this fills a Unix socket's address.
    const PREFIX: &str = "p-";

    /// HAProxy can check no other name than the SNI.
    pub fn is_needed_for(id: &BackendId) -> bool {
        id.mode().tls.as_ref().is_some_and(|tls| !tls.alternative_names.is_empty())
    }

    pub fn all<'a>(
        id: &'a BackendId,
        backend: &'a Backend,
        settings: &Settings,
    ) -> impl Iterator<Item = Self> + use<'a> {
        Server::all(id, backend, settings).map(|Server { address, role, .. }| Self {
            pod: address,
            socket_name: Self::socket_name(id, address),
            is_watched: role == Role::Watched,
        })
    }

    pub fn is_socket_name(name: &str) -> bool {
        let digest = name.strip_prefix(Self::PREFIX).filter(|it| it.len() == Digest::DIGITS);
        digest.is_some_and(|it| it.parse::<Digest>().is_ok())
    }

    /// The backend's identity holds all its TLS settings, so other settings get another socket.
    fn socket_name(id: &BackendId, pod: SocketAddr) -> String {
        format!("{}{}", Self::PREFIX, Digest::of(&(id, pod)))
    }
}

impl Role {
    /// An only endpoint is not watched, because no other could take its requests. Nor are the pods of
    /// a route that has turned off trying another.
    fn of(id: &BackendId, backend: &Backend, settings: &Settings) -> Self {
        let may_fail_over = backend.servers().len() > 1 && id.mode().retry.tries() > 1;
        // A probe has no request to take the SNI from.
        let may_fail_over =
            may_fail_over && !id.mode().tls.as_ref().is_some_and(|tls| tls.send_host);
        if settings.eject_failing_pods && may_fail_over { Self::Watched } else { Self::Plain }
    }
}

impl Server {
    pub fn all<'a>(
        id: &BackendId,
        backend: &'a Backend,
        settings: &Settings,
    ) -> impl Iterator<Item = Self> + use<'a> {
        let role = Role::of(id, backend, settings);
        // Hawser relays UDP itself, so HAProxy gets none of those pods.
        let addresses = if id.mode().protocol == Protocol::Udp { &[] } else { backend.servers() };
        addresses.iter().map(move |address| Self {
            address: *address,
            role,
            is_remote: backend.is_remote(address),
        })
    }

    /// The servers of `backend` that `other` does not have.
    pub fn difference<'a>(
        id: &BackendId,
        backend: &'a Backend,
        other: &'a Backend,
        settings: &Settings,
    ) -> impl Iterator<Item = Self> + use<'a> {
        let has_other_role = Role::of(id, backend, settings) != Role::of(id, other, settings);
        let mut changed = backend.difference(other).peekable();
        Self::all(id, backend, settings)
            .filter(move |server| changed.next_if_eq(&&server.address).is_some() || has_other_role)
    }

    pub fn standby(address: SocketAddr) -> Self {
        Self { address, role: Role::Standby, is_remote: false }
    }

    /// A server is named for its address, so that a returning endpoint finds the server that is still
    /// draining. Affinity cookies are made from the address too.
    pub fn name(&self) -> String {
        let prefix = match self.role {
            Role::Plain => "",
            Role::Watched => "watched-",
            Role::Standby => "standby-",
        };
        let remote = if self.is_remote { "remote-" } else { "" };
        format!("{remote}{prefix}{}:{}", self.address.ip().to_canonical(), self.address.port())
    }

    /// The IP address and port in a [`Self::name`].
    pub fn address_in(name: &str) -> Option<(&str, u16)> {
        let (ip, port) = name.rsplit('-').next()?.rsplit_once(':')?;
        Some((ip, port.parse().ok()?))
    }

    /// What follows `server` in the configuration, and `add server BACKEND/` in a command.
    pub fn line(&self, id: &BackendId, settings: &Settings) -> String {
        let address = SocketAddr::new(self.address.ip().to_canonical(), self.address.port());
        let (mode, is_relayed) = (id.mode(), RelayedServer::is_needed_for(id));
        let tls = mode.tls.as_ref().filter(|_| !is_relayed);
        let mut line = match is_relayed {
            true => {
                format!("{} unix@{}", self.name(), RelayedServer::socket_name(id, self.address))
            }
            false => format!("{} {address}", self.name()),
        };
        line += &match self.role {
            Role::Plain => String::new(),
            // The socket refuses connections while its pod fails.
            Role::Watched if is_relayed => format!(" {WATCH_OPTIONS}"),
            // With a port of its own, a probe leaves out the PROXY header, and TLS unless it asks for that.
            Role::Watched => {
                let tls = tls.map(probe_tls_options).unwrap_or_default();
                format!(" {WATCH_OPTIONS} port {}{tls}", address.port())
            }
            // Its pod's cookie would lead clients past the ejection. This one is too short to be honoured.
            Role::Standby if mode.balance.is_sticky() => " backup cookie 0".to_owned(),
            Role::Standby => " backup".to_owned(),
        };
        if self.is_remote {
            line += " backup";
        }
        line += match mode.protocol {
            Protocol::Http2 if tls.is_some() => " proto h2 alpn h2",
            Protocol::Http2 => " proto h2",
            Protocol::Tcp { send_proxy_header: true } => " send-proxy",
            Protocol::Http1 | Protocol::Tcp { .. } | Protocol::Udp => "",
        };
        // HAProxy closes half of a server's idle connections at each purge, so twelve leave none of a
        // few thousand. For our default that is HAProxy's own, of 5 s.
        let purge_ms =
            (settings.timeouts.backend_keep_alive / 12).as_millis().min(i32::MAX as u128 / 2);
        if purge_ms != 5000 && !matches!(mode.protocol, Protocol::Tcp { .. }) {
            line += &format!(" pool-purge-delay {purge_ms}ms");
        }
        if mode.balance.is_hashed() {
            // By address, every replica builds the same ring. The weight evens it out.
            line += " hash-key addr-port weight 16";
        }
        line + &tls.map(tls_options).unwrap_or_default()
    }
}

/// A failed handshake ejects a pod, so only a good one may bring it back.
fn probe_tls_options(tls: &BackendTls) -> String {
    match tls.name.as_ref().filter(|_| tls.send_name) {
        Some(name) => format!(" check-ssl check-sni {name}"),
        None => " check-ssl".to_owned(),
    }
}

fn tls_options(tls: &BackendTls) -> String {
    let mut line = match &tls.ca {
        Some(ca) => format!(" ssl verify required {}", StoredPem::ca_options(ca)),
        None => " ssl verify none".to_owned(),
    };
    line += &match &tls.name {
        _ if tls.send_host => " sni req.fhdr(x-forwarded-host),host_only".to_owned(),
        // HAProxy's default SNI is the request's `Host`, and would override `verifyhost`.
        Some(name) if tls.send_name => format!(" sni str({name}) verifyhost {name}"),
        Some(name) => format!(" no-sni-auto verifyhost {name}"),
        None => " no-sni-auto".to_owned(),
    };
    if let Some(client_certificate) = &tls.client_certificate {
        line += &format!(" crt {}", StoredPem::digest_file(client_certificate));
    }
    if let Some((oldest, newest)) = tls.versions {
        line += &format!(" ssl-min-ver {oldest} ssl-max-ver {newest}");
    }
    line + &tls.ciphers.as_ref().map(|ciphers| format!(" ciphers {ciphers}")).unwrap_or_default()
}
