//! Trace context on the way to the pod, and spans on the way to the collector.

use std::collections::BTreeSet;
use std::net::IpAddr;
use std::time::{SystemTime, UNIX_EPOCH};

use hawser_e2e::client::Request;
use hawser_e2e::collector::{Behaviour, Collector};
use hawser_e2e::objects::{config_map, service};
use hawser_e2e::pod::{PORT, traced, unused_address};
use hawser_e2e::wait::until_equal;
use hawser_e2e::{Hawser, Pod, World, dns, eventually};
use serde_json::{Value, json};

pub const TRACE: &str = "4bf92f3577b34da6a3ce929d0e0e4736";
pub const PARENT: &str = "00f067aa0ba902b7";
const ON: (&str, &str) = ("enable-opentelemetry", "true");
const EXPORTED: &str = "hawser_exported_spans_total";

/// An Ingress `site` that leads from `a.test` to the pod `web`, and a collector.
struct Site {
    world: World,
    hawser: Hawser,
    web: Pod,
    address: IpAddr,
    collector: Collector,
}

/// The ConfigMap `settings`, under which spans leave at once unless `more` says otherwise.
pub fn settings(collector: &str, more: &[(&str, &str)]) -> Value {
    let usual = [("otlp-collector-host", collector), ("otel-schedule-delay-millis", "0")];
    config_map("settings", &[&usual, more].concat())
}

impl Site {
    async fn new(more: &[(&str, &str)], flags: &[&str]) -> Self {
        let (world, address) = (World::new().await, unused_address());
        let (web, collector) = (world.app("web").await, Collector::at(address).await);
        let name = format!("otel.{}.test", world.name);
        dns::publish(&name, &[address]);
        world.apply(settings(&name, more)).await;
        world.apply(world.ingress("site").prefix("a.test/", "web")).await;
        let config_map = format!("--configmap={}/settings", world.name);
        let hawser = world.launch(&[&config_map]).flags(flags).ready().await;
        Self { world, hawser, web, address, collector }
    }

    fn get(&self, path: &str) -> Request {
        self.hawser.get(&format!("http://a.test{path}"))
    }

    /// Adds an Ingress for the host `NAME.test`, and waits until it is served.
    async fn add(&self, name: &str, annotations: &[(&str, &str)]) {
        let ingress = self.world.ingress(name).prefix(&format!("{name}.test/"), "web");
        self.world.apply(ingress.annotated_with(annotations)).await;
        self.hawser.get(&format!("http://{name}.test/ready")).until("web").await;
    }

    async fn dropped(&self, reason: &str) -> f64 {
        self.hawser.metric(&format!("hawser_dropped_spans_total{{reason=\"{reason}\"")).await
    }
}

/// The request as part of the client's trace.
pub fn within_trace(request: Request, flags: &str) -> Request {
    request
        .header("traceparent", &format!("00-{TRACE}-{PARENT}-{flags}"))
        .header("tracestate", "a=1")
}

/// The `traceparent` and `tracestate` that the pod gets. One that is absent is empty.
pub async fn context_at_pod(request: Request) -> [String; 2] {
    let echo = request.send().await.echo();
    ["traceparent", "tracestate"].map(|name| echo.header(name).unwrap_or_default())
}

pub fn traceparent_of(span: &Value) -> String {
    format!("00-{}-{}-01", span["trace_id"].as_str().unwrap(), span["span_id"].as_str().unwrap())
}

#[track_caller]
pub fn assert_has(span: &Value, wanted: Value) {
    for (name, value) in wanted.as_object().unwrap() {
        assert_eq!(&span[name], value, "{name} in {span:#}");
    }
}

fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_micros() as u64 * 1000
}

#[tokio::test]
async fn a_request_has_one_server_span_that_the_pod_and_the_access_log_are_told_of() {
    let site = Site::new(&[ON, ("otel-service-name", "edge")], &[]).await;
    let Site { world, hawser, web, collector, .. } = &site;
    let before = now();
    let request = site.get("/new?page=2&sig=secret").header("user-agent", "probe/1");
    let [traceparent, state] = context_at_pod(request.header("tracestate", "orphan=1")).await;
    let span = collector.span_at("/new").await;
    assert_eq!([traceparent, state], [traceparent_of(&span), String::new()]);
    assert_has(
        &span,
        json!({
            "name": "GET /", "kind": "Server", "status": "Unset", "parent_id": "", "service.name": "edge",
            "http.request.method": "GET", "url.scheme": "http", "url.query": "page=2&sig=REDACTED",
            "server.address": "a.test", "client.address": "127.0.0.1", "network.protocol.version": "1.1",
            "user_agent.original": "probe/1", "http.response.status_code": 200, "http.route": "/",
            "hawser.route.kind": "Ingress", "hawser.route.namespace": world.name, "hawser.route.name": "site",
            "hawser.backend.service": "web", "hawser.backend.address": web.ip, "error.type": null,
        }),
    );
    let times = [before, span["start"].as_u64().unwrap(), span["end"].as_u64().unwrap(), now()];
    assert!(times.is_sorted() && times[1] < times[2], "{times:?}");
    let logged = format!("reason=- trace_id={}", span["trace_id"].as_str().unwrap());
    hawser.logs_access(&["/new", &logged]).await;

    // The last two take a hop, on which they pass through HAProxy twice.
    for (path, version, request) in [
        ("/plain", "1.1", site.get("/plain")),
        ("/http2", "2", hawser.get("https://a.test/http2").http2()),
        ("/post", "1.1", site.get("/post").post(10)),
        ("/stream", "1.1", site.get("/stream").post(10).streamed()),
    ] {
        let request = within_trace(request, "01").header("tracestate", "b=2");
        let at_pod = context_at_pod(request).await;
        let span = collector.span_at(path).await;
        assert_eq!(at_pod, [traceparent_of(&span), "a=1,b=2".to_owned()]);
        assert_ne!(span["span_id"], PARENT);
        let joined = json!({"trace_id": TRACE, "parent_id": PARENT, "trace_state": "a=1,b=2"});
        assert_has(&span, joined);
        assert_has(
            &span,
            json!({"network.protocol.version": version, "hawser.backend.address": web.ip}),
        );
    }
    until_equal("the number of exported spans", 5.0, async || hawser.metric(EXPORTED).await).await;
}

#[tokio::test]
async fn only_a_valid_traceparent_is_continued() {
    let site = Site::new(&[ON], &[]).await;
    let (valid, zeros) = (format!("{TRACE}-{PARENT}"), "0".repeat(32));
    for (lines, continued_with) in [
        (vec![format!("00-{valid}-01")], Some("-01")),
        (vec![format!("00-{valid}-ff")], Some("-03")),
        (vec![format!("00-{valid}-02")], Some("-02")),
        (vec![format!("01-{valid}-01-more")], Some("-01")),
        (vec![format!("00-{valid}-01-more")], None),
        (vec![format!("ff-{valid}-01")], None),
        (vec![format!("00-{valid}-1")], None),
        (vec![format!("00-{}-01", valid.to_uppercase())], None),
        (vec![format!("00-{zeros}-{PARENT}-01")], None),
        (vec![format!("00-{TRACE}-{}-01", &zeros[..16])], None),
        (vec![format!("00-{valid}-01"); 2], None),
    ] {
        let request = site.get("/").header("tracestate", "a=1");
        let request = lines.iter().fold(request, |it, line| it.header("traceparent", line));
        let [traceparent, state] = context_at_pod(request).await;
        let seen = format!("{lines:?} became {traceparent}");
        assert!(
            traceparent.len() == 55 && traceparent.ends_with(continued_with.unwrap_or("-01")),
            "{seen}"
        );
        assert!(!traceparent.contains(PARENT) && !traceparent.contains(&zeros), "{seen}");
        let kept = [traceparent.starts_with(&format!("00-{TRACE}-")), state == "a=1"];
        assert_eq!(kept, [continued_with.is_some(); 2], "{seen}");
    }
}

#[tokio::test]
async fn failures_and_refusals_have_spans_and_probes_have_none() {
    let site = Site::new(&[ON], &[]).await;
    let Site { world, hawser, collector, .. } = &site;
    world.apply(service("empty")).await;
    world.apply(world.ingress("empty").prefix("a.test/empty", "empty")).await;
    site.get("/empty/ready").until("503").await;
    site.add("inner", &[("allowlist-source-range", "192.0.2.0/24,127.0.0.1")]).await;
    assert_eq!(hawser.get("http://other.test/healthz").send().await.status, 200);
    for (path, request, wanted) in [
        (
            "/bug",
            site.get("/bug").header("x-status", "500"),
            json!({"status": "Error", "error.type": "500"}),
        ),
        (
            "/empty",
            site.get("/empty"),
            json!({"name": "GET /empty", "status": "Error", "error.type": "no_endpoints"}),
        ),
        (
            "/lost",
            hawser.get("http://other.test/lost"),
            json!({"name": "GET", "status": "Unset", "http.route": null}),
        ),
        ("/early", site.get("/early").method("TRACE"), json!({"http.response.status_code": 405})),
        (
            "/odd",
            site.get("/odd").method("PURGE"),
            json!({"name": "HTTP /", "http.request.method": "_OTHER", "http.request.method_original": "PURGE"}),
        ),
        (
            "/denied",
            hawser.get("http://inner.test/denied").from("10.1.2.3"),
            json!({"status": "Unset", "hawser.reason": "source_range"}),
        ),
    ] {
        request.send().await;
        assert_has(&collector.span_at(path).await, wanted);
    }
    assert_eq!(collector.spans_at("/healthz").len(), 0);
}

#[tokio::test]
async fn each_sampler_decides_and_a_parent_decides_first_where_that_is_asked_for() {
    let site = Site::new(&[ON], &[]).await;
    // A quarter takes the ids whose second half is below 4000000000000000.
    let [low, high] = ["3fffffffffffffff", "4000000000000000"].map(|it| format!("{PARENT}{it}"));
    let mut sampled = BTreeSet::new();
    for (round, (sampler, parent_based, share_of_new, continued)) in [
        ("AlwaysOff", "true", 0..=0, [false, true]),
        ("AlwaysOff", "false", 0..=0, [false, false]),
        ("AlwaysOn", "true", 100..=100, [false, true]),
        ("AlwaysOn", "false", 100..=100, [true, true]),
        ("TraceIdRatioBased", "true", 3..=55, [false, true]),
        ("TraceIdRatioBased", "false", 3..=55, [true, false]),
    ]
    .into_iter()
    .enumerate()
    {
        // The hidden header shows when the new worker serves.
        let marker = format!("x-round-{round}");
        let keys = [
            ON,
            ("otel-sampler", sampler),
            ("otel-sampler-ratio", "0.25"),
            ("otel-sampler-parent-based", parent_based),
            ("hide-headers", &marker),
        ];
        site.world.apply(settings(&site.address.to_string(), &keys)).await;
        until_equal("the header is hidden", true, async || {
            let reply = site.get("/ready").header("x-reply", &format!("{marker}: 1")).send().await;
            reply.header(&marker).is_none()
        })
        .await;
        let mut is_sampled = async |request| {
            let [traceparent, _] = context_at_pod(request).await;
            traceparent.ends_with("-01") && sampled.insert(traceparent)
        };
        let mut count = 0;
        for _ in 0..100 {
            count += u32::from(is_sampled(site.get("/counted")).await);
        }
        assert!(share_of_new.contains(&count), "{sampler} took {count}");
        for ((trace, flags), wanted) in [(&low, "00"), (&high, "01")].into_iter().zip(continued) {
            let request =
                site.get("/counted").header("traceparent", &format!("00-{trace}-{PARENT}-{flags}"));
            assert_eq!(is_sampled(request).await, wanted, "{sampler}, {parent_based}, {flags}");
        }
    }
    until_equal("the set of spans", sampled, async || {
        BTreeSet::from_iter(site.collector.spans_at("/counted").iter().map(traceparent_of))
    })
    .await;
}

#[tokio::test]
async fn an_ingress_opts_out_distrusts_clients_or_names_its_spans_without_a_reload() {
    let name = ("opentelemetry-operation-name", "HTTP $request_method $service_name $uri");
    let site = Site::new(&[ON, name], &[]).await;
    let Site { hawser, collector, .. } = &site;
    site.add("off", &[("enable-opentelemetry", "false")]).await;
    site.add("wary", &[("opentelemetry-trust-incoming-span", "false")]).await;
    site.add("named", &[(name.0, "café & %[src] \"$host\" tracing=off")]).await;
    let get = |host: &str| hawser.get(&format!("http://{host}.test/{host}"));

    let sent = [format!("00-{TRACE}-{PARENT}-01"), "a=1".to_owned()];
    assert_eq!(context_at_pod(within_trace(get("off"), "01")).await, sent);
    assert_eq!(context_at_pod(get("off").header("tracestate", "a=1")).await, ["", "a=1"]);
    assert!(!hawser.logs_access(&["/off"]).await.contains("trace_id"));

    let at_pod = context_at_pod(within_trace(get("wary"), "00")).await;
    let span = collector.span_at("/wary").await;
    assert_eq!(at_pod, [traceparent_of(&span), String::new()]);
    assert_ne!(span["trace_id"], TRACE);
    assert_has(&span, json!({"name": "HTTP GET web /wary", "parent_id": "", "trace_state": ""}));

    let at_pod = context_at_pod(within_trace(get("named"), "01")).await;
    let span = collector.span_at("/named").await;
    assert_eq!(at_pod, [traceparent_of(&span), "a=1".to_owned()]);
    let name = "café & %[src] \"named.test\" tracing=off";
    assert_has(&span, json!({"name": name, "parent_id": PARENT}));
    assert_eq!((collector.spans_at("/off").len(), hawser.loads().await), (0, 1.0));
}

#[tokio::test]
async fn an_ingress_opts_in_with_its_auth_service_even_if_nothing_else_reads_the_records() {
    let site = Site::new(&[], &["--access-log=false", "--request-metrics=false"]).await;
    let Site { world, hawser, collector, .. } = &site;
    let sent = [format!("00-{TRACE}-{PARENT}-01"), "a=1".to_owned()];
    assert_eq!(context_at_pod(within_trace(site.get("/untraced"), "01")).await, sent);

    let auth = Pod::start("auth").await;
    let ingress = world.ingress("in").specific("in.test/v[0-9]", "web").annotated_with(&[
        ON,
        ("use-regex", "true"),
        ("auth-url", &format!("http://{}:{PORT}/", auth.ip)),
    ]);
    world.apply(ingress).await;
    let get = |path| hawser.get(&format!("http://in.test{path}")).header("x-auth-status", "200");
    get("/v0").until("web").await;
    get("/v1").header("x-trace", &world.name).send().await;
    let span = collector.span_at("/v1").await;
    assert_has(&span, json!({"name": "GET /v[0-9]", "hawser.route.name": "in"}));
    let asked = traced(&world.name).into_iter().map(|echo| echo.header("traceparent"));
    assert_eq!(Vec::from_iter(asked), vec![Some(traceparent_of(&span)); 2]);
    assert_eq!((collector.spans_at("/untraced").len(), hawser.loads().await), (0, 1.0));
}

#[tokio::test]
async fn a_slow_absent_or_unwilling_collector_costs_counted_spans_and_no_request() {
    let mut site = Site::new(&[ON, ("otel-max-queuesize", "10")], &[]).await;
    site.collector.behave(Behaviour::Hold);
    for _ in 0..50 {
        assert_eq!(site.get("/").outcome().await, "web");
    }
    until_equal("the queue overflows", true, async || site.dropped("queue_full").await > 0.0).await;
    site.collector.behave(Behaviour::Accept);
    until_equal("the number of counted spans", 50.0, async || {
        site.hawser.metric(EXPORTED).await + site.hawser.metric("hawser_dropped_spans_total").await
    })
    .await;

    site.collector.behave(Behaviour::Reject);
    assert_eq!(site.get("/").outcome().await, "web");
    until_equal("the number of rejected spans", 1.0, async || site.dropped("rejected").await).await;

    let failed = site.dropped("export_failed").await;
    site.collector = Collector::at(unused_address()).await;
    assert_eq!(site.get("/").outcome().await, "web");
    until_equal("the number of lost spans", failed + 1.0, async || {
        site.dropped("export_failed").await
    })
    .await;
    site.hawser.logs(&["spans are dropped", "otlp-collector-host"]).await;

    site.collector = Collector::at(site.address).await;
    site.get("/back").send().await;
    site.collector.span_at("/back").await;
    site.hawser.logs(&["the collector takes spans again"]).await;
}

#[tokio::test]
async fn spans_leave_in_full_batches_follow_a_new_collector_and_are_sent_before_hawser_ends() {
    let keys = [ON, ("otel-schedule-delay-millis", "3600000"), ("otel-max-export-batch-size", "3")];
    let mut site = Site::new(&keys, &[]).await;
    for _ in 0..3 {
        site.get("/").send().await;
    }
    until_equal("the number of spans", 3, async || site.collector.spans().len()).await;

    let address = unused_address();
    let next = Collector::at(address).await;
    site.world.apply(settings(&address.to_string(), &keys)).await;
    eventually("the new collector has spans", async || {
        site.get("/").send().await;
        next.spans().pop().ok_or("none".to_owned())
    })
    .await;
    assert_eq!(site.hawser.loads().await, 1.0);

    site.get("/last").send().await;
    site.hawser.stop().await;
    assert_eq!(next.spans_at("/last").len(), 1);
}
