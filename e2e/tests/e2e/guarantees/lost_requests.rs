//! A request is served if it can be, and otherwise gets a status, a log line and a count.

use std::time::Duration;

use hawser_e2e::client::Request;
use hawser_e2e::objects::{config_map, service, slice_at};
use hawser_e2e::pod::{PORT, traced, unused_address};
use hawser_e2e::process::Signal;
use hawser_e2e::wait::until_equal;
use hawser_e2e::{Pod, World, free_ports};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpSocket};

use crate::forwarding::plain_site;

/// Sends `request` after another on the same connection, so that the pod's connection is reused.
async fn outcome_when_the_pod_closes(request: Request) -> String {
    let mut connection = request.connect().await.unwrap();
    assert_eq!(connection.send(&request).await.unwrap().outcome(), "web");
    let request = request.header("x-hang-up-if-reused", "1");
    connection.send(&request).await.map_or_else(|error| error.to_string(), |it| it.outcome())
}

#[tokio::test]
async fn a_request_on_a_connection_that_the_pod_closes_is_sent_again() {
    for (method, bytes) in [("GET", 0), ("PUT", 100), ("DELETE", 0)] {
        let (_world, hawser, _pod) = plain_site(&[]).await;
        let request = hawser.get("http://a.test/").post(bytes).method(method);
        assert_eq!(outcome_when_the_pod_closes(request).await, "web", "{method}");
    }
}

#[tokio::test]
async fn a_request_that_cannot_be_sent_again_gets_a_502_that_is_logged_and_counted() {
    let (_world, hawser, _pod) = plain_site(&[]).await;
    let mut failures = 0.0;
    for (at, (method, bytes)) in
        [("POST", 0), ("POST", 100), ("PATCH", 100), ("POST", 20_000), ("PUT", 200_000)]
            .into_iter()
            .enumerate()
    {
        for url in [format!("http://a.test/{at}"), format!("https://a.test/{at}/h2")] {
            let request = hawser.get(&url).post(bytes).method(method);
            let request = if url.ends_with("h2") { request.http2() } else { request };
            let outcome = outcome_when_the_pod_closes(request).await;
            // A long upload may get a connection of its own, which the pod does not close.
            if bytes < 1000 || outcome != "web" {
                assert_eq!(outcome, "502", "{method} {url}");
                hawser
                    .logs_access(&[
                        &format!("{} HTTP", url.split_once(".test").unwrap().1),
                        " 502 ",
                    ])
                    .await;
                failures += 1.0;
            }
        }
    }
    let counted =
        async || hawser.metric(r#"hawser_proxy_errors_total{reason="backend_reset"}"#).await;
    until_equal("the count", failures, counted).await;
}

#[tokio::test]
async fn a_post_is_sent_twice_only_with_retry_non_idempotent() {
    let world = World::new().await;
    let _pod = world.app("web").await;
    world.apply(world.ingress("a").prefix("a.test/", "web")).await;
    for (setting, tries) in [("false", 1), ("true", 3)] {
        let hawser = world.hawser_with(&[("retry-non-idempotent", setting)], &[]).await;
        let trace = format!("{}-{setting}", world.name);
        let post = hawser.get("http://a.test/").post(10).header("x-hang-up", "1");
        assert_eq!(post.header("x-trace", &trace).outcome().await, "502");
        assert_eq!(traced(&trace).len(), tries);
    }
}

#[tokio::test]
async fn a_response_that_is_not_http_causes_a_retry_only_with_invalid_header() {
    let (world, address) = (World::new().await, unused_address());
    let listener = TcpListener::bind((address, PORT)).await.unwrap();
    tokio::spawn(async move {
        while let Ok((mut stream, _)) = listener.accept().await {
            let _ = stream.read(&mut [0; 4096]).await;
            let _ = stream.write_all(b"HTTP/1.1 200 OK\r\nbad name: 1\r\n\r\n").await;
        }
    });
    world.apply_all([service("web"), slice_at("web", [address])]).await;
    world.apply(world.ingress("a").prefix("a.test/", "web")).await;
    let asking = world.ingress("b").prefix("b.test/", "web");
    world.apply(asking.annotated("proxy-next-upstream", "invalid_header")).await;
    let hawser = world.hawser(&[]).await;
    for (host, retries) in [("a.test", 0), ("b.test", 2)] {
        assert_eq!(hawser.get(&format!("http://{host}/")).outcome().await, "502");
        hawser.logs_access(&[&format!("host={host}"), &format!("retries={retries}")]).await;
    }
}

#[tokio::test]
async fn an_idle_connection_to_a_pod_is_closed_after_upstream_keepalive_timeout() {
    let world = World::new().await;
    let pod = world.app("web").await;
    world.apply(world.ingress("a").prefix("a.test/", "web")).await;
    let lasting = world.hawser_with(&[("upstream-keepalive-timeout", "3600")], &[]).await;
    lasting.get("http://a.test/").until("web").await;
    let other = world.neighbour().await;
    other.apply(config_map("short", &[("upstream-keepalive-timeout", "20")])).await;
    let short = world.hawser(&[&format!("--configmap={}/short", other.name)]).await;
    short.get("http://a.test/").until("web").await;
    // That takes longer than HAProxy's own default, so the other connection shows its setting too.
    until_equal("the pod's connections", 1, async || pod.open_connections()).await;
    drop(short);
    assert_eq!(pod.open_connections(), 1);
}

/// The frames of an HTTP/2 connection that asks `a.test` for this many bytes of padding.
fn http2_download(pad: usize) -> Vec<u8> {
    let pad = pad.to_string();
    // GET, http and `/` from HPACK's table, and then the authority and one header as literals.
    let block =
        [b"\x82\x86\x84\x01\x06a.test\x00\x05x-pad", &[pad.len() as u8][..], pad.as_bytes()]
            .concat();
    let (settings, headers) =
        ([0, 0, 0, 4, 0, 0, 0, 0, 0], [0, 0, block.len() as u8, 1, 5, 0, 0, 0, 1]);
    [b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", &settings[..], &headers, &block].concat()
}

#[tokio::test]
async fn the_drain_waits_for_a_response_that_still_lies_in_a_socket() {
    const WINDOW_UPDATE: [u8; 13] = [0, 0, 4, 8, 0, 0, 0, 0, 0, 0, 0, 0, 1];
    const PAD: usize = 50_000;
    let (_world, mut hawser, _pod) = plain_site(&[]).await;
    let socket = TcpSocket::new_v4().unwrap();
    socket.set_recv_buffer_size(2048).unwrap();
    let mut stream = socket.connect(([127, 0, 0, 1], hawser.http_port).into()).await.unwrap();
    stream.write_all(&http2_download(PAD)).await.unwrap();
    hawser.logs_access(&[" 200 "]).await;
    hawser.signal(Signal::TERM);

    let (mut buffer, mut spaces) = ([0; 1000], 0);
    let mut slow_link = tokio::time::interval(Duration::from_millis(100));
    while spaces < PAD {
        slow_link.tick().await;
        let read = stream.read(&mut buffer).await.unwrap();
        assert!(read > 0, "only {spaces} bytes arrived");
        spaces += buffer[..read].iter().filter(|byte| **byte == b' ').count();
        // A closed socket answers this with a reset, which destroys what it has not yet sent.
        let _ = stream.write_all(&WINDOW_UPDATE).await;
    }
    assert_eq!(hawser.exit().await.code(), Some(0));
}

fn with_auth(world: &World, service: &str, auth: &Pod) -> hawser_e2e::objects::Ingress {
    let url = format!("http://{}:{PORT}/", auth.ip);
    world.ingress("a").prefix("a.test/", service).annotated("auth-url", &url)
}

#[tokio::test]
async fn a_request_that_waits_for_auth_keeps_its_backend_while_the_ingress_moves_on() {
    let world = World::new().await;
    let (_pods, auth) = (world.apps(["web", "next", "marker"]).await, Pod::start("auth").await);
    world.apply(with_auth(&world, "web", &auth)).await;
    let hawser = world.hawser(&[]).await;
    let admitted = hawser.get("http://a.test/").header("x-auth-status", "200");
    let held = admitted.clone().header("x-auth-hold", "1");
    let waiting = tokio::spawn(async move { held.outcome().await });
    auth.wait_until_holding(1).await;
    world.apply(with_auth(&world, "next", &auth)).await;
    admitted.until("next").await;
    // A slow request elsewhere outlasts the time after which an unused backend is deleted.
    assert_eq!(admitted.header("x-delay", "6000").outcome().await, "next");
    auth.release();
    assert_eq!(waiting.await.unwrap(), "web");
}

#[tokio::test]
async fn haproxy_starts_with_many_tcp_ports_under_a_low_descriptor_limit() {
    let world = World::new().await;
    let _pod = world.app("web").await;
    let (first, target) = (free_ports(60), format!("{}/web:80", world.name));
    let ports = Vec::from_iter((first..first + 60).map(|port| port.to_string()));
    let entries = Vec::from_iter(ports.iter().map(|port| (port.as_str(), target.as_str())));
    world.apply(config_map("tcp", &entries)).await;
    let launch = world.launch(&[&format!("--tcp-services-configmap={}/tcp", world.name)]);
    let _hawser = launch.under(&["prlimit", "--nofile=1024:2048"]).ready().await;
    Request::new(([127, 0, 0, 1], first + 59).into(), 0, "http://any.test/").until("web").await;
}

#[tokio::test]
async fn an_emptied_state_folder_is_filled_again() {
    let world = World::new().await;
    let (_pod, auth) = (world.app("web").await, Pod::start("auth").await);
    world.apply(with_auth(&world, "web", &auth)).await;
    let hawser = world.hawser(&[]).await;
    std::fs::remove_dir_all(hawser.state_dir()).unwrap();
    let admitted = hawser.get("http://a.test/").header("x-auth-status", "200");
    admitted.clone().until("web").await;
    admitted.post(10).streamed().until("web").await;
    world.apply(world.ingress("b").prefix("b.test/", "web")).await;
    hawser.get("http://b.test/").until("web").await;
    hawser.logs_access(&["POST / ", " 200 "]).await;
}
