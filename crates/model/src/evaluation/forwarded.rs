//! The headers that `templates/parts/forwarding.tera` sets before any policy reads the request.

use crate::{Model, Request};

/// Turns a request as the client sent it into the one that scripts and auth see. Its own
/// `X-Forwarded-Proto` is taken to come from a trusted proxy.
pub fn with_forwarded_headers(model: &Model, sent: &Request) -> Request {
    let mut request = sent.clone();
    (request.sent, request.headers) = (sent.headers.iter().cloned())
        .partition(|(name, _)| Request::SET_BY_PROXY.contains(&name.as_str()));
    let header = |name: &str| request.joined_header(name);
    let claimed_scheme = header("x-forwarded-proto").unwrap_or_default();
    let scheme = match claimed_scheme.to_ascii_lowercase().as_slice() {
        claimed @ (b"http" | b"https" | b"ws" | b"wss")
            if model.settings.forwarding.trust_forwarded_headers =>
        {
            claimed.to_vec()
        }
        _ if sent.tls => b"https".to_vec(),
        _ => b"http".to_vec(),
    };
    // Like ingress-nginx, the proxy names 443 for TLS whichever port it listens on.
    let port = if sent.tls { 443 } else { model.listeners.http.port };
    let forwarding = &model.settings.forwarding;
    let chain = header("x-forwarded-for")
        .filter(|_| forwarding.append)
        .map(|sent| [&sent, &b", "[..]].concat());
    let believed_host = (header("x-forwarded-host").filter(|_| forwarding.trust_forwarded_headers))
        .and_then(|list| Some(list.split(|byte| *byte == b',').next()?.trim_ascii().to_vec()));
    let replacements = [
        ("x-original-forwarded-for", header("x-forwarded-for")),
        ("x-original-forwarded-host", header("x-forwarded-host")),
        (
            "x-forwarded-for",
            Some([chain.unwrap_or_default(), sent.client.to_string().into()].concat()),
        ),
        ("x-real-ip", Some(sent.client.to_string().into())),
        ("x-request-id", header("x-request-id")),
        ("x-forwarded-host", believed_host.or(sent.header("host").map(Vec::from))),
        ("x-forwarded-port", Some(port.to_string().into())),
        ("x-forwarded-proto", Some(scheme.clone())),
        ("x-forwarded-scheme", Some(scheme.clone())),
        ("x-scheme", Some(scheme)),
    ];

    for (name, value) in replacements {
        request.headers.extend(value.map(|value| (name.to_owned(), value)));
    }
    request
}
