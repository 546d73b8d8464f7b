use hawser_e2e::World;
use hawser_e2e::api_proxy::{ApiProxy, Fault};
use hawser_e2e::certificates::{DEFAULT, Pair};
use hawser_e2e::control_plane::ControlPlane;
use hawser_e2e::load::Load;
use hawser_e2e::objects::{ingress_class, read_rules, secret, service, slice, tls_secret};
use hawser_e2e::wait::until_equal;
use serde_json::json;

use crate::forwarding::plain_site;

#[tokio::test]
async fn outside_the_cluster_it_only_reads() {
    let (world, _, _) = plain_site(&[]).await;
    let api = ApiProxy::start(&world).await;
    let mut hawser = world.hawser(&[&api.flag()]).await;
    assert_eq!(hawser.get("http://a.test/").outcome().await, "web");
    hawser.stop().await;
    assert_eq!(api.calls(&[]), api.calls(&["GET "]));
    assert_eq!(
        [api.calls(&["leases"]), api.calls(&["/status"]), api.calls(&["/pods"])].concat(),
        [""; 0]
    );
    assert!(!hawser.log().contains("WARN"));
}

#[tokio::test]
async fn rights_in_one_namespace_are_enough_to_watch_it() {
    let (world, _, _) = plain_site(&[]).await;
    let other = world.neighbour().await;
    other.apply(world.ingress("b").prefix("b.test/", "web")).await;
    world.grant("Role", read_rules()).await;
    world.apply(tls_secret("tls", &Pair::new("own", &["a.test"]))).await;
    world.apply(world.ingress("a").prefix("a.test/", "web").tls("a.test", "tls")).await;
    let hawser = world.hawser(&[&world.as_user(), "--watch-namespace", &world.name]).await;
    assert_eq!(hawser.get("https://a.test/").send().await.chain, ["own"]);
    hawser.serves(&[("https://a.test/", "web"), ("http://b.test/", "404")]).await;

    let both = world.hawser(&[&format!("--watch-namespace={},{}", world.name, other.name)]).await;
    both.serves(&[("https://a.test/", "web"), ("http://b.test/", "503")]).await;
}

#[tokio::test]
async fn a_namespace_that_is_lost_does_not_keep_the_others_from_starting() {
    let (world, _, _) = plain_site(&[]).await;
    world.grant("Role", read_rules()).await;
    let both = format!("--watch-namespace=deleted,{}", world.name);
    let hawser = world.hawser(&[&world.as_user(), &both]).await;
    assert_eq!(hawser.get("http://a.test/").outcome().await, "web");
    hawser.logs(&["403", "cannot list ingresses", "namespace deleted"]).await;
}

#[tokio::test]
async fn a_missing_right_is_named_and_granting_it_mends_things() {
    let (world, _, _) = plain_site(&[]).await;
    world
        .grant(
            "Role",
            read_rules()
                .into_iter()
                .filter(|rule| rule["resources"][0] != "endpointslices")
                .collect(),
        )
        .await;
    let mut hawser = world.launch(&[&world.as_user(), "--watch-namespace", &world.name]).spawn();
    hawser
        .logs(&[
            "403",
            "cannot list endpointslices",
            &format!("namespace {}", world.name),
            "discovery.k8s.io",
        ])
        .await;
    assert_eq!(
        [hawser.probe("/readyz").outcome().await, hawser.probe("/healthz").outcome().await],
        ["503", "200"]
    );
    world.grant("Role", read_rules()).await;
    hawser.wait_until_ready().await;
    assert_eq!(hawser.get("http://a.test/").outcome().await, "web");
}

#[tokio::test]
async fn a_lasting_403_is_logged_once_and_retried_ever_more_slowly() {
    let world = World::new().await;
    let api = ApiProxy::start(&world).await;
    api.inject(&["/services"], Fault::Status(403));
    let (started, hawser) = (std::time::Instant::now(), world.launch(&[&api.flag()]).spawn());
    api.wait_for_more(&["/services"], 7).await;
    assert!(started.elapsed().as_secs() >= 4);
    assert_eq!(hawser.log().matches("cannot list services in all namespaces").count(), 1);
}

#[tokio::test]
async fn what_was_deleted_during_a_gap_is_gone_after_the_relist() {
    let (world, _, _) = plain_site(&[]).await;
    world.app("other").await;
    world.apply(tls_secret("tls", &Pair::new("own", &["b.test"]))).await;
    world.apply(world.ingress("b").prefix("b.test/", "other").tls("b.test", "tls")).await;
    let api = ApiProxy::start(&world).await;
    let hawser = world.hawser(&[&api.flag()]).await;
    api.inject(&["watch=true"], Fault::Expire);
    api.inject(&["GET"], Fault::Hold);
    api.close_connections();
    world.delete(world.ingress("a")).await;
    world.delete(slice("other", [])).await;
    world.delete(secret("tls", &[])).await;
    for resource in ["/ingresses", "/endpointslices", "/secrets"] {
        until_equal("a list after the gap", true, async || {
            api.calls(&[resource]).last().is_some_and(|call| {
                !call.contains("watch=true") && api.calls(&[resource, "watch=true"]).len() > 1
            })
        })
        .await;
    }
    assert_eq!(hawser.get("http://a.test/").outcome().await, "web");
    api.heal();
    hawser.serves(&[("http://a.test/", "404"), ("https://b.test/", "503")]).await;
    hawser.get("https://b.test/").until_certificate(DEFAULT).await;
    assert_eq!(hawser.loads().await, 1.0);
}

#[tokio::test]
async fn edits_that_change_no_route_and_a_relist_cause_no_work() {
    let (world, _, _) = plain_site(&[]).await;
    world.apply(world.ingress("bad").prefix("bad.test/", "missing")).await;
    let api = ApiProxy::start(&world).await;
    let hawser = world.hawser(&[&api.flag(), "--dynamic-updates=false"]).await;
    // After a slow start, the Event is there before Hawser is ready.
    until_equal("an Event being sent", true, async || !api.calls(&["POST", "/events"]).is_empty())
        .await;
    world.patch(world.ingress("bad"), json!({"metadata": {"labels": {"team": "x"}}})).await;
    world.patch(service("web"), json!({"metadata": {"annotations": {"note": "x"}}})).await;
    world
        .set_status(world.ingress("a"), json!({"loadBalancer": {"ingress": [{"ip": "192.0.2.1"}]}}))
        .await;
    api.inject(&["watch=true"], Fault::Expire);
    api.close_connections();
    api.wait_for_more(&["/ingresses", "limit="], 2).await;
    api.heal();
    world.apply(world.ingress("last").prefix("last.test/", "missing")).await;
    world.warned("last", &["missing"]).await;
    // The Warning can come before the load that this Ingress causes.
    hawser.logs(&["loaded HAProxy", "hosts=4"]).await;
    let loads = hawser.log().matches("loaded HAProxy").count();
    assert_eq!((loads, world.warnings("bad").await.len()), (2, 1));
}

#[tokio::test]
async fn a_connection_that_goes_silent_is_noticed_within_a_minute() {
    let (world, _, _) = plain_site(&[]).await;
    let api = ApiProxy::start(&world).await;
    let hawser = world.hawser(&[&api.flag()]).await;
    until_equal("the number of watches", 5, async || api.calls(&["watch=true"]).len()).await;
    api.mute_connections();
    let muted = std::time::Instant::now();
    world.apply(world.ingress("b").prefix("b.test/", "web")).await;
    let age = async || hawser.metric("hawser_watch_age_seconds{resource=\"ingresses\"").await;
    until_equal("the watch being stale", true, async || age().await > 26.0).await;
    hawser.get("http://b.test/").until("web").await;
    assert!(muted.elapsed().as_secs() < 60 && age().await < 26.0);
}

#[tokio::test]
async fn it_stays_ready_while_the_api_server_is_away_and_catches_up_after() {
    let (mut plane, world) = ControlPlane::new().await;
    world.app("web").await;
    world.apply(world.ingress("a").class(None).prefix("a.test/", "web")).await;
    // A default class reaches every namespace, so it too needs a cluster of its own.
    let mut class = ingress_class(&world.name, "example.test/any");
    class["metadata"]["annotations"] =
        json!({"ingressclass.kubernetes.io/is-default-class": "true"});
    world.apply(class).await;
    let hawser = world.hawser(&[]).await;
    let load = Load::start([hawser.get("http://a.test/"), hawser.probe("/readyz")]).await;
    plane.kill();
    hawser.logs(&["WARN", "cannot", "ingresses"]).await;
    plane.start().await;
    world.apply(world.ingress("b").prefix("b.test/", "web")).await;
    hawser.get("http://b.test/").until("web").await;
    load.finish_with_only(&["web", "200"]).await;
    assert_eq!(hawser.loads().await, 1.0);
}

#[tokio::test]
async fn an_unreadable_secret_holds_back_a_start_but_no_running_replica() {
    let (world, _, _) = plain_site(&[]).await;
    let api = ApiProxy::start(&world).await;
    let running = world.hawser(&[&api.flag()]).await;
    api.inject(&["/secrets"], Fault::Status(500));
    world.apply(tls_secret("tls", &Pair::new("own", &["b.test"]))).await;
    world.apply(world.ingress("b").prefix("b.test/", "web").tls("b.test", "tls")).await;
    assert_eq!(running.get("https://b.test/").chain_after("web").await, [DEFAULT]);
    let mut starting = world.launch(&[&api.flag()]).spawn();
    api.wait_for_more(&["/secrets", "metadata.name"], 8).await;
    assert_eq!(starting.probe("/readyz").outcome().await, "503");
    api.heal();
    starting.wait_until_ready().await;
    assert_eq!(starting.get("https://b.test/").send().await.chain, ["own"]);
    running.get("https://b.test/").until_certificate("own").await;
}
