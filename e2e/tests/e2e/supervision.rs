use hawser_e2e::certificates::Pair;
use hawser_e2e::objects::tls_secret;
use hawser_e2e::process::{self, Signal};
use hawser_e2e::wait::until_equal;

use crate::forwarding::plain_site;

#[tokio::test]
async fn the_current_state_is_back_after_the_worker_or_the_master_dies() {
    let (world, hawser, _) = plain_site(&[]).await;
    world.apply(world.ingress("b").prefix("b.test/", "web").tls("b.test", "tls")).await;
    for (victim, loads) in [("worker", 2.0), ("master", 3.0)] {
        world.apply(tls_secret("tls", &Pair::new(victim, &["b.test"]))).await;
        hawser.get("https://b.test/").until_certificate(victim).await;
        let (master, worker) = (hawser.master_pid(), hawser.worker_pid().await);
        process::signal(if victim == "worker" { worker } else { master }, Signal::KILL);
        until_equal("the number of loads", loads, async || hawser.loads().await).await;
        let reply = hawser.get("https://b.test/").send().await;
        assert_eq!((reply.outcome().as_str(), reply.chain[0].as_str()), ("web", victim));
        assert_eq!(
            process::children(hawser.pid()),
            [hawser.master_pid()],
            "a process was left behind"
        );
        assert!(!process::is_running(worker));
    }
    hawser.logs(&["loaded HAProxy", "reason=worker_lost"]).await;
}

#[tokio::test]
async fn no_haproxy_outlives_a_killed_hawser() {
    let (_world, hawser, _) = plain_site(&[]).await;
    let pids = [hawser.master_pid(), hawser.worker_pid().await];
    let _busy = hawser.get("ws://a.test/").websocket().await;
    hawser.signal(Signal::KILL);
    until_equal("which of HAProxy's processes run", [false, false], async || {
        pids.map(process::is_running)
    })
    .await;
}

#[tokio::test]
async fn a_reload_by_someone_else_brings_back_no_stale_state() {
    let (world, hawser, _) = plain_site(&[]).await;
    world.apply(world.ingress("a").prefix("b.test/", "web")).await;
    hawser.get("http://b.test/").until("web").await;
    assert!(hawser.master_socket().ask("reload").await.starts_with("Success=0"));
    world.apply(world.ingress("c").prefix("c.test/", "web")).await;
    hawser
        .serves(&[("http://c.test/", "web"), ("http://b.test/", "web"), ("http://a.test/", "404")])
        .await;

    process::signal(hawser.worker_pid().await, Signal::KILL);
    hawser.logs(&["loaded HAProxy", "reason=worker_lost"]).await;
    hawser.serves(&[("http://c.test/", "web")]).await;
}

#[tokio::test]
async fn old_workers_are_bounded_and_the_oldest_ends_first() {
    let (world, hawser, _) = plain_site(&["--dynamic-updates=false"]).await;
    let mut websockets = Vec::new();
    for n in 0..30 {
        websockets.push(hawser.get("ws://a.test/").websocket().await);
        world.apply(world.ingress("b").prefix(&format!("b{n}.test/"), "web")).await;
        until_equal("the number of loads", f64::from(n + 2), async || hawser.loads().await).await;
    }
    until_equal("the number of workers", 9, async || process::children(hawser.master_pid()).len())
        .await;
    for (n, websocket) in websockets.iter_mut().enumerate() {
        assert_eq!(websocket.echoes().await, n >= 22, "WebSocket {n}");
    }
    hawser.logs(&["loaded HAProxy", "reason=dynamic_updates_off"]).await;
}

#[tokio::test]
async fn an_old_worker_ends_at_the_drain_timeout_whatever_it_holds() {
    let (world, hawser, _) = plain_site(&["--dynamic-updates=false", "--drain-timeout=2s"]).await;
    let (old, mut websocket) =
        (hawser.worker_pid().await, hawser.get("ws://a.test/").websocket().await);
    world.apply(world.ingress("b").prefix("b.test/", "web")).await;
    until_equal("whether the busy WebSocket echoes", false, async || websocket.echoes().await)
        .await;
    until_equal("whether the old worker runs", false, async || process::is_running(old)).await;
}

#[tokio::test]
async fn after_a_failed_reload_the_next_keeps_the_listeners_and_the_drain_waits_for_old_workers() {
    let (world, mut hawser, _) = plain_site(&["--dynamic-updates=false"]).await;
    let (listeners, first) = (process::listening_sockets(hawser.http_port), hawser.master_pid());
    let mut websocket = hawser.get("ws://a.test/").websocket().await;
    assert!(hawser.master_socket().ask("reload").await.starts_with("Success=0"));
    world.apply(world.ingress("b").prefix("b.test/", "web")).await;
    hawser.get("http://b.test/").until("web").await;
    assert_eq!(process::listening_sockets(hawser.http_port), listeners);

    let second = hawser.worker_pid().await;
    hawser.signal(Signal::TERM);
    until_equal("whether the new worker runs", false, async || process::is_running(second)).await;
    assert!(websocket.echoes().await);
    drop(websocket);
    assert_eq!(hawser.exit().await.code(), Some(0));
    assert!(!process::is_running(first));
}
