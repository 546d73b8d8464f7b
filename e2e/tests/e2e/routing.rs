use hawser_e2e::expectation::expect_all;
use hawser_e2e::objects::{self, ingress_class, service_with, slice};
use hawser_e2e::{Pod, World};
use serde_json::json;

both_ways![
    paths_match_by_their_type,
    the_normalised_path_is_matched_and_the_original_is_forwarded,
    hosts_match_exactly_then_by_wildcard_then_by_the_catch_all,
    unmatched_requests_go_to_the_default_backends,
    ports_are_found_by_number_and_by_name,
    the_oldest_ingress_wins_a_conflict_and_the_loser_is_told,
    only_ingresses_of_our_classes_are_served,
    a_route_follows_its_edits_and_its_deletion,
    http2_and_websockets_are_served,
];

also_over_http3![
    paths_match_by_their_type(mode),
    the_normalised_path_is_matched_and_the_original_is_forwarded(mode),
    hosts_match_exactly_then_by_wildcard_then_by_the_catch_all(mode),
    unmatched_requests_go_to_the_default_backends(mode),
    ports_are_found_by_number_and_by_name(mode),
    a_route_follows_its_edits_and_its_deletion(mode),
];

async fn paths_match_by_their_type(mode: &str) {
    let world = World::new().await;
    let hawser = world.hawser(&[mode]).await;
    world.apps(["root", "v1", "exact", "dir", "impl", "hostless"]).await;
    let ingress = (world.ingress("paths").prefix("a.test/", "root").prefix("a.test/v1", "v1"))
        .exact("a.test/v1/x", "exact")
        .exact("a.test/ex/", "exact")
        .prefix("a.test/dir/", "dir")
        .exact("a.test/dir", "exact")
        .specific("a.test/impl", "impl")
        .specific("a.test/star/*", "impl")
        .specific("empty.test", "impl")
        .prefix("/v1", "v1")
        .prefix("/", "hostless");
    world.apply(ingress).await;
    hawser
        .serves(&[
            ("http://a.test/v1", "v1"),
            ("http://a.test/v1/", "v1"),
            ("http://a.test/v1/y?q=/z", "v1"),
            ("http://a.test/v11", "root"),
            ("http://a.test/V1", "root"),
            ("http://a.test/v1;a=1", "root"),
            ("http://a.test/v1/x", "exact"),
            ("http://a.test/v1/x?q", "exact"),
            ("http://a.test/v1/x/", "v1"),
            ("http://a.test/v1/x/%3F", "v1"),
            ("http://a.test/ex/", "exact"),
            ("http://a.test/ex", "root"),
            ("http://a.test/dir", "exact"),
            ("http://a.test/dir/", "dir"),
            ("http://a.test/impl/x", "impl"),
            ("http://a.test/implx", "root"),
            ("http://a.test/star/a", "root"),
            ("http://a.test/star/*", "impl"),
            ("http://empty.test/any", "impl"),
            ("http://other.test/v1/x", "v1"),
            ("http://other.test/v11", "hostless"),
            ("http://other.test/bar", "hostless"),
        ])
        .await;
}

async fn the_normalised_path_is_matched_and_the_original_is_forwarded(mode: &str) {
    let world = World::new().await;
    let hawser = world.hawser(&[mode]).await;
    world.apps(["root", "admin"]).await;
    world.apply(world.ingress("a").prefix("a.test/", "root").prefix("a.test/admin", "admin")).await;
    hawser.serves(&[("http://a.test/admin", "admin"), ("http://a.test/", "root")]).await;
    for (path, outcome) in [
        ("//admin//x", "admin"),
        ("/x/../admin", "admin"),
        ("/x//../admin", "admin"),
        ("/./admin/.", "admin"),
        ("/%61dmin/x", "admin"),
        ("/admin%2Fx", "admin"),
        ("/x%2f%2E%2e/admin", "admin"),
        ("/admin/a%20b%0A//c%252F?d=%zz//..", "admin"),
        ("/admin/..", "root"),
        ("/%2561dmin", "root"),
        ("/admin%252F", "root"),
        ("/.well-known/x", "root"),
        ("/../admin", "400"),
        ("/x/../..", "400"),
        ("/%2e%2e/admin", "400"),
        ("/admin%00", "400"),
        ("/admin%zz", "400"),
        ("/admin%2", "400"),
    ] {
        let request = hawser.get(&format!("https://a.test{path}"));
        for reply in [request.send().await, request.http2().send().await] {
            assert_eq!(reply.outcome(), outcome, "{path}");
            assert!(reply.status == 400 || reply.echo().target == path, "{path}: {reply:?}");
        }
    }
}

async fn hosts_match_exactly_then_by_wildcard_then_by_the_catch_all(mode: &str) {
    let world = World::new().await;
    let hawser = world.hawser(&[mode]).await;
    world.apps(["own", "wild", "any"]).await;
    let ingress =
        world.ingress("hosts").prefix("own.a.test/api", "own").prefix("*.a.test/", "wild");
    world.apply(ingress.clone()).await;
    hawser
        .serves(&[
            ("http://x.a.test/", "wild"),
            ("http://a.test/", "404"),
            ("http://x.y.a.test/", "404"),
        ])
        .await;
    world.apply(ingress.prefix("/", "any")).await;
    hawser
        .serves(&[
            ("http://x.y.a.test/", "any"),
            ("http://own.a.test/api", "own"),
            ("http://OWN.a.Test.:8080/api", "own"),
            ("http://own.a.test/other", "404"),
            ("http://x.a.test/healthz", "wild"),
            ("http://[::1]:80/", "any"),
            ("http://unknown.test/healthz", "200"),
        ])
        .await;
}

async fn unmatched_requests_go_to_the_default_backends(mode: &str) {
    let world = World::new().await;
    let hawser =
        world.hawser(&[mode, &format!("--default-backend-service={}/global", world.name)]).await;
    world.apps(["api", "fallback", "global", "lone"]).await;
    world.apply(world.ingress("a").prefix("a.test/api", "api").default_backend("fallback")).await;
    world.apply(world.ingress("b").prefix("b.test/api", "api")).await;
    let named = [
        ("http://b.test/api", "api"),
        ("http://a.test/x", "fallback"),
        ("http://b.test/x", "global"),
    ];
    hawser.serves(&named).await;
    hawser.serves(&[("http://c.test/", "global")]).await;
    world.apply(world.ingress("lone").default_backend("lone")).await;
    hawser.serves(&[("http://c.test/", "lone")]).await;
    hawser.serves(&named).await;
}

async fn ports_are_found_by_number_and_by_name(mode: &str) {
    let world = World::new().await;
    let hawser = world.hawser(&[mode]).await;
    let web = Pod::start("web").await;
    let _admin = Pod::at("admin", web.ip, 9000).await;
    let ports = json!([
        {"name": "dns", "port": 80, "protocol": "UDP"},
        {"name": "admin", "port": 81, "targetPort": "management"},
        {"name": "http", "port": 80, "targetPort": 8080},
    ]);
    world.apply(service_with("app", json!({"ports": ports}))).await;
    let mut endpoints = slice("app", [&web]);
    endpoints["ports"] = json!([{"name": "dns", "port": 53, "protocol": "UDP"}, {"name": "admin", "port": 9000}, {"name": "http", "port": 8080}]);
    world.apply(endpoints).await;
    let cases = [
        ("80", "web"),
        ("http", "web"),
        ("8080", "web"),
        ("81", "admin"),
        ("admin", "admin"),
        ("82", "503"),
        ("dns", "503"),
    ];
    let rules = cases.iter().fold(world.ingress("a"), |all, (port, _)| {
        all.prefix(&format!("a.test/{port}"), &format!("app:{port}"))
    });
    world.apply(rules).await;
    for (port, outcome) in cases {
        hawser.get(&format!("http://a.test/{port}")).until(outcome).await;
    }
    world.warned("a", &["UnusableBackend", "paths[0].backend.service", "no TCP port 82"]).await;
}

async fn the_oldest_ingress_wins_a_conflict_and_the_loser_is_told(mode: &str) {
    let world = World::new().await;
    let other = world.neighbour().await;
    let hawser = world.hawser(&[mode]).await;
    world.app("first").await;
    other.app("second").await;
    let first = world.ingress("first").prefix("a.test/app", "first");
    world.apply_as_oldest(first.clone()).await;
    other
        .apply(
            world
                .ingress("second")
                .specific("a.test/app", "second")
                .prefix("a.test/extra", "second"),
        )
        .await;
    hawser.serves(&[("http://a.test/extra", "second"), ("http://a.test/app", "first")]).await;
    other.warned("second", &["Conflict", "spec.rules[0].http.paths[0]", "/first"]).await;
    assert_eq!(world.warnings("first").await, [""; 0]);
    world.delete(first).await;
    hawser.serves(&[("http://a.test/app", "second")]).await;
}

async fn only_ingresses_of_our_classes_are_served(mode: &str) {
    let world = World::new().await;
    let [ours, second, by_controller] =
        ["", "-second", "-edge"].map(|suffix| format!("{}{suffix}", world.name));
    let confined = format!("--watch-namespace={ours}");
    let hawser =
        world.hawser(&[mode, &confined, &format!("--ingress-class={ours},{second}")]).await;
    world.app("web").await;
    let ingress = |name: &str, class| {
        world.ingress(name).class(class).prefix(&format!("{name}.test/"), "web")
    };
    const OLD: &str = "kubernetes.io/ingress.class";
    world.apply(ingress("foreign", Some("nginx"))).await;
    world.apply(ingress("foreign", Some("nginx")).annotated(OLD, &ours)).await;
    world.apply(ingress("classless", None)).await;
    world.apply(ingress("edge", Some(&by_controller))).await;
    world.apply(ingress("second", Some(&second))).await;
    world.apply(ingress("old", None).annotated(OLD, &ours)).await;
    let not_ours = [
        ("http://foreign.test/", "404"),
        ("http://classless.test/", "404"),
        ("http://edge.test/", "404"),
    ];
    hawser.serves(&[("http://old.test/", "web"), ("http://second.test/", "web")]).await;
    hawser.serves(&not_ours).await;

    let class = ingress_class(&by_controller, &format!("hawser.dev/{ours}"));
    world.apply(class.clone()).await;
    hawser.serves(&[("http://edge.test/", "web"), ("http://classless.test/", "404")]).await;
    world.delete(class).await;
    hawser.serves(&not_ours).await;

    let greedy = world.hawser(&[mode, &confined, "--watch-ingress-without-class"]).await;
    greedy.serves(&[("http://classless.test/", "web"), ("http://foreign.test/", "404")]).await;
}

async fn a_route_follows_its_edits_and_its_deletion(mode: &str) {
    let world = World::new().await;
    let hawser = world.hawser(&[mode]).await;
    world.apps(["blue", "green"]).await;
    for colour in ["blue", "green", "blue"] {
        world.apply(world.ingress("a").prefix("a.test/", colour)).await;
        hawser.get("http://a.test/").until(colour).await;
    }
    world.delete(objects::service("blue")).await;
    hawser.get("http://a.test/").until("503").await;
    world.delete(world.ingress("a")).await;
    hawser.get("http://a.test/").until("404").await;
    assert_eq!(hawser.loads().await == 1.0, mode.ends_with("true"));
}

async fn http2_and_websockets_are_served(mode: &str) {
    let world = World::new().await;
    let hawser = world.hawser(&[mode]).await;
    world.app("web").await;
    world.apply(world.ingress("a").prefix("a.test/", "web")).await;
    let reply = hawser.get("https://a.test/x").http2().post(100_000).until("web").await;
    assert_eq!((reply.version, reply.echo().body_bytes), (http::Version::HTTP_2, 100_000));
    for url in ["ws://a.test/", "https://a.test/"] {
        assert!(hawser.get(url).websocket().await.echoes().await, "{url}");
    }
}

#[tokio::test]
async fn a_host_without_paths_is_redirected_by_a_rewrite_target_that_is_a_url() {
    let world = World::new().await;
    for (name, target) in [("moved", "https://new.test/start"), ("path", "/start")] {
        let mut ingress = world.ingress(name).annotated("rewrite-target", target);
        ingress.0["spec"]["rules"] = json!([{"host": format!("{name}.test")}]);
        world.apply(ingress).await;
    }
    let hawser = world.hawser(&[]).await;
    let lines = [
        "GET http://moved.test/ -> 302 | < Location: https://new.test/start",
        "GET http://moved.test/a/b?c=1 -> 302 | < Location: https://new.test/start?c=1",
        "GET http://path.test/ -> 404",
        "GET http://other.test/ -> 404",
    ];
    expect_all(&hawser, &lines).await;
}
