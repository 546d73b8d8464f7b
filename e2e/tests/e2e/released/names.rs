//! What old and new replicas must agree on during an upgrade.

use std::net::IpAddr;

use hawser_e2e::certificates::Pair;
use hawser_e2e::client::Request;
use hawser_e2e::objects::{secret, service, slice};
use hawser_e2e::pod::PORT;
use hawser_e2e::wait::until_equal;
use hawser_e2e::{Pod, World, eventually, free_ports, frozen};
use serde::Deserialize;
use serde_json::json;

use crate::webhook;

#[derive(Deserialize)]
struct Names {
    lease: String,
    webhook_secret: WebhookSecret,
    affinity_cookies: Vec<Cookie>,
    canary_cookie: Cookie,
}

#[derive(Deserialize)]
struct WebhookSecret {
    name: String,
    keys: Vec<String>,
}

#[derive(Deserialize)]
struct Cookie {
    pod: IpAddr,
    cookie: String,
}

fn names(world: &World) -> Names {
    serde_saphyr::from_str(&frozen::text("names.yaml").replace("CLASS", &world.name)).unwrap()
}

#[tokio::test]
async fn the_leader_holds_the_same_lease_in_its_own_namespace() {
    let world = World::new().await;
    let launch = world.launch(&["--update-status=true", "--publish-status-address=192.0.2.80"]);
    let _hawser = launch.env("POD_NAMESPACE", &world.name).env("POD_NAME", "replica").ready().await;
    let metadata = json!({"name": names(&world).lease});
    let lease =
        json!({"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": metadata});
    eventually("the replica holds the Lease", async || {
        let found = world.read(lease.clone()).await.unwrap_or_default();
        let holder = found["spec"]["holderIdentity"].as_str().unwrap_or_default();
        holder.starts_with("replica").then_some(()).ok_or(found.to_string())
    })
    .await;
}

#[tokio::test]
async fn the_webhook_writes_its_certificate_to_the_same_secret() {
    let (world, port) = (World::new().await, free_ports(1));
    let WebhookSecret { name, keys } = names(&world).webhook_secret;
    world.apply(webhook::configuration(&[&world], port)).await;
    let _hawser = webhook::start(&world, port, &[]).await;
    webhook::until_enforced(&world).await;
    let stored = world.read(secret(&name, &[])).await.expect("the Secret has another name");
    for key in keys {
        assert!(stored["data"][&key].is_string(), "the Secret has no {key}");
    }
}

#[tokio::test]
async fn the_webhook_serves_the_certificate_that_an_older_replica_left_in_the_secret() {
    let (world, port) = (World::new().await, free_ports(1));
    let Pair { chain, key } = Pair::new("older", &["127.0.0.1"]);
    let (chain, key) = (chain.as_bytes(), key.as_bytes());
    let entries = [("ca.crt", chain), ("tls.crt", chain), ("tls.key", key)];
    world.apply(secret(&names(&world).webhook_secret.name, &entries)).await;
    world.apply(webhook::configuration(&[&world], port)).await;
    let _hawser = webhook::start(&world, port, &[]).await;
    webhook::until_enforced(&world).await;
    webhook::direct(port).until_certificate("older").await;
}

/// The pod that answers a client without a cookie, and the cookie that the client gets.
async fn first_visit(request: &Request) -> (String, String) {
    let reply = request.send().await;
    let header = reply.header("set-cookie").unwrap_or_default();
    (reply.outcome(), header.split(';').next().unwrap().to_owned())
}

#[tokio::test]
async fn a_pod_keeps_its_affinity_cookie() {
    let world = World::new().await;
    let Names { affinity_cookies: mut cookies, canary_cookie, .. } = names(&world);
    let start = async |ip: IpAddr| Pod::at(&ip.to_string(), ip, PORT).await;
    let pods = futures::future::join_all(cookies.iter().map(|it| start(it.pod))).await;
    let canary_pod = start(canary_cookie.pod).await;
    cookies.push(canary_cookie);
    let main = world.ingress("main").prefix("a.test/", "web").annotated("affinity", "cookie");
    let canary = world.ingress("canary").prefix("a.test/", "next");
    let canary = canary.annotated_with(&[("canary", "true"), ("canary-weight", "25")]);

    // One HAProxy gets its servers at run time, and the other from its configuration.
    let updated = world.hawser(&[]).await;
    world
        .apply_all([
            service("web"),
            slice("web", &pods),
            service("next"),
            slice("next", [&canary_pod]),
        ])
        .await;
    world.apply_all([main.into(), canary.into()]).await;
    let loaded = world.hawser(&[]).await;
    crate::changes::equals(&updated, &loaded, "with affinity").await;
    for hawser in [updated, loaded] {
        let request = hawser.get("http://a.test/");
        for Cookie { pod, cookie } in &cookies {
            let wanted = (pod.to_string(), cookie.clone());
            until_equal("a first visit", wanted, async || first_visit(&request).await).await;
            for _ in 0..8 {
                let outcome = request.clone().header("cookie", cookie).outcome().await;
                assert_eq!(outcome, pod.to_string(), "{cookie}");
            }
        }
    }
}
