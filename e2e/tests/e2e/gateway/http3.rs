//! HTTP/3 on the ports of a Gateway's own Service.

use hawser_e2e::certificates::{Authority, Pair};
use hawser_e2e::client::Sessions;
use hawser_e2e::expectation::expect_all;
use hawser_e2e::gateway::{Gateways, listener};
use hawser_e2e::objects::{config_map, tls_secret};
use hawser_e2e::pod::AUTHORITY;
use hawser_e2e::wait::until_equal;
use hawser_e2e::{Pod, World};
use serde_json::{Value, json};

use super::routes::{ending_tls, open, route, to};
use crate::http3::is_udp_port_free;

const ADVERTISED: &str = r#"GET https://a.test/ -> web | < Alt-Svc: h3=":443"; ma=86400"#;
const NOT_ADVERTISED: &str = "GET https://a.test/ -> web | < Alt-Svc:";

/// A route of the Gateway `front` to the Service `web`, and the Secret `any`.
async fn site(world: &World) -> (Gateways<'_>, Pod) {
    let gateways = Gateways::new(world).await;
    world.apply(tls_secret("any", &Pair::new("any", &["a.test"]))).await;
    world.apply(route("HTTPRoute", "site", &[], &[to("web")])).await;
    (gateways, world.app("web").await)
}

async fn until_service_has(gateways: &Gateways<'_>, names: &[&str]) {
    until_equal("the Service's ports", names.join(" "), async || {
        let ports = gateways.service("front").await["spec"]["ports"].take();
        let mut names =
            Vec::from_iter(ports.as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap()));
        names.sort();
        names.join(" ")
    })
    .await
}

fn checking_clients(config_map: &str) -> Value {
    let references = json!([{"group": "", "kind": "ConfigMap", "name": config_map}]);
    json!({"frontend": {"default": {"validation": {"caCertificateRefs": references}}}})
}

#[tokio::test]
async fn an_https_port_has_http3_unless_a_udp_or_a_tls_listener_shares_its_number() {
    let world = World::new().await;
    let (gateways, _pod) = site(&world).await;
    let mut hawser = gateways.hawser(&["--enable-http3"]).await;
    let https = ending_tls("HTTPS", "", "any");
    open(&gateways, &mut hawser, &[listener("HTTP", 80), https.clone()]).await;
    assert_eq!(gateways.udp_port("front", 443).await, hawser.https_port);
    let lines = [
        ADVERTISED,
        "GET https://a.test/ | http3 -> web | certificate any | > X-Forwarded-For: 192.0.2.10",
        "GET https://a.test/ | http3 | from 2001:db8::7 -> web",
        "GET http://a.test/ -> web | < Alt-Svc:",
    ];
    expect_all(&hawser, &lines).await;

    open(&gateways, &mut hawser, &[https.clone(), listener("UDP", 443)]).await;
    until_service_has(&gateways, &["https-443", "udp-443"]).await;
    expect_all(&hawser, &[NOT_ADVERTISED]).await;

    open(&gateways, &mut hawser, std::slice::from_ref(&https)).await;
    until_service_has(&gateways, &["http3-443", "https-443"]).await;
    expect_all(&hawser, &[ADVERTISED]).await;

    let mut passing = listener("TLS", 443);
    (passing["hostname"], passing["tls"]) = ("pass.test".into(), json!({"mode": "Passthrough"}));
    open(&gateways, &mut hawser, &[https, passing]).await;
    until_service_has(&gateways, &["tls-443"]).await;
    // The socket that the Gateway has given up still listens, for its next owner.
    expect_all(&hawser, &["GET https://a.test/ | http3 -> error"]).await;
    hawser.https_port = gateways.port("front", 443).await;
    expect_all(&hawser, &[NOT_ADVERTISED]).await;
    assert!(is_udp_port_free(hawser.https_port));
    assert_eq!(hawser.loads().await, 1.0);
}

#[tokio::test]
async fn clients_are_checked_over_http3_on_open_connections_and_in_resumed_sessions_too() {
    let world = World::new().await;
    let (gateways, _pod) = site(&world).await;
    let mut hawser = gateways.hawser(&["--enable-http3"]).await;
    let mut gateway = open(&gateways, &mut hawser, &[ending_tls("HTTPS", "", "any")]).await;
    let anonymous = hawser.get("https://a.test/").http3();
    anonymous.until("web").await;
    let mut unchecked = anonymous.connect().await.unwrap();
    assert_eq!(unchecked.send(&anonymous).await.unwrap().status, 200);

    world.apply(config_map("clients", &[("ca.crt", &AUTHORITY.pem())])).await;
    gateway["spec"]["tls"] = checking_clients("clients");
    world.apply(gateway).await;
    let lines = [
        "GET https://a.test/ | http3 -> error",
        "GET https://a.test/ | http3 | cert other -> error",
        "GET https://a.test/ | http3 | cert good -> web",
    ];
    expect_all(&hawser, &lines).await;
    assert_eq!(unchecked.send(&anonymous).await.unwrap().status, 421);

    let (sessions, next) = (Sessions::default(), Authority::new("next"));
    let known = anonymous.clone().identity(&AUTHORITY.issue("client", &[])).resuming(&sessions);
    assert_eq!(known.outcome().await, "web");
    assert!(sessions.count() > 0);
    world.apply(config_map("clients", &[("ca.crt", &next.pem())])).await;
    anonymous.identity(&next.issue("client", &[])).until("web").await;
    let refused = known.try_send().await;
    assert!(refused.is_err(), "{refused:?}");
}

#[tokio::test]
async fn behind_the_proxy_protocol_a_gateway_has_no_http3() {
    let world = World::new().await;
    let (gateways, _pod) = site(&world).await;
    let mut hawser = gateways.hawser(&["--enable-http3", "--gateway-proxy-protocol"]).await;
    open(&gateways, &mut hawser, &[ending_tls("HTTPS", "", "any")]).await;
    hawser.logs(&["WARN", "--enable-http3 has no effect on the Gateways' ports"]).await;
    until_service_has(&gateways, &["https-443"]).await;
    let header = b"PROXY TCP4 192.0.2.7 192.0.2.1 5000 443\r\n";
    let reply = hawser.get("https://a.test/").preface(header).until("web").await;
    assert_eq!(reply.header("alt-svc"), None);
    assert!(is_udp_port_free(hawser.https_port));
}
