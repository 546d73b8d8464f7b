use std::net::SocketAddr;

use hawser_model::{BackendId, BackendTls, Balance, Protocol, Retry, RetryOn, Settings};

use super::certificates::StoredPem;

pub const NOT_FOUND: &str = "hawser-not-found";
pub const CLOSED: &str = "hawser-closed";
pub const HEALTH: &str = "hawser-health";

/// `NAMESPACE_SERVICE_PORT`, and then the digest of the mode unless that is plain. No name holds a
/// `_`.
pub fn name(id: &BackendId) -> String {
    let variant = id.variant().map(|digest| format!("_{digest}")).unwrap_or_default();
    // The rules treat gRPC apart. No Service's name has capitals.
    let http2 = if id.mode().protocol == Protocol::Http2 { "_H2" } else { "" };
    // The rules give the affinity cookie only to a backend that will take it out again.
    let sticky = if id.mode().balance == Balance::Cookie { "_sticky" } else { "" };
    format!("{}_{}_{}{variant}{http2}{sticky}", id.service.namespace, id.service.name, id.port)
}

/// The `defaults` section that the backend takes its behaviour from.
pub fn profile(id: &BackendId) -> String {
    match id.mode().protocol {
        Protocol::Tcp { .. } => "tcp".to_owned(),
        Protocol::Http1 | Protocol::Http2 => http_profile(id.mode().balance, id.mode().retry),
    }
}

pub fn http_profile(balance: Balance, retry: Retry) -> String {
    if (balance, retry) == (Balance::RoundRobin, Retry::DEFAULT) {
        return "http".to_owned();
    }
    format!("http-{balance:?}-{:?}-{}", retry.on(), retry.tries())
}

pub fn retry_on(on: RetryOn) -> &'static str {
    match on {
        RetryOn::NoResponse => "conn-failure empty-response response-timeout",
        RetryOn::BadResponse => "conn-failure empty-response junk-response response-timeout",
        RetryOn::GatewayError => {
            "conn-failure empty-response junk-response response-timeout 502 503 504"
        }
        RetryOn::ServerError => {
            "conn-failure empty-response junk-response response-timeout 500 502 503 504"
        }
    }
}

/// The Service and port in a [`name`].
pub fn service_and_port(name: &str) -> Option<(&str, &str)> {
    let mut parts = name.split('_').skip(1);
    Some((parts.next()?, parts.next()?))
}

/// A server is named for its address, so that a returning endpoint finds the server that is still
/// draining. Affinity cookies are made from the address too.
pub fn server_name(server: &SocketAddr) -> String {
    format!("{}:{}", server.ip().to_canonical(), server.port())
}

/// What follows `server` in the configuration, and `add server BACKEND/` in a command.
pub fn server_line(id: &BackendId, server: &SocketAddr, settings: &Settings) -> String {
    let address = SocketAddr::new(server.ip().to_canonical(), server.port());
    let (mode, mut line) = (id.mode(), format!("{} {address}", server_name(server)));
    line += match mode.protocol {
        Protocol::Http2 if mode.tls.is_some() => " proto h2 alpn h2",
        Protocol::Http2 => " proto h2",
        Protocol::Tcp { send_proxy_header: true } => " send-proxy",
        Protocol::Http1 | Protocol::Tcp { .. } => "",
    };
    // HAProxy closes half of a server's idle connections at each purge, so twelve leave none of a
    // few thousand. For our default that is HAProxy's own, of 5 s.
    let purge_ms =
        (settings.timeouts.backend_keep_alive / 12).as_millis().min(i32::MAX as u128 / 2);
    if purge_ms != 5000 && !matches!(mode.protocol, Protocol::Tcp { .. }) {
        line += &format!(" pool-purge-delay {purge_ms}ms");
    }
    if mode.balance == Balance::Hash {
        // By address, every replica builds the same ring. The weight evens it out.
        line += " hash-key addr-port weight 16";
    }
    line + &mode.tls.as_ref().map(tls_options).unwrap_or_default()
}

fn tls_options(tls: &BackendTls) -> String {
    let mut line = match &tls.ca {
        Some(ca) => format!(" ssl verify required {}", StoredPem::ca_options(ca)),
        None => " ssl verify none".to_owned(),
    };
    line += &match &tls.name {
        // HAProxy's default SNI is the request's `Host`, and would override `verifyhost`.
        Some(name) if tls.send_name => format!(" sni str({name}) verifyhost {name}"),
        Some(name) => format!(" no-sni-auto verifyhost {name}"),
        None => " no-sni-auto".to_owned(),
    };
    if let Some(client_certificate) = &tls.client_certificate {
        line += &format!(" crt {}", StoredPem::client_certificate_file(client_certificate));
    }
    if let Some((oldest, newest)) = tls.versions {
        line += &format!(" ssl-min-ver {oldest} ssl-max-ver {newest}");
    }
    line + &tls.ciphers.as_ref().map(|ciphers| format!(" ciphers {ciphers}")).unwrap_or_default()
}
