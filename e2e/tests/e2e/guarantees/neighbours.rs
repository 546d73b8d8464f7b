//! What one tenant does stays within its share. `make bench` measures what a neighbour notices.

use hawser_e2e::certificates::Pair;
use hawser_e2e::expectation::expect_all;
use hawser_e2e::objects::{service, slice_at, tls_secret};
use hawser_e2e::pod::{PORT, unused_address};
use hawser_e2e::wait::until_equal;
use hawser_e2e::{Pod, World, eventually};
use tokio::task::JoinSet;

use super::send_raw;

/// A second namespace, whose `quiet.test` the same Hawser serves.
async fn quiet_neighbour(world: &World) -> (World, Pod) {
    let neighbour = world.neighbour().await;
    let pod = neighbour.app("quiet").await;
    neighbour.apply(world.ingress("quiet").prefix("quiet.test/", "quiet")).await;
    (neighbour, pod)
}

#[tokio::test]
async fn a_costly_pattern_is_tried_by_the_agent_and_never_skipped() {
    let world = World::new().await;
    let _pods = (world.apps(["web", "open"]).await, quiet_neighbour(&world).await);
    let costly = world.ingress("costly").specific("a.test/(?:(?=[^!]*+!)x|a)*+z", "web");
    world.apply(costly.annotated("use-regex", "true")).await;
    let rewritten = world.ingress("rewritten").specific("a.test/r/(.*)/(.*)/end", "web");
    world.apply(rewritten.annotated("rewrite-target", "/$2")).await;
    world.apply(world.ingress("open").prefix("a.test/", "open")).await;
    let hawser = world.hawser(&[]).await;
    let (worker, long) = (hawser.worker_pid().await, "a".repeat(1500));
    let lines = [
        "GET http://a.test/aaz -> web",
        &format!("GET http://a.test/{long}z -> web"),
        &format!("GET http://a.test/b{long} -> open"),
        &format!("GET http://a.test/r/{long}/a%20b/end -> web | path /a%20b"),
    ];
    expect_all(&hawser, &lines).await;

    let flood = hawser.get(&format!("http://a.test/{}", "a".repeat(8000)));
    let flood = futures::future::join_all((0..100).map(|_| flood.outcome()));
    let quiet = hawser.get("http://quiet.test/");
    let (outcomes, quiet) = tokio::join!(flood, quiet.outcome());
    assert!(
        outcomes.iter().all(|it| ["open", "400", "503"].contains(&it.as_str())),
        "{outcomes:?}"
    );
    assert_eq!((quiet.as_str(), hawser.worker_pid().await), ("quiet", worker));
}

#[tokio::test]
async fn an_auth_service_that_hangs_leaves_descriptors_for_other_namespaces_and_probes() {
    let world = World::new().await;
    let (neighbour, _quiet) = quiet_neighbour(&world).await;
    let (_pod, auth) = (world.app("web").await, Pod::start("auth").await);
    let behind_auth = |name: &str, service| {
        let url = format!("http://{}:{PORT}/{name}", auth.ip);
        world.ingress(name).prefix(&format!("{name}.test/"), service).annotated("auth-url", &url)
    };
    world.apply(behind_auth("noisy", "web")).await;
    neighbour.apply(behind_auth("quiet", "quiet")).await;
    let hawser = world.launch(&[]).under(&["prlimit", "--nofile=100:4096"]).ready().await;
    let mut stuck = JoinSet::new();
    for _ in 0..400 {
        let request = hawser.get("http://noisy.test/").header("x-auth-hold", "1");
        stuck.spawn(async move { request.outcome().await });
    }
    eventually("more calls hang than the soft limit would allow", async || {
        (auth.holding() >= 100).then_some(()).ok_or(auth.holding().to_string())
    })
    .await;
    let quiet = hawser.get("http://quiet.test/").header("x-auth-status", "200");
    assert_eq!(quiet.outcome().await, "quiet");
    assert_eq!(hawser.probe("/readyz").outcome().await, "200");
}

#[tokio::test]
async fn a_namespace_over_its_limit_of_servers_keeps_its_routes_and_is_warned() {
    let world = World::new().await;
    let _quiet = quiet_neighbour(&world).await;
    world.apply(service("web")).await;
    world.apply(slice_at("web", (0..50).map(|_| unused_address()))).await;
    world.apply(world.ingress("a").prefix("a.test/", "web")).await;
    let hawser = world.hawser_with(&[("max-servers-per-namespace", "10")], &[]).await;
    let servers = async || {
        let state = hawser.runtime().ask("show servers state").await;
        state.lines().filter(|line| line.contains(&format!("{}_web_", world.name))).count()
    };
    assert_eq!(servers().await, 10);
    world.warned("a", &["LimitExceeded", "max-servers-per-namespace"]).await;
    assert_eq!(hawser.get("http://quiet.test/").outcome().await, "quiet");
    world.apply(hawser_e2e::objects::config_map("settings", &[])).await;
    until_equal("the number of servers", 50, servers).await;
}

#[tokio::test]
async fn a_change_of_many_slices_ends_as_a_fresh_load_would() {
    let (world, hawser, _pod) = crate::forwarding::plain_site(&[]).await;
    let before = hawser.runtime().contents().await;
    world.apply(tls_secret("tls", &Pair::new("many", &["*.many.test"]))).await;
    let hosts = (0..300).map(|at| format!("h{at}.many.test"));
    let many = hosts.fold(world.ingress("many"), |ingress, host| {
        ingress.prefix(&format!("{host}/"), "web").tls(&host, "tls")
    });
    world.apply(many.clone()).await;
    crate::changes::equals_a_fresh_load(&world, &hawser, "with 300 hosts").await;
    world.delete(many).await;
    until_equal("the worker", before, async || hawser.runtime().contents().await).await;
    assert_eq!(hawser.loads().await, 1.0);
}

#[tokio::test]
async fn an_operator_who_lists_certificates_while_hosts_are_added_causes_no_reload() {
    let (world, hawser, _pod) = crate::forwarding::plain_site(&[]).await;
    world.apply(tls_secret("tls", &Pair::new("listed", &["*.listed.test"]))).await;
    let first = world.ingress("first").prefix("first.listed.test/", "web");
    world.apply(first.tls("first.listed.test", "tls")).await;
    hawser.get("https://first.listed.test/").until_certificate("listed").await;
    let hosts = (0..200).map(|at| format!("h{at}.listed.test"));
    let many = hosts.fold(world.ingress("many"), |ingress, host| {
        ingress.prefix(&format!("{host}/"), "web").tls(&host, "tls")
    });
    let listings = ["show ssl cert"; 200].join(";");
    let list = async {
        loop {
            hawser.runtime().ask_once(&listings).await;
        }
    };
    let change = async {
        world.apply(many).await;
        // Hosts are written in the order of their names.
        hawser.get("https://h99.listed.test/").chain_after("web").await
    };
    tokio::select! {
        chain = change => assert_eq!(chain, ["listed"]),
        () = list => unreachable!(),
    }
    assert_eq!(hawser.loads().await, 1.0);
}

#[tokio::test]
async fn stalled_downloads_are_refused_before_they_use_up_the_memory() {
    let world = World::new().await;
    let _pods = (world.app("web").await, quiet_neighbour(&world).await);
    let large_buffers = world.ingress("a").prefix("a.test/", "web");
    world.apply(large_buffers.annotated("proxy-buffer-size", "128k")).await;
    let hawser = world.launch(&[]).seeing_memory_limit(256).ready().await;
    let download = "GET / HTTP/1.1\r\nhost: a.test\r\nx-pad: 1000000\r\n\r\n";
    let mut stalled = Vec::new();
    for _ in 0..1200 {
        stalled.push(send_raw(&hawser.get("http://a.test/"), download).await);
    }
    assert_eq!(hawser.get("http://quiet.test/").outcome().await, "quiet");
    assert!(hawser.metric(r#"hawser_proxy_errors_total{reason="overloaded"}"#).await > 0.0);
    assert!(hawser.peak_megabytes().await < 256.0);
    drop(stalled);
    hawser.get("http://a.test/").until("web").await;
}

#[tokio::test]
async fn idle_clients_that_take_every_connection_are_reported_and_make_room() {
    let (world, _, _pod) = crate::forwarding::plain_site(&[]).await;
    let hawser = world.launch(&[]).under(&["prlimit", "--nofile=1024:1024"]).ready().await;
    let (request, mut idle) = (hawser.get("http://a.test/"), Vec::new());
    for _ in 0..hawser.runtime().info("Maxconn").await {
        idle.push(send_raw(&request, "").await);
    }
    hawser.logs(&["limit on connections"]).await;
    assert_eq!(request.outcome().await, "web");
    assert!(hawser.metric("hawser_haproxy_connection_limit_reached_total").await >= 1.0);
    hawser.logs(&["loaded HAProxy", "reason=crowding"]).await;
}
