//! UDPRoute, with real DNS queries.

use std::collections::BTreeMap;
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use hawser_e2e::gateway::{Gateways, listener, object, until_condition};
use hawser_e2e::objects::{udp_service, udp_slice};
use hawser_e2e::pod::{PORT, unused_address};
use hawser_e2e::udp::{NameServer, UdpClient};
use hawser_e2e::wait::until_equal;
use hawser_e2e::{Hawser, World, eventually};
use serde_json::{Value, json};
use tokio::net::UdpSocket;
use tokio::time::timeout;

fn route(backends: &[(&str, u32)]) -> Value {
    let backends =
        backends.iter().map(|(name, weight)| json!({"name": name, "port": 53, "weight": weight}));
    let rules = json!([{"backendRefs": Vec::from_iter(backends)}]);
    object("UDPRoute", "dns", json!({"parentRefs": [{"name": "edge"}], "rules": rules}))
}

async fn name_server(world: &World, service: &str) -> NameServer {
    let pod = NameServer::start().await;
    world.apply_all([udp_service(service), udp_slice(service, [pod.ip])]).await;
    pod
}

/// Gives the world a Gateway for the Service `dns`, and returns where it listens.
async fn publish(gateways: &Gateways<'_>, world: &World) -> SocketAddr {
    world.apply_all([gateways.gateway("edge", &[listener("UDP", 53)]), route(&[("dns", 1)])]).await;
    ([127, 0, 0, 1], gateways.udp_port(&format!("{}/edge", world.name), 53).await).into()
}

async fn dropped(hawser: &Hawser, reason: &str) -> f64 {
    hawser.metric(&format!("hawser_udp_dropped_datagrams_total{{reason=\"{reason}\"}}")).await
}

#[tokio::test]
async fn no_query_is_lost_while_endpoints_roll_and_a_client_keeps_its_pod_until_that_leaves() {
    let world = World::new().await;
    let gateways = Gateways::new(&world).await;
    let hawser = gateways.hawser(&[]).await;
    let mut old = name_server(&world, "dns").await;
    let address = publish(&gateways, &world).await;
    let client = UdpClient::to(address).await;
    client.until_answered_by(old.ip).await;

    for _ in 0..3 {
        let new = NameServer::start().await;
        world.apply(udp_slice("dns", [old.ip, new.ip])).await;
        until_equal("a new client's pod", new.ip, async || {
            UdpClient::to(address).await.ask().await
        })
        .await;
        for _ in 0..20 {
            assert_eq!(client.ask().await, old.ip);
        }
        world.apply(udp_slice("dns", [new.ip])).await;
        until_equal("the old client's pod", new.ip, async || client.ask().await).await;
        old = new;
    }
    assert_eq!(hawser.loads().await, 1.0);
}

#[tokio::test]
async fn a_large_reply_comes_whole_from_the_address_that_was_asked_in_either_family() {
    let world = World::new().await;
    let gateways = Gateways::new(&world).await;
    let pod = name_server(&world, "dns").await;
    let without_ipv6 = hawser_e2e::built("without-ipv6");
    for (wrapper, addresses) in [
        ("env", &["192.0.2.7", "10.1.2.3", "::1", "2001:db8::7"][..]),
        (without_ipv6.to_str().unwrap(), &["192.0.2.7", "10.1.2.3"]),
    ] {
        let mut hawser = gateways.launch(&[]).under(&[wrapper]).ready().await;
        let port = publish(&gateways, &world).await.port();
        for ip in addresses {
            // The client's socket is connected, so it takes no reply from another address.
            let client = UdpClient::to((ip.parse::<IpAddr>().unwrap(), port).into()).await;
            client.until_answered_by(pod.ip).await;
            for length in [0, 60_000] {
                assert_eq!(client.exchange(&vec![0xff; length]).await, vec![0xff; length]);
            }
        }
        hawser.stop().await;
    }
}

#[tokio::test]
async fn clients_are_divided_by_weight_and_a_missing_services_share_is_dropped() {
    let world = World::new().await;
    let gateways = Gateways::new(&world).await;
    let hawser = gateways.hawser(&[]).await;
    let (large, small) = (name_server(&world, "dns").await, name_server(&world, "small").await);
    let _idle = name_server(&world, "idle").await;
    let address = publish(&gateways, &world).await;
    UdpClient::to(address).await.until_answered_by(large.ip).await;

    world.apply(route(&[("dns", 3), ("small", 1), ("idle", 0)])).await;
    until_equal("a new client's pod", small.ip, async || UdpClient::to(address).await.ask().await)
        .await;
    let mut counts = BTreeMap::<IpAddr, usize>::new();
    for _ in 0..200 {
        *counts.entry(UdpClient::to(address).await.ask().await).or_default() += 1;
    }
    assert!(counts.len() == 2 && (20..=80).contains(&counts[&small.ip]), "{counts:?}");

    let before = dropped(&hawser, "no_endpoint").await;
    world.apply(route(&[("dns", 1), ("missing", 1)])).await;
    eventually("some queries are dropped", async || {
        UdpClient::to(address).await.try_ask().await;
        (dropped(&hawser, "no_endpoint").await > before).then_some(()).ok_or(String::new())
    })
    .await;
}

#[tokio::test]
async fn a_namespace_at_its_share_of_flows_leaves_its_neighbour_served_and_reuses_idle_ones() {
    // A sixty-fourth of the descriptors that are not reserved.
    const SHARE: usize = 12;
    let world = World::new().await;
    let (neighbour, gateways) = (world.neighbour().await, Gateways::new(&world).await);
    let hawser = gateways.launch(&[]).under(&["prlimit", "--nofile=1024:1024"]).ready().await;
    let (pod, other_pod) = (name_server(&world, "dns").await, name_server(&neighbour, "dns").await);
    let address = publish(&gateways, &world).await;
    let other_address = publish(&gateways, &neighbour).await;
    UdpClient::to(address).await.until_answered_by(pod.ip).await;

    // A flow that has been answered would make room at once.
    let mut crowd = Vec::new();
    for _ in 0..5 * SHARE {
        crowd.push(UdpSocket::bind("127.0.0.1:0").await.unwrap());
    }
    for client in &crowd {
        client.send_to(hawser_e2e::udp::UNANSWERED, address).await.unwrap();
    }
    until_equal("the open flows", SHARE as f64, async || hawser.metric("hawser_udp_flows").await)
        .await;
    let is_counted =
        async || (dropped(&hawser, "flow_limit").await > 0.0).then_some(()).ok_or(String::new());
    eventually("the dropped datagrams are counted", is_counted).await;

    UdpClient::to(other_address).await.until_answered_by(other_pod.ip).await;
    UdpClient::to(address).await.until_answered_by(pod.ip).await;
    assert_eq!(hawser.metric("hawser_udp_flows").await, SHARE as f64 + 1.0);
}

#[tokio::test]
async fn a_client_leaves_an_unreachable_pod_and_a_deleted_gateway_frees_its_flows_and_port() {
    let world = World::new().await;
    let gateways = Gateways::new(&world).await;
    let hawser = gateways.hawser(&[]).await;
    let (first, second) = (name_server(&world, "dns").await, NameServer::start().await);
    let address = publish(&gateways, &world).await;
    let client = UdpClient::to(address).await;
    client.until_answered_by(first.ip).await;

    world.apply(udp_slice("dns", [first.ip, second.ip])).await;
    drop(first);
    client.until_answered_by(second.ip).await;
    assert!(dropped(&hawser, "pod_unreachable").await > 0.0);

    world.delete(gateways.gateway("edge", &[])).await;
    until_equal("the open flows", 0.0, async || hawser.metric("hawser_udp_flows").await).await;
    eventually("the port is free", async || {
        UdpSocket::bind(address).await.map_err(|error| error.to_string())
    })
    .await;
}

#[tokio::test]
async fn a_pod_cannot_reach_its_clients_once_the_route_is_gone() {
    let world = World::new().await;
    let gateways = Gateways::new(&world).await;
    let hawser = gateways.hawser(&[]).await;
    let ip = unused_address();
    let pod = UdpSocket::bind((ip, PORT)).await.unwrap();
    world.apply_all([udp_service("dns"), udp_slice("dns", [ip])]).await;
    let client = UdpClient::to(publish(&gateways, &world).await).await;
    let flow = eventually("the pod hears the client", async || {
        client.try_ask().await;
        let heard = timeout(Duration::from_millis(100), pod.recv_from(&mut [0; 512])).await;
        heard.map(|it| it.unwrap().1).map_err(|error| error.to_string())
    })
    .await;
    pod.send_to(b"unasked", flow).await.unwrap();
    assert_eq!(client.receive().await, b"unasked");

    world.delete(route(&[])).await;
    until_equal("the open flows", 0.0, async || {
        pod.send_to(b"still here", flow).await.unwrap();
        hawser.metric("hawser_udp_flows").await
    })
    .await;
}

#[tokio::test]
async fn a_port_that_another_program_holds_is_reported_on_the_listener() {
    let world = World::new().await;
    let gateways = Gateways::with_pool_size(&world, 4).await;
    let mut taken = Vec::new();
    for port in gateways.first_port + 16..gateways.first_port + 20 {
        taken.push(UdpSocket::bind(("0.0.0.0", port)).await.unwrap());
    }
    let hawser = gateways.hawser(&[]).await;
    let gateway = gateways.gateway("edge", &[listener("UDP", 53)]);
    world.apply(gateway.clone()).await;
    hawser.logs(&["WARN", "cannot listen on UDP port", "in use"]).await;
    until_condition(&world, &gateway, "/listeners/0", "Accepted", "False/PortUnavailable").await;
}
