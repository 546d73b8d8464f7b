//! Random objects of Gateway API, for the test of the incremental model.

use fastrand::Rng;
use serde_json::{Value, json};

use super::{balancer, listener, object};
use crate::gateway::GatewayChange;
use crate::{Change, Kind};

fn pick<'a>(random: &mut Rng, from: &[&'a str]) -> &'a str {
    from[random.usize(..from.len())]
}

fn some<T>(random: &mut Rng, most: u8, make: impl Fn(&mut Rng) -> T) -> Vec<T> {
    (0..random.u8(1..=most)).map(|_| make(random)).collect()
}

fn reference(random: &mut Rng, kind: &str) -> Value {
    let namespace = random.bool().then(|| pick(random, &["one", "two"]));
    json!({"kind": kind, "namespace": namespace, "name": pick(random, &["p", "q"]), "port": 80})
}

fn listeners(random: &mut Rng) -> Vec<Value> {
    const ALL: [&str; 7] =
        ["a HTTP 80", "b HTTP 80 *.w.test", "c HTTP 80 x.w.test", "d HTTPS 443", "e HTTPS 443 *.w.test", "f TLS 443 a.test", "g TCP 9"];
    let start = random.usize(..ALL.len());
    let chosen = (0..random.usize(1..5)).map(|at| ALL[(start + 2 * at) % ALL.len()]);
    let vary = |text| {
        let mut listener = listener(text);
        listener["tls"] = json!({"certificateRefs": [reference(random, "Secret")]});
        let from = pick(random, &["All", "All", "Same", "Selector"]);
        listener["allowedRoutes"]["namespaces"] = json!({"from": from, "selector": {"matchLabels": {"a": "b"}}});
        listener
    };
    chosen.map(vary).collect()
}

fn route(random: &mut Rng) -> Value {
    let parent = |random: &mut Rng| {
        let kind = pick(random, &["Gateway", "Gateway", "ListenerSet"]);
        json!({"kind": kind, "namespace": pick(random, &["one", "two"]), "name": "p"})
    };
    let rule = |random: &mut Rng| {
        let matched = json!({"path": {"value": pick(random, &["/", "/a", "/a/b", "bad"])}, "method": random.bool().then_some("PUT")});
        let filters = Vec::from_iter((random.u8(..4) == 0).then(|| json!({"type": "ExtensionRef", "extensionRef": reference(random, "ConfigMap")})));
        json!({"matches": [matched], "filters": filters, "backendRefs": some(random, 2, |random| reference(random, "Service"))})
    };
    let hosts = Vec::from_iter((0..random.u8(..3)).map(|_| pick(random, &["a.test", "x.w.test", "*.w.test", "*.test"])));
    json!({"parentRefs": some(random, 3, parent), "hostnames": hosts, "rules": some(random, 2, rule)})
}

/// The change, under the identity of the object that it replaces.
pub fn change(random: &mut Rng) -> (String, Change) {
    let (namespace, other_name) = (pick(random, &["one", "two"]), pick(random, &["p", "q"]));
    let (kind, name, spec) = match random.u8(..14) {
        0 => {
            let (class, controller) = (pick(random, &["ours", "shared"]), pick(random, &["us", "us", "us", "us", "them"]));
            return (class.to_owned(), object(Kind::GatewayClass, class, 0, json!({"controllerName": controller})));
        }
        1 => {
            let labels = [("a".to_owned(), pick(random, &["b", "c"]).to_owned())].into();
            let change = GatewayChange::NamespaceLabels(namespace.parse().unwrap(), Some(labels));
            return (format!("labels {namespace}"), Change::Gateway(change));
        }
        2 => {
            let at = random.u16(..2) + if namespace == "one" { 0 } else { 5 };
            let ports = [(80, at), (443, at + 10 * random.u16(1..3)), (9, at + 30)];
            return (format!("balancer {namespace}"), balancer(&format!("{namespace}/p"), &ports));
        }
        3 | 4 => {
            let class = pick(random, &["ours", "shared"]);
            let allowed = json!({"namespaces": {"from": pick(random, &["All", "Same"])}});
            (Kind::Gateway, "p", json!({"gatewayClassName": class, "listeners": listeners(random), "allowedListeners": allowed}))
        }
        5 => {
            let parent = json!({"namespace": pick(random, &["one", "two"]), "name": "p"});
            (Kind::ListenerSet, "p", json!({"parentRef": parent, "listeners": listeners(random)}))
        }
        6 => {
            let from = |kind| json!({"group": Kind::GATEWAY_GROUP, "kind": kind, "namespace": pick(random, &["one", "two"])});
            let from = ["HTTPRoute", "Gateway", "ListenerSet"].map(from);
            (Kind::ReferenceGrant, other_name, json!({"from": from, "to": [{"kind": "Service"}, {"kind": "Secret"}]}))
        }
        7 => {
            let validation = json!({"hostname": "pod.test", "caCertificateRefs": [{"kind": "Secret", "name": pick(random, &["p", "q"])}]});
            (Kind::BackendTlsPolicy, other_name, json!({"targetRefs": [reference(random, "Service")], "validation": validation}))
        }
        8 => ([Kind::TlsRoute, Kind::TcpRoute, Kind::GrpcRoute][random.usize(..3)], other_name, route(random)),
        _ => (Kind::HttpRoute, other_name, route(random)),
    };
    let (name, spec) = (format!("{namespace}/{name}"), if random.u8(..7) == 0 { Value::Null } else { spec });
    (format!("{kind} {name}"), object(kind, &name, random.u8(..3), spec))
}
