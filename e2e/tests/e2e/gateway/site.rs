//! What the tests of the controller's side of Gateway API start from.

use hawser_e2e::gateway::{GROUP, Gateways, http_route, listener, until_condition};
use hawser_e2e::objects::{read_rules, rule};
use hawser_e2e::{Hawser, World};
use serde_json::{Value, json};

pub const ADDRESS: &str = "192.0.2.80";
pub const KINDS: [&str; 10] = [
    "gatewayclasses",
    "gateways",
    "listenersets",
    "httproutes",
    "grpcroutes",
    "tlsroutes",
    "tcproutes",
    "udproutes",
    "referencegrants",
    "backendtlspolicies",
];

/// A Gateway `front` with port 80.
pub fn front(gateways: &Gateways) -> Value {
    gateways.gateway("front", &[listener("HTTP", 80)])
}

/// A route from `front` to the Service `web`, for `a.test`.
pub fn route() -> Value {
    http_route("route", "front", "a.test", "web")
}

/// Applies both, gives the Gateway [`ADDRESS`], and waits until they are served and say so.
pub async fn serve(gateways: &Gateways<'_>) {
    let world = gateways.world;
    world.apply_all([front(gateways), route()]).await;
    gateways.set_addresses("front", &[ADDRESS]).await;
    until_condition(world, &front(gateways), "", "Programmed", "True/Programmed").await;
    until_condition(world, &route(), "/parents/0", "Accepted", "True/Accepted").await;
    gateways.get("front", 80, "http://a.test/").await.until("web").await;
}

/// Waits until the leader has made and reported a Service for a new Gateway. By then it has also
/// done whatever earlier changes called for.
pub async fn catch_up(gateways: &Gateways<'_>) {
    let name = format!("marker{}", fastrand::u32(..));
    let marker = gateways.gateway(&name, &[listener("TCP", 9)]);
    gateways.world.apply(marker.clone()).await;
    gateways.set_addresses(&name, &["192.0.2.9"]).await;
    until_condition(gateways.world, &marker, "", "Programmed", "True/Programmed").await;
}

/// Waits until one of the Gateway's conditions has these words in its message.
pub async fn until_told(world: &World, gateway: &Value, words: &str) {
    hawser_e2e::eventually(&format!("the Gateway is told of {words:?}"), async || {
        let conditions =
            world.read(gateway.clone()).await.unwrap()["status"]["conditions"].to_string();
        conditions.contains(words).then_some(()).ok_or(conditions)
    })
    .await
}

/// A new Ingress is served.
pub async fn ingresses_flow(world: &World, hawser: &Hawser) {
    let name = format!("n{}", fastrand::u32(..));
    world.apply(world.ingress(&name).prefix(&format!("{name}.test/"), "web")).await;
    hawser.get(&format!("http://{name}.test/")).until("web").await;
}

/// All that serving Ingresses and these kinds needs.
pub fn rights_to_read(kinds: &[&str]) -> Vec<Value> {
    let read = ["list", "watch"];
    let mut rules = read_rules();
    rules.push(rule("", &["namespaces", "configmaps"], &read));
    rules.extend(kinds.iter().map(|kind| rule(GROUP, &[kind], &read)));
    rules
}

pub fn right_to_lead() -> Value {
    rule("coordination.k8s.io", &["leases"], &["create", "get", "update", "list", "watch"])
}

pub fn right_to_write_status() -> Value {
    let resources = KINDS.map(|kind| format!("{kind}/status"));
    json!({"apiGroups": [GROUP], "resources": resources, "verbs": ["patch"]})
}

pub fn right_to_write_services() -> Value {
    rule("", &["services"], &["create", "patch", "delete"])
}
