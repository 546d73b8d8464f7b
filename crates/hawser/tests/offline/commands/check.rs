//! `check` on files.

use hawser_e2e::command::{MANIFESTS, hawser};
use hawser_e2e::objects::{Ingress, config_map};
use serde_json::{Value, json};

fn verdict<'a>(report: &'a Value, name: &str) -> &'a Value {
    &report["ingresses"]
        .as_array()
        .unwrap()
        .iter()
        .find(|it| {
            format!("{}/{}", it["namespace"].as_str().unwrap(), it["name"].as_str().unwrap())
                == name
        })
        .unwrap()["verdict"]
}

#[tokio::test]
async fn of_the_real_manifests_only_the_conflict_is_refused() {
    let ran = hawser(&["check", "-f", MANIFESTS, "-o", "json"], "").await;
    let report = ran.json();
    assert_eq!((ran.code, &report["summary"]["refused"]), (1, &json!(1)), "{report:#}");
    for (name, wanted) in [
        ("conflict-other/second", "refused"),
        ("regex-spread/site", "differs"),
        ("oauth2-proxy/dash", "works"),
        ("nextcloud/nextcloud", "works"),
    ] {
        assert_eq!(verdict(&report, name), wanted, "{name}");
    }
    hawser(&["check", "-f", &format!("{MANIFESTS}/grafana.yaml")], "")
        .await
        .says(0, &["works    Ingress grafana/grafana", "1 work, 0 differ, 0 refused"]);
}

#[tokio::test]
async fn files_are_checked_class_by_class_with_their_config_map() {
    let site = |name, class| Ingress::new(name, class).prefix("a.test/", "web");
    let objects = [
        site("inner", "private").0,
        site("outer", "public").0,
        Ingress::new("api", "public")
            .specific("a.test/v[0-9]", "web")
            .annotated("use-regex", "true")
            .0,
        Ingress::new("bad", "private")
            .prefix("b.test/", "web")
            .annotated("whitelist-source-range", "office")
            .0,
    ];
    let input = Vec::from_iter(objects.iter().map(Value::to_string)).join("\n---\n");
    let words = [
        "refused  Ingress default/bad",
        "whitelist-source-range: \"office\"",
        "such as 10.0.0.0/8",
        "works    Ingress default/inner",
        "case-insensitive patterns too",
    ];
    hawser(&["check", "-f", "-"], &input).await.says(1, &words);
    hawser(&["check", "-f", "-", "--ingress-class", "public"], &input)
        .await
        .says(0, &["2 work, 0 differ, 0 refused"]);
    let settings =
        config_map("ingress-nginx-controller", &[("block-cidrs", "all"), ("use-geoip2", "true")])
            .to_string();
    hawser(&["check", "-f", "-"], settings).await.says(
        1,
        &[
            "refused  ConfigMap default/ingress-nginx-controller",
            "data[block-cidrs]",
            "data[use-geoip2]",
        ],
    );
}

#[tokio::test]
async fn the_values_that_do_not_carry_over_are_listed() {
    let values = "controller:
  replicaCount: 3
  keda: {enabled: false}
  image: {tag: v1.15.0}
  lifecycle: {preStop: {exec: {command: [/wait-shutdown]}}}
  extraArgs: {default-ssl-certificate: a/b, profiling: false, frobnicate: 1}
  config: {use-gzip: true, use-geoip2: true}
  replicas: 3
  electionID: shared
udp: {53: a/b:53}
tcp: {443: a/b:1}
";
    let ran = hawser(&["check", "--values", "-", "-o", "json"], values).await;
    let report = ran.json();
    let mut fields = Vec::from_iter(
        report["values"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["field"].as_str().unwrap().trim_start_matches("controller.")),
    );
    fields.sort_unstable();
    assert_eq!(
        (ran.code, fields),
        (
            1,
            vec![
                "config.use-geoip2",
                "electionID",
                "extraArgs.frobnicate",
                "extraArgs.profiling",
                "image.tag",
                "lifecycle",
                "replicas",
                "tcp.443"
            ]
        )
    );
    hawser(
        &["check", "--values", "-"],
        "controller: {image: {repository: r.test/hawser}, extraArgs: {--update-status: false}}",
    )
    .await
    .says(0, &["as they are: 0"]);
}

#[tokio::test]
async fn a_dead_value_is_a_note_and_a_wrong_type_says_what_to_write() {
    let check = async |values| hawser(&["check", "--values", "-"], values).await;
    check("controller: {replicas: 3, metrics: {enabled: 'true'}}")
        .await
        .says(0, &["note     controller.replicas: ", "as they are: 0"]);
    check("controller: {metrics: {enabled: maybe}}")
        .await
        .says(1, &["refused  controller.metrics.enabled: ", "write true or false"]);
}
