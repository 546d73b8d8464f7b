//! The admission webhook, called by the real API server.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hawser_e2e::certificates::Pair;
use hawser_e2e::client::Request;
use hawser_e2e::load::Load;
use hawser_e2e::objects::{Ingress, secret};
use hawser_e2e::{Hawser, World, eventually, free_ports};
use serde_json::{Value, json};

/// Only for these namespaces, since all tests share the API server.
pub fn configuration(worlds: &[&World], port: u16) -> Value {
    let names = Vec::from_iter(worlds.iter().map(|world| &world.name));
    json!({
        "apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration",
        "metadata": {"name": format!("hawser-{}-admission", names[0])},
        "webhooks": [{
            "name": "validate.hawser.dev", "admissionReviewVersions": ["v1"], "sideEffects": "None", "failurePolicy": "Ignore",
            "clientConfig": {"url": format!("https://127.0.0.1:{port}/validate")},
            "namespaceSelector": {"matchExpressions": [{"key": "kubernetes.io/metadata.name", "operator": "In", "values": names}]},
            "rules": [{"apiGroups": ["networking.k8s.io"], "apiVersions": ["v1"], "resources": ["ingresses"], "operations": ["*"]}],
        }],
    })
}

pub async fn start(world: &World, port: u16, flags: &[&str]) -> Hawser {
    world
        .launch(&[&format!("--validating-webhook=:{port}")])
        .flags(flags)
        .env("POD_NAMESPACE", &world.name)
        .ready()
        .await
}

pub async fn until_enforced(world: &World) {
    let bad = world.ingress("probe").prefix("probe.test/", "web").annotated("auth-url", "nonsense");
    eventually("the webhook refuses", async || match world.try_apply(bad.clone()).await {
        Ok(_) => Err(format!("it was admitted, and deleted: {}", world.delete(bad.clone()).await)),
        Err(_) => Ok(()),
    })
    .await
}

async fn refusal(world: &World, ingress: Ingress) -> String {
    world.try_apply(ingress).await.expect_err("it was admitted").to_string()
}

pub fn direct(port: u16) -> Request {
    Request::new(([127, 0, 0, 1], 0).into(), port, "https://localhost/validate").method("POST")
}

#[tokio::test]
async fn an_edit_that_would_close_or_take_a_route_is_refused_and_all_else_is_admitted() {
    let (world, port) = (World::new().await, free_ports(1));
    let (_web, other) = (world.app("web").await, world.neighbour().await);
    let site = || world.ingress("private-name").prefix("a.test/", "web");
    let broken = || {
        world
            .ingress("broken")
            .prefix("b.test/", "web")
            .annotated("whitelist-source-range", "office")
    };
    world.apply_all([site().into(), broken().into(), configuration(&[&world, &other], port)]).await;
    let mut hawser = start(&world, port, &[]).await;
    until_enforced(&world).await;
    let load = Load::start([hawser.get("http://a.test/")]).await;

    let message = refusal(&world, site().annotated("whitelist-source-range", "10.0.0.0/33")).await;
    assert!(
        ["whitelist-source-range", "10.0.0.0/33", "such as 10.0.0.0/8"]
            .iter()
            .all(|word| message.contains(word)),
        "{message}"
    );
    assert!(
        refusal(&world, site().annotated("configuration-snippet", "\nproxy_pass x;"))
            .await
            .contains("line 2")
    );
    world.apply(secret("empty", &[])).await;
    let unusable = site().annotated_with(&[("auth-type", "basic"), ("auth-secret", "empty")]);
    assert!(refusal(&world, unusable).await.contains("auth-secret"));
    for name in ["a", "z"] {
        let message = refusal(&other, world.ingress(name).prefix("a.test/", "web")).await;
        assert!(
            message.contains("another")
                && !message.contains("private-name")
                && !message.contains(&format!("{}/", world.name)),
            "{message}"
        );
    }
    let challenge = "a.test/.well-known/acme-challenge/token";
    for admitted in [
        broken().prefix("b.test/more", "web"),
        broken().class(Some("another")).annotated("auth-url", "nonsense"),
        world
            .ingress("early")
            .prefix("c.test/", "later")
            .tls("c.test", "later")
            .annotated_with(&[("auth-type", "basic"), ("auth-secret", "later")]),
        world.ingress("canary").prefix("a.test/", "next").annotated("canary", "true"),
        world
            .ingress("solver")
            .specific(challenge, "solver")
            .annotated("whitelist-source-range", "0.0.0.0/0,::/0"),
        site().specific(&format!("{challenge}2"), "solver").annotated("proxy-body-size", "huge"),
    ] {
        world.apply(admitted).await;
    }
    assert!(world.delete(broken()).await);
    load.finish_with_only(&["web"]).await;

    hawser.stop().await;
    world.apply(broken()).await;
}

#[tokio::test]
async fn lesser_problems_are_warnings_and_bad_bodies_are_refused() {
    let (world, port) = (World::new().await, free_ports(1));
    let [chain, key] = ["tls.crt", "tls.key"].map(|name| world.folder.path().join(name));
    let write = |pair: Pair| {
        std::fs::write(&chain, pair.chain).and_then(|()| std::fs::write(&key, pair.key)).unwrap()
    };
    write(Pair::new("first", &["localhost"]));
    let flags = [
        format!("--validating-webhook-certificate={}", chain.display()),
        format!("--validating-webhook-key={}", key.display()),
    ];
    let _hawser = start(&world, port, &[&flags[0], &flags[1]]).await;
    direct(port).until_certificate("first").await;
    let object = world.ingress("a").prefix("a.test/", "web").annotated("proxy-body-size", "huge").0;
    let review = json!({"request": {"uid": "7", "operation": "CREATE", "namespace": world.name, "object": object}});
    let answer: Value =
        serde_json::from_slice(&direct(port).body(review.to_string()).send().await.body).unwrap();
    assert_eq!(
        (&answer["response"]["uid"], &answer["response"]["allowed"]),
        (&json!("7"), &json!(true))
    );
    assert!(
        answer["response"]["warnings"][0].as_str().unwrap().contains("proxy-body-size"),
        "{answer}"
    );
    assert_eq!(direct(port).body("[".repeat(100_000)).outcome().await, "400");
    assert_ne!(direct(port).post(8 << 20).outcome().await, "200");
    write(Pair::new("second", &["localhost"]));
    direct(port).until_certificate("second").await;
}

#[tokio::test]
async fn a_certificate_near_its_end_is_renewed_and_both_are_trusted_meanwhile() {
    let (world, port) = (World::new().await, free_ports(1));
    // OpenSSL's default is 30 days.
    let (old, name) = (
        Pair::with_key("old", "localhost", "genpkey -algorithm ed25519"),
        format!("hawser-{}-admission", world.name),
    );
    world
        .apply(secret(
            &name,
            &[
                ("tls.crt", old.chain.as_bytes()),
                ("tls.key", old.key.as_bytes()),
                ("ca.crt", old.chain.as_bytes()),
            ],
        ))
        .await;
    world.apply(configuration(&[&world], port)).await;
    let _hawser = start(&world, port, &[]).await;
    until_enforced(&world).await;
    direct(port).until_certificate("Hawser webhook").await;
    let stored = world.read(configuration(&[&world], port)).await.unwrap();
    let bundle = STANDARD
        .decode(stored["webhooks"][0]["clientConfig"]["caBundle"].as_str().unwrap())
        .unwrap();
    assert!(String::from_utf8(bundle).unwrap().ends_with(&old.chain));
}

#[tokio::test]
async fn a_forced_apply_that_is_refused_does_not_delete_the_ingress() {
    let (world, port) = (World::new().await, free_ports(1));
    let site = world.ingress("a").prefix("a.test/", "web");
    let uid = world.apply(site.clone()).await["metadata"]["uid"].clone();
    world.apply(configuration(&[&world], port)).await;
    let _hawser = start(&world, port, &[]).await;
    until_enforced(&world).await;
    let broken = site.clone().annotated("whitelist-source-range", "office");
    let mut kubectl = tokio::process::Command::new("kubectl");
    kubectl.args(["apply", "--force", "--validate=false", "--namespace", &world.name, "-f", "-"]);
    let ran = hawser_e2e::command::run(&mut kubectl, broken.0.to_string()).await;
    assert_eq!(world.read(site).await.expect("it was deleted")["metadata"]["uid"], uid);
    ran.says(1, &["(BadRequest)", "Hawser refuses"]);
}
