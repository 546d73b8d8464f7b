//! A pod that is listed as ready, and accepts no connection, costs its Service no request.

use std::net::IpAddr;

use futures::future::join_all;
use hawser_e2e::gateway::{Gateways, http_route, listener};
use hawser_e2e::objects::{service, slice_at};
use hawser_e2e::pod::{PORT, unused_address};
use hawser_e2e::wait::until_equal;
use hawser_e2e::{Hawser, Pod, World, command, eventually};
use serde_json::json;
use tokio::net::TcpListener;

const EJECTED: &str = "hawser_ejected_endpoints";

/// Serves `a.test` from these addresses, by a load and by an update.
async fn site(world: &World, settings: &[(&str, &str)], addresses: &[IpAddr]) -> [Hawser; 2] {
    let updated = world.hawser_with(settings, &[]).await;
    world.apply_all([service("web"), slice_at("web", addresses.to_vec())]).await;
    world.apply(world.ingress("a").prefix("a.test/", "web")).await;
    let loaded = world.hawser_with(settings, &[]).await;
    let endpoints = async || updated.metric("hawser_endpoints").await;

    until_equal("the Ingress", true, async || {
        updated.runtime().routing().await.concat().contains("a.test/")
    })
    .await;
    until_equal("the endpoints", addresses.len() as f64, endpoints).await;
    [updated, loaded]
}

#[tokio::test]
async fn concurrent_requests_all_find_the_one_pod_of_three_that_accepts() {
    let (world, pod) = (World::new().await, Pod::start("web").await);
    for hawser in site(&world, &[], &[unused_address(), unused_address(), pod.ip]).await {
        let request = hawser.get("http://a.test/");
        let outcomes = join_all((0..300).map(|_| request.outcome())).await;
        assert_eq!(outcomes.iter().filter(|outcome| *outcome != "web").count(), 0);
        until_equal("the ejected pods", 2.0, async || hawser.metric(EJECTED).await).await;
        hawser.logs(&["accepts no connection", "web:80"]).await;
    }
}

#[tokio::test]
async fn the_log_a_metric_and_explain_name_each_pod_that_a_gateways_route_has_left_out() {
    let (world, pod) = (World::new().await, Pod::start("web").await);
    let (gateways, failing) = (Gateways::new(&world).await, [(); 2].map(|()| unused_address()));
    let hawser = gateways.hawser(&[]).await;
    world.apply_all([service("web"), slice_at("web", [failing[0], failing[1], pod.ip])]).await;
    let gateway = gateways.gateway("edge", &[listener("HTTP", 80)]);
    world.apply_all([gateway, http_route("route", "edge", "a.test", "web")]).await;
    let request = gateways.get("edge", 80, "http://a.test/").await;
    until_equal("the ejected pods", 2.0, async || {
        request.outcome().await;
        hawser.metric(EJECTED).await
    })
    .await;
    let port = format!("--healthz-port={}", hawser.healthz_port);
    let explained = async || {
        let arguments = ["explain", "--live", &port, "-o", "json", "http://a.test/"];
        command::hawser(&arguments, "").await.json()["ejected"].take()
    };
    let addresses = failing.map(|ip| format!("{ip}:{PORT}"));
    assert_eq!(explained().await, json!(addresses));
    for address in &addresses {
        hawser.logs(&["accepts no connection", address]).await;
        let series =
            format!("hawser_endpoint_ejected{{address=\"{address}\",namespace=\"{}\"", world.name);
        assert_eq!(hawser.metric(&series).await, 1.0);
    }

    let _recovered = Pod::at("recovered", failing[0], PORT).await;
    until_equal("the named pods", 1.0, async || hawser.metric("hawser_endpoint_ejected").await)
        .await;
    assert_eq!(explained().await, json!([addresses[1]]));
}

#[tokio::test]
async fn one_request_waits_for_a_silent_pod_and_the_pod_is_back_when_it_recovers() {
    let (world, pod) = (World::new().await, Pod::start("web").await);
    let (silent, listener) = Pod::deaf().await;
    let [hawser, _] = site(&world, &[], &[silent, pod.ip]).await;
    let request = hawser.get("http://a.test/");
    for _ in 0..16 {
        assert_eq!(request.outcome().await, "web");
    }
    until_equal("the logged requests", 16, async || hawser.access_log().lines().count()).await;
    assert_eq!(hawser.access_log().matches("retries=0").count(), 15);

    drop(listener);
    let _recovered = Pod::at("recovered", silent, PORT).await;
    request.until("recovered").await;
    hawser.logs(&["is back", &silent.to_string()]).await;
    crate::changes::equals_a_fresh_load(&world, &hawser, "after the recovery").await;
}

#[tokio::test]
async fn a_service_whose_pods_are_all_ejected_still_tries_them_and_no_others() {
    let (world, addresses) = (World::new().await, [(); 3].map(|()| unused_address()));
    let [hawser, _] = site(&world, &[], &addresses).await;
    let request = hawser.get("http://a.test/");
    for _ in 0..2 {
        assert_eq!(request.outcome().await, "502");
    }
    until_equal("the ejected pods", 3.0, async || hawser.metric(EJECTED).await).await;
    // With its probes off, only a request can find that the pod is back.
    let server = format!("{}_web_80/watched-{}:{PORT}", world.name, addresses[2]);
    assert_eq!(hawser.runtime().ask(&format!("disable health {server}")).await.trim(), "");
    let _pod = Pod::at("web", addresses[2], PORT).await;
    assert_eq!(request.outcome().await, "web");

    world.apply(slice_at("web", addresses[..2].to_vec())).await;
    request.until("502").await;
}

#[tokio::test]
async fn an_applications_errors_eject_nothing_and_nor_does_anything_when_it_is_turned_off() {
    let (world, pod) = (World::new().await, Pod::start("web").await);
    let other = Pod::start("web").await;
    let off = World::new().await;
    let [failing, _] = site(&world, &[], &[other.ip, pod.ip]).await;
    let [refusing, _] =
        site(&off, &[("eject-failing-pods", "false")], &[unused_address(), pod.ip]).await;
    for (hawser, status) in [(failing, 500), (refusing, 200)] {
        for _ in 0..8 {
            let request = hawser.get("http://a.test/").header("x-status", &status.to_string());
            assert_eq!(request.send().await.status, status);
        }
        let contents = hawser.runtime().routing().await;
        assert_eq!(contents.iter().find(|line| line.contains(" DOWN")), None);
    }
}

#[tokio::test]
async fn thousands_of_endpoints_need_no_descriptors_and_are_not_probed_at_once() {
    let (world, pod) = (World::new().await, Pod::start("web").await);
    world.apply_all([service("web"), slice_at("web", [pod.ip]), service("large")]).await;
    for part in 0..3 {
        let mut slice = slice_at(
            "large",
            (0..1000).map(|at| IpAddr::from([10, 90 + part, (at >> 8) as u8, at as u8])),
        );
        slice["metadata"]["name"] = format!("large-{part}").into();
        world.apply(slice).await;
    }
    world.apply(world.ingress("a").prefix("a.test/", "web").prefix("a.test/large", "large")).await;
    let hawser = world.launch(&[]).under(&["prlimit", "--nofile=1024:1024"]).ready().await;
    assert_eq!(hawser.get("http://a.test/").outcome().await, "web");
    // Nothing listens at those addresses, so a probe would eject its pod.
    let contents = hawser.runtime().routing().await;
    let unprobed =
        contents.iter().filter(|line| line.contains(" watched-") && line.contains(" UP ")).count();
    assert!(unprobed > 2500, "{unprobed}");
}

#[tokio::test]
async fn an_affinity_cookie_does_not_lead_to_an_ejected_pod() {
    let (world, hawser, pinned) = crate::forwarding::plain_site(&[]).await;
    let ingress = world.ingress("a").prefix("a.test/", "web").annotated("affinity", "cookie");
    world.apply(ingress).await;
    let request = hawser.get("http://a.test/");
    let cookie = eventually("a cookie is set", async || {
        request.send().await.header("set-cookie").map(str::to_owned).ok_or(String::new())
    })
    .await;
    let other = Pod::start("other").await;
    world.apply(slice_at("web", [pinned.ip, other.ip])).await;
    request.until("other").await;
    pinned.stop();
    let request = request.header("cookie", cookie.split(';').next().unwrap());
    request.until("other").await;
    until_equal("the ejected pods", 1.0, async || hawser.metric(EJECTED).await).await;
    assert_eq!(request.header("user-agent", "later").outcome().await, "other");
    assert!(hawser.logs_access(&["\"later\""]).await.contains("retries=0"));
    assert_eq!(hawser.metric("hawser_reloads_total{reason=\"command_failed\"}").await, 0.0);
}

#[tokio::test]
async fn a_pod_that_fails_its_tls_handshake_is_probed_with_tls() {
    let (world, hawser, pod) = crate::forwarding::plain_site(&[]).await;
    let plain = TcpListener::bind((unused_address(), PORT)).await.unwrap();
    world.apply(slice_at("web", [pod.ip, plain.local_addr().unwrap().ip()])).await;
    let ingress = world.ingress("b").prefix("b.test/", "web");
    world.apply(ingress.annotated("backend-protocol", "HTTPS")).await;
    tokio::spawn(async move { while plain.accept().await.is_ok() {} });
    eventually("a probe has failed its handshake", async || {
        hawser.get("http://b.test/").outcome().await;
        let state = hawser.runtime().ask("show stat -1 4 -1").await;
        state.contains("L6RSP").then_some(()).ok_or(state)
    })
    .await;
    assert_eq!(hawser.metric(EJECTED).await, 1.0);
}
