use hawser_e2e::api_proxy::{ApiProxy, Fault};
use hawser_e2e::objects::ingress_class;
use hawser_e2e::wait::until_equal;

use super::*;

const WRITTEN: &str = r#"hawser_status_writes_total{result="written"}"#;

#[tokio::test]
async fn every_type_of_service_gives_its_address_and_an_unknown_one_changes_nothing() {
    let site = Site::new().await;
    let world = &site.world;
    let hawser = site.outsider(&[]).ready().await;
    site.status.until(ADDRESS).await;
    world.set_status(balancer(), entries(&[])).await;
    hawser.logs(&["has no address yet"]).await;
    world
        .set_status(balancer(), entries(&["lb.test", "192.0.2.9", "192.0.2.10", "192.0.2.9"]))
        .await;
    site.status.until("192.0.2.9,192.0.2.10,lb.test").await;

    let ports = json!([{"port": 80}]);
    for (spec, address) in [
        (json!({"type": "ExternalName", "externalName": "edge.test."}), Some("edge.test")),
        (
            json!({"type": "NodePort", "ports": ports, "externalIPs": ["192.0.2.7"]}),
            Some("192.0.2.7"),
        ),
        (json!({"type": "NodePort", "ports": ports}), None),
        (json!({"type": "ClusterIP", "ports": ports}), None),
    ] {
        world.delete(balancer()).await;
        let service = world.apply(service_with("lb", spec)).await;
        site.status.until(address.or(service["spec"]["clusterIP"].as_str()).unwrap()).await;
    }
    assert!(!site.status.history(world).await.contains(&String::new()));
}

#[tokio::test]
async fn the_publish_service_may_lie_outside_the_watched_namespaces_or_be_missing() {
    let site = Site::new().await;
    let elsewhere = site.world.neighbour().await;
    site.world.set_status(site.world.ingress("a"), entries(&["192.0.2.1"])).await;
    let publish = format!("--publish-service={}/lb", elsewhere.name);
    let hawser = site.outsider(&["--watch-namespace", &site.world.name, &publish]).ready().await;
    hawser.logs(&["WARN", "--publish-service", "does not exist"]).await;
    leader(&[&hawser]).await;
    elsewhere.apply(balancer()).await;
    elsewhere.set_status(balancer(), entries(&[ADDRESS])).await;
    site.status.until(ADDRESS).await;
    assert_eq!(site.status.history(&site.world).await, ["192.0.2.1", ADDRESS]);
}

#[tokio::test]
async fn without_a_service_the_nodes_of_our_ready_pods_are_published() {
    let site = Site::new().await;
    let world = &site.world;
    let pod = |name: &str, app: &str| {
        let spec = json!({"nodeName": format!("{}-{name}", world.name), "containers": [{"name": "c", "image": "none"}]});
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "labels": {"app": app}}, "spec": spec})
    };
    let ready = |state: &str| json!({"conditions": [{"type": "Ready", "status": state}]});
    for (name, app, state, addresses) in [
        (
            "own",
            "hawser",
            "True",
            json!([{"type": "InternalIP", "address": "10.1.0.1"}, {"type": "ExternalIP", "address": "192.0.2.1"}]),
        ),
        ("peer", "hawser", "False", json!([{"type": "InternalIP", "address": "10.1.0.2"}])),
        ("stranger", "other", "True", json!([{"type": "InternalIP", "address": "10.1.0.3"}])),
    ] {
        let node = json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": format!("{}-{name}", world.name)}});
        world.apply(node.clone()).await;
        world.set_status(node, json!({"addresses": addresses})).await;
        world.apply(pod(name, app)).await;
        world.set_status(pod(name, app), ready(state)).await;
    }
    let launch = world.launch(&["--update-status=true"]);
    let _hawser = launch.env("POD_NAME", "own").env("POD_NAMESPACE", &world.name).ready().await;
    site.status.until("192.0.2.1").await;
    world.set_status(pod("peer", "hawser"), ready("True")).await;
    site.status.until("10.1.0.2,192.0.2.1").await;
}

#[tokio::test]
async fn a_new_order_a_label_and_a_relist_cause_no_write_no_event_and_no_reload() {
    let site = Site::new().await;
    let world = &site.world;
    world.set_status(balancer(), entries(&["192.0.2.1", "192.0.2.2"])).await;
    let api = ApiProxy::start(world).await;
    let hawser = site.outsider(&[&api.flag()]).ready().await;
    site.status.until("192.0.2.1,192.0.2.2").await;
    let syncs = hawser.metric("hawser_syncs_total").await;
    world.set_status(balancer(), entries(&["192.0.2.2", "192.0.2.1"])).await;
    world.patch(world.ingress("a"), json!({"metadata": {"labels": {"team": "x"}}})).await;
    api.inject(&["watch=true"], Fault::Expire);
    api.close_connections();
    api.wait_for_more(&["GET", "/ingresses?", "limit="], 1).await;
    api.heal();

    // Whatever those caused comes before this.
    let later = StatusWatch::start(world, "z").await;
    world.apply(world.ingress("z").prefix("z.test/", "web")).await;
    later.until("192.0.2.1,192.0.2.2").await;
    hawser.get("http://z.test/").until("web").await;
    assert_eq!(api.calls(&["PATCH", "/ingresses/a/"]).len(), 1);
    until_equal("the number of syncs", syncs + 1.0, async || {
        hawser.metric("hawser_syncs_total").await
    })
    .await;
    assert_eq!((hawser.loads().await, world.warnings("a").await), (1.0, vec![]));
}

#[tokio::test]
async fn an_ingress_that_changes_class_is_left_to_its_new_controller_or_loses_only_our_address() {
    let site = Site::new().await;
    let world = &site.world;
    let theirs = format!("{}-theirs", world.name);
    world.apply(ingress_class(&theirs, "example.test/other")).await;
    world.apply(world.ingress("b").prefix("b.test/", "web")).await;
    let orphan = StatusWatch::start(world, "b").await;
    let hawser = site.outsider(&[]).ready().await;
    site.status.until(ADDRESS).await;
    orphan.until(ADDRESS).await;

    world.patch(world.ingress("a"), json!({"spec": {"ingressClassName": theirs}})).await;
    // Paused, so that it finds both the new class and the stranger's address.
    hawser.signal(hawser_e2e::process::Signal::STOP);
    world.patch(world.ingress("b"), json!({"spec": {"ingressClassName": "nowhere"}})).await;
    world.set_status(world.ingress("b"), entries(&[ADDRESS, "192.0.2.99"])).await;
    hawser.signal(hawser_e2e::process::Signal::CONT);
    orphan.until("192.0.2.99").await;

    // Changing a class's controller takes deleting it.
    world.delete(ingress_class(&theirs, "")).await;
    world.apply(world.ingress("b").prefix("b.test/", "web")).await;
    orphan.until(ADDRESS).await;
    site.changes_flow(&hawser).await;
    site.was_never_blank().await;
}

#[tokio::test]
async fn ingresses_that_cannot_be_written_hold_up_no_others() {
    let site = Site::new().await;
    let world = &site.world;
    world
        .apply_all(
            (0..120).map(|n| world.ingress(&format!("0-{n}")).prefix("a.test/", "web").into()),
        )
        .await;
    let api = ApiProxy::start(world).await;
    api.inject(&["PATCH", "/ingresses/0-"], Fault::Status(422));
    let _hawser = site.outsider(&[&api.flag()]).ready().await;
    site.status.until(ADDRESS).await;
    api.wait_for_more(&["PATCH", "/ingresses/0-99/"], 1).await;
    world.set_status(balancer(), entries(&["192.0.2.81"])).await;
    site.status.until("192.0.2.81").await;
}

#[tokio::test]
async fn a_rival_writer_is_warned_about_and_not_fought_at_full_speed() {
    let site = Site::new().await;
    let hawser = site.outsider(&[]).ready().await;
    site.status.until(ADDRESS).await;
    let overwrite =
        async || site.world.set_status(site.world.ingress("a"), entries(&["192.0.2.66"])).await;
    eventually("the rival is noticed", async || {
        overwrite().await;
        hawser
            .log()
            .contains("keeps being overwritten by another writer")
            .then_some(())
            .ok_or(String::new())
    })
    .await;
    let before = hawser.metric(WRITTEN).await;
    for _ in 0..50 {
        overwrite().await;
    }
    assert!(hawser.metric(WRITTEN).await - before <= 3.0);
}

#[tokio::test]
async fn at_most_ten_writes_are_open_at_once_and_routes_do_not_wait_for_them() {
    let site = Site::new().await;
    let world = &site.world;
    world
        .apply_all(
            (0..39).map(|n| {
                world.ingress(&format!("i{n}")).prefix(&format!("i{n}.test/"), "web").into()
            }),
        )
        .await;
    let api = ApiProxy::start(world).await;
    api.inject(&["PATCH"], Fault::Hold);
    // The address comes last, so that every Ingress is due at the same moment.
    world.set_status(balancer(), entries(&[])).await;
    let hawser = site.outsider(&[&api.flag()]).ready().await;
    world.set_status(balancer(), entries(&[ADDRESS])).await;
    until_equal("the number of writes begun", 10, async || api.calls(&["PATCH"]).len()).await;
    site.changes_flow(&hawser).await;
    assert_eq!(api.calls(&["PATCH"]).len(), 10);
    api.heal();
    until_equal("the number of writes", 41.0, async || hawser.metric(WRITTEN).await).await;
}

#[tokio::test]
async fn a_write_is_conditional_so_an_ingress_that_has_just_left_is_not_overwritten() {
    let site = Site::new().await;
    let api = ApiProxy::start(&site.world).await;
    api.inject(&["PATCH"], Fault::Hold);
    let hawser = site.outsider(&[&api.flag()]).ready().await;
    until_equal("the number of writes begun", 1, async || api.calls(&["PATCH"]).len()).await;
    site.world.patch(site.world.ingress("a"), json!({"spec": {"ingressClassName": "other"}})).await;
    api.heal();
    let conflicts = r#"hawser_status_writes_total{result="conflict"}"#;
    until_equal("the number of conflicts", 1.0, async || hawser.metric(conflicts).await).await;
    assert_eq!(site.status.history(&site.world).await, [""; 0]);
}
