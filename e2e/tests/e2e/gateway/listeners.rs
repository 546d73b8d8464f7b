//! Certificates, clients' certificates, and ports that listeners share.

use hawser_e2e::World;
use hawser_e2e::certificates::{Authority, Pair};
use hawser_e2e::expectation::expect_all;
use hawser_e2e::gateway::{Gateways, listener, until_condition};
use hawser_e2e::load::Load;
use hawser_e2e::objects::{config_map, tls_secret};
use hawser_e2e::pod::AUTHORITY;
use serde_json::json;

use super::routes::{ending_tls, open, route, to};

also_over_http3![each_name_gets_its_listeners_certificate_and_a_renewal_loses_no_request,];

#[tokio::test]
async fn each_name_gets_its_listeners_certificate_and_a_renewal_loses_no_request() {
    let world = World::new().await;
    let (gateways, _pod) = (Gateways::new(&world).await, world.app("web").await);
    let secrets = [
        tls_secret("any", &Pair::new("any", &["other.test"])),
        tls_secret("wild", &Pair::new("wild", &["*.w.test", "deep.er.w.test"])),
        tls_secret("exact", &Pair::with_key("exact", "x.w.test", "genrsa 2048")),
    ];
    world
        .apply_all(secrets.into_iter().chain([route("HTTPRoute", "site", &[], &[to("web")])]))
        .await;
    let mut hawser = gateways.hawser(&[]).await;
    let listeners = [("", "any"), ("*.w.test", "wild"), ("x.w.test", "exact")];
    open(
        &gateways,
        &mut hawser,
        &listeners.map(|(host, secret)| ending_tls("HTTPS", host, secret)),
    )
    .await;
    let lines = [
        "GET https://x.w.test/ -> web | certificate exact | < strict-transport-security: | > x-forwarded-proto: https",
        "GET https://y.w.test/ | http2 -> web | certificate wild",
        "GET https://deep.er.w.test/ -> web | certificate wild",
        "GET https://b.test/ -> web | certificate any",
        "GET https://y.w.test/ | sni z.w.test -> web",
        "GET https://x.w.test/ | sni y.w.test -> 421",
        "GET https://x.w.test/ | sni 127.0.0.1 -> web | certificate any",
    ];
    expect_all(&hawser, &lines).await;

    let load =
        Load::start(["https://b.test/", "https://y.w.test/"].map(|url| hawser.get(url))).await;
    for round in 0..3 {
        for (secret, url) in [("any", "https://b.test/"), ("wild", "https://y.w.test/")] {
            let name = format!("{secret}{round}");
            world.apply(tls_secret(secret, &Pair::new(&name, &["*.w.test"]))).await;
            hawser.get(url).until_certificate(&name).await;
        }
    }
    load.finish_with_only(&["web"]).await;
    assert_eq!(hawser.loads().await, 1.0);
}

#[tokio::test]
async fn a_new_authority_for_clients_holds_for_open_connections_too() {
    let world = World::new().await;
    let (gateways, _pod) = (Gateways::new(&world).await, world.app("web").await);
    world.apply(tls_secret("any", &Pair::new("any", &["a.test"]))).await;
    world.apply(route("HTTPRoute", "site", &[], &[to("web")])).await;
    let mut hawser = gateways.hawser(&[]).await;
    let mut gateway = open(&gateways, &mut hawser, &[ending_tls("HTTPS", "", "any")]).await;
    let anonymous = hawser.get("https://a.test/").http2();
    anonymous.until("web").await;
    let mut unchecked = anonymous.connect().await.unwrap();

    world.apply(config_map("clients", &[("ca.crt", &AUTHORITY.pem())])).await;
    let references = json!([{"group": "", "kind": "ConfigMap", "name": "clients"}]);
    gateway["spec"]["tls"] =
        json!({"frontend": {"default": {"validation": {"caCertificateRefs": references}}}});
    world.apply(gateway.clone()).await;
    until_condition(&world, &gateway, "/listeners/0", "ResolvedRefs", "True/ResolvedRefs").await;
    let lines = [
        "GET https://a.test/ | cert good -> web",
        "GET https://a.test/ -> error",
        "GET https://a.test/ | cert other -> error",
        "GET https://a.test/ | tls12 | sni 127.0.0.1 -> error",
    ];
    expect_all(&hawser, &lines).await;
    assert_eq!(unchecked.send(&anonymous).await.unwrap().status, 421);

    let known = anonymous.clone().identity(&AUTHORITY.issue("client", &[]));
    let (mut checked, next) = (known.connect().await.unwrap(), Authority::new("next"));
    assert_eq!(checked.send(&known).await.unwrap().status, 200);
    world.apply(config_map("clients", &[("ca.crt", &next.pem())])).await;
    anonymous.identity(&next.issue("client", &[])).until("web").await;
    expect_all(&hawser, &["GET https://a.test/ | cert good -> error"]).await;
    assert_eq!(checked.send(&known).await.unwrap().status, 421);
    assert_eq!(hawser.loads().await, 1.0);
}

#[tokio::test]
async fn one_port_serves_https_passthrough_and_terminated_tls_by_name() {
    let world = World::new().await;
    let (gateways, _pods) = (Gateways::new(&world).await, world.apps(["web", "one", "two"]).await);
    let mut passing = listener("TLS", 443);
    (passing["hostname"], passing["tls"]) = ("pass.test".into(), json!({"mode": "Passthrough"}));
    let objects = [
        tls_secret("https", &Pair::new("https", &["a.test"])),
        tls_secret("ended", &Pair::new("ended", &["end.test"])),
        route("HTTPRoute", "site", &[], &[to("web")]),
        route("TLSRoute", "passed", &["pass.test"], &[to("one")]),
        route("TLSRoute", "ended", &["end.test"], &[to("two")]),
    ];
    world.apply_all(objects).await;
    let mut hawser = gateways.hawser(&[]).await;
    let listeners =
        [ending_tls("HTTPS", "", "https"), passing, ending_tls("TLS", "end.test", "ended")];
    open(&gateways, &mut hawser, &listeners).await;
    let lines = [
        "GET https://a.test/ | http2 -> web | certificate https | > x-forwarded-for: 192.0.2.10",
        "GET https://pass.test/ -> one | certificate pod.test",
        "GET https://end.test/ -> two | certificate ended | > x-forwarded-for:",
        "GET https://pass.test/ | sni a.test -> 421",
        "GET https://end.test/ | sni 127.0.0.1 -> 421",
    ];
    expect_all(&hawser, &lines).await;
}
