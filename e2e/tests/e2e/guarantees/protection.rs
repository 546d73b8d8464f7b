//! Protection holds across reloads and changes of trust, and what cannot be applied is closed.

use hawser_e2e::World;
use hawser_e2e::certificates::{Authority, Pair};
use hawser_e2e::expectation::expect_all;
use hawser_e2e::objects::{slice, tls_secret};
use hawser_e2e::{Pod, eventually};

use super::{reload, send_unless_told_to_go};
use crate::client_certificates::protect;

also_over_http3![
    a_connection_to_a_replaced_worker_gets_the_new_rules_and_pods,
    a_verdict_does_not_outlive_the_trust_that_gave_it(mode),
];

#[tokio::test]
async fn a_connection_to_a_replaced_worker_gets_the_new_rules_and_pods() {
    let world = World::new().await;
    let (old_pod, new_pod) = (world.app("web").await, Pod::start("new").await);
    let site = |host: &str| world.ingress(host).prefix(&format!("{host}/"), "web");
    world.apply_all([site("a.test").into(), site("b.test").into()]).await;
    let hawser = world.hawser_with(&[], &[]).await;
    let mut open = Vec::new();
    for (host, expected) in [("a.test", "403"), ("b.test", "new")] {
        let [plain, secure] = ["http", "https"].map(|it| hawser.get(&format!("{it}://{host}/")));
        for request in [plain.clone(), plain.post(9).streamed(), secure.clone(), secure.http2()] {
            let mut connection = request.connect().await.unwrap();
            assert_eq!(connection.send(&request).await.unwrap().outcome(), "web");
            open.push((connection, request, expected));
        }
    }
    let mut tunnel = hawser.get("http://a.test/").websocket().await;
    let held = hawser.get("http://a.test/").header("x-hold", "1");
    let in_flight = tokio::spawn(async move { held.outcome().await });
    old_pod.wait_until_holding(1).await;

    reload(&world, &hawser).await;
    world.apply(site("a.test").annotated("whitelist-source-range", "192.0.2.0/24")).await;
    world.apply(slice("web", [&new_pod])).await;
    hawser.serves(&[("http://a.test/", "403"), ("http://b.test/", "new")]).await;
    for (mut connection, request, expected) in open {
        if let Some(reply) = send_unless_told_to_go(&mut connection, &request).await {
            assert_eq!(reply.outcome(), expected, "{request:?}");
        }
    }
    old_pod.release();
    assert_eq!(in_flight.await.unwrap(), "web");
    assert!(tunnel.echoes().await);
}

#[tokio::test]
async fn a_replaced_worker_hands_over_the_clients_address_and_certificate() {
    let world = World::new().await;
    let (_pod, authority) = (world.app("web").await, Authority::new("Clients"));
    protect(&world, "a.test", &[("ca.crt", authority.pem().as_bytes())]).await;
    let hawser = world.hawser_with(&[], &[]).await;
    let anonymous = hawser.get("https://a.test/").from("192.0.2.7");
    let known = anonymous.clone().identity(&authority.issue("ada", &[]));
    let forged = anonymous.header("x-hawser-handshake", "a.test|1|0|||");
    let mut open = Vec::new();
    for request in [known.clone(), known.http2(), forged] {
        open.push((request.connect().await.unwrap(), request));
    }
    reload(&world, &hawser).await;

    let (mut connection, forged) = open.pop().unwrap();
    assert_eq!(connection.send(&forged).await.unwrap().status, 400);
    for (mut connection, request) in open {
        let Some(reply) = send_unless_told_to_go(&mut connection, &request).await else { continue };
        let echo = reply.echo();
        let got = ["ssl-client-subject-dn", "x-real-ip", "x-forwarded-proto", "x-hawser-handshake"];
        let expected = [Some("CN=ada"), Some("192.0.2.7"), Some("https"), None];
        assert_eq!(got.map(|name| echo.header(name)), expected.map(|it| it.map(str::to_owned)));
    }
}

both_ways!(a_verdict_does_not_outlive_the_trust_that_gave_it);

async fn a_verdict_does_not_outlive_the_trust_that_gave_it(mode: &str) {
    let world = World::new().await;
    let _pod = world.app("web").await;
    let (first, second) = (Authority::new("First"), Authority::new("Second"));
    world.apply(tls_secret("tls", &Pair::new("shared", &["*.w.test", "own.test"]))).await;
    for host in ["*.w.test", "own.test"] {
        protect(&world, host, &[("ca.crt", first.pem().as_bytes())]).await;
    }
    let hawser = world.hawser(&[mode]).await;
    for host in ["bank.w.test", "own.test"] {
        let request = hawser.get(&format!("https://{host}/"));
        let old = request.clone().identity(&first.issue("old", &[]));
        let mut open = Vec::new();
        for request in [old.clone(), old.http2()] {
            let mut connection = request.connect().await.unwrap();
            assert_eq!(connection.send(&request).await.unwrap().outcome(), "web");
            open.push((connection, request));
        }
        protect(&world, host, &[("ca.crt", second.pem().as_bytes())]).await;
        request.identity(&second.issue("new", &[])).until("web").await;
        for (mut connection, request) in open {
            let reply = send_unless_told_to_go(&mut connection, &request).await;
            assert!(reply.is_none_or(|reply| reply.status == 421), "{request:?}");
        }
    }
}

#[tokio::test]
async fn a_host_that_checks_clients_serves_its_renewed_certificate_without_a_reload() {
    let world = World::new().await;
    let (_pod, authority) = (world.app("web").await, Authority::new("Clients"));
    protect(&world, "a.test", &[("ca.crt", authority.pem().as_bytes())]).await;
    let hawser = world.hawser(&[]).await;
    let request = hawser.get("https://a.test/").identity(&authority.issue("ada", &[]));
    for name in ["first", "second"] {
        world.apply(tls_secret("tls", &Pair::new(name, &["a.test"]))).await;
        request.until_certificate(name).await;
        request.until("web").await;
    }
    assert_eq!(hawser.loads().await, 1.0);
}

#[tokio::test]
async fn a_protected_rule_that_cannot_be_served_does_not_fall_to_an_open_one() {
    let world = World::new().await;
    let _pod = world.app("web").await;
    let protected = [("use-regex", "true"), ("whitelist-source-range", "192.0.2.0/24")];
    let admin = world.ingress("admin").specific("a.test/../admin", "web");
    world.apply(admin.annotated_with(&protected)).await;
    world.apply(world.ingress("site").prefix("a.test/", "web")).await;
    let hawser = world.hawser(&[]).await;
    hawser.serves(&[("http://a.test/en/admin", "403"), ("http://a.test/en/", "web")]).await;
}

#[tokio::test]
async fn a_canary_is_reached_over_tls_whenever_its_main_route_is() {
    let world = World::new().await;
    let _pods = world.apps(["web", "next"]).await;
    let main = world.ingress("main").prefix("a.test/", "web");
    world.apply_as_oldest(main.annotated("backend-protocol", "AUTO_HTTP")).await;
    let canary = world.ingress("canary").prefix("a.test/", "next");
    world.apply(canary.annotated_with(&[("canary", "true"), ("canary-weight", "100")])).await;
    let lines =
        ["GET https://a.test/ -> next | > :tls: TLS*", "GET http://a.test/ -> next | > :tls:"];
    expect_all(&world.hawser(&[]).await, &lines).await;
}

#[tokio::test]
async fn protection_in_a_snippet_is_applied_or_closes_the_route() {
    let world = World::new().await;
    let _pod = world.app("web").await;
    world.apply(world.ingress("a").prefix("a.test/", "web")).await;
    let firewall = world.ingress("b").prefix("b.test/", "web");
    world.apply(firewall.annotated("modsecurity-snippet", "Include /etc/rules.conf")).await;
    let settings = [("http-snippet", "allow 192.0.2.9;\ndeny all;")];
    let lines = [
        "GET http://a.test/ -> 403",
        "GET http://a.test/ | from 192.0.2.9 -> web",
        "GET http://b.test/ | from 192.0.2.9 -> 503",
    ];
    expect_all(&world.hawser_with(&settings, &[]).await, &lines).await;
}

/// The name of the key that encrypted a TLS 1.2 session ticket, which is the ticket's first line.
async fn ticket_key_name(port: u16) -> Option<String> {
    let mut client = tokio::process::Command::new("openssl");
    client.args(["s_client", "-tls1_2", "-connect", &format!("127.0.0.1:{port}")]);
    let output = client.stdin(std::process::Stdio::null()).output().await.unwrap();
    let text = String::from_utf8_lossy(&output.stdout).into_owned();
    assert!(text.contains("Master-Key"), "{text}");
    Some(text.split_once("TLS session ticket:\n")?.1.lines().next()?.to_owned())
}

#[tokio::test]
async fn session_tickets_are_off_by_default_and_their_keys_rotate() {
    let world = World::new().await;
    assert_eq!(ticket_key_name(world.hawser(&[]).await.https_port).await, None);
    let settings = [("ssl-session-tickets", "true"), ("ssl-session-timeout", "1s")];
    let hawser = world.hawser_with(&settings, &[]).await;
    let first = ticket_key_name(hawser.https_port).await.unwrap();
    eventually("another key is in use", async || {
        let now = ticket_key_name(hawser.https_port).await.unwrap();
        if now == first { Err(now) } else { Ok(()) }
    })
    .await;
    assert_eq!(hawser.loads().await, 1.0);
}

#[tokio::test]
async fn a_request_id_is_a_random_uuid_in_nginxs_form() {
    let (_world, hawser, _pod) = crate::forwarding::plain_site(&[]).await;
    let (mut ever_set, mut always_set) = (0, u128::MAX);
    for _ in 0..64 {
        let id = hawser.get("http://a.test/").send().await.echo().header("x-request-id").unwrap();
        assert_eq!(id.len(), 32);
        let bits = u128::from_str_radix(&id, 16).unwrap();
        (ever_set, always_set) = (ever_set | bits, always_set & bits);
    }
    assert_eq!((ever_set ^ always_set).count_ones(), 122);
}
