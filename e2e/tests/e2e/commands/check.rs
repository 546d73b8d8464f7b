use hawser_e2e::World;
use hawser_e2e::control_plane::ControlPlane;
use hawser_e2e::objects::{Ingress, config_map, ingress_class, read_rules, service_with};
use serde_json::{Value, json};

use super::{MANIFESTS, hawser};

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
async fn a_cluster_is_checked_with_read_only_rights_and_even_without_secrets() {
    let world = World::new().await;
    world
        .apply(
            world
                .ingress("a")
                .prefix("a.test/", "web")
                .annotated_with(&[("auth-type", "basic"), ("auth-secret", "missing")]),
        )
        .await;
    let arguments = ["check", "--ingress-class", &world.name, &world.as_user()].map(str::to_owned);
    let check = async || hawser(&arguments.each_ref().map(String::as_str), "").await;
    check().await.says(2, &["cannot list ingresses", "grant list"]);
    let mut rights = read_rules();
    rights[2]["resources"] = json!(["services"]);
    for (rights, code, words) in
        [(rights, 0, "no right to list secrets"), (read_rules(), 1, "missing does not exist")]
    {
        world.grant("ClusterRole", rights).await;
        hawser_e2e::wait::until_equal("the exit code", code, async || check().await.code).await;
        check().await.says(code, &[words]);
    }
}

/// Its ConfigMap has its name.
fn ingress_nginx(name: &str, flags: &[&str]) -> Value {
    let settings = format!("--configmap=$(POD_NAMESPACE)/{name}");
    let arguments = [&["/nginx-ingress-controller", &settings], flags].concat();
    let (labels, container) =
        (json!({"app": name}), json!({"name": "c", "image": "i", "args": arguments}));
    json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name},
        "spec": {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": {"containers": [container]}}}})
}

#[tokio::test]
async fn the_traps_of_retiring_ingress_nginx_are_named_until_they_are_disarmed() {
    let (_plane, world) = ControlPlane::new().await;
    let labels = json!({"app.kubernetes.io/name": "ingress-nginx"});
    let webhook = json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration", "metadata": {"name": "admission"},
        "webhooks": [{"name": "validate.nginx.ingress.kubernetes.io", "admissionReviewVersions": ["v1"], "sideEffects": "None", "clientConfig": {"url": "https://127.0.0.1:1/"}}]});
    let mut balancer =
        service_with("controller", json!({"type": "LoadBalancer", "ports": [{"port": 80}]}));
    balancer["metadata"]["labels"] = labels.clone();
    let class = ingress_class("nginx", "k8s.io/ingress-nginx");
    world.apply(Ingress::new("a", "nginx").prefix("a.test/", "web")).await;
    world
        .apply_all([
            ingress_nginx("old", &[]),
            webhook.clone(),
            balancer.clone(),
            class.clone(),
            config_map("old", &[("use-geoip2", "true")]),
        ])
        .await;
    let kubeconfig = format!("--kubeconfig={}", world.kubeconfig.display());
    let words = [
        "--update-status-on-shutdown=false",
        "refuses every write",
        "the load balancer and its address",
        "IngressClass nginx",
        "data[use-geoip2]",
        "1 work",
    ];
    hawser(&["check", &kubeconfig], "").await.says(0, &words);

    world.apply(ingress_nginx("old", &["--update-status-on-shutdown=false"])).await;
    world.delete(webhook).await;
    for object in [balancer, class] {
        world
            .patch(
                object,
                json!({"metadata": {"annotations": {"helm.sh/resource-policy": "keep"}}}),
            )
            .await;
    }
    assert_eq!(hawser(&["check", &kubeconfig, "-o", "json"], "").await.json()["traps"], json!([]));
}

#[tokio::test]
async fn each_ingress_nginx_is_checked_with_its_own_classes_and_config_map() {
    let (_plane, world) = ControlPlane::new().await;
    let inner =
        ["--controller-class=old.test/inner", "--ingress-class=x", "--annotations-prefix=old.test"];
    world
        .apply_all([
            ingress_nginx("first", &[]),
            ingress_nginx("second", &inner),
            config_map("first", &[]),
            config_map("second", &[("block-cidrs", "all")]),
            ingress_class("private", "old.test/inner"),
        ])
        .await;
    for class in ["nginx", "private", "traefik"] {
        world.apply(Ingress::new(class, class).prefix("a.test/", "web")).await;
    }
    let kubeconfig = format!("--kubeconfig={}", world.kubeconfig.display());
    let words = ["2 work", "--ingress-class: traefik", "--annotations-prefix is not supported"];
    hawser(&["check", &kubeconfig], "").await.says(1, &words);
    for (class, code) in [("nginx", 0), ("private", 1)] {
        hawser(&["check", &kubeconfig, "--ingress-class", class], "").await.says(code, &["1 work"]);
    }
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
                "udp"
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
