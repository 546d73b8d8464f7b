//! `check` against a cluster.

use hawser_e2e::World;
use hawser_e2e::command::hawser;
use hawser_e2e::control_plane::ControlPlane;
use hawser_e2e::objects::{Ingress, config_map, ingress_class, read_rules, service_with};
use serde_json::{Value, json};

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
async fn each_ingress_nginx_is_checked_with_its_own_classes_prefix_and_config_map() {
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
        let mut site = Ingress::new(class, class).prefix("a.test/", "web").0;
        site["metadata"]["annotations"] = json!({"old.test/whitelist-source-range": "office"});
        world.apply(site).await;
    }
    let kubeconfig = format!("--kubeconfig={}", world.kubeconfig.display());
    let words = [
        "1 work, 0 differ, 1 refused",
        "--ingress-class: traefik",
        "old.test/whitelist-source-range",
    ];
    hawser(&["check", &kubeconfig], "").await.says(1, &words);
    for (class, code, count) in [("nginx", 0, "1 work"), ("private", 1, "1 refused")] {
        hawser(&["check", &kubeconfig, "--ingress-class", class], "").await.says(code, &[count]);
    }
}
