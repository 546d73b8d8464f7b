//! `enable-ocsp`, with OpenSSL as the responder and as the client.

use std::net::Ipv4Addr;

use hawser_e2e::certificates::{Authority, Pair};
use hawser_e2e::gateway::{Gateways, listener};
use hawser_e2e::objects::{config_map, secret, tls_secret};
use hawser_e2e::ocsp::{OcspAuthority, staple, until_stapled};
use hawser_e2e::pod::unused_address;
use hawser_e2e::wait::until_equal;
use hawser_e2e::{Hawser, World};
use serde_json::json;
use tokio::net::TcpListener;

const ON: (&str, &str) = ("enable-ocsp", "true");
const UNSTAPLED: &str = "hawser_ocsp_unstapled_certificates";

/// The Ingress and its Secret are named for the host.
async fn serve(world: &World, host: &str, pair: &Pair) {
    let ingress = world.ingress(host).prefix(&format!("{host}/"), "web").tls(host, host);
    world.apply_all([tls_secret(host, pair), ingress.into()]).await;
}

async fn until_unstapled(hawser: &Hawser, count: f64) {
    until_equal("the certificates without a staple", count, async || {
        hawser.metric(UNSTAPLED).await
    })
    .await;
}

#[tokio::test]
async fn every_way_of_serving_a_certificate_gets_its_staple_and_keeps_it_through_a_reload() {
    let (world, mut authority) = (World::new().await, OcspAuthority::new(unused_address()).await);
    let gateways = Gateways::new(&world).await;
    let (default, default_serial) = authority.issue("default.test").await;
    let (of_ingress, ingress_serial) = authority.issue("a.test").await;
    let (checking, checking_serial) = authority.issue("clients.test").await;
    let (of_gateway, gateway_serial) = authority.issue("gateway.test").await;
    let mut responder = authority.respond(60);
    let clients = secret("ca", &[("ca.crt", Authority::new("Clients").pem().as_bytes())]);
    world
        .apply_all([config_map("settings", &[ON]), tls_secret("default", &default), clients])
        .await;
    let flags = [
        format!("--configmap={}/settings", world.name),
        format!("--default-ssl-certificate={}/default", world.name),
    ];
    let hawser = gateways.hawser(&[&flags[0], &flags[1]]).await;

    serve(&world, "a.test", &of_ingress).await;
    let ingress = world.ingress("b").prefix("clients.test/", "web").tls("clients.test", "b");
    let mut https = listener("HTTPS", 443);
    https["tls"] = json!({"certificateRefs": [{"name": "edge"}]});
    world
        .apply_all([
            tls_secret("b", &checking),
            ingress.annotated("auth-tls-secret", "ca").into(),
            tls_secret("edge", &of_gateway),
            gateways.gateway("edge", &[https]),
        ])
        .await;
    let served = [
        (hawser.https_port, "default.test", default_serial),
        (hawser.https_port, "a.test", ingress_serial),
        (hawser.https_port, "clients.test", checking_serial),
        (gateways.port("edge", 443).await, "gateway.test", gateway_serial),
    ];
    for (port, host, serial) in served {
        until_stapled(port, host, serial, "good").await;
        assert!(authority.satisfies_curl(port, host).await, "{host}");
    }
    assert_eq!(hawser.loads().await, 1.0);

    responder.kill().await.unwrap();
    world.apply(config_map("settings", &[ON, ("hsts", "false")])).await;
    until_equal("the loads", 2.0, async || {
        let loads = hawser.loads().await;
        for (port, host, serial) in served {
            assert_eq!(staple(port, host).await.map(|it| it.serial), Some(serial), "{host}");
        }
        loads
    })
    .await;

    world.apply(config_map("settings", &[])).await;
    until_equal("the loads", 3.0, async || hawser.loads().await).await;
    let (port, host) = (hawser.https_port, "a.test");
    until_equal("the staple", None, async || staple(port, host).await).await;
    assert!(!authority.satisfies_curl(port, host).await);
}

#[tokio::test]
async fn a_silent_responder_holds_up_no_certificate_and_staples_follow_when_it_recovers() {
    let (world, mut slow) = (World::new().await, OcspAuthority::new(unused_address()).await);
    let (neighbour, mut quick) =
        (world.neighbour().await, OcspAuthority::new(unused_address()).await);
    let silent = TcpListener::bind(slow.address).await.unwrap();
    let hawser = world.hawser_with(&[ON], &[]).await;
    let mut serials = Vec::new();
    for host in ["a.test", "b.test", "c.test"] {
        let (pair, serial) = slow.issue(host).await;
        serve(&world, host, &pair).await;
        hawser.get(&format!("https://{host}/")).until_certificate(host).await;
        serials.push((host, serial));
    }
    let (pair, serial) = quick.issue("other.test").await;
    let _responder = quick.respond(60);
    let ingress = world.ingress("other").prefix("other.test/", "web").tls("other.test", "tls");
    neighbour.apply_all([tls_secret("tls", &pair), ingress.into()]).await;
    until_stapled(hawser.https_port, "other.test", serial, "good").await;
    hawser.logs(&["WARN", "/a.test", "served without one", "did not answer within 10 s"]).await;
    until_unstapled(&hawser, 3.0).await;

    drop(silent);
    let _recovered = slow.respond(60);
    for (host, serial) in serials {
        until_stapled(hawser.https_port, host, serial, "good").await;
    }
    until_unstapled(&hawser, 0.0).await;
    assert_eq!(hawser.loads().await, 1.0);
}

#[tokio::test]
async fn a_staple_is_renewed_and_a_new_certificate_gets_its_own() {
    let (world, mut authority) = (World::new().await, OcspAuthority::new(unused_address()).await);
    let (first, first_serial) = authority.issue("a.test").await;
    let (second, second_serial) = authority.issue("a.test").await;
    // HAProxy does not use a response's last five minutes, so this one is renewed after half a minute.
    let mut responder = authority.respond(6);
    serve(&world, "a.test", &first).await;
    let hawser = world.hawser_with(&[], &[]).await;
    world.apply(config_map("settings", &[ON])).await;
    until_stapled(hawser.https_port, "a.test", first_serial, "good").await;

    responder.kill().await.unwrap();
    authority.revoke(first_serial);
    let _responder = authority.respond(60);
    until_stapled(hawser.https_port, "a.test", first_serial, "revoked").await;
    hawser.logs(&["WARN", "/a.test", "has been revoked"]).await;

    serve(&world, "a.test", &second).await;
    until_stapled(hawser.https_port, "a.test", second_serial, "good").await;
    assert_eq!(hawser.loads().await, 2.0);
}

#[tokio::test]
async fn a_responder_on_loopback_is_asked_only_under_allow_local_urls() {
    let world = World::new().await;
    let mut authority = OcspAuthority::new(Ipv4Addr::LOCALHOST.into()).await;
    let (pair, serial) = authority.issue("a.test").await;
    let _responder = authority.respond(60);
    serve(&world, "a.test", &pair).await;
    let hawser = world.hawser_with(&[ON], &[]).await;
    hawser.logs(&["WARN", "/a.test", "leads to 127.0.0.1", "allow-local-urls"]).await;
    assert_eq!(staple(hawser.https_port, "a.test").await, None);

    world.apply(config_map("settings", &[ON, ("allow-local-urls", "true")])).await;
    until_stapled(hawser.https_port, "a.test", serial, "good").await;
    assert_eq!(hawser.loads().await, 1.0);
}

#[tokio::test]
async fn a_certificate_without_its_issuer_is_served_and_the_log_says_what_it_lacks() {
    let (world, mut authority) = (World::new().await, OcspAuthority::new(unused_address()).await);
    let (mut pair, _) = authority.issue("a.test").await;
    pair.chain.truncate(pair.chain.rfind("-----BEGIN").unwrap());
    serve(&world, "a.test", &pair).await;
    let hawser = world.hawser_with(&[ON], &[]).await;
    hawser.get("https://a.test/").until_certificate("a.test").await;
    hawser.logs(&["WARN", "/a.test", "lacks the certificate of its issuer"]).await;
    until_unstapled(&hawser, 1.0).await;
    world.delete(world.ingress("a.test")).await;
    until_unstapled(&hawser, 0.0).await;
}

#[tokio::test]
async fn a_response_that_haproxy_refuses_costs_neither_the_certificate_nor_a_later_load() {
    let world = World::new().await;
    // HAProxy does not take a certificate for an issuer unless it may sign certificates.
    let mut authority = OcspAuthority::with_key_usage(unused_address(), "digitalSignature").await;
    let (pair, _) = authority.issue("a.test").await;
    let _responder = authority.respond(60);
    serve(&world, "a.test", &pair).await;
    let hawser = world.hawser_with(&[ON], &[]).await;
    hawser.logs(&["WARN", "HAProxy refuses a certificate's OCSP response", "a.test"]).await;
    serve(&world, "b.test", &Pair::new("b.test", &["b.test"])).await;
    hawser.get("https://b.test/").until_certificate("b.test").await;
    assert_eq!(hawser.loads().await, 1.0);

    world.apply(config_map("settings", &[ON, ("hsts", "false")])).await;
    until_equal("the loads", 2.0, async || hawser.loads().await).await;
    hawser.get("https://a.test/").until_certificate("a.test").await;
    assert_eq!(hawser.metric("hawser_reload_failures_total").await, 0.0);
}
