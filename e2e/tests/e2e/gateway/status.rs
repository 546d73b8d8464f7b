//! The status of classes, Gateways and routes.

use std::net::SocketAddr;
use std::time::Instant;

use hawser_e2e::World;
use hawser_e2e::api_proxy::ApiProxy;
use hawser_e2e::client::Request;
use hawser_e2e::gateway::{
    Gateways, condition, http_route, listener, object, until_condition, until_status,
};
use hawser_e2e::wait::until_equal;
use serde_json::{Value, json};

use super::site::*;

fn addresses(ip: &str) -> Value {
    json!([{"type": "IPAddress", "value": ip}])
}

async fn status(world: &World, object: &Value) -> Value {
    world.read(object.clone()).await.unwrap()["status"].take()
}

#[tokio::test]
async fn others_conditions_and_entries_are_kept_and_our_stale_entry_goes() {
    let world = World::new().await;
    let (_web, gateways) = (world.app("web").await, Gateways::new(&world).await);
    let foreign = json!({
        "type": "other.test/Seen", "status": "True", "reason": "Seen", "message": "",
        "lastTransitionTime": "2020-01-01T00:00:00Z",
    });
    let parent = json!({"group": "gateway.networking.k8s.io", "kind": "Gateway", "name": "theirs"});
    let entry =
        json!({"parentRef": parent, "controllerName": "other.test/a", "conditions": [foreign]});
    let mut gateway = front(&gateways);
    world.apply_all([gateway.clone(), route()]).await;
    world.set_status(route(), json!({"parents": [entry]})).await;
    let listeners = json!([{"name": "http-80", "attachedRoutes": 0, "supportedKinds": [], "conditions": [foreign]}]);
    world
        .set_status(gateway.clone(), json!({"conditions": [foreign], "listeners": listeners}))
        .await;

    let _hawser = gateways.hawser(&[]).await;
    until_condition(&world, &route(), "/parents/1", "Accepted", "True/Accepted").await;
    let before = until_condition(&world, &gateway, "", "Accepted", "True/Accepted").await;
    gateway["spec"]["listeners"][0]["hostname"] = "a.test".into();
    world.apply(gateway.clone()).await;
    let after = until_condition(&world, &gateway, "", "Accepted", "True/Accepted").await;
    assert_eq!(after["lastTransitionTime"], before["lastTransitionTime"]);
    let found = status(&world, &gateway).await;
    assert_eq!([&found["conditions"][0], &found["listeners"][0]["conditions"][0]], [&foreign; 2]);

    world.apply(http_route("route", "theirs", "a.test", "web")).await;
    until_status(&world, &route(), "/parents", json!([entry])).await;
}

#[tokio::test]
async fn nothing_is_written_without_a_difference_and_a_difference_is_repaired() {
    let world = World::new().await;
    let (_web, gateways) = (world.app("web").await, Gateways::new(&world).await);
    let mut first = gateways.hawser(&[]).await;
    serve(&gateways).await;
    until_status(&world, &front(&gateways), "/listeners/0/attachedRoutes", json!(1)).await;
    until_condition(&world, &gateways.class(), "", "Accepted", "True/Accepted").await;
    let features = status(&world, &gateways.class()).await["supportedFeatures"].take();
    assert_eq!(features.as_array().unwrap().len(), 50);
    first.stop().await;

    let api = ApiProxy::start(&world).await;
    let _second = gateways.hawser(&[&api.flag()]).await;
    for object in [front(&gateways), route()] {
        world.patch(object, json!({"metadata": {"labels": {"touched": "yes"}}})).await;
    }
    catch_up(&gateways).await;
    let mut writes = api.calls(&["PATCH"]);
    writes.retain(|call| !call.contains("marker"));
    assert_eq!(writes, [""; 0]);

    world.set_status(route(), json!({"parents": []})).await;
    until_condition(&world, &route(), "/parents/0", "Accepted", "True/Accepted").await;
}

#[tokio::test]
async fn an_address_is_never_blanked() {
    let world = World::new().await;
    let (_web, gateways) = (world.app("web").await, Gateways::new(&world).await);
    let (mut hawser, gateway) = (gateways.hawser(&[]).await, front(&gateways));
    serve(&gateways).await;
    let keeps_address = async || {
        assert_eq!(status(&world, &gateway).await["addresses"], addresses(ADDRESS));
    };

    gateways.set_addresses("front", &[]).await;
    catch_up(&gateways).await;
    keeps_address().await;
    world.delete(gateways.service("front").await).await;
    catch_up(&gateways).await;
    keeps_address().await;
    hawser.stop().await;
    keeps_address().await;

    let _next = gateways.hawser(&[]).await;
    catch_up(&gateways).await;
    keeps_address().await;
    gateways.set_addresses("front", &["192.0.2.81"]).await;
    until_status(&world, &gateway, "/addresses", addresses("192.0.2.81")).await;
}

#[tokio::test]
async fn a_thousand_routes_are_counted_without_a_write_to_the_gateway_for_each() {
    let world = World::new().await;
    let (_web, gateways) = (world.app("web").await, Gateways::new(&world).await);
    let hawser = gateways.hawser(&[]).await;
    let gateway = front(&gateways);
    world.apply(gateway.clone()).await;
    gateways.port("front", 80).await;
    let route =
        |number| http_route(&format!("r{number}"), "front", &format!("r{number}.test"), "web");
    world.apply_all((0..1000).map(route)).await;
    let written = Instant::now();
    until_status(&world, &gateway, "/listeners/0/attachedRoutes", json!(1000)).await;
    println!("counted {:?} after the last write", written.elapsed());

    let routes = world.api(hawser_e2e::gateway::V1, "HTTPRoute");
    until_equal("the number of accepted routes", 1000, async || {
        let all = routes.list(&Default::default()).await.unwrap().items.into_iter();
        all.filter(|it| condition(&it.data["status"]["parents"][0], "Accepted")["status"] == "True")
            .count()
    })
    .await;
    let writes = hawser.metric("hawser_status_writes_total").await;
    assert!(writes < 2000.0, "{writes}");
    assert_eq!(hawser.loads().await, 1.0);
    // Every Hawser in the shared cluster would have to list them.
    routes.delete_collection(&Default::default(), &Default::default()).await.unwrap();
    until_status(&world, &gateway, "/listeners/0/attachedRoutes", json!(0)).await;
}

#[tokio::test]
async fn two_controllers_share_a_route_without_fighting() {
    let world = World::new().await;
    let other_world = world.neighbour().await;
    let (ours, theirs) = (Gateways::new(&world).await, Gateways::new(&other_world).await);
    let _web = world.app("web").await;
    let both = [ours.hawser(&[]).await, theirs.hawser(&[]).await];
    let mut shared = route();
    shared["spec"]["parentRefs"] = json!([{"name": "front"}, {"name": "back"}]);
    let back = theirs.gateway("back", &[listener("HTTP", 80)]);
    world.apply_all([front(&ours), back, shared.clone()]).await;

    for hostname in ["a.test", "b.test"] {
        shared["spec"]["hostnames"] = json!([hostname]);
        world.apply(shared.clone()).await;
        for place in ["/parents/0", "/parents/1"] {
            until_condition(&world, &shared, place, "Accepted", "True/Accepted").await;
        }
    }
    let settled = world.read(shared.clone()).await.unwrap();
    assert_eq!(settled["status"]["parents"].as_array().unwrap().len(), 2);
    catch_up(&ours).await;
    catch_up(&theirs).await;
    assert_eq!(world.read(shared).await.unwrap(), settled);
    assert!(both.iter().all(|hawser| !hawser.log().contains("overwritten")));
}

#[tokio::test]
async fn a_gateway_on_a_local_address_needs_only_the_right_to_read() {
    let world = World::new().await;
    let (_web, gateways) = (world.app("web").await, Gateways::new(&world).await);
    let port = hawser_e2e::free_ports(1);
    let gateway = gateways.gateway("front", &[listener("HTTP", port)]);
    let stored = [world.apply(gateway).await, world.apply(route()).await];
    world.grant("ClusterRole", rights_to_read(&KINDS)).await;
    let local = format!("--gateway-addresses={}/front=192.0.2.55", world.name);
    let flags = [&local, "--update-status=false", "--gateway-pod-selector=", &world.as_user()];
    let hawser = gateways.hawser(&flags).await;

    Request::new(SocketAddr::from(([192, 0, 2, 55], port)), 0, "http://a.test/").until("web").await;
    for object in stored {
        assert_eq!(world.read(object.clone()).await.unwrap(), object);
    }
    assert_eq!(gateways.find_service("front").await, None);
    assert!(!hawser.log().contains("cannot patch"), "{}", hawser.log());
}

#[tokio::test]
async fn a_gateway_of_the_shared_class_has_the_address_of_ingresses_and_no_service() {
    let world = World::new().await;
    let gateways = Gateways::new(&world).await;
    let shared = format!("--gateway-shared-class={}", world.name);
    let _hawser = gateways.hawser(&[&shared, "--publish-status-address=192.0.2.7"]).await;
    let spec = json!({"gatewayClassName": world.name, "listeners": [listener("HTTP", 80)]});
    let gateway = world.apply(object("Gateway", "front", spec)).await;
    until_status(&world, &gateway, "/addresses", addresses("192.0.2.7")).await;
    assert_eq!(gateways.find_service("front").await, None);
}
