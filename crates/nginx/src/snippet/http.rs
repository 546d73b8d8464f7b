//! What may be left out of the ConfigMap's `http-snippet`, beyond what any snippet may lose.

use super::translated::Loss;

/// In nginx's `http` block these would guard every host, or are a table without its block.
const PROTECTING: [&str; 19] = [
    "access_by_lua",
    "allow",
    "auth_basic",
    "auth_jwt",
    "auth_request",
    "deny",
    "geo",
    "include",
    "js_access",
    "limit_conn",
    "limit_req",
    "map",
    "modsecurity",
    "rewrite_by_lua",
    "satisfy",
    "server_rewrite_by_lua",
    "ssl_client_certificate",
    "ssl_crl",
    "ssl_verify_client",
];

/// One directive here would keep every replica unready, so only what guards every host refuses it. A
/// variable that another defines stays unknown, and so closes just the routes that read it.
pub fn loss(name: &str) -> Option<Loss> {
    let protects =
        PROTECTING.iter().any(|start| name.starts_with(start)) && !name.starts_with("geoip");
    (!protects).then_some(Loss::Noticed)
}
