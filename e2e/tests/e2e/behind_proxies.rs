//! What Hawser believes of a balancer or a proxy in front of it.

use hawser_e2e::client::Request;
use hawser_e2e::expectation::expect_all;
use hawser_e2e::{Hawser, Pod, World};

const FORWARDED: (&str, &str) = ("use-forwarded-headers", "true");
const PROXY_PROTOCOL: (&str, &str) = ("use-proxy-protocol", "true");
const APPEND: (&str, &str) = ("compute-full-forwarded-for", "true");
const TRUSTED: (&str, &str) = ("proxy-real-ip-cidr", "10.0.0.0/8");

/// `a.test` takes plain HTTP, and `tls.test` redirects it.
async fn site(settings: &[(&str, &str)]) -> (World, Hawser, Pod) {
    let world = World::new().await;
    let pod = world.app("web").await;
    let secure = world.ingress("tls").prefix("tls.test/", "web").tls("tls.test", "missing");
    world.apply_all([world.ingress("a").prefix("a.test/", "web").into(), secure.into()]).await;
    let hawser = world.hawser_with(settings, &[]).await;
    (world, hawser, pod)
}

/// From a balancer at 10.0.0.9, which `source` reached at `port`.
fn balanced(hawser: &Hawser, source: &str, port: u16) -> Request {
    let header = format!("PROXY TCP4 {source} 198.51.100.1 5555 {port}\r\n");
    hawser.get("http://a.test/").from("10.0.0.9").preface(header.as_bytes())
}

async fn client_and_scheme(request: Request) -> [String; 3] {
    let request =
        request.header("X-Forwarded-For", "192.0.2.7").header("X-Forwarded-Proto", "https");
    let echo = request.send().await.echo();
    ["x-real-ip", "x-forwarded-for", "x-forwarded-proto"].map(|name| echo.header(name).unwrap())
}

#[tokio::test]
async fn a_balancer_that_ended_tls_gives_the_port_443_whichever_is_hawsers_own() {
    let (_world, hawser, _) = site(&[PROXY_PROTOCOL]).await;
    for (port, wanted) in [(443, "443"), (hawser.https_port, "443"), (8080, "8080")] {
        let echo = balanced(&hawser, "203.0.113.9", port).send().await.echo();
        assert_eq!(echo.header("x-forwarded-port").unwrap(), wanted);
    }
}

#[tokio::test]
async fn behind_the_proxy_protocol_headers_count_only_from_the_listed_networks() {
    let (_world, hawser, _) = site(&[PROXY_PROTOCOL, FORWARDED, APPEND, TRUSTED]).await;
    assert_eq!(
        client_and_scheme(balanced(&hawser, "10.5.5.5", 80)).await,
        ["192.0.2.7", "192.0.2.7, 10.5.5.5", "https"]
    );
    assert_eq!(
        client_and_scheme(balanced(&hawser, "203.0.113.9", 80)).await,
        ["203.0.113.9", "192.0.2.7, 203.0.113.9", "http"]
    );
}

#[tokio::test]
async fn behind_the_proxy_protocol_no_header_counts_until_networks_are_listed() {
    let (world, hawser, _) = site(&[PROXY_PROTOCOL, FORWARDED]).await;
    assert_eq!(
        client_and_scheme(balanced(&hawser, "10.5.5.5", 80)).await,
        ["10.5.5.5", "10.5.5.5", "http"]
    );
    world.warned("settings", &["data[use-forwarded-headers]", "proxy-real-ip-cidr"]).await;
}

#[tokio::test]
async fn a_trusted_proxy_names_the_scheme_and_the_host_of_the_redirect_to_https() {
    let (_world, hawser, _) = site(&[FORWARDED, APPEND, TRUSTED]).await;
    let lines = [
        "GET http://tls.test/a | from 10.0.0.9 | X-Forwarded-Proto: wss -> web | > X-Forwarded-Proto: wss",
        "GET http://tls.test/a | from 10.0.0.9 | X-Forwarded-Proto: ws -> web | > X-Scheme: ws",
        "GET http://tls.test/a | from 10.0.0.9 | X-Forwarded-Proto: other -> 308",
        "GET http://tls.test/a | X-Forwarded-Proto: wss -> 308",
        "GET http://tls.test/a | from 10.0.0.9 | X-Forwarded-Host: front.test:81 -> 308 | < Location: https://front.test/a",
        "GET http://tls.test/a | from 10.0.0.9 | X-Forwarded-Host: front.test/x -> 308 | < Location: https://tls.test/a",
        "GET http://tls.test/a | X-Forwarded-Host: front.test -> 308 | < Location: https://tls.test/a",
        "GET http://a.test/ | from 192.0.2.1 | X-Forwarded-For: 203.0.113.1 -> web | > X-Forwarded-For: 203.0.113.1, 192.0.2.1 | > X-Real-IP: 192.0.2.1",
    ];
    expect_all(&hawser, &lines).await;
}
