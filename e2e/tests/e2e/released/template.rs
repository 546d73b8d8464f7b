//! An operator's copy of the released `haproxy.cfg.tera`, which includes today's parts.

use hawser_e2e::certificates::Pair;
use hawser_e2e::client::Request;
use hawser_e2e::expectation::expect_all;
use hawser_e2e::objects::{config_map, secret, tls_secret};
use hawser_e2e::pod::AUTHORITY;
use hawser_e2e::{World, dns, free_ports, frozen};

use crate::annotations::USERS;

/// Each host, with the annotations of its Ingress.
const SITES: [(&str, &[(&str, &str)]); 9] = [
    ("plain.test", &[]),
    ("rewrite.test", &[("rewrite-target", "/new")]),
    ("ranges.test", &[("whitelist-source-range", "10.0.0.0/8")]),
    ("basic.test", &[("auth-type", "basic"), ("auth-secret", "users")]),
    ("external.test", &[("auth-url", "http://auth.released.test:8080/check")]),
    ("clients.test", &[("auth-tls-secret", "ca")]),
    ("small.test", &[("proxy-body-size", "1k")]),
    ("limited.test", &[("limit-rpm", "1")]),
    ("closed.test", &[("whitelist-source-range", "office")]),
];
const SERVES: [&str; 8] = [
    "GET http://plain.test/ -> web",
    "GET https://secure.test/ | http2 -> web | certificate secure",
    "GET http://nobody.test/ -> 404",
    "GET http://rewrite.test/old -> web | path /new",
    "GET http://ranges.test/ | from 10.1.2.3 -> web",
    "GET http://basic.test/ | as admin:test-only -> web",
    "GET http://external.test/ | x-auth-status: 200 -> web",
    "GET https://clients.test/ | cert good -> web",
];
const PROTECTS: [&str; 15] = [
    "GET http://secure.test/ -> 308",
    "GET http://plain.test/ | X-Real-IP: 10.1.2.3 -> web | > X-Real-IP: 192.0.2.10",
    "GET http://plain.test/ | from 10.9.0.1 -> 403",
    "GET http://plain.test/admin -> 403",
    "GET http://plain.test/x/../%61dmin -> 403",
    "GET http://ranges.test/ -> 403",
    "GET http://ranges.test/ | X-Forwarded-For: 10.1.2.3 -> 403",
    "GET http://basic.test/ -> 401",
    "GET http://basic.test/ | as admin:wrong -> 401",
    "GET http://external.test/ -> 401",
    "GET https://clients.test/ -> 400",
    "GET https://clients.test/ | cert other -> 400",
    "POST http://small.test/ | body 1025 -> 413",
    "GET http://limited.test/ | times 8 -> 6 web + 2 503",
    "GET http://closed.test/ -> 503",
];

#[tokio::test]
async fn a_copy_of_the_released_template_still_serves_and_still_protects() {
    let (world, tcp_port) = (World::new().await, free_ports(1));
    let pods = world.apps(["web", "auth"]).await;
    dns::publish("auth.released.test", &[pods[1].ip]);
    for (host, annotations) in SITES {
        let ingress = world.ingress(host).prefix(&format!("{host}/"), "web");
        world.apply(ingress.annotated_with(annotations)).await;
    }
    let admin = world.ingress("admin").prefix("plain.test/admin", "web");
    let objects = [
        admin.annotated("whitelist-source-range", "10.0.0.0/8").into(),
        world.ingress("secure").prefix("secure.test/", "web").tls("secure.test", "tls").into(),
        tls_secret("tls", &Pair::new("secure", &["secure.test"])),
        secret("users", &[("auth", USERS.as_bytes())]),
        secret("ca", &[("ca.crt", AUTHORITY.pem().as_bytes())]),
        config_map("tcp", &[(&tcp_port.to_string(), &format!("{}/web:80", world.name))]),
    ];
    world.apply_all(objects).await;
    let template = format!("--template={}", frozen::path("haproxy.cfg.tera"));
    let tcp = format!("--tcp-services-configmap={}/tcp", world.name);
    let hawser = world.hawser_with(&[("block-cidrs", "10.9.0.0/16")], &[&template, &tcp]).await;

    expect_all(&hawser, &SERVES).await;
    expect_all(&hawser, &PROTECTS).await;
    Request::new(([127, 0, 0, 1], tcp_port).into(), 0, "http://any/").until("web").await;

    let _later = world.app("later").await;
    let later = world.ingress("later").prefix("later.test/", "later");
    world.apply(later.annotated("whitelist-source-range", "10.0.0.0/8")).await;
    let lines =
        ["GET http://later.test/ | from 10.1.2.3 -> later", "GET http://later.test/ -> 403"];
    expect_all(&hawser, &lines).await;
    assert_eq!(hawser.loads().await, 1.0);
}
