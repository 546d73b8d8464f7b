//! What a request gets from an HTTPRoute, beyond what the official suite asks.

use hawser_e2e::World;
use hawser_e2e::expectation::expect_all;
use hawser_e2e::gateway::{Gateways, http_route, listener, until_condition};
use serde_json::{Value, json};

use super::routes::{at, backend, filter, filtered, open, route, to, when};

async fn check(rules: &[Value], lines: &[&str]) {
    let world = World::new().await;
    let (gateways, _pods) = (Gateways::new(&world).await, world.apps(["web", "one", "two"]).await);
    world.apply(route("HTTPRoute", "site", &["a.test"], rules)).await;
    let mut hawser = gateways.hawser(&[]).await;
    open(&gateways, &mut hawser, &[listener("HTTP", 80)]).await;
    expect_all(&hawser, lines).await;
    assert_eq!(hawser.loads().await, 1.0);
}

#[tokio::test]
async fn conditions_see_a_querys_first_value_decoded_and_a_headers_lines_joined() {
    let pattern =
        |name, value| json!([{"type": "RegularExpression", "name": name, "value": value}]);
    let rules = [
        when(json!({"queryParams": [{"name": "q", "value": "a b&c=%"}]}), "one"),
        when(json!({"headers": [{"name": "X-List", "value": "a,b"}]}), "two"),
        when(json!({"path": {"value": "/h"}, "headers": pattern("x-version", "v[0-9]+")}), "one"),
        when(json!({"path": {"value": "/slow"}, "headers": pattern("x-a", "a*a*a*a*[bc]")}), "one"),
        when(json!({"path": {"type": "RegularExpression", "value": "/api/v[12]/.*"}}), "two"),
        when(json!({"path": {"value": "/api/v1/long"}}), "one"),
        to("web"),
    ];
    let backtracking = format!("GET http://a.test/slow | x-a: {}db -> 400", "a".repeat(2000));
    let lines = [
        "GET http://a.test/?q=a+b%26c%3D%25 -> one",
        "GET http://a.test/?%71=a%20b%26c=%&q=x -> one",
        "GET http://a.test/?q=x&q=a+b%26c%3D%25 -> web",
        "GET http://a.test/ | x-list: a | x-list: b -> two",
        "GET http://a.test/ | x-list: b -> web",
        "GET http://a.test/h | x-version: v12 -> one",
        "GET http://a.test/h | x-version: v12x -> web",
        "GET http://a.test/h | x-list: a | x-list: b -> two",
        "GET http://a.test/api/v1/long -> two",
        "GET http://a.test//api/./v2/x -> two",
        "GET http://a.test/api/v3/x -> web",
        &backtracking,
    ];
    check(&rules, &lines).await;
}

#[tokio::test]
async fn a_new_prefix_replaces_the_one_that_was_matched_and_not_the_bytes_that_were_sent() {
    let prefix = |new| json!({"path": {"type": "ReplacePrefixMatch", "replacePrefixMatch": new}});
    let rules = [
        filtered("/old", "URLRewrite", prefix("/new/")),
        filtered("/strip", "URLRewrite", prefix("/")),
        filtered("/a%20b", "URLRewrite", prefix("/c d")),
        json!({"matches": [{"path": {"value": "/moved"}}], "filters": [filter("RequestRedirect", prefix("/here"))]}),
    ];
    let lines = [
        "GET http://a.test/old/x?y=1 -> web | path /new/x?y=1",
        "GET http://a.test/old -> web | path /new",
        "GET http://a.test/old/ -> web | path /new/",
        "GET http://a.test/old/a%2Fb -> web | path /new/a%2Fb",
        "GET http://a.test//x/../%6Fld/a%20b%3F -> web | path /new/a%20b%3F",
        "GET http://a.test/old/x/../../old/y -> web | path /new/y",
        "GET http://a.test/strip -> web | path /",
        "GET http://a.test/strip/x -> web | path /x",
        "GET http://a.test/a%20b/e -> web | path /c%20d/e",
        "GET http://a.test/moved/x?y -> 302 | < location: http://a.test/here/x?y",
        "GET http://a.test/%6Doved/%0D%0Ax -> 302 | < location: http://a.test/here/%0D%0Ax",
    ];
    check(&rules, &lines).await;
}

#[tokio::test]
async fn none_of_ingress_nginxs_defaults_reach_a_gateways_route() {
    let lines = [
        "GET http://a.test/ | x_under: 1 -> web | > x_under: 1 | > x-scheme: | < server:",
        "GET http://a.test/ | x-forwarded-for: 10.9.9.9 -> web | > x-forwarded-for: 192.0.2.10 | > x-forwarded-port: 80",
        "GET http://a.test/ | x-scheme: https | x-forwarded-scheme: https -> web | > x-scheme: | > x-forwarded-scheme:",
        "POST http://a.test/ | body 3000000 -> web",
        "POST http://a.test/ | streamed 3000000 -> web | > content-length:",
        "TRACE http://a.test/ -> web",
        "GET http://a.test/ | pad x-long 12000 -> web",
        "GET http://other.test/healthz -> 404",
    ];
    check(&[to("web")], &lines).await;
}

#[tokio::test]
async fn cors_is_the_filters_alone_and_origins_match_by_scheme_host_and_port() {
    let origins = json!({"allowOrigins": ["https://*.b.test", "http://c.test:8080"]});
    let lines = [
        "GET http://a.test/ | origin: https://x.y.b.test -> web | < access-control-allow-origin: https://x.y.b.test | < vary: Origin",
        "GET http://a.test/ | origin: https://x.b.test:443 -> web | < access-control-allow-origin: *:443",
        "GET http://a.test/ | origin: http://c.test:8080 -> web | < access-control-allow-origin: *:8080",
        "GET http://a.test/ | origin: https://b.test -> web | < access-control-allow-origin:",
        "GET http://a.test/ | origin: https://x.b.test:8443 -> web | < access-control-allow-origin:",
        "GET http://a.test/ | origin: http://c.test | x-reply: access-control-allow-origin: * -> web | < access-control-allow-origin:",
        "OPTIONS http://a.test/ | origin: https://x.b.test -> web",
    ];
    check(&[filtered("/", "CORS", origins)], &lines).await;
}

#[tokio::test]
async fn each_share_of_a_split_is_a_whole_route() {
    let header = filter("RequestHeaderModifier", json!({"add": [{"name": "x-a", "value": "2"}]}));
    let backends = json!([
        {"name": "one", "port": 80, "weight": 2, "filters": [header]},
        {"name": "missing", "port": 80, "weight": 1},
        {"name": "two", "port": 80, "weight": 0},
    ]);
    let rules = [
        json!({"backendRefs": backends}),
        json!({"matches": [{"method": "PUT"}], "backendRefs": [backends[0], backend("one")]}),
    ];
    let lines =
        ["PUT http://a.test/ -> one", "GET http://a.test/ | times 300 -> 140-260 one + 40-160 500"];
    check(&rules, &lines).await;
}

#[tokio::test]
async fn retries_cover_posts_and_stop_at_their_count() {
    let retrying = |attempts| json!({"retry": {"attempts": attempts, "codes": [503]}});
    let rules = [at("/two", "web", retrying(2)), at("/never", "web", retrying(0)), to("web")];
    let lines = [
        "GET http://a.test/two | x-failures: 2 -> web | at web: times 3",
        "POST http://a.test/two | x-failures: 1 -> web",
        "GET http://a.test/two | x-failures: 3 -> 503",
        "GET http://a.test/never | x-failures: 1 -> 503",
        "GET http://a.test/ | x-failures: 1 -> 503",
    ];
    check(&rules, &lines).await;
}

#[tokio::test]
async fn a_rule_that_cannot_be_served_answers_500_and_says_why_while_the_others_are_served() {
    let world = World::new().await;
    let (gateways, _pod) = (Gateways::new(&world).await, world.app("web").await);
    let rules = [at("/paced", "web", json!({"retry": {"backoff": "100ms"}})), to("web")];
    let site = world.apply(route("HTTPRoute", "site", &["a.test"], &rules)).await;
    let mut hawser = gateways.hawser(&[]).await;
    open(&gateways, &mut hawser, &[listener("HTTP", 80)]).await;

    expect_all(&hawser, &["GET http://a.test/ -> web", "GET http://a.test/paced -> 500"]).await;
    let told =
        until_condition(&world, &site, "/parents/0", "PartiallyInvalid", "True/UnsupportedValue")
            .await;
    assert!(told["message"].as_str().unwrap().contains("spec.rules[0].retry.backoff"), "{told}");
    world.warned("site", &["spec.rules[0].retry.backoff", "remove it"]).await;
    hawser.logs_access(&["/paced", "reason=invalid_backend"]).await;
}

#[tokio::test]
async fn no_host_header_crosses_to_another_gateway_or_to_ingress() {
    let world = World::new().await;
    let (gateways, _pods) = (Gateways::new(&world).await, world.apps(["one", "two", "web"]).await);
    world.apply(world.ingress("site").prefix("web.test/", "web")).await;
    for name in ["one", "two"] {
        world.apply(gateways.gateway(name, &[listener("HTTP", 80)])).await;
        world.apply(http_route(name, name, &format!("{name}.test"), name)).await;
    }
    let hawser = gateways.hawser(&[]).await;
    gateways.get("one", 80, "http://one.test/").await.until("one").await;
    gateways.get("two", 80, "http://two.test/").await.until("two").await;

    let routes = hawser.runtime().ask("show map maps/gateway-routes.map").await;
    let key = routes.split(' ').find(|word| word.ends_with("two.test/")).unwrap();
    for host in ["two.test", key.trim_end_matches('/'), "*", "*.test", "one.test:80@two.test", "."]
    {
        let url = format!("http://{host}/");
        assert_ne!(gateways.get("one", 80, &url).await.outcome().await, "two", "{host}");
        assert_ne!(hawser.get(&url).outcome().await, "two", "{host}");
    }
    assert_eq!(gateways.get("one", 80, "http://web.test/").await.outcome().await, "404");
}
