//! What is particular to HTTP/3. Other files run their own tests over it, with `also_over_http3!`.

use hawser_e2e::certificates::{Authority, Pair};
use hawser_e2e::client::Sessions;
use hawser_e2e::expectation::expect_all;
use hawser_e2e::objects::{config_map, tls_secret};
use hawser_e2e::pod::AUTHORITY;
use hawser_e2e::process::Signal;
use hawser_e2e::wait::until_equal;
use hawser_e2e::{Hawser, World, free_ports};

use crate::client_certificates::protect;
use crate::forwarding::plain_site;
use crate::guarantees::{reload, send_unless_told_to_go};

const ON: &str = "--enable-http3";
const LONG_DRAIN: &str = "--drain-timeout=10m";

pub fn is_udp_port_free(port: u16) -> bool {
    std::net::UdpSocket::bind(("0.0.0.0", port)).is_ok()
}

async fn until_quic_is_closed(hawser: &Hawser) {
    until_equal("the UDP port being free", true, async || is_udp_port_free(hawser.https_port)).await
}

#[tokio::test]
async fn http3_is_served_and_advertised_at_the_port_that_the_client_used() {
    let (world, hawser, _pod) = plain_site(&[ON]).await;
    let snippet = ("server-snippet", "ssl_protocols TLSv1.2;");
    world.apply(world.ingress("old").prefix("old.test/", "web").annotated_with(&[snippet])).await;
    let snippet = ("configuration-snippet", r#"more_set_headers "Alt-Svc: clear";"#);
    world.apply(world.ingress("tcp").prefix("tcp.test/", "web").annotated_with(&[snippet])).await;
    let lines = [
        "GET https://tcp.test/ -> web | < Alt-Svc: clear",
        "GET https://old.test/ -> web | < Alt-Svc:",
        "GET https://old.test/ | http3 -> error",
        r#"GET https://a.test/ -> web | < Alt-Svc: h3=":443"; ma=86400"#,
        r#"GET https://a.test:30443/ | http2 -> web | < Alt-Svc: h3=":30443"; ma=86400"#,
        r#"GET https://a.test/ | x-reply: Alt-Svc: h3=":8080" -> web | < Alt-Svc: h3=":443"; *"#,
        r#"GET https://unknown.test/ -> 404 | < Alt-Svc: h3=":443"; *"#,
        "GET https://a.test:99999/ -> web | < Alt-Svc:",
        "GET http://a.test/ -> web | < Alt-Svc:",
        "GET https://a.test/ | http3 -> web | > X-Forwarded-For: 192.0.2.10 | > X-Forwarded-Proto: https | > X-Forwarded-Port: 443",
        "GET https://a.test/ | http3 | from 2001:db8::7 -> web | > X-Real-IP: 2001:db8::7",
        "GET https://a.test/ | http3 | x-pad: 3000000 -> web",
        "POST https://a.test/upload | http3 | body 1048576 -> web | body 1048576",
    ];
    expect_all(&hawser, &lines).await;
    hawser.logs_access(&["POST /upload HTTP/3.0", " 200 "]).await;
}

#[tokio::test]
async fn without_the_flag_nothing_is_advertised_and_no_udp_port_is_open() {
    let (_world, hawser, _pod) = plain_site(&[]).await;
    expect_all(&hawser, &["GET https://a.test/ -> web | < Alt-Svc:"]).await;
    assert!(is_udp_port_free(hawser.https_port));
}

#[tokio::test]
async fn no_header_lets_a_body_past_its_limit() {
    let (_world, hawser, _pod) = plain_site(&[ON]).await;
    let too_large = hawser.get("https://a.test/").http3().post(2 << 20);
    assert_eq!(too_large.send().await.status, 413);
    assert_eq!(too_large.clone().streamed().method("GET").send().await.status, 413);
    for (name, value) in [
        ("upgrade", "websocket"),
        ("content-length", "1"),
        ("content-length", "0"),
        ("transfer-encoding", "chunked"),
        ("content-type", "application/grpc"),
    ] {
        // HAProxy resets the stream of a malformed request.
        if let Ok(reply) = too_large.clone().streamed().header(name, value).try_send().await {
            assert!([400, 413].contains(&reply.status), "{name}: {value}: {reply:?}");
        }
    }
    expect_all(&hawser, &["POST https://a.test/ | http3 | streamed 9 -> web | body 9"]).await;
}

#[tokio::test]
async fn a_certificate_counts_only_for_the_host_that_asked_for_it() {
    let world = World::new().await;
    let (_pod, other) = (world.app("web").await, Authority::new("Other"));
    world.apply(tls_secret("tls", &Pair::new("shared", &["*.test"]))).await;
    protect(&world, "bank.test", &[("ca.crt", AUTHORITY.pem().as_bytes())]).await;
    protect(&world, "shop.test", &[("ca.crt", other.pem().as_bytes())]).await;
    for tickets in ["false", "true"] {
        let hawser = world.hawser_with(&[("ssl-session-tickets", tickets)], &[ON]).await;
        let lines = [
            "GET https://bank.test/ | http3 | cert good -> web | certificate shared",
            "GET https://bank.test/ | http3 | cert good | sni shop.test -> 421",
            "GET https://bank.test/ | http3 | cert good | sni 192.0.2.1 -> 400",
        ];
        expect_all(&hawser, &lines).await;

        let (sessions, shopper) = (Sessions::default(), other.issue("shopper", &[]));
        let ask = |url| hawser.get(url).http3().identity(&shopper).resuming(&sessions);
        for _ in 0..2 {
            assert_eq!(ask("https://shop.test/").outcome().await, "web");
        }
        assert!(sessions.count() > 0);
        assert_eq!(ask("https://bank.test/").outcome().await, "400", "tickets: {tickets}");
    }
}

#[tokio::test]
async fn a_replaced_worker_hands_over_the_clients_address_and_certificate() {
    let world = World::new().await;
    let _pod = world.app("web").await;
    protect(&world, "a.test", &[("ca.crt", AUTHORITY.pem().as_bytes())]).await;
    // In so long a time, hardly any connection is told to leave before its next request.
    let hawser = world.hawser_with(&[], &[ON, "--drain-timeout=24h"]).await;
    let anonymous = hawser.get("https://a.test/").http3().from("192.0.2.7");
    let known = anonymous.clone().identity(&AUTHORITY.issue("ada", &[]));
    let forged = anonymous.header("x-hawser-handshake", "a.test|1|0|||");
    let too_large = known.clone().post(2 << 20).streamed();
    let mut open = Vec::new();
    for (request, status) in [(&known, 200), (&known, 200), (&forged, 400), (&too_large, 413)] {
        let mut connection = request.connect().await.unwrap();
        assert_eq!(connection.send(request).await.unwrap().status, status);
        open.push((connection, request, status));
    }
    reload(&world, &hawser).await;

    let mut echoes = Vec::new();
    for (mut connection, request, status) in open {
        let Some(reply) = send_unless_told_to_go(&mut connection, request).await else { continue };
        assert_eq!(reply.status, status);
        echoes.extend((status == 200).then(|| reply.echo()));
    }
    let got = ["ssl-client-subject-dn", "x-real-ip", "x-forwarded-proto"];
    let got = got.map(|name| echoes[0].header(name).unwrap());
    assert_eq!(got, ["CN=ada", "192.0.2.7", "https"]);
}

#[tokio::test]
async fn a_host_that_is_passed_through_is_not_advertised_and_gets_421() {
    let (world, hawser, _pod) = plain_site(&[ON, "--enable-ssl-passthrough"]).await;
    let _behind = world.at_cluster_ip("web", 80).await;
    let passed = world.ingress("b").prefix("b.test/", "web");
    world.apply(passed.annotated("ssl-passthrough", "true")).await;
    let lines = [
        "GET https://b.test/ -> web-ip | certificate pod.test | < Alt-Svc:",
        "GET https://b.test/ | http3 -> 421 | < Alt-Svc:",
        "GET https://B.test.:443/ | http3 | sni a.test -> 421",
        "GET https://b.test/ | sni a.test -> web | < Alt-Svc:",
        r#"GET https://a.test/ -> web | < Alt-Svc: h3=":443"; *"#,
        "GET https://a.test/ | http3 -> web",
    ];
    expect_all(&hawser, &lines).await;
    hawser.logs_access(&["HTTP/3.0", " 421 ", "host=b.test", "reason=misdirected"]).await;
}

#[tokio::test]
async fn the_proxy_protocol_or_the_lack_of_tls_13_turns_http3_off_with_a_warning() {
    let world = World::new().await;
    let _pod = world.app("web").await;
    world.apply(world.ingress("a").prefix("a.test/", "web")).await;
    let hawser = world.hawser_with(&[], &[ON]).await;
    let request = hawser.get("https://a.test/");
    let behind_balancer = request.clone().preface(b"PROXY TCP4 192.0.2.7 192.0.2.1 5000 443\r\n");
    for (setting, over_tcp) in [
        (("use-proxy-protocol", "true"), &behind_balancer),
        (("ssl-protocols", "TLSv1.2"), &request),
    ] {
        world.apply(config_map("settings", &[setting])).await;
        hawser.logs(&["WARN", "--enable-http3 has no effect", setting.0]).await;
        assert_eq!(over_tcp.until("web").await.header("alt-svc"), None);
        until_quic_is_closed(&hawser).await;

        world.apply(config_map("settings", &[])).await;
        request.clone().http3().until("web").await;
    }
}

#[tokio::test]
async fn a_request_in_flight_outlives_a_reload_and_its_connection_gets_the_new_rules() {
    let world = World::new().await;
    let pod = world.app("web").await;
    let site = world.ingress("a").prefix("a.test/", "web");
    world.apply(site.clone()).await;
    let hawser = world.hawser_with(&[], &[ON, LONG_DRAIN]).await;
    let request = hawser.get("https://a.test/").http3();
    let mut open = request.connect().await.unwrap();
    assert_eq!(open.send(&request).await.unwrap().outcome(), "web");
    let over_tcp = hawser.get("https://a.test/");
    let mut kept_alive = over_tcp.connect().await.unwrap();
    kept_alive.send(&over_tcp).await.unwrap();
    let held = request.clone().header("x-hold", "1").header("x-pad", "1000000");
    let in_flight = tokio::spawn(async move { held.outcome().await });
    pod.wait_until_holding(1).await;

    reload(&world, &hawser).await;
    world.apply(site.annotated("whitelist-source-range", "192.0.2.0/24")).await;
    request.until("403").await;
    let reply = send_unless_told_to_go(&mut open, &request).await;
    assert!(reply.is_none_or(|reply| reply.status == 403));
    let reply = kept_alive.send(&over_tcp).await.unwrap();
    assert_eq!((reply.status, reply.header("connection")), (403, Some("close")));
    pod.release();
    assert_eq!(in_flight.await.unwrap(), "web");
}

#[tokio::test]
async fn a_route_that_opts_out_is_not_advertised_by_a_replaced_worker() {
    let world = World::new().await;
    let _pod = world.app("web").await;
    let site = world.ingress("a").prefix("a.test/", "web");
    world
        .apply(site.annotated("configuration-snippet", "more_set_headers 'Alt-Svc: clear';"))
        .await;
    let hawser = world.hawser_with(&[], &[ON, LONG_DRAIN]).await;
    let request = hawser.get("https://a.test/");
    let mut open = request.connect().await.unwrap();
    assert_eq!(open.send(&request).await.unwrap().header("alt-svc"), Some("clear"));
    reload(&world, &hawser).await;
    assert_eq!(open.send(&request).await.unwrap().header("alt-svc"), Some("clear"));
}

#[tokio::test]
async fn a_shutdown_waits_for_open_requests_and_not_for_idle_connections() {
    let (_world, mut hawser, pod) = plain_site(&[ON, LONG_DRAIN]).await;
    let request = hawser.get("https://a.test/").http3();
    let mut idle = request.connect().await.unwrap();
    idle.send(&request).await.unwrap();
    let held = request.clone().header("x-hold", "1").header("x-pad", "1000000");
    let in_flight = tokio::spawn(async move { held.outcome().await });
    pod.wait_until_holding(1).await;
    hawser.signal(Signal::TERM);
    until_equal("new connections being refused", true, async || request.open().await.is_err())
        .await;
    pod.release();
    assert_eq!(in_flight.await.unwrap(), "web");
    assert_eq!(hawser.exit().await.code(), Some(0));
}

#[tokio::test]
async fn a_shutdown_waits_for_a_response_that_a_slow_client_has_yet_to_take() {
    let (_world, mut hawser, _pod) = plain_site(&[ON, LONG_DRAIN]).await;
    let download = hawser.get("https://a.test/").http3().header("x-pad", "40000").reading_slowly();
    let download = tokio::spawn(async move { download.outcome().await });
    hawser.logs_access(&[" 200 "]).await;
    hawser.stop().await;
    assert_eq!(download.await.unwrap(), "web");
}

#[tokio::test]
async fn a_udp_service_cannot_have_the_port_of_http3() {
    let world = World::new().await;
    let port = free_ports(1);
    let entry = (&*port.to_string(), &*format!("{}/dns:53", world.name));
    world.apply(config_map("udp", &[entry])).await;
    let services = format!("--udp-services-configmap={}/udp", world.name);
    let mut hawser = world.hawser(&[ON, &services, &format!("--https-port={port}")]).await;
    hawser.https_port = port;
    world.warned("udp", &["--enable-http3 uses the port"]).await;
    expect_all(&hawser, &["GET https://a.test/ | http3 -> 404"]).await;
}

#[tokio::test]
async fn an_haproxy_without_quic_or_a_busy_udp_port_ends_start_up_with_one_clear_line() {
    let world = World::new().await;
    let built_with = |name: &str, features: &str| {
        let path = world.folder.path().join(name);
        let script = format!("#!/bin/sh\necho HAProxy version 3.4.7 Feature list : {features}\n");
        hawser_e2e::program::write(&path, &script);
        format!("--haproxy={}", path.display())
    };
    let busy = free_ports(1);
    let _holder = std::net::UdpSocket::bind(("0.0.0.0", busy)).unwrap();
    for (flag, words) in [
        (built_with("none", "-QUIC -QUIC_OPENSSL_COMPAT"), "--enable-http3 needs"),
        (built_with("limited", "+QUIC +QUIC_OPENSSL_COMPAT"), "--enable-http3 needs"),
        (format!("--https-port={busy}"), "cannot listen on UDP port"),
    ] {
        let mut hawser = world.launch(&[ON, "--log-level=warn", &flag]).spawn();
        assert_eq!(hawser.exit().await.code(), Some(1), "{flag}");
        let log = hawser.log();
        assert!(log.lines().count() == 1 && log.contains(words), "{flag}: {log}");
    }
}
