//! Gateways that share Ingress's ports, so that hosts can move one at a time.

use hawser_e2e::World;
use hawser_e2e::certificates::{DEFAULT, Pair};
use hawser_e2e::expectation::expect_all;
use hawser_e2e::gateway::{Gateways, http_route, listener, until_condition, until_status};
use hawser_e2e::load::Load;
use hawser_e2e::objects::tls_secret;
use serde_json::json;

use super::routes::{ending_tls, filter, route, to};
use super::site::ADDRESS;

async fn start(gateways: &Gateways<'_>) -> hawser_e2e::Hawser {
    let class = format!("--gateway-shared-class={}", gateways.world.name);
    gateways.hawser(&[&class, &format!("--publish-status-address={ADDRESS}")]).await
}

#[tokio::test]
async fn a_host_moves_from_an_ingress_to_a_route_and_back_without_losing_a_request() {
    let world = World::new().await;
    let (gateways, _pods) = (Gateways::new(&world).await, world.apps(["one", "two"]).await);
    let ingress = world
        .ingress("site")
        .prefix("a.test/", "one")
        .tls("a.test", "old")
        .annotated("ssl-redirect", "false");
    let front = gateways.gateway("front", &[listener("HTTP", 80), ending_tls("HTTPS", "", "new")]);
    world
        .apply_all(["old", "new"].map(|name| tls_secret(name, &Pair::new(name, &["a.test"]))))
        .await;
    world.apply_all([ingress.clone().into(), front.clone()]).await;
    let hawser = start(&gateways).await;
    let load =
        Load::start([hawser.get("http://a.test/"), hawser.get("https://a.test/").post(100)]).await;

    let site = world.apply(http_route("site", "front", "a.test", "two")).await;
    for _ in 0..3 {
        until_condition(&world, &site, "/parents/0", "Conflicted", "True/ServedByIngress").await;
        expect_all(&hawser, &["GET https://a.test/ -> one | certificate old"]).await;
        world.delete(ingress.clone()).await;
        let lines = [
            "GET https://a.test/ -> two | certificate new | < strict-transport-security:",
            "POST http://a.test/ | streamed 3000000 -> two",
        ];
        expect_all(&hawser, &lines).await;
        until_status(&world, &site, "/parents/0/conditions/2", json!(null)).await;
        world.apply(ingress.clone()).await;
    }
    load.finish_with_only(&["one", "two"]).await;
    until_status(&world, &front, "/addresses", json!([{"type": "IPAddress", "value": ADDRESS}]))
        .await;
    until_condition(&world, &front, "", "Programmed", "True/Programmed").await;
    assert_eq!((gateways.find_service("front").await, hawser.loads().await), (None, 1.0));
}

#[tokio::test]
async fn the_two_listeners_of_a_shared_gateway_keep_their_own_routes() {
    let world = World::new().await;
    let (gateways, _pod) = (Gateways::new(&world).await, world.app("web").await);
    let redirect = json!({"filters": [filter("RequestRedirect", json!({"scheme": "https", "statusCode": 301}))]});
    for (listener, rule) in [("http-80", redirect), ("own", to("web"))] {
        let mut route = route("HTTPRoute", listener, &["*.w.test"], &[rule]);
        route["spec"]["parentRefs"][0]["sectionName"] = listener.into();
        world.apply(route).await;
    }
    world.apply(tls_secret("own", &Pair::new("own", &["*.w.test"]))).await;
    world
        .apply(
            gateways
                .gateway("front", &[listener("HTTP", 80), ending_tls("HTTPS", "*.w.test", "own")]),
        )
        .await;
    let lines = [
        "GET https://x.w.test/ -> web | certificate own",
        "GET http://deep.x.w.test/a?b -> 301 | < location: https://deep.x.w.test/a?b",
    ];
    expect_all(&start(&gateways).await, &lines).await;
}

#[tokio::test]
async fn another_namespaces_gateway_takes_neither_a_host_nor_a_certificate_from_an_ingress() {
    let (world, other) = (World::new().await, World::new().await);
    let (gateways, _pods) =
        (Gateways::new(&world).await, [world.app("one").await, other.app("two").await]);
    world.apply(tls_secret("wild", &Pair::new("wild", &["*.w.test"]))).await;
    world.apply(world.ingress("site").prefix("*.w.test/", "one").tls("*.w.test", "wild")).await;
    other.apply(tls_secret("theirs", &Pair::new("theirs", &["*.w.test", "*.v.test"]))).await;
    other
        .apply(
            gateways.gateway("front", &[listener("HTTP", 80), ending_tls("HTTPS", "", "theirs")]),
        )
        .await;
    let taker =
        other.apply(route("HTTPRoute", "taker", &["x.w.test", "*.v.test"], &[to("two")])).await;
    let hawser = start(&gateways).await;
    expect_all(
        &hawser,
        &[
            "GET https://y.v.test/ -> two | certificate theirs",
            "GET https://x.w.test/ -> one | certificate wild",
        ],
    )
    .await;
    until_condition(&other, &taker, "/parents/0", "Conflicted", "True/HostnameConflict").await;

    world.apply(world.ingress("plain").prefix("y.v.test/", "one")).await;
    expect_all(&hawser, &[&format!("GET https://y.v.test/ -> one | certificate {DEFAULT}")]).await;
    world.delete(world.ingress("site")).await;
    expect_all(&hawser, &["GET https://x.w.test/ -> two | certificate theirs"]).await;
}

#[tokio::test]
async fn a_listener_without_its_certificate_or_without_routes_hands_no_request_to_a_wildcard() {
    let world = World::new().await;
    let (gateways, _pods) = (Gateways::new(&world).await, world.apps(["one", "two"]).await);
    let listeners = [("*.w.test", "wild"), ("own.w.test", "own"), ("empty.w.test", "empty")];
    let secrets = listeners.map(|(host, name)| tls_secret(name, &Pair::new(name, &[host])));
    world.apply_all(secrets.clone()).await;
    world
        .apply(
            gateways
                .gateway("front", &listeners.map(|(host, name)| ending_tls("HTTPS", host, name))),
        )
        .await;
    for (listener, pod) in [("wild", "one"), ("own", "two")] {
        let mut route = route("HTTPRoute", listener, &[], &[to(pod)]);
        route["spec"]["parentRefs"][0]["sectionName"] = listener.into();
        world.apply(route).await;
    }
    let hawser = start(&gateways).await;
    let lines = [
        "GET https://own.w.test/ -> two",
        "GET https://x.w.test/ -> one",
        "GET https://empty.w.test/ -> 404",
    ];
    expect_all(&hawser, &lines).await;

    world.delete(secrets[1].clone()).await;
    expect_all(&hawser, &["GET https://own.w.test/ -> 404"]).await;
}
