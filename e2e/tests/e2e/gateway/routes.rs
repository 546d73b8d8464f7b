//! Short ways to write routes, and to send a table of requests to a Gateway.

use hawser_e2e::Hawser;
use hawser_e2e::gateway::{Gateways, listener, object};
use serde_json::{Value, json};

/// A route of the Gateway `front`. Without hosts it takes those of its listeners.
pub fn route(kind: &str, name: &str, hosts: &[&str], rules: &[Value]) -> Value {
    let mut spec = json!({"parentRefs": [{"name": "front"}], "rules": rules});
    if !hosts.is_empty() {
        spec["hostnames"] = json!(hosts);
    }
    object(kind, name, spec)
}

pub fn backend(service: &str) -> Value {
    json!({"name": service, "port": 80})
}

pub fn to(service: &str) -> Value {
    json!({"backendRefs": [backend(service)]})
}

/// A rule for this prefix, with these further fields.
pub fn at(prefix: &str, service: &str, mut more: Value) -> Value {
    more["matches"][0]["path"] = json!({"type": "PathPrefix", "value": prefix});
    more["backendRefs"] = json!([backend(service)]);
    more
}

pub fn when(matched: Value, service: &str) -> Value {
    json!({"matches": [matched], "backendRefs": [backend(service)]})
}

/// `kind` is the filter's type, whose settings are in the field of nearly the same name.
pub fn filter(kind: &str, settings: Value) -> Value {
    let field = match kind {
        "URLRewrite" => "urlRewrite".to_owned(),
        "CORS" => "cors".to_owned(),
        _ => kind[..1].to_lowercase() + &kind[1..],
    };
    json!({"type": kind, field: settings})
}

pub fn filtered(prefix: &str, kind: &str, settings: Value) -> Value {
    at(prefix, "web", json!({"filters": [filter(kind, settings)]}))
}

/// A listener on 443 that ends TLS with this Secret, and is named after it.
pub fn ending_tls(protocol: &str, host: &str, secret: &str) -> Value {
    let mut listener = listener(protocol, 443);
    listener["name"] = secret.into();
    listener["tls"] = json!({"mode": "Terminate", "certificateRefs": [{"name": secret}]});
    if !host.is_empty() {
        listener["hostname"] = host.into();
    }
    listener
}

/// Applies `front` with these listeners, and makes `hawser.get` reach its ports 80 and 443.
pub async fn open(gateways: &Gateways<'_>, hawser: &mut Hawser, listeners: &[Value]) -> Value {
    let gateway = gateways.gateway("front", listeners);
    gateways.world.apply(gateway.clone()).await;
    for (number, port) in [(80, &mut hawser.http_port), (443, &mut hawser.https_port)] {
        if listeners.iter().any(|listener| listener["port"] == number) {
            *port = gateways.port("front", number).await;
        }
    }
    gateway
}
