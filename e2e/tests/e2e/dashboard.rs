//! The chart's dashboard and alerts, in a real Prometheus that scrapes as its operator would.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::net::Ipv4Addr;
use std::process::Command;

use hawser_e2e::certificates::Pair;
use hawser_e2e::client::Request;
use hawser_e2e::gateway::{Gateways, http_route, listener};
use hawser_e2e::load::Load;
use hawser_e2e::objects::tls_secret;
use hawser_e2e::wait::until_equal;
use hawser_e2e::{Hawser, World, eventually, free_ports};
use serde_json::{Value, json};
use tempfile::TempDir;

const CHART: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../charts/hawser");

fn run(folder: &TempDir, program: &str, arguments: &str) -> String {
    let output = Command::new(program).args(arguments.split(' ')).current_dir(folder).output();
    let output = output.unwrap_or_else(|error| panic!("cannot run {program}: {error}"));
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success(), "{program} {arguments}: {out}{err}");
    out
}

/// A release, with its rules in the folder's `rules.json`.
struct Chart {
    objects: Vec<Value>,
    folder: TempDir,
}

impl Chart {
    fn render(mut monitor: Value) -> Self {
        let (folder, on) = (TempDir::new().unwrap(), json!({"enabled": true}));
        monitor["enabled"] = json!(true);
        let values = json!({"controller": {"image": {"repository": "example"}, "metrics": {
            "enabled": true, "ingressNginxNames": true,
            "serviceMonitor": monitor, "prometheusRule": on, "dashboard": on,
        }}});
        fs::write(folder.path().join("values.json"), values.to_string()).unwrap();
        std::os::unix::fs::symlink(CHART, folder.path().join("chart")).unwrap();
        let text = run(&folder, "helm", "template hawser ./chart -n edge -f values.json");
        let chart = Self { objects: serde_saphyr::from_multiple(&text).unwrap(), folder };
        chart.write("rules.json", &chart.one("PrometheusRule", "hawser")["spec"]);
        chart
    }

    fn write(&self, name: &str, value: &Value) {
        fs::write(self.folder.path().join(name), value.to_string()).unwrap();
    }

    fn one(&self, kind: &str, name: &str) -> &Value {
        let is_it = |object: &&Value| object["kind"] == kind && object["metadata"]["name"] == name;
        self.objects.iter().find(is_it).unwrap_or_else(|| panic!("no {kind} {name}"))
    }

    fn rules(&self) -> &[Value] {
        self.one("PrometheusRule", "hawser")["spec"]["groups"][0]["rules"].as_array().unwrap()
    }

    fn dashboard(&self) -> Value {
        let files = self.one("ConfigMap", "hawser-dashboard")["data"].as_object().unwrap();
        serde_json::from_str(files.values().next().unwrap().as_str().unwrap()).unwrap()
    }
}

struct Prometheus {
    port: u16,
    _process: tokio::process::Child,
}

impl Prometheus {
    fn start(chart: &Chart, hawser: &Hawser) -> Self {
        let endpoint = &chart.one("ServiceMonitor", "hawser")["spec"]["endpoints"][0];
        let service = &chart.one("Service", "hawser-metrics")["metadata"];
        let labels = json!({
            "namespace": service["namespace"], "service": service["name"], "job": service["name"],
            "pod": "hawser-0", "container": "controller", "endpoint": endpoint["port"],
        });
        let target = format!("127.0.0.1:{}", hawser.healthz_port);
        let configuration = json!({
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "rule_files": ["rules.json"],
            "scrape_configs": [{
                "job_name": "monitor", "honor_labels": endpoint["honorLabels"] == true,
                "static_configs": [{"targets": [target], "labels": labels}],
            }],
        });
        chart.write("prometheus.json", &configuration);
        let port = free_ports(1);
        let process = tokio::process::Command::new("prometheus")
            .args(["--config.file=prometheus.json", "--storage.tsdb.path=data"])
            .arg(format!("--web.listen-address=127.0.0.1:{port}"))
            .current_dir(&chart.folder)
            .stderr(File::create(chart.folder.path().join("log")).unwrap())
            .kill_on_drop(true)
            .spawn();
        Self { port, _process: process.expect("cannot run prometheus") }
    }

    async fn ask(&self, query: &str) -> Result<Vec<Value>, String> {
        let encoded = String::from_iter(query.bytes().map(|byte| format!("%{byte:02x}")));
        let url = format!("http://localhost/api/v1/query?query={encoded}");
        let request = Request::new((Ipv4Addr::LOCALHOST, self.port).into(), 0, &url);
        let reply = request.try_send().await.map_err(|error| error.to_string())?;
        let answer = serde_json::from_slice::<Value>(&reply.body).unwrap_or_default();
        assert_ne!(answer["status"], "error", "{query}: {answer}");
        answer["data"]["result"].as_array().cloned().ok_or(reply.text())
    }

    /// Waits for a number. A quantile of nothing is NaN, which a panel shows as no data.
    async fn number(&self, query: &str) -> f64 {
        eventually(&format!("{query} returns data"), async || {
            let series = self.ask(query).await?;
            let mut values = series.iter().map(|it| it["value"][1].as_str().unwrap().parse());
            let number = values.find_map(|value| value.ok().filter(|it: &f64| it.is_finite()));
            number.ok_or(format!("{series:?}"))
        })
        .await
    }

    async fn values_of(&self, label: &str, query: &str) -> Vec<String> {
        let series = self.ask(query).await.unwrap();
        let values = series.iter().filter_map(|it| it["metric"][label].as_str().map(str::to_owned));
        BTreeSet::from_iter(values).into_iter().collect()
    }
}

/// A route with a canary and a certificate that has three days left, a closed one, and an
/// HTTPRoute whose Service is missing.
async fn serve_under_load(world: &World, chart: &Chart) -> (Hawser, Load) {
    let flag = "--ingress-nginx-metrics=true";
    let pod = &chart.one("Deployment", "hawser")["spec"]["template"]["spec"];
    assert!(pod["containers"][0]["args"].as_array().unwrap().contains(&json!(flag)));
    let gateways = Gateways::new(world).await;
    let flags =
        [flag, "--access-log=false", "--update-status=false", "--watch-namespace", &world.name];
    let hawser =
        gateways.launch(&flags).flags(&["--gateway-shared-class", &world.name]).ready().await;
    let front = gateways.gateway("front", &[listener("HTTP", 80)]);
    world.apply_all([front, http_route("lost", "front", "d.test", "absent")]).await;

    world.apps(["web", "next"]).await;
    let request = "req -x509 -newkey rsa:2048 -nodes -days 3 -subj /CN=a.test -keyout key \
        -addext subjectAltName=DNS:a.test";
    let chain = run(&chart.folder, "openssl", request);
    let key = fs::read_to_string(chart.folder.path().join("key")).unwrap();
    world.apply(tls_secret("brief", &Pair { chain, key })).await;
    world.apply(world.ingress("shop").prefix("a.test/", "web").tls("a.test", "brief")).await;
    let canary = world.ingress("shop-canary").prefix("a.test/", "next");
    world.apply(canary.annotated("canary", "true").annotated("canary-weight", "50")).await;
    let closed = world.ingress("closed").prefix("b.test/", "web");
    world.apply(closed.annotated("whitelist-source-range", "the office")).await;

    let (shop, closed) = (hawser.get("https://a.test/"), hawser.get("http://b.test/"));
    shop.until("next").await;
    closed.until("503").await;
    let lost = hawser.get("http://d.test/");
    lost.until("500").await;
    let load = Load::start([shop, closed, lost]).await;
    (hawser, load)
}

/// `prefix` is what Prometheus puts before the labels of ours that the target has too.
async fn expect_data_everywhere(
    world: &World,
    chart: &Chart,
    prometheus: &Prometheus,
    prefix: &str,
) {
    prometheus.number("hawser_build_info").await;
    // One panel times changes, so there must be one between two scrapes.
    world.apply(world.ingress("late").prefix("c.test/", "web")).await;

    let dashboard = chart.dashboard();
    let fill_in = |query: &Value| {
        let query = query.as_str().unwrap().replace("$__rate_interval", "5m");
        let query = query.replace("$namespace", &world.name).replace("$ingress", ".*");
        query.replace("$gateway", ".*").replace("$route", ".*")
    };
    let panels = dashboard["panels"].as_array().unwrap();
    assert!(!panels.is_empty());
    for target in panels.iter().flat_map(|panel| panel["targets"].as_array().unwrap()) {
        prometheus.number(&fill_in(&target["expr"])).await;
    }
    let front = format!("{}/front", world.name);
    for (variable, choice) in [(1, world.name.as_str()), (2, "shop"), (3, &front), (4, "lost")] {
        let query = fill_in(&dashboard["templating"]["list"][variable]["query"]);
        let arguments = query.strip_prefix("label_values(").unwrap().trim_end_matches(')');
        let (series, label) = arguments.rsplit_once(", ").unwrap();
        assert!(prometheus.values_of(label, series).await.iter().any(|it| it == choice), "{query}");
    }

    for rule in chart.rules() {
        // Without the comparison and its threshold.
        let expression = rule["expr"].as_str().unwrap();
        let end = [" > ", " < ", " == "].iter().find_map(|it| expression.rfind(it)).unwrap();
        prometheus.number(&expression[..end]).await;
    }
    // This replica has status turned off, so nobody leads.
    let raised = [
        "HawserCertificateExpiring",
        "HawserGatewayRouteFailing",
        "HawserNoLeader",
        "HawserRouteClosed",
    ];
    until_equal("the alerts", raised, async || prometheus.values_of("alertname", "ALERTS").await)
        .await;
    let owners =
        prometheus.values_of(&format!("{prefix}namespace"), r#"ALERTS{secret="brief"}"#).await;
    assert_eq!(owners, [world.name.as_str()]);
}

#[tokio::test]
async fn every_panel_every_rule_and_flagger_get_data_by_default() {
    let (world, chart) = (World::new().await, Chart::render(json!({})));
    let (hawser, load) = serve_under_load(&world, &chart).await;
    let prometheus = Prometheus::start(&chart, &hawser);
    expect_data_everywhere(&world, &chart, &prometheus, "").await;

    let canary = format!(r#"namespace="{}",ingress="shop",canary!="""#, world.name);
    let rate = |name: &str, more: &str| {
        format!("sum(rate(nginx_ingress_controller_{name}{{{canary}{more}}}[1m]))")
    };
    let (good, all) = (rate("requests", r#",status!~"5.*""#), rate("requests", ""));
    assert_eq!(prometheus.number(&format!("{good} / {all} * 100")).await, 100.0);
    let [sum, count] =
        ["sum", "count"].map(|it| rate(&format!("response_duration_seconds_{it}"), ""));
    let milliseconds = prometheus.number(&format!("{sum} / {count} * 1000")).await;
    assert!((0.0..10_000.0).contains(&milliseconds), "{milliseconds}");
    load.finish_with_only(&["web", "next", "503", "500"]).await;
}

#[tokio::test]
async fn panels_and_rules_follow_the_labels_that_prometheus_renames() {
    let (world, chart) = (World::new().await, Chart::render(json!({"honorLabels": false})));
    let (hawser, load) = serve_under_load(&world, &chart).await;
    expect_data_everywhere(&world, &chart, &Prometheus::start(&chart, &hawser), "exported_").await;
    load.finish_with_only(&["web", "next", "503", "500"]).await;
}

#[test]
fn each_alert_fires_in_its_own_trouble_and_not_before() {
    let chart = Chart::render(json!({}));
    run(&chart.folder, "promtool", "check rules rules.json");

    let target = r#"job="hawser-metrics",namespace="edge",pod="hawser-0""#;
    let cases = [
        ("HawserRouteClosed", "problems", r#",reason="RouteClosed""#, 0, 1),
        (
            "HawserCertificateExpiring",
            "certificate_expiry_timestamp_seconds",
            "",
            30 * 86400,
            86400,
        ),
        ("HawserConnectionLimitReached", "haproxy_connection_limit_reached_total", "", 0, 1),
        (
            "HawserGatewayRouteFailing",
            "request_errors_total",
            r#",gateway="a/b",reason="invalid_backend""#,
            0,
            1,
        ),
        ("HawserNoLeader", "leader", "", 1, 0),
        ("HawserWatchStale", "watch_age_seconds", "", 30, 600),
        ("HawserReloadFailed", "last_reload_successful", "", 1, 0),
    ];
    assert_eq!(cases.len(), chart.rules().len());
    let tests = cases.map(|(alert, name, labels, well, ill)| {
        let series = format!("hawser_{name}{{{target}{labels}}}");
        // One bad minute, as in a rollout, must wake nobody.
        let values = match name.ends_with("_total") {
            true => format!("{well}x20 {ill}x20 {ill}+1x20"),
            false => format!("{well}x20 {ill} {well}x20 {ill}x20"),
        };
        let ever = r#"count by (alertname) (count_over_time(ALERTS{alertstate="firing"}[2h]))"#;
        let fired = json!([{"labels": format!(r#"{{alertname="{alert}"}}"#), "value": 1}]);
        json!({"interval": "1m", "input_series": [{"series": series, "values": values}], "promql_expr_test": [
            {"expr": ever, "eval_time": "42m", "exp_samples": []},
            {"expr": ever, "eval_time": "62m", "exp_samples": fired},
        ]})
    });
    chart.write("tests.json", &json!({"rule_files": ["rules.json"], "tests": tests}));
    run(&chart.folder, "promtool", "test rules tests.json");
}
