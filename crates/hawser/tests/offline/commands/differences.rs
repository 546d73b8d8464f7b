//! `check` says `differs` where a user could notice, and only there.

use hawser_e2e::command::hawser;
use hawser_e2e::objects::{Ingress, config_map};
use serde_json::Value;

fn site(name: &str, place: &str, annotations: &[(&str, &str)]) -> Value {
    Ingress::new(name, "nginx").prefix(place, "web").annotated_with(annotations).0
}

fn settings(data: &[(&str, &str)]) -> Value {
    config_map("ingress-nginx-controller", data)
}

/// Each finding that is worse than `works`, after its verdict.
async fn findings(objects: &[Value]) -> Vec<String> {
    let input = Vec::from_iter(objects.iter().map(Value::to_string)).join("\n---\n");
    let report = hawser(&["check", "-f", "-", "-o", "json"], input).await.json();
    let objects =
        ["ingresses", "config_maps"].into_iter().flat_map(|it| report[it].as_array().unwrap());
    let all = objects.flat_map(|it| it["findings"].as_array().unwrap());
    let text = |it: &Value, key: &str| it[key].as_str().unwrap().to_owned();
    all.filter(|it| it["verdict"] != "works")
        .map(|it| format!("{} {}", text(it, "verdict"), text(it, "message")))
        .collect()
}

const AUTH: (&str, &str) = ("auth-url", "http://auth.test/");
const HTTPS: (&str, &str) = ("backend-protocol", "HTTPS");
const REGEX: (&str, &str) = ("use-regex", "true");

fn server(text: &str) -> (&str, &str) {
    ("server-snippet", text)
}

fn route(text: &str) -> (&str, &str) {
    ("configuration-snippet", text)
}

fn canary() -> Value {
    let ingress = Ingress::new("canary", "nginx").prefix("a.test/", "next");
    ingress.annotated_with(&[("canary", "true"), ("canary-weight", "10")]).0
}

#[tokio::test]
async fn what_comes_of_paths_or_of_several_objects_is_named() {
    let alone = |annotations: &[(&str, &str)]| vec![site("a", "a.test/", annotations)];
    let pair = |first: &[(&str, &str)], second: &[(&str, &str)]| {
        vec![site("a", "a.test/a", first), site("b", "a.test/b", second)]
    };
    let alternatives =
        Ingress::new("a", "nginx").specific("a.test/a|/b", "web").annotated_with(&[REGEX]);
    for (objects, words) in [
        (
            pair(&[server("location = /x { return 403; }")], &[server("deny all;")]),
            "only the oldest",
        ),
        (alone(&[REGEX, server("location /x { return 403; }")]), "outranked each location"),
        (alone(&[server("add_header A 1;"), route("add_header B 1;")]), "lost a server-snippet's"),
        (pair(&[server("add_header A 1;")], &[AUTH]), "lost a server-snippet's"),
        (pair(&[HTTPS, ("proxy-ssl-secret", "client")], &[HTTPS]), "held for the whole host"),
        (vec![alternatives.0], "bare |"),
        (vec![site("a", "a.test/v2/", &[])], "without its final slash"),
        (vec![site("a", "a.test/", &[]), canary(), site("b", "b.test/", &[])], "took a share"),
        (
            vec![
                site("a", "a.test/", &[("custom-headers", "headers")]),
                config_map("headers", &[("X-A", "$host")]),
                settings(&[("global-allowed-response-headers", "X-A")]),
            ],
            "variables in these headers",
        ),
        (alone(&[AUTH, route("error_page 503 /down;")]), "get the original error"),
        (pair(&[server("satisfy any;")], &[AUTH]), "satisfy in a server-snippet"),
        (pair(&[server("proxy_ssl_server_name on;")], &[HTTPS]), "proxy_ssl_* in a server-snippet"),
        (alone(&[server("ssl_protocols TLSv1.1 TLSv1.2;")]), "can only narrow"),
        (vec![settings(&[server("ssl_protocols TLSv1.1 TLSv1.2;")])], "are not offered"),
        (alone(&[route("add_header A $connection;")]), "so it is empty"),
    ] {
        let found = findings(&objects).await;
        let is_named = |it: &String| it.starts_with("differs") && it.contains(words);
        assert!(!found.is_empty() && found.iter().all(is_named), "{words}: {found:?}");
    }
}

#[tokio::test]
async fn what_no_user_could_notice_works() {
    let alone = |annotations: &[(&str, &str)]| vec![site("a", "a.test/", annotations)];
    let same = [server("add_header A 1; satisfy any;")];
    for objects in [
        vec![site("a", "a.test/a", &same), site("b", "a.test/b", &same)],
        vec![site("a", "a.test/v2/", &[REGEX])],
        vec![site("a", "a.test/", &[]), canary()],
        vec![
            site("a", "a.test/", &[AUTH, route("error_page 503 /e/down;")]),
            site("b", "a.test/e", &[]),
        ],
        alone(&[REGEX, server("location = /x { return 403; } location ^~ /y { return 403; }")]),
        alone(&[server("ssl_protocols TLSv1.3;")]),
        alone(&[route("proxy_cache_bypass $http_upgrade;")]),
        vec![settings(&[("use-forwarded-headers", "true")])],
    ] {
        assert_eq!(findings(&objects).await, [""; 0], "{objects:?}");
    }
}

#[tokio::test]
async fn forwarded_headers_that_are_not_believed_are_named_once() {
    let both = settings(&[("use-forwarded-headers", "true"), ("use-proxy-protocol", "true")]);
    assert_eq!(findings(&[both]).await.len(), 1);
}

#[tokio::test]
async fn a_table_that_cannot_be_translated_refuses_only_what_reads_it() {
    let table = ("http-snippet", "map $geoip_country_code $blocked { default 0; XX 1; }");
    let guard = "if ($blocked) { return 403; }";
    for (objects, is_refused) in [
        (vec![settings(&[table]), site("a", "a.test/", &[])], false),
        (vec![settings(&[table]), site("a", "a.test/", &[route(guard)])], true),
        (vec![settings(&[table, server(guard)])], true),
    ] {
        let found = findings(&objects).await;
        assert!(found.concat().contains("the table is left out"), "{found:?}");
        assert_eq!(found.iter().any(|it| it.starts_with("refused")), is_refused, "{found:?}");
    }
}
