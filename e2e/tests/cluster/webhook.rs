//! The chart's webhook, called by the real API server, with the certificate that Hawser makes.

use hawser_e2e::client::Request;
use hawser_e2e::load::Load;
use hawser_e2e::objects::{self, Ingress};
use hawser_e2e::{World, eventually};
use kube::api::{Patch, PatchParams};
use serde_json::json;

use crate::harness::{Release, Site};

const SOLVER: &str = "cm-acme-http-solver-x7k2p";
const CHALLENGES: &str = "secure.test/.well-known/acme-challenge";

fn shop(world: &World) -> Ingress {
    world.ingress("shop").prefix("shop.test/", "shop")
}

fn mistyped(world: &World) -> Ingress {
    shop(world).annotated("whitelist-source-range", "10.0.0.0/33")
}

/// Dry runs, since a write passes unchecked until kube-proxy knows the webhook's Service.
async fn until_refusing(world: &World) {
    let api = world.api("networking.k8s.io/v1", "Ingress");
    let (params, edit) = (PatchParams::apply("test").force().dry_run(), mistyped(world).0);
    eventually("the webhook refuses a bad source range", async || {
        let outcome = api.patch("shop", &params, &Patch::Apply(&edit)).await;
        let said = outcome.map_or_else(|error| error.to_string(), |_| "admitted".to_owned());
        said.contains("denied the request").then_some(()).ok_or(said)
    })
    .await;
}

async fn refusal(world: &World, ingress: Ingress) -> String {
    world.try_apply(ingress).await.expect_err("it was admitted").to_string()
}

/// As cert-manager writes it, and like it before the Service can be counted on.
async fn solve_challenges(site: &Site) {
    let world = &site.world;
    let (backend, proxy) = (format!("{SOLVER}:8089"), site.cluster_ip(&world.name, "hawser").await);
    let get = |place: &str| Request::new((proxy, 80).into(), 443, &format!("http://{place}"));

    let separate = (world.ingress(SOLVER).exact(&format!("{CHALLENGES}/one"), &backend))
        .annotated("whitelist-source-range", "0.0.0.0/0,::/0");
    world.apply(separate.clone()).await;
    let spec = json!({"selector": {"app": "shop"}, "ports": [{"name": "http", "port": 8089}]});
    world.apply(objects::service_with(SOLVER, spec)).await;
    get(&format!("{CHALLENGES}/one")).until("solver").await;
    assert!(world.delete(separate).await);

    let in_place = world.ingress("secure").specific(&format!("{CHALLENGES}/two"), &backend);
    world.apply(in_place.prefix("secure.test/", "shop").tls("secure.test", "shop")).await;
    get(&format!("{CHALLENGES}/two")).until("solver").await;
    assert_eq!(get("secure.test/").outcome().await, "308");
    site.route(&world.name).await;
    get(&format!("{CHALLENGES}/two")).until("308").await;
}

#[tokio::test]
async fn a_typo_is_refused_a_solver_is_admitted_and_writes_outlive_hawser() {
    let site = Site::new().await;
    let world = &site.world;
    let release = Release::new(&site, "helm", "hawser").without_access_log();
    let release = release.controller(json!({
        "replicaCount": 1, "shutdownGracePeriod": 0,
        // On a busy node, a review that is late would let the typo through.
        "admissionWebhooks": {"timeoutSeconds": 30},
        "resources": {"requests": {"cpu": "300m"}},
    }));
    let release = release.install().await;
    release.pods.settle(1, &[]).await;
    let load = Load::start(site.served_by("hawser").await).await;
    until_refusing(world).await;

    let said = refusal(world, mistyped(world)).await;
    assert!(said.contains("validate.hawser.dev"), "{said}");
    assert!(said.contains("whitelist-source-range"), "{said}");
    let stored = world.read(shop(world)).await.unwrap();
    assert_eq!(stored["metadata"].get("annotations"), None);
    let said = refusal(world, world.ingress("twin").prefix("shop.test/", "other")).await;
    assert!(said.contains("spec.rules"), "{said}");

    solve_challenges(&site).await;
    // So the solvers passed the webhook, and did not just find it absent.
    refusal(world, mistyped(world)).await;
    load.finish_with_only(&["v1"]).await;
    release.pods.assert_untroubled().await;

    site.kubectl("scale deployment hawser --replicas 0").await;
    release.pods.until_none().await;
    world.apply(mistyped(world)).await;

    release.discard().await;
    site.remove().await;
}
