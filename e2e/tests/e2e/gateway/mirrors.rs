//! The RequestMirror filter.

use hawser_e2e::client::Request;
use hawser_e2e::gateway::{Gateways, http_route, listener};
use hawser_e2e::objects::{service, slice_at};
use hawser_e2e::pod::{Echo, traced};
use hawser_e2e::wait::until_equal;
use hawser_e2e::{Pod, World, eventually};
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;

fn mirror(service: &str, percent: u32) -> Value {
    let mirror = json!({"backendRef": {"name": service, "port": 80}, "percent": percent});
    json!({"type": "RequestMirror", "requestMirror": mirror})
}

fn route(filters: &[Value]) -> Value {
    let mut route = http_route("shop", "edge", "shop.test", "shop");
    route["spec"]["rules"][0]["filters"] = json!(filters);
    route
}

/// Returns a request that the route serves.
async fn publish(gateways: &Gateways<'_>, route: Value, target: &str) -> Request {
    gateways.world.apply_all([gateways.gateway("edge", &[listener("HTTP", 80)]), route]).await;
    let request = gateways.get("edge", 80, &format!("http://shop.test{target}")).await;
    request.until("shop").await;
    request
}

/// Waits until so many pods have got the traced request, and sorts what they got by their names.
async fn arrivals(trace: &str, count: usize) -> Vec<Echo> {
    until_equal(&format!("the arrivals of {trace}"), count, async || traced(trace).len()).await;
    let mut all = traced(trace);
    all.sort_by_key(|echo| echo.pod.clone());
    all
}

#[tokio::test]
async fn each_mirror_gets_once_what_the_pod_gets_with_or_without_a_body() {
    let world = World::new().await;
    let gateways = Gateways::new(&world).await;
    let _pods = world.apps(["shop", "copy-a", "copy-b"]).await;
    let hawser = gateways.hawser(&[]).await;
    let edits = json!({"set": [{"name": "x-set", "value": "1"}], "remove": ["x-secret"]});
    let edits = json!({"type": "RequestHeaderModifier", "requestHeaderModifier": edits});
    let route = route(&[edits, mirror("copy-a", 100), mirror("copy-b", 100)]);
    let target = format!("/a%2Fb?q={}", "x".repeat(5000));
    let request = publish(&gateways, route, &target).await.header("x-secret", "1");

    for (name, request, bytes) in [
        ("get", request.clone(), 0),
        ("delete", request.clone().method("DELETE"), 0),
        ("empty", request.clone().post(0).header("content-length", "0"), 0),
        ("small", request.clone().post(100), 100),
        ("large", request.clone().post(3 << 20), 3 << 20),
        ("streamed", request.clone().post(200_000).streamed(), 200_000),
        ("http2", request.clone().post(200_000).streamed().http2(), 200_000),
    ] {
        let trace = format!("{}-{name}", world.name);
        let real = request.header("x-trace", &trace).send().await.echo();
        let all = arrivals(&trace, 3).await;
        assert_eq!(Vec::from_iter(all.iter().map(|it| &it.pod)), ["copy-a", "copy-b", "shop"]);
        for copy in all {
            assert_eq!((&copy.method, copy.body_bytes), (&real.method, bytes), "{name}");
            assert!(copy.target == target, "{name}: {}", copy.target.len());
            for header in ["host", "x-set", "x-secret", "x-forwarded-for", "x-hawser-hop"] {
                assert_eq!(copy.header(header), real.header(header), "{name}: {header}");
            }
        }
    }
    assert_eq!(hawser.loads().await, 1.0);
}

#[tokio::test]
async fn each_mirror_gets_its_own_percentage() {
    let world = World::new().await;
    let gateways = Gateways::new(&world).await;
    let pods = world.apps(["shop", "half", "tenth", "none"]).await;
    let _hawser = gateways.hawser(&[]).await;
    let route = route(&[mirror("half", 50), mirror("tenth", 10), mirror("none", 0)]);
    let request = publish(&gateways, route, "/").await;
    for request in [request.clone(), request.post(10)] {
        let before = Vec::from_iter(pods.iter().map(Pod::requests));
        let mut connection = request.connect().await.unwrap();
        for _ in 0..600 {
            assert_eq!(connection.send(&request).await.unwrap().outcome(), "shop");
        }
        // These bounds are five standard deviations wide.
        for (at, expected) in [(1, 238..=362), (2, 23..=97), (3, 0..=0)] {
            eventually("a mirror has its share", async || {
                let count = pods[at].requests() - before[at];
                expected.contains(&count).then_some(()).ok_or(format!("{count} for {expected:?}"))
            })
            .await;
        }
    }
}

#[tokio::test]
async fn a_mirror_that_is_silent_empty_or_missing_costs_the_real_request_nothing() {
    let world = World::new().await;
    let gateways = Gateways::new(&world).await;
    let (_pod, (deaf, _kept)) = (world.app("shop").await, Pod::deaf().await);
    world.apply_all([service("deaf"), slice_at("deaf", [deaf]), service("empty")]).await;
    let _hawser = gateways.hawser(&[]).await;
    let route = route(&["deaf", "empty", "missing"].map(|name| mirror(name, 100)));
    let request = publish(&gateways, route, "/").await;
    // That is more copies than a namespace may have under way.
    for _ in 0..100 {
        assert_eq!(request.outcome().await, "shop");
        assert_eq!(request.clone().post(50_000).send().await.echo().body_bytes, 50_000);
    }
}

#[tokio::test]
async fn a_body_reaches_the_pod_as_it_arrives_and_one_too_large_is_not_copied() {
    let world = World::new().await;
    let gateways = Gateways::new(&world).await;
    let pods = world.apps(["shop", "copy"]).await;
    let _hawser = gateways.hawser(&[]).await;
    let mut route = route(&[mirror("copy", 100)]);
    route["spec"]["rules"][0]["timeouts"] = json!({"request": "5s"});
    let request = publish(&gateways, route, "/").await;

    let (before, trace) = (pods[0].requests(), format!("{}-slow", world.name));
    let (mut stream, _) = request.open().await.unwrap();
    let head = format!(
        "POST / HTTP/1.1\r\nhost: shop.test\r\nx-trace: {trace}\r\ncontent-length: 100000\r\n\r\n"
    );
    stream.write_all(&[head.as_bytes(), &[b'x'; 90_000]].concat()).await.unwrap();
    until_equal("the pod's requests", before + 1, async || pods[0].requests()).await;
    stream.write_all(&[b'x'; 10_000]).await.unwrap();
    assert!(arrivals(&trace, 2).await.iter().all(|echo| echo.body_bytes == 100_000));

    let trace = format!("{}-huge", world.name);
    let huge = request.clone().post(9 << 20).header("x-trace", &trace);
    assert_eq!(huge.send().await.echo().body_bytes, 9 << 20);
    // The route's deadline holds on the way through the relay too.
    assert_eq!(request.post(10).header("x-hold", "1").outcome().await, "504");
    assert_eq!(traced(&trace).len(), 1);
}
