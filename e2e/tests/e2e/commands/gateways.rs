//! The subcommands on a cluster that has Gateways.

use hawser_e2e::World;
use hawser_e2e::certificates::Pair;
use hawser_e2e::command::hawser;
use hawser_e2e::gateway::{GROUP, Gateways, http_route, listener};
use hawser_e2e::objects::{read_rules, rule, tls_secret};
use hawser_e2e::wait::until_equal;
use serde_json::json;

/// A Gateway `front` with both ports, and a route `site` for `a.test`.
async fn apply_site(gateways: &Gateways<'_>) {
    let mut https = listener("HTTPS", 443);
    https["tls"] = json!({"certificateRefs": [{"name": "tls"}]});
    let front = gateways.gateway("front", &[listener("HTTP", 80), https]);
    let secret = tls_secret("tls", &Pair::new("a", &["a.test"]));
    gateways.world.apply_all([secret, front, http_route("site", "front", "a.test", "web")]).await;
}

#[tokio::test]
async fn explain_and_compare_follow_a_running_gateway() {
    let world = World::new().await;
    let (gateways, _web) = (Gateways::new(&world).await, world.app("web").await);
    apply_site(&gateways).await;
    let running = gateways.hawser(&[]).await;
    gateways.get("front", 80, "http://a.test/").await.until("web").await;
    gateways.get("front", 443, "https://a.test/").await.until("web").await;

    let route = format!("HTTPRoute {0}/site of Gateway {0}/front", world.name);
    let controller = format!("--gateway-controller-name={}", gateways.controller);
    let port = format!("--healthz-port={}", running.healthz_port);
    for source in [["--live", &port], ["--ingress-class=none", &controller]] {
        let explain =
            async |more: &[&str]| hawser(&[&["explain"][..], &source, more].concat(), "").await;
        explain(&["https://a.test/"])
            .await
            .says(0, &[&route, "goes to Service", "/tls, for a.test"]);
        let front = format!("--gateway={}/front:81", world.name);
        explain(&["http://a.test/", &front]).await.says(2, &["no listener for HTTP on port 81"]);
    }

    let own = format!(
        "127.0.0.1:{}:{}",
        gateways.port("front", 80).await,
        gateways.port("front", 443).await
    );
    let of_ingress = format!("127.0.0.1:{}:{}", running.http_port, running.https_port);
    let compare = async |new: &str| {
        hawser(&["compare", &own, new, "--rate=200", "--ingress-class=none", &controller], "").await
    };
    compare(&own).await.says(0, &["Routes: 1. Requests to each: 6. Differences: 0."]);
    compare(&of_ingress).await.says(1, &[&format!("GET http://a.test/ ({route})")]);
}

#[tokio::test]
async fn check_judges_what_it_may_list_and_never_fails_for_the_rest() {
    let world = World::new().await;
    let (gateways, _web) = (Gateways::new(&world).await, world.app("web").await);
    apply_site(&gateways).await;
    let mut lost = http_route("lost", "front", "b.test", "web");
    lost["spec"]["parentRefs"][0]["sectionName"] = "absent".into();
    world.apply_all([lost, world.ingress("a").prefix("a.test/", "web").into()]).await;
    let (controller, user) =
        (format!("--gateway-controller-name={}", gateways.controller), world.as_user());
    let check =
        async || hawser(&["check", "--ingress-class", &world.name, &controller, &user], "").await;

    let kinds = rule(GROUP, &["gatewayclasses", "gateways", "httproutes"], &["list"]);
    let refused = format!("refused  HTTPRoute {}/lost", world.name);
    for (more, code, words) in [
        (None, 0, &["Ingresses: 1 work"][..]),
        (
            Some(kinds),
            1,
            &[&refused, "grpcroutes cannot be listed", "Gateway API: 2 work, 0 differ, 1 refused"],
        ),
    ] {
        world.grant("ClusterRole", read_rules().into_iter().chain(more).collect()).await;
        until_equal("the exit code", code, async || check().await.code).await;
        check().await.says(code, words);
    }
}

#[tokio::test]
async fn what_render_writes_for_gateways_passes_haproxys_check() {
    let world = World::new().await;
    let (gateways, _web) = (Gateways::new(&world).await, world.app("web").await);
    apply_site(&gateways).await;
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().to_str().unwrap();
    let controller = format!("--gateway-controller-name={}", gateways.controller);
    let arguments =
        ["render", "--ingress-class=none", &controller, "--include-keys", "--output-dir", path];
    hawser(&arguments, "").await.says(0, &["wrote"]);
    let mut haproxy = tokio::process::Command::new("haproxy");
    let checked = haproxy.args(["-C", path, "-c", "-f", "haproxy.cfg"]).output().await.unwrap();
    assert!(checked.status.success(), "{}", String::from_utf8_lossy(&checked.stderr));
}
