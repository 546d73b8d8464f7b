//! A ConfigMap that an `ExtensionRef` names gives a rule the protection that annotations give an Ingress.

use hawser_e2e::World;
use hawser_e2e::expectation::expect_all;
use hawser_e2e::gateway::{Gateways, listener, until_condition};
use hawser_e2e::objects::{config_map, secret, service, slice};
use hawser_e2e::pod::{PORT, Pod};
use serde_json::{Value, json};

use super::routes::{at, filter, open, route, to};

fn extended(name: &str, service: &str) -> Value {
    let reference = json!({"group": "", "kind": "ConfigMap", "name": name});
    at(&format!("/{name}"), service, json!({"filters": [filter("ExtensionRef", reference)]}))
}

#[tokio::test]
async fn each_kind_of_key_means_what_it_does_on_an_ingress() {
    let world = World::new().await;
    let (gateways, _pod, auth) =
        (Gateways::new(&world).await, world.app("web").await, Pod::start("auth").await);
    let pods = [Pod::start("p0").await, Pod::start("p1").await];
    let auth_url = format!("http://{}:{PORT}/", auth.ip);
    let extensions: [(&str, &[(&str, &str)]); 7] = [
        ("ranges", &[("allowlist-source-range", "10.0.0.0/8")]),
        ("basic", &[("auth-type", "basic"), ("auth-secret", "users")]),
        ("external", &[("auth-url", &auth_url), ("auth-response-headers", "x-user")]),
        ("limited", &[("limit-rpm", "1"), ("limit-burst-multiplier", "2")]),
        ("small", &[("proxy-body-size", "1k")]),
        ("sticky", &[("affinity", "cookie")]),
        ("hashed", &[("upstream-hash-by", "$http_x_user")]),
    ];
    let balances = |name: &str| ["sticky", "hashed"].contains(&name);
    let mut rules =
        extensions.map(|(name, _)| extended(name, if balances(name) { "many" } else { "web" }));
    let rewrite = filter(
        "URLRewrite",
        json!({"path": {"type": "ReplaceFullPath", "replaceFullPath": "/inner"}}),
    );
    rules[2]["filters"].as_array_mut().unwrap().push(rewrite);
    world.apply_all(extensions.map(|(name, entries)| config_map(name, entries))).await;
    world
        .apply_all([
            service("many"),
            slice("many", &pods),
            secret("users", &[("auth", b"ann:{PLAIN}secret")]),
        ])
        .await;
    world.apply(route("HTTPRoute", "site", &["a.test"], &rules)).await;
    let mut hawser = gateways.hawser(&[]).await;
    open(&gateways, &mut hawser, &[listener("HTTP", 80)]).await;
    let lines = [
        "GET http://a.test/ranges | from 10.1.1.1 -> web",
        "GET http://a.test/ranges | x-forwarded-for: 10.1.1.1 -> 403",
        "GET http://a.test/basic | as ann:secret -> web | > authorization:",
        "GET http://a.test/basic | as ann:wrong -> 401",
        "GET http://a.test/external | x-auth-status: 200 | x-auth-reply: x-user: ann | x-user: eve -> web | > x-user: ann | path /inner | at auth: > x-original-url: http://a.test/external",
        "GET http://a.test/external -> 401",
        "GET http://a.test/limited | times 5 -> 3 web + 2 503",
        "POST http://a.test/small | body 1000 -> web",
        "POST http://a.test/small | body 2000 -> 413",
        "POST http://a.test/small | streamed 2000 -> 413",
        "GET http://a.test/sticky -> 1 pod | < set-cookie: INGRESSCOOKIE=*; Path=/sticky; HttpOnly",
        "GET http://a.test/sticky | with cookie | times 10 -> 1 pod",
        "GET http://a.test/hashed | x-user: ann | times 10 -> 1 pod",
    ];
    expect_all(&hawser, &lines).await;
}

#[tokio::test]
async fn a_config_map_that_is_missing_or_unusable_closes_its_rule_until_it_is_mended() {
    let world = World::new().await;
    let (gateways, _pod) = (Gateways::new(&world).await, world.app("web").await);
    let site = world
        .apply(route("HTTPRoute", "site", &["a.test"], &[extended("admin", "web"), to("web")]))
        .await;
    let mut hawser = gateways.hawser(&[]).await;
    open(&gateways, &mut hawser, &[listener("HTTP", 80)]).await;
    expect_all(&hawser, &["GET http://a.test/ -> web", "GET http://a.test/admin -> 503"]).await;
    until_condition(&world, &site, "/parents/0", "ResolvedRefs", "False/InvalidExtensionRef").await;

    for broken in [
        ("allowlist-source-ranges", "10.0.0.0/8"),
        ("allowlist-source-range", "ten"),
        ("auth-typ", "basic"),
        ("auth-url", ""),
    ] {
        world.apply(config_map("admin", &[("allowlist-source-range", "10.0.0.0/8")])).await;
        expect_all(&hawser, &["GET http://a.test/admin -> 403"]).await;
        world.apply(config_map("admin", &[broken])).await;
        expect_all(
            &hawser,
            &["GET http://a.test/admin | from 10.1.1.1 -> 503", "GET http://a.test/ -> web"],
        )
        .await;
    }
    assert_eq!(hawser.loads().await, 1.0);
}
