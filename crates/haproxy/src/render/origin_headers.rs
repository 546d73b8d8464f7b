//! The headers that tell a pod the client's scheme and port. One rule that adds a ready list of them
//! costs about half as much as a rule for each.

use serde::Serialize;

use crate::encoding::binary::header_list;

/// Like ingress-nginx, the proxy names this port for TLS whichever port it listens on.
pub const TLS_PORT: u16 = 443;

/// Each list is in hexadecimal, for HAProxy's `bin()`.
#[derive(Serialize)]
pub struct OriginHeaders {
    http: String,
    https: String,
}

impl OriginHeaders {
    pub fn new(http_port: u16) -> Self {
        Self { http: list("http", http_port), https: list("https", TLS_PORT) }
    }
}

fn list(scheme: &str, port: u16) -> String {
    let port = port.to_string();
    let headers = [
        ("x-forwarded-port", port.as_str()),
        ("x-forwarded-proto", scheme),
        ("x-forwarded-scheme", scheme),
        ("x-scheme", scheme),
    ];
    hex::encode(header_list(headers.map(|(name, value)| (name, value.as_bytes()))))
}
