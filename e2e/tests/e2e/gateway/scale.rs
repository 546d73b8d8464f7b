//! Many objects and failing pods, where other implementations have gone wrong. `make bench` has the times.

use hawser_e2e::certificates::Pair;
use hawser_e2e::gateway::{Gateways, http_route, listener, object, until_status};
use hawser_e2e::objects::{service, slice_at, tls_secret};
use hawser_e2e::pod::unused_address;
use hawser_e2e::{Pod, World, eventually};
use serde_json::json;

use super::routes::{ending_tls, open};

#[tokio::test]
async fn each_of_many_new_routes_goes_from_404_straight_to_its_pod() {
    let world = World::new().await;
    let (gateways, _pods) = (Gateways::new(&world).await, world.apps(["one", "two"]).await);
    let mut hawser = gateways.hawser(&[]).await;
    open(&gateways, &mut hawser, &[listener("HTTP", 80)]).await;
    hawser.get("http://a.test/").until("404").await;
    for (number, pod) in (0..100).zip(["one", "two"].into_iter().cycle()) {
        let host = format!("r{number}.test");
        world.apply(http_route(&format!("r{number}"), "front", &host, pod)).await;
        let request = hawser.get(&format!("http://{host}/"));
        let changed =
            async || Some(request.outcome().await).filter(|it| it != "404").ok_or(String::new());
        assert_eq!(eventually("the route is served", changed).await, pod, "{host}");
    }
    assert_eq!(hawser.loads().await, 1.0);
}

#[tokio::test]
async fn many_listener_sets_each_serve_their_own_certificate_on_one_port() {
    const SETS: usize = 100;
    let world = World::new().await;
    let (gateways, _pod) = (Gateways::new(&world).await, world.app("web").await);
    let mut front = gateways.gateway("front", &[listener("HTTP", 80)]);
    front["spec"]["allowedListeners"] = json!({"namespaces": {"from": "Same"}});
    world.apply(front.clone()).await;
    let hawser = gateways.hawser(&[]).await;
    let objects = (0..SETS).flat_map(|number| {
        let (name, host) = (format!("s{number}"), format!("s{number}.test"));
        let spec = json!({"parentRef": {"name": "front"}, "listeners": [ending_tls("HTTPS", &host, &name)]});
        let mut route = http_route(&name, &name, &host, "web");
        route["spec"]["parentRefs"][0]["kind"] = "ListenerSet".into();
        [tls_secret(&name, &Pair::new(&name, &[&host])), object("ListenerSet", &name, spec), route]
    });
    world.apply_all(objects).await;

    until_status(&world, &front, "/attachedListenerSets", json!(SETS)).await;
    for number in 0..SETS {
        let request = gateways.get("front", 443, &format!("https://s{number}.test/")).await;
        assert_eq!(request.chain_after("web").await, [format!("s{number}")]);
    }
    assert_eq!(hawser.loads().await, 1.0);
}

#[tokio::test]
async fn a_pod_that_refuses_connections_is_left_out_and_comes_back() {
    let world = World::new().await;
    let (gateways, good, failing) =
        (Gateways::new(&world).await, Pod::start("good").await, unused_address());
    world.apply_all([service("web"), slice_at("web", [good.ip, failing])]).await;
    world.apply(http_route("site", "front", "a.test", "web")).await;
    let mut hawser = gateways.hawser(&[]).await;
    open(&gateways, &mut hawser, &[listener("HTTP", 80)]).await;
    let request = hawser.get("http://a.test/");
    request.until("good").await;
    for _ in 0..20 {
        assert_eq!(request.outcome().await, "good");
    }
    hawser_e2e::wait::until_equal("the ejected pods", 1.0, async || {
        hawser.metric("hawser_ejected_endpoints").await
    })
    .await;

    let _back = Pod::at("back", failing, hawser_e2e::pod::PORT).await;
    request.until("back").await;
}
