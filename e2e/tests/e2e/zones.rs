//! `--enable-topology-aware-routing`. The tests write the hints that Kubernetes would.

use std::collections::BTreeSet;
use std::net::IpAddr;

use hawser_e2e::client::Request;
use hawser_e2e::gateway::{Gateways, http_route, listener};
use hawser_e2e::hawser::Launch;
use hawser_e2e::objects::{
    config_map, read_rules, rule, service, slice_at, udp_service, udp_slice,
};
use hawser_e2e::pod::{PORT, unused_address};
use hawser_e2e::udp::{NameServer, UdpClient};
use hawser_e2e::wait::until_equal;
use hawser_e2e::{Hawser, Pod, World, command, free_ports};
use serde_json::{Value, json};

const FLAG: &str = "--enable-topology-aware-routing";

/// Makes a node in the zone with a pod on it, and runs Hawser as that pod.
async fn in_zone(world: &World, zone: &str, launch: Launch) -> Hawser {
    let name = format!("{}-{zone}", world.name);
    let metadata = json!({"name": name, "labels": {"topology.kubernetes.io/zone": zone}});
    let spec = json!({"nodeName": name, "containers": [{"name": "c", "image": "none"}]});
    world.apply(json!({"apiVersion": "v1", "kind": "Node", "metadata": metadata})).await;
    world
        .apply(json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": zone}, "spec": spec}))
        .await;
    launch.env("POD_NAMESPACE", &world.name).env("POD_NAME", zone).ready().await
}

fn with_hints(mut slice: Value, endpoints: &[(IpAddr, &str)]) -> Value {
    let endpoint =
        |(ip, zone): &(_, _)| json!({"addresses": [ip], "hints": {"forZones": [{"name": zone}]}});
    slice["endpoints"] = endpoints.iter().map(endpoint).collect();
    slice
}

fn hinted(endpoints: &[(IpAddr, &str)]) -> Value {
    with_hints(slice_at("web", []), endpoints)
}

async fn site(world: &World, endpoints: &[(IpAddr, &str)]) {
    let ingress = world.ingress("a").prefix("a.test/", "web");
    world.apply_all([service("web"), hinted(endpoints), ingress.into()]).await;
}

/// Who answers a dozen requests.
async fn answerers(request: &Request) -> String {
    let mut all = BTreeSet::new();
    for _ in 0..12 {
        all.insert(request.outcome().await);
    }
    Vec::from_iter(all).join(" ")
}

async fn until_answered_by(request: &Request, pods: &str) {
    until_equal("the pods that answer", pods, async || answerers(request).await).await;
}

#[tokio::test]
async fn requests_to_ingresses_and_gateways_follow_the_hints_without_a_reload() {
    let world = World::new().await;
    let gateways = Gateways::new(&world).await;
    let (x, y, z) = (Pod::start("x").await, Pod::start("y").await, Pod::start("z").await);
    site(&world, &[(x.ip, "a"), (y.ip, "a"), (z.ip, "b")]).await;
    let hawser = in_zone(&world, "a", gateways.launch(&[FLAG])).await;
    assert_eq!(answerers(&hawser.get("http://a.test/")).await, "x y");
    let without_flag = in_zone(&world, "a", world.launch(&[])).await;
    assert_eq!(answerers(&without_flag.get("http://a.test/")).await, "x y z");

    let gateway = gateways.gateway("edge", &[listener("HTTP", 80)]);
    world.apply_all([gateway, http_route("route", "edge", "a.test", "web")]).await;
    let requests = [hawser.get("http://a.test/"), gateways.get("edge", 80, "http://a.test/").await];
    until_answered_by(&requests[1], "x y").await;
    for (slice, wanted) in [
        (hinted(&[(x.ip, "b"), (y.ip, "b"), (z.ip, "a")]), "z"),
        (hinted(&[(x.ip, "b"), (y.ip, "c")]), "x y"),
        (slice_at("web", [x.ip, y.ip, z.ip]), "x y z"),
        (hinted(&[(x.ip, "a"), (y.ip, "b"), (z.ip, "b")]), "x"),
    ] {
        world.apply(slice).await;
        for request in &requests {
            until_answered_by(request, wanted).await;
        }
    }
    assert_eq!(hawser.loads().await, 1.0);
}

#[tokio::test]
async fn other_zones_answer_while_ours_has_no_working_pod() {
    let (world, near) = (World::new().await, unused_address());
    let far = Pod::start("far").await;
    site(&world, &[(near, "a"), (far.ip, "b")]).await;
    let hawser = in_zone(&world, "a", world.launch(&[FLAG])).await;
    let request = hawser.get("http://a.test/");
    assert_eq!(answerers(&request).await, "far");
    hawser.logs(&["accepts no connection", &near.to_string()]).await;
    assert_eq!(answerers(&request).await, "far");
    until_equal("the logged requests", 24, async || hawser.access_log().lines().count()).await;
    assert_eq!(hawser.access_log().matches("retries=0").count(), 23);

    let port = format!("--healthz-port={}", hawser.healthz_port);
    let explained = command::hawser(&["explain", "--live", &port, "http://a.test/"], "").await;
    let rows = [format!("Remote       {}:{PORT}:", far.ip), format!("Ejected      {near}:{PORT}:")];
    explained.says(0, &[&rows[0], &rows[1]]);

    let _recovered = Pod::at("near", near, PORT).await;
    until_answered_by(&request, "near").await;
    assert_eq!(hawser.loads().await, 1.0);
}

#[tokio::test]
async fn when_the_pods_of_every_zone_are_out_requests_still_try_them() {
    let (world, near, far) = (World::new().await, unused_address(), unused_address());
    site(&world, &[(near, "a"), (far, "b")]).await;
    let hawser = in_zone(&world, "a", world.launch(&[FLAG])).await;
    let request = hawser.get("http://a.test/");
    until_equal("the ejected pods", 2.0, async || {
        assert_eq!(request.outcome().await, "502");
        hawser.metric("hawser_ejected_endpoints").await
    })
    .await;
    assert_eq!(request.outcome().await, "502");

    let _recovered = Pod::at("far", far, PORT).await;
    hawser.logs(&["is back", &far.to_string()]).await;
    assert_eq!(answerers(&request).await, "far");
}

#[tokio::test]
async fn an_affinity_cookie_keeps_its_pod_at_a_replica_in_another_zone() {
    let (world, x, y) = (World::new().await, Pod::start("x").await, Pod::start("y").await);
    site(&world, &[(x.ip, "a"), (y.ip, "b")]).await;
    world.apply(world.ingress("a").prefix("a.test/", "web").annotated("affinity", "cookie")).await;
    let first = in_zone(&world, "a", world.launch(&[FLAG])).await;
    let second = in_zone(&world, "b", world.launch(&[FLAG])).await;
    let reply = first.get("http://a.test/").until("x").await;
    let cookie = reply.header("set-cookie").unwrap().split(';').next().unwrap();
    assert_eq!(answerers(&second.get("http://a.test/")).await, "y");
    assert_eq!(answerers(&second.get("http://a.test/").header("cookie", cookie)).await, "x");
}

#[tokio::test]
async fn a_large_service_whose_hints_change_ends_as_a_fresh_load_would_have_it() {
    let world = World::new().await;
    let addresses = Vec::from_iter((0..600).map(|_| unused_address()));
    let zoned = |zones: [&'static str; 2]| {
        Vec::from_iter(addresses.iter().copied().zip(zones.into_iter().cycle()))
    };
    // Without probes, the pods need not exist.
    world.apply(config_map("settings", &[("eject-failing-pods", "false")])).await;
    let settings = format!("--configmap={}/settings", world.name);
    site(&world, &zoned(["a", "b"])).await;
    let hawser = in_zone(&world, "a", world.launch(&[FLAG, &settings])).await;
    world.apply(hinted(&zoned(["b", "a"]))).await;
    let fresh = in_zone(&world, "a", world.launch(&[FLAG, &settings])).await;
    crate::changes::equals(&hawser, &fresh, "after the hints changed").await;
    let contents = hawser.runtime().routing().await;
    assert_eq!(contents.iter().filter(|line| line.contains(" remote-")).count(), 300);
    assert_eq!(hawser.loads().await, 1.0);
}

#[tokio::test]
async fn udp_stays_in_the_zone_until_its_pod_is_unreachable() {
    let (world, port) = (World::new().await, free_ports(1));
    let (near, far) = (NameServer::start().await, NameServer::start().await);
    let slice = with_hints(udp_slice("dns", []), &[(near.ip, "a"), (far.ip, "b")]);
    let ports = config_map("udp", &[(&port.to_string(), &format!("{}/dns:53", world.name))]);
    world.apply_all([udp_service("dns"), slice, ports]).await;
    let services = format!("--udp-services-configmap={}/udp", world.name);
    let _hawser = in_zone(&world, "a", world.launch(&[FLAG, &services])).await;
    let address = ([127, 0, 0, 1], port).into();
    let client = UdpClient::to(address).await;
    client.until_answered_by(near.ip).await;
    for _ in 0..20 {
        assert_eq!(UdpClient::to(address).await.ask().await, near.ip);
    }
    drop(near);
    client.until_answered_by(far.ip).await;
}

#[tokio::test]
async fn without_the_right_to_read_its_node_it_serves_from_all_zones_and_names_the_rule() {
    let (world, x, y) = (World::new().await, Pod::start("x").await, Pod::start("y").await);
    site(&world, &[(x.ip, "a"), (y.ip, "b")]).await;
    let rights = |resources: &[&str]| [read_rules(), vec![rule("", resources, &["get"])]].concat();
    world.grant("ClusterRole", rights(&["pods"])).await;
    let hawser = in_zone(&world, "a", world.launch(&[FLAG, &world.as_user()])).await;
    hawser.logs(&["WARN", "resources: [nodes], verbs: [get]"]).await;
    let request = hawser.get("http://a.test/");
    assert_eq!(answerers(&request).await, "x y");

    world.grant("ClusterRole", rights(&["pods", "nodes"])).await;
    until_answered_by(&request, "x").await;
    assert_eq!(hawser.loads().await, 1.0);
}
