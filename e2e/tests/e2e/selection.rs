//! The flags that choose which Ingresses and annotations are read.

use hawser_e2e::command::hawser;
use hawser_e2e::status_watch::StatusWatch;
use hawser_e2e::{World, free_ports};
use serde_json::{Value, json};

use crate::webhook;

async fn label(world: &World, team: Value) {
    let namespace =
        json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": world.name}});
    world.patch(namespace, json!({"metadata": {"labels": {"team": team}}})).await;
}

#[tokio::test]
async fn a_namespace_is_served_while_its_labels_match_and_its_status_is_otherwise_left_alone() {
    let (world, port) = (World::new().await, free_ports(1));
    let other = world.neighbour().await;
    let _pods = (world.app("web").await, other.app("guest").await);
    label(&world, json!(world.name)).await;
    let guest = || world.ingress("guest").prefix("b.test/", "guest");
    world.apply(world.ingress("site").prefix("a.test/", "web")).await;
    other.apply(guest()).await;
    other.set_status(guest(), json!({"loadBalancer": {"ingress": [{"ip": "192.0.2.7"}]}})).await;
    let statuses =
        (StatusWatch::start(&world, "site").await, StatusWatch::start(&other, "guest").await);
    world.apply(webhook::configuration(&[&world, &other], port)).await;
    let selector = format!("--watch-namespace-selector=team in ({})", world.name);
    let flags = [&selector, "--update-status=true", "--publish-status-address=192.0.2.1"];
    let controller = webhook::start(&world, port, &flags).await;
    controller.serves(&[("http://a.test/", "web"), ("http://b.test/", "404")]).await;
    statuses.0.until("192.0.2.1").await;
    assert_eq!(statuses.1.history(&other).await, ["192.0.2.7"]);

    webhook::until_enforced(&world).await;
    let broken = world.ingress("broken").prefix("c.test/", "web").annotated("auth-url", "nonsense");
    other.apply(broken).await;
    let kubeconfig = format!("--kubeconfig={}", world.kubeconfig.display());
    let check = ["check", &kubeconfig, &selector, "--ingress-class", &world.name];
    hawser(&check, "").await.says(0, &["1 work, 0 differ, 0 refused", &other.name]);

    label(&other, json!(world.name)).await;
    controller.get("http://b.test/").until("guest").await;
    statuses.1.until("192.0.2.1").await;
    label(&other, Value::Null).await;
    controller.get("http://b.test/").until("404").await;
    assert_eq!(statuses.1.history(&other).await, ["192.0.2.7", "192.0.2.1"]);
}

#[tokio::test]
async fn with_the_catch_all_disabled_an_ingress_with_a_default_backend_is_not_served_or_admitted() {
    let (world, port) = (World::new().await, free_ports(1));
    let _web = world.app("web").await;
    let greedy = |name| world.ingress(name).prefix("a.test/", "web").default_backend("web");
    world.apply(greedy("old")).await;
    world.apply(world.ingress("hostless").prefix("/open", "web")).await;
    world.apply(webhook::configuration(&[&world], port)).await;
    let controller = webhook::start(&world, port, &["--disable-catch-all"]).await;
    controller.serves(&[("http://b.test/open", "web"), ("http://a.test/", "404")]).await;
    world.warned("old", &["spec.defaultBackend", "--disable-catch-all"]).await;
    webhook::until_enforced(&world).await;
    let refusal = world.try_apply(greedy("new")).await.unwrap_err().to_string();
    assert!(refusal.contains("--disable-catch-all"), "{refusal}");

    world.patch(greedy("old"), json!({"spec": {"defaultBackend": null}})).await;
    controller.get("http://a.test/").until("web").await;
}

#[tokio::test]
async fn another_prefix_replaces_the_usual_one_in_routing_and_in_the_webhook() {
    let (world, port) = (World::new().await, free_ports(1));
    let _web = world.app("web").await;
    let site = |name: &str, prefix: &str, range: &str| {
        let mut ingress = world.ingress(name).prefix(&format!("{name}.test/"), "web").0;
        ingress["metadata"]["annotations"] =
            json!({format!("{prefix}/whitelist-source-range"): range});
        ingress
    };
    for (name, prefix) in
        [("a", "old.test"), ("b", "nginx.ingress.kubernetes.io"), ("c", "hawser.dev")]
    {
        world.apply(site(name, prefix, "192.0.2.0/24")).await;
    }
    world.apply(webhook::configuration(&[&world], port)).await;
    let controller = webhook::start(&world, port, &["--annotations-prefix=old.test"]).await;
    controller
        .serves(&[("http://a.test/", "403"), ("http://b.test/", "web"), ("http://c.test/", "403")])
        .await;
    let refusal = hawser_e2e::eventually("the webhook refuses", async || {
        let bad = site("d", "old.test", "office");
        match world.try_apply(bad.clone()).await {
            Ok(_) => Err(format!("it was admitted, and deleted: {}", world.delete(bad).await)),
            Err(error) => Ok(error.to_string()),
        }
    })
    .await;
    assert!(refusal.contains("old.test/whitelist-source-range"), "{refusal}");
}
