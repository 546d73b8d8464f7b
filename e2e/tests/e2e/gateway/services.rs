//! The Service that each Gateway gets, and the sockets that it records.

use std::net::SocketAddr;

use hawser_e2e::api_proxy::{ApiProxy, Fault};
use hawser_e2e::client::Request;
use hawser_e2e::gateway::{Gateways, listener, object, until_condition, until_status};
use hawser_e2e::network::Network;
use hawser_e2e::wait::until_equal;
use hawser_e2e::{Hawser, World, eventually};
use kube::api::ListParams;
use serde_json::{Value, json};

use super::site::*;

async fn until_no_service(gateways: &Gateways<'_>, gateway: &str) {
    until_equal("the Service", None, async || gateways.find_service(gateway).await).await;
}

/// Waits until the value at `place` in the Service of `front` is `wanted`. An absent one is null.
async fn until_field(gateways: &Gateways<'_>, place: &str, wanted: Value) {
    let read = async || gateways.service("front").await.pointer(place).cloned().unwrap_or_default();
    until_equal(place, wanted, read).await;
}

#[tokio::test]
async fn a_service_outlives_broken_listeners_and_its_class_and_keeps_what_others_set() {
    let world = World::new().await;
    let (_web, gateways) = (world.app("web").await, Gateways::new(&world).await);
    let api = ApiProxy::start(&world).await;
    let hawser = gateways.hawser(&[&api.flag()]).await;
    serve(&gateways).await;
    let theirs = json!({"metadata": {"annotations": {"cloud": "1"}}, "spec": {"externalTrafficPolicy": "Local"}});
    world.patch(gateways.service("front").await, theirs).await;
    let first = gateways.service("front").await;

    let broken =
        gateways.gateway("front", &[json!({"name": "a", "protocol": "a.test/b", "port": 80})]);
    world.apply(broken.clone()).await;
    until_condition(&world, &broken, "/listeners/0", "Accepted", "False/UnsupportedProtocol").await;
    world.delete(gateways.class()).await;
    api.wait_for_more(&["/gatewayclasses?", "fieldSelector"], 2).await;
    world.apply(gateways.class()).await;
    let listeners = [listener("HTTP", 80), listener("TCP", 53), listener("UDP", 53)];
    world.apply(gateways.gateway("front", &listeners)).await;
    gateways.udp_port("front", 53).await;
    world.apply(front(&gateways)).await;
    until_field(&gateways, "/spec", first["spec"].clone()).await;

    world.patch(first.clone(), json!({"spec": {"selector": {"app": "wrong"}}})).await;
    until_field(&gateways, "/spec", first["spec"].clone()).await;
    let last = gateways.service("front").await;
    assert_eq!(last["metadata"]["uid"], first["metadata"]["uid"]);
    assert_eq!(last["metadata"]["annotations"]["cloud"], "1");
    gateways.get("front", 80, "http://a.test/").await.until("web").await;
    assert_eq!(hawser.loads().await, 1.0);
}

#[tokio::test]
async fn a_service_goes_with_its_gateway_even_while_no_replica_runs() {
    let world = World::new().await;
    let gateways = Gateways::new(&world).await;
    let mut first = gateways.hawser(&[]).await;
    let long = "a".repeat(253);
    let gateway = |name| gateways.gateway(name, &[listener("HTTP", 80)]);
    for name in ["deleted", "moved", "orphaned", &long] {
        world.apply(gateway(name)).await;
        gateways.service(name).await;
    }
    world.delete(gateway("deleted")).await;
    until_no_service(&gateways, "deleted").await;
    let class = format!("{}-other", world.name);
    world.apply(object("GatewayClass", &class, json!({"controllerName": "other.test/a"}))).await;
    world.patch(gateway("moved"), json!({"spec": {"gatewayClassName": class}})).await;
    until_no_service(&gateways, "moved").await;

    first.stop().await;
    world.delete(gateway("orphaned")).await;
    let kept = gateways.service(&long).await;
    let _second = gateways.hawser(&[]).await;
    until_no_service(&gateways, "orphaned").await;
    assert_eq!(gateways.service(&long).await, kept);
}

#[tokio::test]
async fn a_freed_socket_is_not_given_to_the_next_gateway() {
    let world = World::new().await;
    let gateways = Gateways::new(&world).await;
    let _hawser = gateways.hawser(&[]).await;
    world.apply(front(&gateways)).await;
    assert_eq!(gateways.port("front", 80).await, gateways.first_port);
    world.delete(front(&gateways)).await;
    until_no_service(&gateways, "front").await;
    world.apply(gateways.gateway("next", &[listener("HTTP", 80)])).await;
    assert_eq!(gateways.port("next", 80).await, gateways.first_port + 1);
}

#[tokio::test]
async fn replicas_agree_on_sockets_and_a_new_leader_keeps_them() {
    let world = World::new().await;
    let (_web, gateways) = (world.app("web").await, Gateways::new(&world).await);
    let mut leader = gateways.hawser(&[]).await;
    serve(&gateways).await;
    let network = Network::new(&world).await;
    let follower = gateways.launch(&[]).inside(&network).ready().await;
    let ask = |replica: &Hawser, port| {
        Request::new(SocketAddr::from((replica.address, port)), 0, "http://a.test/")
    };
    let first = gateways.port("front", 80).await;
    assert_eq!(ask(&follower, first).outcome().await, "web", "a ready replica serves every socket");

    let with_ports = |ports: &[u16]| {
        gateways.gateway("front", &Vec::from_iter(ports.iter().map(|port| listener("HTTP", *port))))
    };
    world.apply(with_ports(&[79, 80])).await;
    let second = gateways.port("front", 79).await;
    for replica in [&leader, &follower] {
        ask(replica, second).until("web").await;
    }
    assert_eq!(follower.metric("hawser_status_writes_total").await, 0.0);

    leader.stop().await;
    world.apply(with_ports(&[78, 79, 80])).await;
    ask(&follower, gateways.port("front", 78).await).until("web").await;
    assert_eq!(
        [gateways.port("front", 80).await, gateways.port("front", 79).await],
        [first, second]
    );
    until_condition(&world, &front(&gateways), "", "Programmed", "True/Programmed").await;
}

#[tokio::test]
async fn a_namespace_gets_only_so_many_services_and_sockets() {
    let world = World::new().await;
    let (gateways, neighbour) =
        (Gateways::with_pool_size(&world, 8).await, world.neighbour().await);
    let _hawser = gateways.hawser(&["--gateway-max-balancers-per-namespace=1"]).await;
    let greedy = gateways.gateway("front", &[80, 81, 82].map(|port| listener("HTTP", port)));
    world.apply(greedy.clone()).await;
    until_told(&world, &greedy, "port 82 has no socket").await;
    assert_eq!(gateways.service("front").await["spec"]["ports"].as_array().unwrap().len(), 2);

    let later = gateways.gateway("later", &[listener("TCP", 22)]);
    world.apply(later.clone()).await;
    until_told(&world, &later, "--gateway-max-balancers-per-namespace").await;
    neighbour.apply(front(&gateways)).await;
    gateways.port(&format!("{}/front", neighbour.name), 80).await;
    assert_eq!(gateways.find_service("later").await, None);
    world.delete(greedy).await;
    gateways.port("later", 22).await;
}

#[tokio::test]
async fn only_allowed_metadata_reaches_the_service_and_all_of_it_the_one_beside_the_gateway() {
    let world = World::new().await;
    let (gateways, tenant) = (Gateways::new(&world).await, world.neighbour().await);
    let flags = [
        "--gateway-service-annotations=lb.test/internal=true",
        "--gateway-allowed-annotations=lb.test/",
        "--gateway-allowed-labels=team",
        "--gateway-infrastructure-services",
    ];
    let _hawser = gateways.hawser(&flags).await;
    let mut gateway = front(&gateways);
    gateway["spec"]["addresses"] = json!([{"value": ADDRESS}]);
    gateway["spec"]["infrastructure"] = json!({
        "labels": {"team": "shop", "service.kubernetes.io/service-proxy-name": "none"},
        "annotations": {"lb.test/size": "2", "lb.test/internal": "false", "dns.test/name": "bank.test"},
    });
    let stored = tenant.apply(gateway.clone()).await;
    gateways.set_addresses(&format!("{}/front", tenant.name), &[ADDRESS]).await;
    until_told(&tenant, &gateway, "annotations dns.test/name, lb.test/internal").await;
    let asked = async || {
        let service = gateways.service(&format!("{}/front", tenant.name)).await;
        let (labels, annotations) =
            (&service["metadata"]["labels"], &service["metadata"]["annotations"]);
        json!([
            [labels["team"], labels["service.kubernetes.io/service-proxy-name"]],
            [
                annotations["lb.test/size"],
                annotations["lb.test/internal"],
                annotations["dns.test/name"]
            ],
            service["spec"]["loadBalancerIP"],
        ])
    };
    assert_eq!(asked().await, json!([["shop", null], ["2", "true", null], ADDRESS]));

    let by_name = ListParams::default().labels("gateway.networking.k8s.io/gateway-name=front");
    let beside = async || tenant.api("v1", "Service").list(&by_name).await.unwrap().items.pop();
    let found =
        json!(eventually("it has a Service", async || beside().await.ok_or(String::new())).await);
    assert_eq!(found["spec"]["type"], "ExternalName");
    assert_eq!(found["metadata"]["annotations"]["dns.test/name"], "bank.test");
    assert_eq!(found["metadata"]["ownerReferences"][0]["uid"], stored["metadata"]["uid"]);

    tenant.apply(front(&gateways)).await;
    until_equal("the metadata", json!([[null, null], [null, "true", null], null]), asked).await;
    tenant.delete(gateway).await;
    until_equal("whether it has a Service", false, async || beside().await.is_some()).await;
}

#[tokio::test]
async fn a_refused_service_is_explained_and_tried_again() {
    let world = World::new().await;
    let (gateways, api) = (Gateways::new(&world).await, ApiProxy::start(&world).await);
    api.inject(&["PATCH", "/services/", "-front-"], Fault::Status(422));
    let _hawser = gateways.hawser(&[&api.flag(), "--gateway-service-type=ClusterIP"]).await;
    let gateway = front(&gateways);
    world.apply_all([gateway.clone(), gateways.gateway("other", &[listener("HTTP", 80)])]).await;
    until_told(&world, &gateway, "the API server refuses its Service").await;
    gateways.service("other").await;

    api.heal();
    let address = gateways.service("front").await["spec"]["clusterIP"].take();
    until_status(&world, &gateway, "/addresses/0/value", address).await;
    until_condition(&world, &gateway, "", "Programmed", "True/Programmed").await;
}

#[tokio::test]
async fn the_pools_are_closed_to_hawsers_own_ports_and_to_tcp_services() {
    let world = World::new().await;
    let (_web, gateways) = (world.app("web").await, Gateways::new(&world).await);
    let port = gateways.first_port.to_string();
    let mut refused = gateways.launch(&[&format!("--healthz-port={port}")]).spawn();
    assert_eq!(refused.exit().await.code(), Some(1));
    refused.logs(&["--gateway-ports includes", &port]).await;

    let target = format!("{}/web:80", world.name);
    world.apply(hawser_e2e::objects::config_map("tcp", &[(&port, &target)])).await;
    let hawser = gateways.hawser(&[&format!("--tcp-services-configmap={}/tcp", world.name)]).await;
    hawser.logs(&[&port, "Hawser itself listens there"]).await;
}
