//! CRDs that are absent, old, late or deleted, and rights that are missing.

use hawser_e2e::api_proxy::{ApiProxy, Fault};
use hawser_e2e::control_plane::ControlPlane;
use hawser_e2e::gateway::{
    Gateways, RELEASE, crds, http_route, install_crds, until_condition, until_status,
};
use hawser_e2e::wait::until_equal;
use hawser_e2e::{Hawser, World};
use serde_json::json;

use super::site::*;

fn lines_with(hawser: &Hawser, words: &str) -> usize {
    hawser.log().lines().filter(|line| line.contains(words)).count()
}

#[tokio::test]
async fn crds_can_be_absent_old_upgraded_and_deleted_without_a_restart() {
    let (_plane, world) = ControlPlane::new().await;
    let _web = world.app("web").await;
    let (gateways, api) = (Gateways::unprepared(&world, 20), ApiProxy::start(&world).await);
    let hawser = gateways.hawser(&[&api.flag()]).await;
    ingresses_flow(&world, &hawser).await;
    hawser.logs(&["no kind HTTPRoute", "install the standard CRDs", "No restart"]).await;
    api.wait_for_more(&["GET", "/httproutes"], 1).await;
    assert_eq!(lines_with(&hawser, "HTTPRoute") + lines_with(&hawser, "httproutes"), 1);

    // This release has only four of the kinds, and drops a class's features.
    install_crds(&world, "v1.0.0").await;
    // Each kind that appears has every status compared again, which would repeat the class's write.
    until_equal("the number of new kinds", 4, async || lines_with(&hawser, "now has the kind"))
        .await;
    world.apply(gateways.class()).await;
    serve(&gateways).await;
    until_condition(&world, &gateways.class(), "", "Accepted", "True/Accepted").await;
    catch_up(&gateways).await;
    assert_eq!(api.calls(&["PATCH", "/gatewayclasses/"]).len(), 1);

    install_crds(&world, RELEASE).await;
    hawser.logs(&["now has the kind TCPRoute"]).await;
    let first_feature = json!("BackendTLSPolicy");
    until_status(&world, &gateways.class(), "/supportedFeatures/0/name", first_feature).await;

    let crd =
        |kind| crds(RELEASE).into_iter().find(|it| it["spec"]["names"]["kind"] == kind).unwrap();
    world.delete(crd("HTTPRoute")).await;
    gateways.get("front", 80, "http://a.test/").await.until("404").await;
    world.delete(crd("Gateway")).await;
    until_equal("the Service", None, async || gateways.find_service("front").await).await;
    ingresses_flow(&world, &hawser).await;
    assert_eq!(hawser.loads().await, 1.0);
}

#[tokio::test]
async fn missing_rights_hold_up_no_ingress_and_mend_one_by_one() {
    let world = World::new().await;
    let (_web, gateways) = (world.app("web").await, Gateways::new(&world).await);
    world.apply_all([front(&gateways), route()]).await;
    let mut rights = hawser_e2e::objects::read_rules();
    rights.push(right_to_lead());
    world.grant("ClusterRole", rights.clone()).await;
    let hawser = gateways.hawser(&[&world.as_user()]).await;
    ingresses_flow(&world, &hawser).await;
    hawser.logs(&["cannot list httproutes", "verbs: [list, watch]", "No restart"]).await;
    hawser.logs(&["cannot list backendtlspolicies", "TLS to backends is not applied"]).await;

    rights.extend(rights_to_read(&KINDS));
    world.grant("ClusterRole", rights.clone()).await;
    hawser.logs(&["cannot patch gateways/status", "verbs: [patch]"]).await;
    rights.push(right_to_write_status());
    world.grant("ClusterRole", rights.clone()).await;
    until_told(&world, &front(&gateways), "verbs: [create, patch]").await;
    rights.push(right_to_write_services());
    world.grant("ClusterRole", rights).await;
    serve(&gateways).await;
    assert_eq!(lines_with(&hawser, "cannot list httproutes"), 1);

    world.delete(front(&gateways)).await;
    until_equal("the Service", None, async || gateways.find_service("front").await).await;
}

#[tokio::test]
async fn rights_that_are_lost_leave_the_last_known_objects_in_service() {
    let world = World::new().await;
    let (_web, gateways) = (world.app("web").await, Gateways::new(&world).await);
    let api = ApiProxy::start(&world).await;
    let hawser = gateways.hawser(&[&api.flag()]).await;
    serve(&gateways).await;

    api.inject(&["gateway.networking.k8s.io"], Fault::Status(403));
    api.close_connections();
    for kind in ["gatewayclasses", "gateways", "httproutes"] {
        hawser.logs(&[&format!(" {kind} in all namespaces: 403")]).await;
    }
    world.apply(http_route("later", "front", "b.test", "web")).await;
    ingresses_flow(&world, &hawser).await;
    assert_eq!(gateways.get("front", 80, "http://a.test/").await.outcome().await, "web");

    api.heal();
    gateways.get("front", 80, "http://b.test/").await.until("web").await;
    assert!(api.calls(&["DELETE"]).is_empty());
}

#[tokio::test]
async fn a_leader_that_cannot_read_gateways_removes_no_entry_and_no_service() {
    let world = World::new().await;
    let (_web, gateways) = (world.app("web").await, Gateways::new(&world).await);
    let mut first = gateways.hawser(&[]).await;
    serve(&gateways).await;
    first.stop().await;

    let api = ApiProxy::start(&world).await;
    api.inject(&["/gateways?"], Fault::Status(403));
    let _second = gateways.hawser(&[&api.flag()]).await;
    api.wait_for_more(&["/gateways?", "front"], 2).await;
    assert_eq!([api.calls(&["PATCH", "/httproutes/"]), api.calls(&["DELETE"])].concat(), [""; 0]);

    world.delete(front(&gateways)).await;
    api.heal();
    until_status(&world, &route(), "/parents", json!([])).await;
}

#[tokio::test]
async fn the_first_load_waits_for_slow_lists_and_not_for_broken_ones() {
    let world = World::new().await;
    let (_web, gateways) = (world.app("web").await, Gateways::new(&world).await);
    let mut first = gateways.hawser(&[]).await;
    serve(&gateways).await;
    first.stop().await;

    for slow in ["/httproutes?", "gateway-controller"] {
        let api = ApiProxy::start(&world).await;
        let broken: (&[&str], _) = (&["/udproutes?"], Fault::Status(500));
        api.replace(&[broken, (&[slow], Fault::Hold)]);
        let mut hawser = gateways.launch(&[&api.flag()]).spawn();
        api.wait_for_more(&["/udproutes?"], 5).await;
        assert_eq!(hawser.probe("/readyz").outcome().await, "503", "{slow}");
        api.replace(&[broken]);
        hawser.wait_until_ready().await;
        assert_eq!(gateways.get("front", 80, "http://a.test/").await.outcome().await, "web");
        hawser.stop().await;
    }
}

#[tokio::test]
async fn only_the_watched_namespaces_are_read_and_nothing_without_the_flag() {
    let world = World::new().await;
    let (_web, gateways) = (world.app("web").await, Gateways::new(&world).await);
    let api = ApiProxy::start(&world).await;
    let mut off = gateways.hawser(&[&api.flag(), "--enable-gateway-api=false"]).await;
    ingresses_flow(&world, &off).await;
    off.stop().await;
    assert_eq!(api.calls(&["gateway"]), [""; 0]);

    let _on = gateways.hawser(&[&api.flag(), &format!("--watch-namespace={}", world.name)]).await;
    serve(&gateways).await;
    let mut calls = api.calls(&["gateway.networking.k8s.io"]);
    calls.retain(|call| !call.contains("/gatewayclasses") && !call.contains(&world.name));
    assert_eq!(calls, [""; 0]);
}
