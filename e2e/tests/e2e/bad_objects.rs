//! One tenant's mistake costs only its own route.

use hawser_e2e::World;
use hawser_e2e::certificates::{DEFAULT, Pair};
use hawser_e2e::load::Load;
use hawser_e2e::objects::{read_rules, secret, tls_secret};
use hawser_e2e::wait::until_equal;
use serde_json::json;

use crate::forwarding::plain_site;

#[tokio::test]
async fn a_hostile_path_is_refused_or_matched_literally() {
    let (world, running, _) = plain_site(&[]).await;
    let load = Load::start([running.get("http://a.test/")]).await;
    world.app("odd").await;
    let marker = "http-response set-header x-marker 1";
    let literal = [
        "/a b",
        "/q\"'",
        "/#x",
        "/${HOME}",
        "/%[src]",
        "/a;b",
        "/a; show info",
        "/back\\",
        "/é",
        "/a?b",
        "/<<",
        "/a|b,c",
        "/%20",
        &format!("/ {marker}"),
    ];
    let refused = [
        format!("/x\n{marker}"),
        "/x\r".to_owned(),
        "/x\0".to_owned(),
        "/x\t".to_owned(),
        format!("/{}", "x".repeat(100_000)),
    ];
    let paths = refused.iter().map(String::as_str).chain(literal).chain(["/last"]);
    world
        .apply(paths.fold(world.ingress("odd"), |all, path| {
            all.specific(&format!("odd.test{path}"), "odd")
        }))
        .await;
    let restarted = world.hawser(&[]).await;
    for hawser in [&running, &restarted] {
        hawser
            .serves(&[
                ("http://odd.test/last", "odd"),
                ("http://odd.test/x", "404"),
                ("http://odd.test/a", "404"),
            ])
            .await;
        for path in literal {
            let encoded: String = path.bytes().skip(1).map(|byte| format!("%{byte:02X}")).collect();
            let reply = hawser.get(&format!("http://odd.test/{encoded}")).send().await;
            assert_eq!(
                (reply.outcome().as_str(), reply.header("x-marker")),
                ("odd", None),
                "{path}"
            );
        }
    }
    world
        .warned(
            "odd",
            &["InvalidRule", "spec.rules[0].http.paths[0].path", "control character", "remove it"],
        )
        .await;
    world.warned("odd", &["InvalidRule", "spec.rules[4]", "limit of 4096 bytes"]).await;
    assert_eq!(running.log().matches("spec.rules[0].http").count(), 1);
    assert!(running.log().lines().all(|line| line.starts_with("20") && line.len() < 600));

    world.delete(world.ingress("odd")).await;
    until_equal("the routes of odd.test", false, async || {
        running.runtime().routing().await.concat().contains("odd.test")
    })
    .await;
    assert_eq!(running.loads().await, 1.0);
    load.finish_with_only(&["web"]).await;
}

#[tokio::test]
async fn a_broken_secret_gives_only_its_host_the_default_certificate() {
    let (world, running, _) = plain_site(&["--log-level=trace"]).await;
    let good = Pair::new("good", &["*.test"]);
    let pair = |chain: &str, key: &str| Pair { chain: chain.to_owned(), key: key.to_owned() };
    let weak = |name| Pair::with_key(name, "*.test", "genrsa 1024");
    let cases = [
        (
            "garbage",
            secret("garbage", &[("tls.crt", &[0xff, 0, 7]), ("tls.key", &[0xfe])]),
            "no PEM block",
        ),
        ("empty", tls_secret("empty", &pair("", "")), "no PEM block"),
        ("keyless", secret("keyless", &[("tls.crt", good.chain.as_bytes())]), "has no tls.key"),
        (
            "mismatch",
            tls_secret("mismatch", &pair(&good.chain, &Pair::new("x", &[]).key)),
            "belongs to no certificate",
        ),
        ("huge", tls_secret("huge", &pair(&good.chain.repeat(500), &good.key)), "limit of 64 KiB"),
        ("weak", tls_secret("weak", &weak("weak")), "key too small"),
        ("weaker", tls_secret("weaker", &weak("weaker")), "key too small"),
    ];
    world.apply(tls_secret("good", &good)).await;
    world.apply(tls_secret("weaker", &good)).await;
    for name in cases.iter().map(|case| case.0).chain(["good"]) {
        world
            .apply(
                world
                    .ingress(name)
                    .prefix(&format!("{name}.test/"), "web")
                    .tls(&format!("{name}.test"), name),
            )
            .await;
    }
    running.get("https://weaker.test/").until_certificate("good").await;
    world.apply_all(cases.iter().map(|case| case.1.clone())).await;
    for (name, _, cause) in &cases {
        world.warned(name, &["UnusableCertificate", "spec.tls[0].secretName", cause]).await;
    }
    for hawser in [running, world.hawser(&["--log-level=trace"]).await] {
        for (name, _, cause) in &cases {
            let reply = hawser.get(&format!("https://{name}.test/")).send().await;
            assert_eq!(
                (reply.outcome(), reply.chain),
                ("web".to_owned(), vec![DEFAULT.to_owned()]),
                "{name}"
            );
            hawser.logs(&[&format!("/{name}:"), cause]).await;
        }
        assert_eq!(hawser.get("https://good.test/").send().await.chain, ["good"]);
        assert_eq!(hawser.loads().await, 1.0);
        assert_eq!(hawser.metric("hawser_problems").await, cases.len() as f64);
        assert!(
            !hawser.log().contains(good.key.lines().nth(1).unwrap())
                && !hawser.log().contains("LS0tLS1CRUdJTi")
        );
    }
}

#[tokio::test]
async fn a_bad_reference_closes_only_its_own_path_until_it_is_mended() {
    let (world, hawser, _) = plain_site(&[]).await;
    let resource =
        json!({"resource": {"apiGroup": "example.test", "kind": "Bucket", "name": "assets"}});
    let ingress = world.ingress("b").prefix("b.test/", "web").prefix("b.test/gone", "later").rule(
        "b.test/assets",
        "Prefix",
        resource,
    );
    world.apply(ingress).await;
    hawser
        .serves(&[
            ("http://b.test/", "web"),
            ("http://b.test/gone", "503"),
            ("http://b.test/assets", "503"),
        ])
        .await;
    world
        .warned(
            "b",
            &[
                "UnusableBackend",
                "spec.rules[1].http.paths[0].backend.service",
                "/later does not exist",
            ],
        )
        .await;
    world
        .warned("b", &["UnusableBackend", "spec.rules[2].http.paths[0].backend", "only Services"])
        .await;
    world.app("later").await;
    hawser.get("http://b.test/gone").until("later").await;
    assert_eq!(hawser.metric("hawser_problems").await, 1.0);
}

#[tokio::test]
async fn a_time_that_cannot_be_parsed_stops_no_list() {
    let (world, running, _) = plain_site(&[]).await;
    let entry = json!({
        "manager": "x", "operation": "Update", "apiVersion": "networking.k8s.io/v1", "time": "9999-12-31T23:59:59Z",
        "fieldsType": "FieldsV1", "fieldsV1": {"f:spec": {"f:ingressClassName": {}}},
    });
    let path = format!("/apis/networking.k8s.io/v1/namespaces/{}/ingresses/a", world.name);
    let patch = json!({"metadata": {"managedFields": [entry]}, "spec": {"rules": world.ingress("a").prefix("b.test/", "web").0["spec"]["rules"]}});
    let request = http::Request::patch(path).header("content-type", "application/merge-patch+json");
    let stored =
        world.client.request_text(request.body(patch.to_string().into()).unwrap()).await.unwrap();
    assert!(stored.contains("9999-12-31"));
    running.get("http://b.test/").until("web").await;
    assert_eq!(world.hawser(&[]).await.get("http://b.test/").outcome().await, "web");
}

#[tokio::test]
async fn without_the_right_to_write_events_the_log_alone_tells() {
    let world = World::new().await;
    world.grant("ClusterRole", read_rules()).await;
    let name = format!("{0}.{0}.{0}.{0}", "n".repeat(62));
    world.apply(world.ingress(&name).prefix("a.test/", "missing")).await;
    let hawser = world.hawser(&[&world.as_user()]).await;
    hawser.logs(&["WARN", &format!("Ingress {}/{name}", world.name), "does not exist"]).await;
    hawser.logs(&["cannot create events", "403", "events.k8s.io"]).await;
    assert_eq!(world.warnings(&name).await, [""; 0]);

    let _privileged = world.hawser(&[]).await;
    world.warned(&name, &["does not exist"]).await;
}

#[tokio::test]
async fn protection_that_is_not_applied_closes_its_route() {
    let (world, hawser, _) = plain_site(&[]).await;
    world
        .apply(
            world
                .ingress("b")
                .prefix("a.test/admin", "web")
                .annotated("modsecurity-snippet", "SecRuleEngine On"),
        )
        .await;
    hawser.serves(&[("http://a.test/admin", "503"), ("http://a.test/", "web")]).await;
    hawser.logs_access(&["/admin", "reason=route_closed"]).await;
    world.warned("b", &["RouteClosed", "modsecurity-snippet"]).await;
}
