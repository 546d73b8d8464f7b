//! The PROXY protocol, TLS passthrough and TCP services.

use hawser_e2e::client::Request;
use hawser_e2e::objects::{config_map, service, slice_at};
use hawser_e2e::pod::{PORT, unused_address};
use hawser_e2e::{World, free_ports};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::net::TcpListener;

const V2: &[u8] = b"\r\n\r\n\0\r\nQUIT\n";

fn version_1(client: &str, port: u16) -> Vec<u8> {
    format!("PROXY TCP4 {client} 192.0.2.1 40000 {port}\r\n").into()
}

/// From 10.1.2.3 to port 80, with a TLV of AWS's and one of padding.
fn version_2() -> Vec<u8> {
    let rest = [
        &[10, 1, 2, 3, 192, 0, 2, 1, 0x9c, 0x40, 0, 80][..],
        b"\xea\0\x05\x01vpce",
        b"\x04\0\x02\0\0",
    ]
    .concat();
    [V2, &[0x21, 0x11, 0, rest.len() as u8], &rest].concat()
}

#[tokio::test]
async fn the_proxy_protocol_names_the_client_with_and_without_passthrough() {
    let world = World::new().await;
    let _pods = (world.app("web").await, world.at_cluster_ip("web", 80).await);
    world
        .apply(
            world
                .ingress("a")
                .prefix("a.test/", "web")
                .annotated("whitelist-source-range", "10.1.0.0/16, 10.244.0.0/16"),
        )
        .await;
    world
        .apply(world.ingress("b").prefix("b.test/", "web").annotated("ssl-passthrough", "true"))
        .await;
    let settings = [
        ("use-proxy-protocol", "true"),
        ("proxy-protocol-exempt-cidrs", "10.244.0.0/16"),
        ("proxy-real-ip-cidr", "127.0.0.1"),
    ];
    for (flag, passed) in
        [("--enable-ssl-passthrough=false", "web"), ("--enable-ssl-passthrough", "web-ip")]
    {
        let hawser = world.hawser_with(&settings, &[flag]).await;
        for url in ["http://a.test/", "https://a.test/"] {
            let client =
                async |request: Request| request.send().await.echo().header("x-real-ip").unwrap();
            assert_eq!(
                client(hawser.get(url).preface(&version_1("10.1.0.7", 80))).await,
                "10.1.0.7"
            );
            assert_eq!(client(hawser.get(url).preface(&version_2())).await, "10.1.2.3");
            assert_eq!(client(hawser.get(url).from("10.244.200.1")).await, "10.244.200.1");
            assert_eq!(hawser.get(url).preface(&version_1("10.2.0.7", 80)).outcome().await, "403");
            assert_eq!(
                hawser
                    .get(url)
                    .from("192.0.2.10")
                    .preface(&version_1("10.1.0.7", 80))
                    .outcome()
                    .await,
                "403",
                "an untrusted peer"
            );
            assert!(hawser.get(url).try_send().await.is_err(), "the header is required");
        }
        let local = [V2, &[0x20, 0, 0, 0]].concat();
        assert_eq!(
            hawser.get("http://unknown.test/healthz").preface(&local).outcome().await,
            "200"
        );
        let echo =
            hawser.get("http://a.test/").preface(&version_1("10.1.0.7", 443)).send().await.echo();
        assert_eq!(
            [echo.header("x-forwarded-proto").unwrap(), echo.header("x-forwarded-port").unwrap()],
            ["https", "443"]
        );
        assert_eq!(hawser.get("https://b.test/").preface(&version_2()).outcome().await, passed);
    }
}

#[tokio::test]
async fn tcp_services_come_and_go_and_a_bad_entry_costs_only_itself() {
    let world = World::new().await;
    let (_pods, first) = (world.apps(["web", "next"]).await, free_ports(3));
    let (mail, _busy) = (
        TcpListener::bind((unused_address(), PORT)).await.unwrap(),
        TcpListener::bind(("0.0.0.0", first + 2)).await.unwrap(),
    );
    world.apply_all([service("mail"), slice_at("mail", [mail.local_addr().unwrap().ip()])]).await;
    let hawser = world.hawser(&[&format!("--tcp-services-configmap={}/tcp", world.name)]).await;
    let [plain, relayed, busy, own] =
        [first, first + 1, first + 2, hawser.http_port].map(|port| port.to_string());
    let [web, next, both_ways] =
        ["web:80", "next:http", "mail:80:PROXY:PROXY"].map(|it| format!("{}/{it}", world.name));
    let entries = |target| {
        config_map(
            "tcp",
            &[
                (&plain, target),
                (&relayed, &both_ways),
                (&busy, &web),
                (&own, &web),
                ("9", "nonsense"),
            ],
        )
    };
    let at = |port| Request::new(([127, 0, 0, 1], port).into(), 0, "http://any/");

    world.apply(entries(&web)).await;
    assert_eq!(at(first).until("web").await.echo().header("x-forwarded-for"), None);
    let _open = at(first + 1).preface(&version_1("10.1.0.7", 25)).open().await.unwrap();
    let header =
        BufReader::new(mail.accept().await.unwrap().0).lines().next_line().await.unwrap().unwrap();
    assert_eq!(header, "PROXY TCP4 10.1.0.7 192.0.2.1 40000 25");
    for (key, words) in
        [(busy.as_str(), "in use"), (&own, "Hawser itself"), ("9", "namespace/service:port")]
    {
        world.warned("tcp", &[&format!("data[{key}]"), words]).await;
    }
    world.apply(entries(&next)).await;
    at(first).until("next").await;
    assert_eq!(hawser.metric("hawser_reloads_total{reason=\"tcp_ports\"}").await, 1.0);
    world.apply(config_map("tcp", &[])).await;
    hawser_e2e::wait::until_equal("the port being closed", true, async || {
        at(first).open().await.is_err()
    })
    .await;
}

#[tokio::test]
async fn blocked_networks_cannot_be_passed_through() {
    let world = World::new().await;
    let _pods = (world.app("web").await, world.at_cluster_ip("web", 80).await);
    world
        .apply(world.ingress("a").prefix("a.test/", "web").annotated("ssl-passthrough", "true"))
        .await;
    let blocks = [("block-cidrs", "10.9.0.0/16")];
    let hawser = world.hawser_with(&blocks, &["--enable-ssl-passthrough"]).await;
    let from = |client| hawser.get("https://a.test/").from(client);
    assert_eq!(from("10.8.0.1").outcome().await, "web-ip");
    assert!(from("10.9.0.1").connect().await.is_err());
}
