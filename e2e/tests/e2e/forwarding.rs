//! What happens to a request on a route without annotations.

use hawser_e2e::certificates::Pair;
use hawser_e2e::objects::{service, slice_at, tls_secret};
use hawser_e2e::pod::{PORT, unused_address};
use hawser_e2e::{Hawser, Pod, World};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

const HSTS: Option<&str> = Some("max-age=31536000; includeSubDomains");
const MIB: usize = 1 << 20;

/// Serves `a.test` from the pod `web`.
pub async fn plain_site(flags: &[&str]) -> (World, Hawser, Pod) {
    let world = World::new().await;
    let pod = world.app("web").await;
    world.apply(world.ingress("a").prefix("a.test/", "web")).await;
    let hawser = world.hawser(flags).await;
    (world, hawser, pod)
}

#[tokio::test]
async fn a_client_cannot_forge_the_forwarded_headers() {
    let (_world, hawser, _) = plain_site(&[]).await;
    let forged = [
        "X-Forwarded-For",
        "X-Real-IP",
        "X-Forwarded-Proto",
        "X-Forwarded-Scheme",
        "X-Scheme",
        "X-Forwarded-Port",
        "X-Original-Forwarded-For",
        "X-Original-Forwarded-Host",
        "X_Forwarded_For",
        "Proxy",
        "Forwarded",
    ];
    let request =
        hawser.get("http://a.test:81/a?b=1").from("192.0.2.10").header("Connection", "X-Real-IP");
    let echo = forged
        .iter()
        .fold(request, |request, name| request.header(name, "203.0.113.9, x"))
        .send()
        .await
        .echo();
    let port = hawser.http_port.to_string();
    for (name, value) in [
        ("host", Some("a.test:81")),
        ("x-forwarded-host", Some("a.test:81")),
        ("x-forwarded-for", Some("192.0.2.10")),
        ("x-real-ip", Some("192.0.2.10")),
        ("x-forwarded-proto", Some("http")),
        ("x-forwarded-scheme", Some("http")),
        ("x-scheme", Some("http")),
        ("x-forwarded-port", Some(&port)),
        ("x-original-forwarded-for", Some("203.0.113.9, x")),
        ("x-original-forwarded-host", None),
        ("forwarded", Some("203.0.113.9, x")),
        ("x_forwarded_for", None),
        ("proxy", None),
        ("connection", None),
    ] {
        assert_eq!(echo.header(name).as_deref(), value, "{name}");
    }
    let secure = hawser.get("https://a.test/").send().await.echo();
    assert_eq!(
        [secure.header("x-forwarded-proto").unwrap(), secure.header("x-forwarded-port").unwrap()],
        ["https", "443"]
    );
}

#[tokio::test]
async fn a_request_gets_an_id_unless_it_has_one() {
    let (_world, hawser, _) = plain_site(&[]).await;
    let id = async |request: hawser_e2e::client::Request| {
        request.send().await.echo().header("x-request-id").unwrap()
    };
    let (first, second) =
        (id(hawser.get("http://a.test/")).await, id(hawser.get("http://a.test/")).await);
    assert!(
        first.len() == 32 && first.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f')),
        "{first}"
    );
    assert_ne!(first, second);
    assert_eq!(id(hawser.get("http://a.test/").header("X-Request-ID", "abc")).await, "abc");
}

#[tokio::test]
async fn responses_name_hawser_and_carry_hsts_over_tls_only() {
    let (_world, hawser, _) = plain_site(&[]).await;
    for (url, hsts) in [
        ("http://a.test/", None),
        ("https://a.test/", HSTS),
        ("https://unknown.test/", HSTS),
        ("https://a.test/..", HSTS),
    ] {
        let reply = hawser.get(url).header("x-reply", "Server: secret/1.0").send().await;
        assert_eq!(
            (reply.header("server"), reply.header("strict-transport-security")),
            (Some("hawser"), hsts),
            "{url}"
        );
    }
}

#[tokio::test]
async fn a_tls_host_redirects_http_except_for_the_acme_solver() {
    let (world, hawser, _) = plain_site(&[]).await;
    world.app("solver").await;
    world.apply(tls_secret("tls", &Pair::new("a", &["a.test"]))).await;
    world.apply(world.ingress("a").prefix("a.test/", "web").tls("a.test", "tls")).await;
    world
        .apply(world.ingress("solver").specific("a.test/.well-known/acme-challenge/Tok", "solver"))
        .await;
    hawser
        .serves(&[
            ("http://a.test/.well-known/acme-challenge/Tok", "solver"),
            ("http://a.test/.well-known/acme-challenge/other", "308"),
            ("https://a.test/", "web"),
        ])
        .await;
    for path in ["/", "/d//a%2Fb/", "/d/?x=1"] {
        let reply = hawser.get(&format!("http://a.test:8080{path}")).send().await;
        assert_eq!(
            (reply.status, reply.header("location")),
            (308, Some(format!("https://a.test{path}").as_str()))
        );
    }
}

#[tokio::test]
async fn a_body_over_one_mebibyte_is_refused_however_it_is_sent() {
    let (_world, hawser, pod) = plain_site(&[]).await;
    let request = hawser.get("https://a.test/");
    let ways = [
        request.clone(),
        request.clone().streamed(),
        request.clone().http2(),
        request.http2().streamed(),
    ];
    for request in ways {
        assert_eq!(request.clone().post(MIB).send().await.echo().body_bytes, MIB);
        assert_eq!(request.post(MIB + 1).until("413").await.status, 413);
    }
    assert_eq!(pod.requests(), 4);
}

#[tokio::test]
async fn large_headers_pass_up_to_their_limits() {
    let (_world, hawser, _) = plain_site(&[]).await;
    let request = hawser.get("http://a.test/");
    let four = ["a", "b", "c", "d"]
        .iter()
        .fold(request.clone(), |request, name| request.header(name, &"x".repeat(8000)));
    assert_eq!(four.post(200_000).outcome().await, "web");
    assert_eq!(request.clone().header("cookie", &"x".repeat(9000)).outcome().await, "400");
    assert_eq!(hawser.get(&format!("http://a.test/{}", "x".repeat(8000))).outcome().await, "web");
    assert_eq!(hawser.get(&format!("http://a.test/{}", "x".repeat(9000))).outcome().await, "414");
    assert_eq!(request.method("TRACE").outcome().await, "405");
}

#[tokio::test]
async fn odd_requests_are_served_or_refused_and_never_misrouted() {
    let (world, hawser, _) = plain_site(&[]).await;
    world.apply(world.ingress("b").prefix("b.test/public", "web")).await;
    hawser.get("http://b.test/public").until("web").await;
    for (head, status) in [
        ("GET / HTTP/1.0\r\nHost: a.test", "200"),
        ("GET / HTTP/1.0", "404"),
        ("GET http://a.test/x HTTP/1.1\r\nHost: a.test", "200"),
        ("GET /admin HTTP/1.1\r\nHost: b.test/public", "400"),
        ("OPTIONS * HTTP/1.1\r\nHost: a.test", "400"),
        ("CONNECT a.test:80 HTTP/1.1\r\nHost: a.test:80", "400"),
    ] {
        let (mut stream, _) = hawser.get("http://a.test/").open().await.unwrap();
        stream.write_all(format!("{head}\r\n\r\n").as_bytes()).await.unwrap();
        let mut start = [0; 12];
        stream.read_exact(&mut start).await.unwrap();
        assert_eq!(String::from_utf8_lossy(&start[9..]), status, "{head}");
    }
}

#[tokio::test]
async fn each_error_that_the_proxy_makes_is_logged_with_its_reason() {
    let (world, hawser, pod) = plain_site(&[]).await;
    let (deaf, _listener) = Pod::deaf().await;
    for (name, addresses) in
        [("empty", vec![]), ("refused", vec![unused_address()]), ("deaf", vec![deaf])]
    {
        world.apply(service(name)).await;
        world.apply(slice_at(name, addresses)).await;
        world.apply(world.ingress(name).prefix(&format!("{name}.test/"), name)).await;
    }
    let cases = [
        (hawser.get("http://unknown.test/"), "404", "no_route"),
        (hawser.get("http://empty.test/"), "503", "no_endpoints"),
        (hawser.get("http://refused.test/"), "502", "connection_refused"),
        (hawser.get("http://deaf.test/"), "504", "connect_timeout"),
        (hawser.get("http://a.test/").post(1).header("x-hang-up", "1"), "502", "backend_reset"),
        (hawser.get("http://a.test/").post(1).header("x-hold", "1"), "504", "backend_timeout"),
        (hawser.get("http://a.test/%00"), "400", "bad_request"),
    ];
    let checks = cases.iter().map(async |(request, status, reason)| {
        request.until(status).await;
        hawser.logs_access(&[&format!("\" {status} "), &format!("reason={reason}")]).await;
        assert!(
            hawser.metric(&format!("hawser_proxy_errors_total{{reason=\"{reason}\"}}")).await
                >= 1.0
        );
    });
    futures::future::join_all(checks).await;
    assert_eq!(pod.requests(), 2, "a POST that reached the pod was sent again");

    assert_eq!(hawser.get("http://a.test/own").header("x-status", "503").outcome().await, "503");
    hawser.logs_access(&["GET /own ", "\" 503 ", "reason=-"]).await;
}

#[tokio::test]
async fn the_access_log_names_the_route_and_keeps_a_clients_text_as_text() {
    let (world, hawser, pod) = plain_site(&[]).await;
    let request = hawser.get("https://a.test/x?y=1").http2().from("192.0.2.10");
    request
        .header("user-agent", "a\" \t\\é")
        .header("x-request-id", "i reason=forged")
        .send()
        .await;
    let line = hawser.logs_access(&["/x?y=1"]).await;
    let ending = format!(
        "i\\x20reason=forged host=a.test namespace={} ingress=a service=web retries=0 reason=-",
        world.name
    );
    assert!(line.starts_with("192.0.2.10 - - [") && line.ends_with(&ending), "{line}");
    assert!(line.contains("] \"GET /x?y=1 HTTP/2.0\" 200 "), "{line}");
    assert!(line.contains(r#" "-" "a\x22 \x09\x5C\xC3\xA9" "#), "{line}");
    assert!(line.contains(&format!("[{}-web-80] [] {}:{PORT} ", world.name, pod.ip)), "{line}");
}

#[tokio::test]
async fn with_the_log_and_metrics_off_no_record_is_kept() {
    let (_world, mut hawser, _) =
        plain_site(&["--access-log=false", "--request-metrics=false"]).await;
    hawser.serves(&[("http://a.test/", "web"), ("http://b.test/", "404")]).await;
    assert!(
        !std::fs::read_to_string(hawser.state_dir().join("haproxy.cfg.loaded"))
            .unwrap()
            .contains("log-format")
    );
    hawser.stop().await;
    assert_eq!(hawser.access_log(), "");
}
