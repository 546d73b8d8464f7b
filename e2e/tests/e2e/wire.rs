//! The bytes between clients, the proxy and pods, which HTTP libraries would hide.

use std::sync::{Arc, Mutex};

use hawser_e2e::expectation::expect_all;
use hawser_e2e::objects::{config_map, service, slice_at};
use hawser_e2e::pod::{PORT, unused_address};
use hawser_e2e::wait::patience;
use hawser_e2e::{Hawser, World};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::timeout;

const LAST: &str = "GET /last HTTP/1.1\r\nHost: a.test\r\nConnection: close\r\n\r\n";
const RESPONSE: &str = "HTTP/1.1 200 OK\r\ncontent-length: 0\r\netag: \"1\"\r\nx-myname: 1\r\n\
    keep-alive: timeout=5\r\ndate: Thu, 01 Jan 1970 00:00:05 GMT\r\n\r\n";

/// `a.test` leads to a pod that keeps each request as it came, and never closes a connection.
/// `/closed` is refused by its source range, and `/ruled/secret` by a snippet.
struct Site {
    _world: World,
    hawser: Hawser,
    /// Each request, with the number of the connection that brought it.
    received: Arc<Mutex<Vec<(usize, String)>>>,
}

impl Site {
    async fn new(settings: &[(&str, &str)]) -> Self {
        let (world, address, received) = (World::new().await, unused_address(), Arc::default());
        let listener = TcpListener::bind((address, PORT)).await.unwrap();
        let shared = Arc::clone(&received);
        tokio::spawn(async move {
            for number in 0.. {
                let (stream, _) = listener.accept().await.unwrap();
                tokio::spawn(record(stream, number, Arc::clone(&shared)));
            }
        });
        let closed = world.ingress("closed").exact("a.test/closed", "raw");
        let ruled = world.ingress("ruled").prefix("a.test/ruled", "raw");
        let snippet = "if ($uri = /ruled/secret) { return 403; }";
        let objects = [
            service("raw"),
            slice_at("raw", [address]),
            world.ingress("a").prefix("a.test/", "raw").into(),
            closed.exact("a.test/café", "raw").annotated("allowlist-source-range", "::2").into(),
            ruled.annotated("configuration-snippet", snippet).into(),
        ];
        world.apply_all(objects).await;
        Self { hawser: world.hawser_with(settings, &[]).await, _world: world, received }
    }

    /// Sends the text and then a last request. Returns all that comes back until the connection ends.
    async fn exchange(&self, text: &str) -> String {
        let (mut stream, _) = self.hawser.get("http://a.test/").open().await.unwrap();
        stream.write_all(format!("{text}{LAST}").as_bytes()).await.unwrap();
        let mut answers = Vec::new();
        // A connection that is closed with bytes unread may end in a reset.
        let _ = timeout(patience(), stream.read_to_end(&mut answers)).await.unwrap();
        String::from_utf8_lossy(&answers).into_owned()
    }

    async fn statuses(&self, text: &str) -> Vec<String> {
        let answers = self.exchange(text).await;
        answers.split("HTTP/1.").skip(1).map(|answer| answer[2..5].to_owned()).collect()
    }

    fn take(&self) -> Vec<(usize, String)> {
        std::mem::take(&mut self.received.lock().unwrap())
    }

    /// What the pod gets of the text's first request.
    async fn passed_on(&self, text: &str) -> String {
        self.take();
        self.exchange(text).await;
        self.take().remove(0).1
    }
}

async fn record(stream: TcpStream, number: usize, received: Arc<Mutex<Vec<(usize, String)>>>) {
    let mut stream = BufReader::new(stream);
    loop {
        let mut request = String::new();
        while !request.ends_with("\r\n\r\n") {
            let Ok(1..) = stream.read_line(&mut request).await else { return };
        }
        let lower = request.to_lowercase();
        let length = lower.lines().find_map(|line| line.strip_prefix("content-length: "));
        let length = length.map_or(0, |length| length.parse().unwrap());
        (&mut stream).take(length).read_to_string(&mut request).await.unwrap();
        received.lock().unwrap().push((number, request));
        let _ = stream.write_all(RESPONSE.as_bytes()).await;
    }
}

/// One request for each way to the pod: directly, through the guard, and through the relay.
fn each_way(target: &str, headers: &str) -> [String; 3] {
    [
        ("GET", "\r\n"),
        ("POST", "Content-Length: 2\r\n\r\nhi"),
        ("POST", "Transfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\n\r\n"),
    ]
    .map(|(method, rest)| format!("{method} {target} HTTP/1.1\r\nHost: a.test\r\n{headers}{rest}"))
}

fn get(target: &str) -> String {
    format!("GET {target} HTTP/1.1\r\nHost: a.test\r\n\r\n")
}

fn assert_holds(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in {text:?}");
    }
}

#[tokio::test]
async fn every_response_has_one_current_date() {
    let site = Site::new(&[]).await;
    for text in [get("/"), get("/closed"), get("/%00"), get("/").replace("a.test", "b.test")] {
        let answers = site.exchange(&text).await;
        let head = answers.split("\r\n\r\n").next().unwrap();
        let dates = Vec::from_iter(head.lines().filter_map(|line| line.strip_prefix("Date: ")));
        assert!(
            matches!(dates[..], [it] if it.ends_with(" GMT") && !it.contains("1970")),
            "{head}"
        );
    }
}

#[tokio::test]
async fn a_pods_keep_alive_header_stays_with_its_own_connection() {
    let answers = Site::new(&[]).await.exchange(&get("/")).await;
    assert!(answers.starts_with("HTTP/1.1 200") && !answers.contains("timeout=5"), "{answers}");
}

#[tokio::test]
async fn well_known_and_listed_names_have_their_case_in_both_directions() {
    let site = Site::new(&[("header-case", "X-MyName, X-Api-Key")]).await;
    for text in each_way("/", "soapaction: a\r\nx-myname: b\r\nx-api-key: c\r\nX-Other: d\r\n") {
        let names = ["\nHost:", "\nSOAPAction:", "\nX-MyName:", "\nX-Api-Key:", "\nX-Real-IP:"];
        assert_holds(&site.passed_on(&text).await, &names);
        let answers = site.exchange(&text).await;
        let first = answers.split("\r\n\r\n").next().unwrap();
        assert_holds(first, &["\nContent-Length:", "\nETag:", "\nX-MyName:"]);
    }
    let [_, _, chunked] = each_way("/", "");
    assert_holds(&site.passed_on(&chunked).await, &["\nContent-Length: 2\r"]);
    let upgrade = "Connection: upgrade\r\nUpgrade: websocket\r\n\
        sec-websocket-key: MDEyMzQ1Njc4OWFiY2RlZg==\r\n";
    assert_holds(&site.passed_on(&each_way("/", upgrade)[0]).await, &["\nSec-WebSocket-Key:"]);
}

#[tokio::test]
async fn with_header_case_off_every_name_is_in_lower_case() {
    let site = Site::new(&[("header-case", "off")]).await;
    assert_holds(&site.passed_on(&get("/")).await, &["\nhost:", "\nx-real-ip:"]);
    assert_holds(&site.exchange("").await, &["\ncontent-length:"]);
}

#[tokio::test]
async fn the_settings_decide_which_odd_header_names_reach_the_pod() {
    for (setting, wanted) in [
        (("ignore-invalid-headers", "true"), [false, false]),
        (("enable-underscores-in-headers", "true"), [true, false]),
        (("ignore-invalid-headers", "false"), [true, true]),
    ] {
        let site = Site::new(&[setting]).await;
        for text in each_way("/", "X_Under: 1\r\nX-Doc.Schema: 1\r\n") {
            let request = site.passed_on(&text).await;
            let passed = ["\nx_under:", "\nx-doc.schema:"].map(|name| request.contains(name));
            assert_eq!(passed, wanted, "{setting:?}: {request}");
        }
    }
}

#[tokio::test]
async fn headers_that_the_settings_add_reach_the_pod_whatever_their_names() {
    let world = World::new().await;
    let _web = world.app("web").await;
    world.apply(world.ingress("a").prefix("a.test/", "web")).await;
    world.apply(config_map("passed", &[("X_User", "ours")])).await;
    let settings = [("proxy-set-headers", "passed"), ("proxy-add-original-uri-header", "true")];
    let lines = [
        "GET http://a.test/a//b?c | X_User: forged | X-Original-URI: /forged -> web | > X_User: ours | > X-Original-URI: /a//b?c",
        "POST http://a.test/ | body 2 -> web | > X_User: ours",
    ];
    expect_all(&world.hawser_with(&settings, &[]).await, &lines).await;
}

#[tokio::test]
async fn a_grpc_pod_gets_the_scheme_of_its_own_connection() {
    let world = World::new().await;
    let _web = world.app("web").await;
    for (host, protocol) in [("http", "GRPC"), ("https", "GRPCS")] {
        let ingress = world.ingress(host).prefix(&format!("{host}.test/"), "web");
        world.apply(ingress.annotated("backend-protocol", protocol)).await;
    }
    let hawser = world.hawser(&[]).await;
    for scheme in ["http", "https"] {
        let url = format!("{scheme}.test/s.S/M?x");
        let echo = hawser.get(&format!("https://{url}")).http2().post(2).send().await.echo();
        assert_eq!(echo.target, format!("{scheme}://{url}"));
    }
}

#[tokio::test]
async fn a_pod_gets_only_the_path_of_a_whole_url() {
    let site = Site::new(&[]).await;
    for text in each_way("http://a.test/x?y", "") {
        assert_holds(&site.passed_on(&text).await, &["T /x?y HTTP/1.1\r\n", "\nHost: a.test\r"]);
    }
}

#[tokio::test]
async fn an_irregular_request_is_served_as_sent_and_is_the_last_on_both_connections() {
    let site = Site::new(&[]).await;
    let targets = ["/find?town=Malmö", "/thé", "/a#part", "/a?x=1#part", "/#/page"];
    let old = "DELETE /old HTTP/1.0\r\nHost: a.test\r\nConnection: keep-alive\r\n\
        Content-Length: 2\r\n\r\nhi";
    for text in targets.iter().flat_map(|target| each_way(target, "")).chain([old.to_owned()]) {
        assert_eq!(site.statuses(&(get("/first") + &text)).await, ["200", "200"], "{text}");
        for _ in 0..3 {
            site.exchange(&each_way("/later", "").concat()).await;
        }
        let received = site.take();
        let (connection, request) = &received[1];
        assert_eq!(request.lines().next(), text.lines().next());
        assert_eq!(request.ends_with("hi"), !text.starts_with("GET"), "{request}");
        assert!(received[2..].iter().all(|(other, _)| other != connection), "{received:?}");
    }
}

#[tokio::test]
async fn neither_a_fragment_nor_raw_utf8_leads_past_a_routes_protection() {
    let site = Site::new(&[]).await;
    for (target, status) in [
        ("/closed#x", "403"),
        ("//closed#/x?y", "403"),
        ("/café", "403"),
        ("http://a.test/café", "403"),
        ("/ruled/secret#x", "403"),
        ("/open#/../closed", "400"),
        ("/open#/%2E./closed", "400"),
    ] {
        assert_eq!(site.statuses(&get(target)).await, [status], "{target}");
    }
    assert_eq!(site.take(), []);
}

#[tokio::test]
async fn a_message_that_could_be_read_in_two_ways_is_refused_and_ends_its_connection() {
    let site = Site::new(&[]).await;
    for target in ["/x", "/é", "/x#y"] {
        for text in [
            format!("GET {target} HTTP/1.1\r\nHost: a.test\r\nX-A: a\0b\r\n\r\n"),
            format!("GET {target} RTSP/1.1\r\nHost: a.test\r\n\r\n"),
            format!("GET {target} HTTP/1.10\r\nHost: a.test\r\n\r\n"),
            format!("DELETE {target} HTTP/1.0\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n"),
            get(&format!("http://b.test{target}")),
            get(&format!("{target}\x01")),
        ] {
            assert_eq!(site.statuses(&text).await, ["400"], "{text:?}");
            assert_eq!(site.statuses(&(get("/first") + &text)).await, ["200", "400"], "{text:?}");
            assert_eq!(site.take().len(), 1, "{text:?}");
        }
        // HTTP/0.9 has no headers, so it names no host and nothing after its line is read.
        let text = format!("GET {target}\r\nHost: a.test\r\n\r\n");
        assert_eq!(site.statuses(&text).await, ["404"]);
        assert_eq!(site.statuses(&(get("/first") + &text)).await, ["200", "404"]);
        assert_eq!(site.take().len(), 1);
    }
}

#[tokio::test]
async fn what_follows_a_malformed_framing_header_is_never_taken_for_a_request() {
    let site = Site::new(&[]).await;
    for header in ["Transfer-Encoding : chunked", "Content-Length : 60", "Content-Length\0: 60"] {
        // An irregular target hides the fault, so that request is served, without the header.
        for (target, status, served) in [("/x", "400", 0), ("/é", "200", 1)] {
            let text = format!("POST {target} HTTP/1.1\r\nHost: a.test\r\n{header}\r\n\r\n");
            assert_eq!(site.statuses(&text).await, [status], "{text:?}");
            assert_eq!(site.statuses(&(get("/first") + &text)).await, ["200", status], "{text:?}");
            let received = site.take();
            assert_eq!(received.len(), 1 + 2 * served, "{received:?}");
            assert!(
                !received.iter().any(|(_, it)| it.contains("chunked") || it.contains(": 60\r"))
            );
        }
    }
}
