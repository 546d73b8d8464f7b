//! What load balancers and systemd expect of the ways to install.

use hawser_e2e::World;
use hawser_e2e::command::run;
use serde_json::{Value, json};
use tokio::process::Command;

const CHART: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../charts/hawser");

/// The first object of a template of the chart.
async fn rendered(template: &str, examples: &[&str], values: Value) -> Value {
    let mut helm = Command::new("helm");
    helm.args(["template", "hawser", CHART, "--show-only", &format!("templates/{template}.yaml")]);
    helm.arg("--set=controller.image.repository=registry.example/hawser");
    helm.args(examples.iter().map(|name| format!("--values={CHART}/examples/{name}.yaml")));
    let ran = run(helm.arg("--values=-"), values.to_string()).await;
    ran.says(0, &[]);
    serde_saphyr::from_str_multiple::<Value, Vec<_>>(&ran.out).unwrap().remove(0)
}

#[tokio::test]
async fn azure_is_told_to_probe_by_tcp_unless_it_has_another_probe() {
    let port =
        |number: u16| format!("service.beta.kubernetes.io/port_{number}_health-probe_protocol");
    let own = json!({"service.beta.kubernetes.io/azure-load-balancer-health-probe-request-path": "/healthz"});
    for (service, annotations) in [
        (json!({}), json!({port(80): "tcp", port(443): "tcp"})),
        (json!({"enableHttp": false, "ports": {"https": 8443}}), json!({port(8443): "tcp"})),
        (json!({"annotations": own}), own.clone()),
        (json!({"appProtocol": false}), Value::Null),
        (json!({"type": "NodePort"}), Value::Null),
    ] {
        let object = rendered("services", &[], json!({"controller": {"service": service}})).await;
        assert_eq!(object["metadata"]["annotations"], annotations, "{service}");
    }
    let example = rendered("services", &["aks"], json!({})).await;
    assert_eq!(example["spec"]["externalTrafficPolicy"], "Local");
    assert_eq!(example["metadata"]["annotations"], Value::Null);
}

#[tokio::test]
async fn an_nlb_with_the_proxy_protocol_passes_its_health_check_and_its_traffic() {
    let examples = ["aws-nlb", "aws-nlb-proxy-protocol"];
    let service = rendered("services", &examples, json!({})).await;
    let annotation = |name: &str| {
        let key = format!("service.beta.kubernetes.io/aws-load-balancer-{name}");
        service["metadata"]["annotations"][key].as_str().unwrap().to_owned()
    };
    assert_eq!([annotation("proxy-protocol"), annotation("healthcheck-port")], ["*", "10254"]);
    let config_map = rendered("configmaps", &examples, json!({})).await;
    let data = config_map["data"].as_object().unwrap().iter();
    let settings = Vec::from_iter(data.map(|(key, value)| (key.as_str(), value.as_str().unwrap())));

    let world = World::new().await;
    world.app("web").await;
    world.apply(world.ingress("a").prefix("a.test/", "web")).await;
    let hawser = world.hawser_with(&settings, &[]).await;
    let signature = b"\r\n\r\n\0\r\nQUIT\n".as_slice();
    let local = [signature, &[0x20, 0, 0, 0]].concat();
    let proxied =
        [signature, &[0x21, 0x11, 0, 12, 192, 0, 2, 7, 10, 0, 0, 1, 4, 0, 0, 80]].concat();
    for header in [&local, &proxied] {
        let check = hawser.probe(&annotation("healthcheck-path")).preface(header);
        assert_eq!(check.outcome().await, "200");
    }
    let reply = hawser.get("http://a.test/").from("10.0.0.9").preface(&proxied).send().await;
    assert_eq!(reply.echo().header("x-real-ip").unwrap(), "192.0.2.7");
}

#[test]
fn the_unit_uses_only_specifiers_that_systemd_247_knows() {
    const KNOWN: &str = "abBCEfgGhHiIjJlLmnNopPsStTuUvVwW%";
    let unit = include_str!("../../../deploy/outside/hawser.service");
    let unknown = unit.split('%').skip(1).filter_map(|rest| rest.chars().next());
    assert_eq!(String::from_iter(unknown.filter(|letter| !KNOWN.contains(*letter))), "");
}
