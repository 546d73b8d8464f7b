//! Request metrics and the access log.

use hawser_e2e::certificates::Pair;
use hawser_e2e::expectation::expect_all;
use hawser_e2e::objects::{config_map, tls_secret};
use hawser_e2e::wait::until_equal;
use hawser_e2e::{Hawser, World};
use serde_json::Value;

use crate::forwarding::plain_site;

/// The sum of the series whose lines hold all these words, if there are any.
async fn sum(hawser: &Hawser, words: &[&str]) -> Option<f64> {
    let text = hawser.probe("/metrics").send().await.text();
    let lines = text
        .lines()
        .filter(|line| !line.starts_with('#') && words.iter().all(|word| line.contains(word)));
    lines.map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap()).reduce(|a, b| a + b)
}

async fn until_sum(hawser: &Hawser, words: &[&str], wanted: Option<f64>) {
    until_equal(&format!("{words:?}"), wanted, async || sum(hawser, words).await).await
}

#[tokio::test]
async fn series_follow_the_ingresses_and_no_client_can_add_one() {
    let (world, hawser, _) = plain_site(&["--ingress-nginx-metrics"]).await;
    let shop = world
        .ingress("shop")
        .prefix("*.shop.test/cart", "web")
        .tls("*.shop.test", "tls")
        .annotated("denylist-source-range", "10.9.0.0/16");
    world
        .apply_all([tls_secret("tls", &Pair::new("shop", &["*.shop.test"])), shop.clone().into()])
        .await;
    hawser.get("https://x.shop.test/").until_certificate("shop").await;
    hawser.get("https://x.shop.test/cart").from("10.9.0.1").until("403").await;
    for n in 0..20 {
        assert_eq!(
            hawser
                .get(&format!("https://n{n}.shop.test/cart/{n}"))
                .method(&format!("M{n}"))
                .outcome()
                .await,
            "web"
        );
        assert_eq!(hawser.get(&format!("http://unknown{n}.test/")).outcome().await, "404");
    }
    let labels = format!(
        "{{namespace=\"{}\",ingress=\"shop\",service=\"web\",host=\"*.shop.test\"",
        world.name
    );
    until_sum(&hawser, &["hawser_requests_total", &labels, "status=\"200\""], Some(20.0)).await;
    until_sum(&hawser, &["hawser_request_errors_total", &labels, "source_range"], Some(1.0)).await;
    until_sum(&hawser, &["hawser_request_duration_seconds_bucket", &labels, "+Inf"], Some(21.0))
        .await;
    until_sum(
        &hawser,
        &[
            "nginx_ingress_controller_requests{",
            "path=\"/cart\"",
            "invalid_method",
            "controller_class",
        ],
        Some(20.0),
    )
    .await;
    until_sum(&hawser, &["hawser_endpoints", "service=\"web\""], Some(1.0)).await;
    for name in [
        "hawser_response_bytes_total",
        "expiry_timestamp_seconds{",
        "ssl_expire_time_seconds",
        "haproxy_resident_memory",
        "change_duration_seconds_count",
    ] {
        until_equal(name, true, async || sum(&hawser, &[name]).await > Some(0.0)).await;
    }
    assert_eq!(
        [
            sum(&hawser, &["unknown"]).await,
            sum(&hawser, &["n1.shop"]).await,
            sum(&hawser, &["M1"]).await
        ],
        [None; 3]
    );
    world.delete(shop).await;
    until_sum(&hawser, &["shop"], None).await;
}

#[tokio::test]
async fn a_canarys_requests_are_counted_under_the_main_ingress() {
    let (world, hawser, _) = plain_site(&["--ingress-nginx-metrics"]).await;
    let _next = world.app("next").await;
    world
        .apply(
            world
                .ingress("a-canary")
                .prefix("a.test/", "next")
                .annotated_with(&[("canary", "true"), ("canary-by-header", "X-C")]),
        )
        .await;
    hawser.get("http://a.test/").header("x-c", "always").until("next").await;
    let canary = format!("canary=\"{}-next-80\"", world.name);
    until_sum(
        &hawser,
        &["nginx_ingress_controller_response_duration_seconds_count", "ingress=\"a\"", &canary],
        Some(1.0),
    )
    .await;
}

#[tokio::test]
async fn request_metrics_can_be_turned_off_and_a_route_can_be_left_out_of_the_log() {
    let (world, hawser, _) = plain_site(&["--request-metrics=false"]).await;
    world
        .apply(
            world
                .ingress("b")
                .prefix("a.test/quiet", "web")
                .annotated_with(&[("enable-access-log", "false"), ("upstream-vhost", "q")]),
        )
        .await;
    expect_all(
        &hawser,
        &[
            "GET http://a.test/quiet -> web | > Host: q",
            "GET http://a.test/quiet/secret -> web",
            "GET http://a.test/last -> web",
        ],
    )
    .await;
    hawser.logs_access(&["/last"]).await;
    assert!(!hawser.access_log().contains("/quiet/secret"));
    assert_eq!(
        [sum(&hawser, &["hawser_requests_total"]).await, sum(&hawser, &["nginx_ingress"]).await],
        [None; 2]
    );
}

#[tokio::test]
async fn the_access_log_is_json_or_in_the_operators_own_format() {
    let world = World::new().await;
    let pod = world.app("web").await;
    world.apply(world.ingress("a").prefix("a.test/", "web")).await;
    let hawser = world.hawser_with(&[], &["--log-format=json"]).await;
    let send = async |path: &str| {
        let request = hawser
            .get(&format!("https://a.test{path}"))
            .header("user-agent", "a \"b\" \\ é")
            .header("x-request-id", "id1");
        request.header("x-team", "a\"b").from("192.0.2.10").send().await;
        hawser.logs_access(&[path]).await
    };
    let line: Value = serde_json::from_str(&send("/first").await).unwrap();
    let address = format!("{}:8080", pod.ip);
    for (name, value) in [
        ("namespace", world.name.as_str()),
        ("ingress", "a"),
        ("service", "web"),
        ("pod_address", &address),
        ("request_id", "id1"),
        ("user_agent", "a \"b\" \\ é"),
    ] {
        assert_eq!(line[name], value, "{name}");
    }
    assert!(
        line["status"] == 200
            && line["retries"] == 0
            && line["seconds"].is_f64()
            && line["backend_seconds"] != "",
        "{line}"
    );

    let format = "$remote_addr $scheme \"$request\" $status \"$http_x_team\" [$proxy_upstream_name] $geoip_city";
    world.apply(config_map("settings", &[("log-format-upstream", format)])).await;
    until_equal("the number of loads", 2.0, async || hawser.loads().await).await;
    assert_eq!(
        send("/second").await,
        format!(
            "192.0.2.10 https \"GET /second HTTP/1.1\" 200 \"a\\x22b\" [{}-web-80] -",
            world.name
        )
    );
    world.warned("settings", &["log-format-upstream", "geoip_city"]).await;
}

#[tokio::test]
async fn a_blocked_log_reader_stalls_no_request() {
    let world = World::new().await;
    let _web = world.app("web").await;
    world.apply(world.ingress("a").prefix("a.test/", "web")).await;
    // Hawser itself holds the pipe's other end, and never reads it.
    let pipe = world.folder.path().join("pipe").display().to_string();
    let hawser = world
        .launch(&[])
        .under(&["sh", "-c", "mkfifo \"$0\" && exec \"$@\" 1<>\"$0\"", &pipe])
        .ready()
        .await;
    let request = hawser.get(&format!("http://a.test/{}", "x".repeat(1900)));
    let mut connection = request.connect().await.unwrap();
    while hawser.metric("hawser_dropped_records_total").await == 0.0 {
        for _ in 0..200 {
            assert_eq!(connection.send(&request).await.unwrap().status, 200);
        }
    }
    assert_eq!(request.outcome().await, "web");
}
