//! Objects of Gateway API in, and hosts and verdicts out.

mod precedence;
pub mod random;
mod status;

use serde_json::{Value, json};

use super::{Harness, key, parse, service, tls_secret};
use crate::gateway::{Address, Balancer, GatewayChange, Port};
use crate::{Change, Kind};

/// A null `spec` deletes the object.
fn object(kind: Kind, name: &str, created_second: u8, spec: Value) -> Change {
    let (namespace, name) = name.split_once('/').unwrap_or(("", name));
    let created = format!("2026-01-01T00:00:{created_second:02}Z");
    let meta = parse(json!({"namespace": namespace, "name": name, "creationTimestamp": created}));
    Change::Gateway(GatewayChange::new(kind, &meta, Some(&spec).filter(|it| !it.is_null())).unwrap())
}

/// Written `NAME PROTOCOL PORT [HOST]`. One that ends TLS has the Secret `cert`.
fn listener(text: &str) -> Value {
    let words = Vec::from_iter(text.split(' '));
    let tls = ["HTTPS", "TLS"].contains(&words[1]).then(|| json!({"certificateRefs": [{"name": "cert"}]}));
    json!({
        "name": words[0], "protocol": words[1], "port": words[2].parse::<u16>().unwrap(), "hostname": words.get(3),
        "tls": tls, "allowedRoutes": {"namespaces": {"from": "All"}},
    })
}

fn gateway_spec(listeners: &[&str]) -> Value {
    let listeners = Vec::from_iter(listeners.iter().map(|text| listener(text)));
    json!({"gatewayClassName": "ours", "listeners": listeners, "allowedListeners": {"namespaces": {"from": "Same"}}})
}

fn route_spec(hosts: &[&str], rules: Value) -> Value {
    json!({"parentRefs": [{"namespace": "a", "name": "front"}], "hostnames": hosts, "rules": rules})
}

fn to(service: &str) -> Value {
    json!([{"name": service, "port": 80}])
}

/// A Service that leads each of these ports to the socket at this place in the pools.
fn balancer(gateway: &str, ports: &[(u16, u16)]) -> Change {
    let pools: hawser_model::SocketPools = "20000-20049".parse().unwrap();
    let socket = |(number, at): &(u16, u16)| (Port { number: *number, is_udp: false }, pools.socket_at(20000 + at).unwrap());
    let addresses = vec![Address::Hostname("lb.test".into())];
    let balancer = Balancer { sockets: ports.iter().map(socket).collect(), addresses, fault: None };
    Change::Gateway(GatewayChange::Balancer(key(gateway), Some(balancer)))
}

/// The class `ours`, and in namespace `a` the Secret `cert`, Services `s0` to `s9`, and the Gateway
/// `front` with sockets for ports 80 and 443.
fn site(gateway: Value) -> Harness {
    let services = (0..10).map(|number| service(&format!("a/s{number}"), json!({"ports": [{"name": "http", "port": 80}]})));
    Harness::new(services.chain([
        object(Kind::GatewayClass, "ours", 0, json!({"controllerName": "us"})),
        Change::Secret(key("a/cert"), tls_secret(&["a.test"])),
        object(Kind::Gateway, "a/front", 0, gateway),
        balancer("a/front", &[(80, 0), (443, 10)]),
    ]))
}
