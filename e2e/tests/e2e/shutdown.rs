use hawser_e2e::World;
use hawser_e2e::api_proxy::{ApiProxy, Fault};
use hawser_e2e::process::{self, Signal};
use hawser_e2e::wait::until_equal;

use crate::forwarding::plain_site;

#[tokio::test]
async fn during_the_grace_period_probes_fail_while_traffic_and_changes_go_on() {
    let (world, hawser, _) = plain_site(&["--shutdown-grace-period=10m"]).await;
    let request = hawser.get("http://a.test/");
    let mut kept = request.connect().await.unwrap();
    assert_eq!(kept.send(&request).await.unwrap().header("connection"), None);
    hawser.signal(Signal::TERM);
    hawser.probe("/readyz").until("503").await;
    hawser.get("http://10.0.0.1/healthz").until("503").await;
    let last = kept.send(&request).await.unwrap();
    assert_eq!((last.outcome().as_str(), last.header("connection")), ("web", Some("close")));
    assert_eq!(hawser.probe("/healthz").outcome().await, "200");
    world.apply(world.ingress("b").prefix("b.test/", "web")).await;
    hawser.get("http://b.test/").until("web").await;
    assert!(hawser.get("ws://a.test/").websocket().await.echoes().await);
}

#[tokio::test]
async fn open_requests_finish_and_idle_connections_do_not_delay_the_exit() {
    let (_world, mut hawser, pod) =
        plain_site(&["--shutdown-grace-period=1", "--drain-timeout=10m"]).await;
    let (request, master) = (hawser.get("https://a.test/"), hawser.master_pid());
    let mut idle =
        [request.connect().await.unwrap(), request.clone().http2().connect().await.unwrap()];
    for connection in &mut idle {
        connection.send(&request).await.unwrap();
    }
    let slow = hawser.get("http://a.test/slow").header("x-hold", "1");
    let slow = tokio::spawn(async move { slow.outcome().await });
    pod.wait_until_holding(1).await;
    hawser.signal(Signal::TERM);
    until_equal("new connections being refused", true, async || request.open().await.is_err())
        .await;
    // Long enough for a drain that overlooked the request to have ended.
    tokio::time::sleep(std::time::Duration::from_secs(2)).await;
    pod.release();
    assert_eq!(slow.await.unwrap(), "web");
    let released = std::time::Instant::now();
    assert_eq!(hawser.exit().await.code(), Some(0));
    assert!(released.elapsed().as_secs() < 60, "it waited for the keep-alive timeout");
    assert!(hawser.access_log().contains("GET /slow") && !process::is_running(master));
}

#[tokio::test]
async fn the_drain_timeout_ends_what_will_not_finish() {
    let (_world, mut hawser, _) = plain_site(&["--drain-timeout=1s"]).await;
    let mut websocket = hawser.get("ws://a.test/").websocket().await;
    hawser.stop().await;
    assert!(!websocket.echoes().await);
}

#[tokio::test]
async fn a_stop_before_the_first_list_is_clean() {
    let world = World::new().await;
    let api = ApiProxy::start(&world).await;
    api.inject(&["GET"], Fault::Hold);
    let mut hawser = world.launch(&[&api.flag()]).spawn();
    hawser.probe("/healthz").until("200").await;
    hawser.stop().await;
}
