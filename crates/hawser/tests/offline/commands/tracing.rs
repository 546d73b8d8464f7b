//! What the subcommands make of the settings and annotations for tracing.

use hawser_e2e::command::{Ran, hawser};
use hawser_e2e::objects::{Ingress, config_map};

const ON: (&str, &str) = ("enable-opentelemetry", "true");
const COLLECTOR: (&str, &str) = ("otlp-collector-host", "otel.monitoring.svc");

async fn run(command: &str, settings: &[(&str, &str)], annotations: &[(&str, &str)]) -> Ran {
    let ingress =
        Ingress::new("site", "nginx").prefix("a.test/", "web").annotated_with(annotations);
    let input = format!("{}\n---\n{}", config_map("settings", settings), ingress.0);
    hawser(&[command, "-f", "-", "--configmap=default/settings"], input).await
}

#[tokio::test]
async fn check_names_what_is_missing_or_wrong_with_its_remedy() {
    let remedy = "nothing is traced; set otlp-collector-host";
    run("check", &[ON], &[]).await.says(0, &["data[enable-opentelemetry]", remedy]);
    run("check", &[], &[ON]).await.says(0, &["differs  Ingress", remedy]);
    for (name, value, remedy) in [
        ("otlp-collector-host", "otel:4317", "put its port in otlp-collector-port"),
        ("otlp-collector-port", "0", "from 1 to 65535"),
        ("otel-sampler", "often", "AlwaysOn, AlwaysOff, TraceIdRatioBased"),
        ("otel-sampler-ratio", "10", "from 0 to 1"),
        ("otel-max-queuesize", "0", "from 1 to 100000"),
        ("opentelemetry-operation-name", "$http_cookie", "cannot hold the variable"),
        ("opentelemetry-operation-name", "two\nlines", "write one line"),
    ] {
        run("check", &[(name, value)], &[]).await.says(0, &[&format!("data[{name}]"), remedy]);
    }
}

#[tokio::test]
async fn the_values_that_turned_tracing_on_in_ingress_nginx_carry_over() {
    let values = "controller:
  opentelemetry: {enabled: true}
  config:
    enable-opentelemetry: true
    opentelemetry-config: /etc/ingress-controller/telemetry/opentelemetry.toml
    opentelemetry-operation-name: HTTP $request_method $service_name $uri
    opentelemetry-trust-incoming-span: true
    otlp-collector-host: otel.monitoring.svc
    otlp-collector-port: 4317
    otel-max-queuesize: 2048
    otel-schedule-delay-millis: 5000
    otel-max-export-batch-size: 512
    otel-service-name: edge
    otel-sampler: TraceIdRatioBased
    otel-sampler-ratio: 0.05
    otel-sampler-parent-based: false
    log-format-upstream: $status $opentelemetry_trace_id $opentelemetry_span_id
";
    let ran = hawser(&["check", "--values", "-"], values).await;
    ran.says(0, &["tracing is built in", "as they are: 0"]);
}

#[tokio::test]
async fn convert_puts_the_annotations_into_the_rules_extension() {
    let converted =
        run("convert", &[COLLECTOR], &[ON, ("opentelemetry-operation-name", "cart")]).await;
    converted
        .says(0, &["ExtensionRef", "enable-opentelemetry: ", "opentelemetry-operation-name: cart"]);
}
