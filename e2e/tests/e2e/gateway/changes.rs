//! Changes under load, and the few that need a reload.

use hawser_e2e::World;
use hawser_e2e::certificates::Pair;
use hawser_e2e::gateway::{Gateways, http_route, listener, object};
use hawser_e2e::load::Load;
use hawser_e2e::objects::{config_map, tls_secret};
use serde_json::json;

use super::routes::{backend, ending_tls, filtered, open, route, to, when};

#[tokio::test]
async fn changing_routes_and_listeners_under_load_loses_no_request_and_needs_no_reload() {
    let world = World::new().await;
    let (gateways, _pods) = (Gateways::new(&world).await, world.apps(["web", "one", "two"]).await);
    world.apply(route("HTTPRoute", "wide", &["*.test"], &[to("web")])).await;
    let mut hawser = gateways.hawser(&[]).await;
    open(&gateways, &mut hawser, &[listener("HTTP", 80)]).await;
    let request = hawser.get("http://a.test/x").header("x-a", "1");
    request.until("web").await;
    let load = Load::start([request.clone(), request.clone().post(1000)]).await;

    let by_header = |kind| json!({"headers": [{"type": kind, "name": "x-a", "value": "1"}]});
    let versions = [
        (vec![to("one")], "one"),
        (vec![when(by_header("Exact"), "two"), to("one")], "two"),
        (vec![json!({"backendRefs": [backend("one"), backend("two")]})], "one"),
        (vec![filtered("/x", "URLRewrite", json!({"hostname": "b.test"}))], "web"),
        (vec![when(by_header("RegularExpression"), "two")], "two"),
    ];
    for round in 0..4 {
        for (rules, pod) in &versions {
            world.apply(route("HTTPRoute", "site", &["a.test"], rules)).await;
            request.until(pod).await;
        }
        world.delete(route("HTTPRoute", "site", &[], &[])).await;
        request.until("web").await;
        let listeners = [listener("HTTP", 80), listener("HTTP", 8000 + round)];
        world.apply(gateways.gateway("front", &listeners)).await;
        gateways.get("front", 8000 + round, "http://a.test/").await.until("web").await;
    }
    load.finish_with_only(&["web", "one", "two"]).await;
    assert_eq!(hawser.loads().await, 1.0);
}

#[tokio::test]
async fn after_a_reload_an_open_connection_follows_the_new_routes_of_its_own_gateway() {
    let world = World::new().await;
    let (gateways, _pods) = (Gateways::new(&world).await, world.apps(["one", "two"]).await);
    world.apply_all([config_map("settings", &[]), tls_secret("own", &Pair::new("own", &["a.test"]))]).await;
    world.apply(http_route("site", "front", "a.test", "one")).await;
    let mut hawser = gateways.hawser(&[&format!("--configmap={}/settings", world.name)]).await;
    open(&gateways, &mut hawser, &[listener("HTTP", 80), ending_tls("HTTPS", "a.test", "own")]).await;
    let mut connections = Vec::new();
    for request in [hawser.get("http://a.test/"), hawser.get("https://a.test/").http2()] {
        request.until("one").await;
        let mut connection = request.connect().await.unwrap();
        assert_eq!(connection.send(&request).await.unwrap().outcome(), "one");
        connections.push((connection, request));
    }

    world.apply(config_map("settings", &[("proxy-read-timeout", "61")])).await;
    hawser.logs(&["loaded HAProxy", "reason=settings"]).await;
    world.apply(http_route("site", "front", "a.test", "two")).await;
    for (mut connection, request) in connections {
        request.until("two").await;
        let echo = connection.send(&request).await.unwrap().echo();
        assert_eq!((echo.pod.as_str(), echo.header("x-hawser-socket")), ("two", None));
    }
}

#[tokio::test]
async fn a_pool_that_is_used_up_grows_by_a_reload_that_loses_no_request() {
    let world = World::new().await;
    let (gateways, _pod) = (Gateways::with_pool_size(&world, 40).await, world.app("web").await);
    let passing = |port: u16| {
        let mut listener = listener("TLS", port);
        listener["tls"] = json!({"mode": "Passthrough"});
        listener
    };
    let spec = json!({"parentRefs": [{"name": "front"}], "hostnames": ["a.test"], "rules": [to("web")]});
    world.apply(object("TLSRoute", "site", spec)).await;
    let mut hawser = gateways.hawser(&[]).await;
    open(&gateways, &mut hawser, &[passing(443)]).await;
    hawser.get("https://a.test/").until("web").await;
    let load = Load::start([hawser.get("https://a.test/")]).await;

    world.apply(gateways.gateway("front", &Vec::from_iter((443..452).map(passing)))).await;
    for port in 443..452 {
        gateways.get("front", port, "https://a.test/").await.until("web").await;
    }
    load.finish_with_only(&["web"]).await;
    assert_eq!(hawser.metric("hawser_reloads_total{reason=\"gateway_sockets\"").await, 1.0);
}
