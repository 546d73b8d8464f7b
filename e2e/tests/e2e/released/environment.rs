//! Environment variables, in a running controller.

use hawser_e2e::World;
use hawser_e2e::certificates::Pair;
use hawser_e2e::expectation::expect_all;
use hawser_e2e::hawser::Launch;
use hawser_e2e::objects::{config_map, tls_secret};
use hawser_e2e::wait::until_equal;
use serde_json::json;

#[tokio::test]
async fn a_controller_that_is_set_up_by_variables_does_what_they_say() {
    let world = World::new().await;
    let _pods = world.apps(["web", "fallback"]).await;
    let site = world.ingress("a").prefix("a.test/", "web");
    let certificate = tls_secret("default", &Pair::new("from a variable", &["a.test"]));
    let settings = config_map("settings", &[("hsts-max-age", "5")]);
    world.apply_all([site.clone().into(), certificate, settings]).await;
    let own = |name| format!("{}/{name}", world.name);
    let hawser = Launch::new(&world.kubeconfig)
        .env("HAWSER_INGRESS_CLASS", &world.name)
        .env("HAWSER_WATCH_NAMESPACE", &world.name)
        .env("HAWSER_CONFIGMAP", &own("settings"))
        .env("HAWSER_DEFAULT_BACKEND_SERVICE", &own("fallback"))
        .env("HAWSER_DEFAULT_SSL_CERTIFICATE", &own("default"))
        .env("HAWSER_PUBLISH_STATUS_ADDRESS", "192.0.2.80")
        .env("HAWSER_ELECTION_ID", "election")
        .env("HAWSER_INGRESS_NGINX_METRICS", "true")
        .env("HAWSER_LOG_FORMAT", "json")
        .env("POD_NAMESPACE", &world.name)
        .env("POD_NAME", "replica")
        .ready()
        .await;
    let lines = [
        "GET https://a.test/ -> web | certificate from a variable | < Strict-Transport-Security: max-age=5;*",
        "GET http://nobody.test/ -> fallback",
    ];
    expect_all(&hawser, &lines).await;
    hawser.logs_access(&[r#""ingress":"a""#]).await;
    until_equal("the status", json!([{"ip": "192.0.2.80"}]), async || {
        world.read(site.clone()).await.unwrap()["status"]["loadBalancer"]["ingress"].clone()
    })
    .await;
    let namespace = format!(r#"controller_namespace="{}""#, world.name);
    let metrics = hawser.probe("/metrics").send().await.text();
    for label in [&namespace, r#"controller_pod="replica""#, r#"name="election""#] {
        assert!(metrics.contains(label), "no {label} in:\n{metrics}");
    }
}
