//! docs/migrate-from-ingress-nginx.md, forward and back, under load. Traefik is the old controller.

use std::collections::BTreeSet;

use hawser_e2e::client::Request;
use hawser_e2e::load::Load;
use hawser_e2e::status_watch::StatusWatch;
use hawser_e2e::wait::{patience, until_equal};
use hawser_e2e::{built, eventually};
use serde_json::{Value, json};
use tokio::process::Command;

use crate::harness::site::{BALANCER_CLASS, expect_served};
use crate::harness::{Release, Site, run, setting};

const SERVICE: &str = "ingress-nginx-controller";

/// The release of `old-controller/`.
struct Old<'a> {
    site: &'a Site,
    values: Vec<String>,
}

impl<'a> Old<'a> {
    async fn install(site: &'a Site) -> Self {
        let values = json!({"image": setting("OLD_IMAGE"), "balancerClass": BALANCER_CLASS});
        let mut old = Self { site, values: vec![site.file(&values.to_string())] };
        tokio::join!(old.change(json!({})), site.play_cloud(&site.world.name, SERVICE));
        old
    }

    /// Installs or upgrades, with these values on top of the earlier ones.
    async fn change(&mut self, controller: Value) {
        self.values.push(self.site.file(&json!({"controller": controller}).to_string()));
        let (chart, values) = ("e2e/tests/cluster/old-controller", self.values.join(","));
        self.helm(&format!("upgrade --install ingress-nginx {chart} --values {values}")).await;
    }

    async fn helm(&self, line: &str) {
        let (namespace, seconds) = (&self.site.world.name, patience().as_secs());
        run(&format!("helm {line} -n {namespace} --wait --timeout {seconds}s")).await;
    }

    async fn until_no_pod(&self) {
        let selector = "app.kubernetes.io/name=ingress-nginx,!hawser.dev/controller";
        let line = format!("get pods --selector {selector} -o name");
        until_equal("the old pods", "", async || self.site.kubectl(&line).await).await
    }
}

/// The exit code and the report of a subcommand, for the site's class and namespace.
async fn hawser(site: &Site, line: &str) -> (i32, Value) {
    let name = &site.world.name;
    let line = format!("{line} --ingress-class {name} --watch-namespace {name} -o json");
    let output = Command::new(built("hawser")).args(line.split(' ')).output().await.unwrap();
    let report = serde_json::from_slice(&output.stdout);
    (output.status.code().unwrap(), report.unwrap_or_else(|_| panic!("{line}: {output:?}")))
}

/// The kinds of the site's objects that `hawser check` warns of.
async fn traps(site: &Site) -> Vec<String> {
    let (code, report) = hawser(site, "check").await;
    assert_eq!((code, &report["summary"]["works"]), (0, &json!(2)), "{report:#}");
    let traps = report["traps"].as_array().unwrap().iter();
    let ours = traps.filter(|trap| trap["object"].as_str().unwrap().starts_with(&site.world.name));
    ours.map(|trap| trap["kind"].as_str().unwrap().to_owned()).collect()
}

/// The exit code, and each difference as `WHAT: OLD -> NEW`.
async fn compare(site: &Site) -> (i32, Vec<String>) {
    let old = site.cluster_ip(&site.world.name, SERVICE).await;
    let new = site.cluster_ip(&site.world.name, "hawser").await;
    let (code, report) = hawser(site, &format!("compare {old} {new}")).await;
    assert_eq!(report["routes"], 2, "{report:#}");
    let text = |it: &Value| format!("{}: {} -> {}", it["what"], it["old"], it["new"]);
    let differences = report["differences"].as_array().unwrap().iter();
    (
        code,
        BTreeSet::from_iter(differences.map(|it| text(it).replace('"', ""))).into_iter().collect(),
    )
}

/// The old controller passes on the application's `Server` header.
async fn until_answered_by(visit: &Request, server: &str) {
    eventually(&format!("{server} answers"), async || {
        let reply = visit.send().await;
        let said = reply.header("server").unwrap_or_default();
        said.starts_with(server).then_some(()).ok_or(said.to_owned())
    })
    .await
}

async fn expect_an_address_for_a_new_ingress(site: &Site, name: &str) {
    site.world.apply(site.world.ingress(name).prefix(&format!("{name}.test/"), "shop")).await;
    StatusWatch::start(&site.world, name).await.until(&site.address).await;
}

fn labels(name: &str, instance: &str) -> Value {
    json!({"app.kubernetes.io/name": name, "app.kubernetes.io/instance": instance})
}

/// Steps 2 and 3.
async fn run_side_by_side_and_compare(site: &Site) -> Release<'_> {
    let release = Release::new(site, "helm", "hawser").without_access_log().controller(json!({
        "replicaCount": 1,
        "ingressClassResource": {"enabled": false},
        "service": {"type": "ClusterIP"},
        "publishService": {"pathOverride": format!("{}/{SERVICE}", site.world.name)},
        "extraArgs": {"update-status": false},
        // Traefik, unlike ingress-nginx, sends no HSTS header.
        "config": {"hsts": false},
        "addHeaders": {"X-Frame-Options": "planted"},
    }));
    let mut release = release.install_without_balancer().await;
    let visits = site.through(&site.world.name, "hawser").await;
    expect_served(&visits).await;
    assert_eq!(compare(site).await, (1, vec!["x-frame-options:  -> planted".to_owned()]));

    release.change(json!({"addHeaders": null})).await;
    until_equal("what compare says", (0, vec![]), async || compare(site).await).await;
    release
}

#[tokio::test]
async fn the_guide_leads_there_and_back_with_no_failed_request_and_no_blank_address() {
    let site = Site::new().await;
    let mut old = Old::install(&site).await;
    let visits = site.served_by(SERVICE).await;
    let load = Load::start(visits.clone()).await;

    let webhook = "ValidatingWebhookConfiguration";
    assert_eq!(traps(&site).await, ["Deployment", webhook, "Service", "IngressClass"]);
    let mut release = run_side_by_side_and_compare(&site).await;

    // Steps 4 and 5.
    let keep = json!({"annotations": {"helm.sh/resource-policy": "keep"}});
    let no_clearing = json!({"update-status-on-shutdown": false});
    old.change(json!({"extraArgs": no_clearing, "service": keep, "ingressClassResource": keep}))
        .await;
    assert_eq!(traps(&site).await, [webhook]);

    // Steps 6 and 7.
    release.change(json!({"podLabels": labels("ingress-nginx", "ingress-nginx")})).await;
    until_answered_by(&visits[0], "hawser").await;
    release.change(json!({"extraArgs": {"update-status": true}})).await;

    // Step 8.
    let refused = site.world.try_apply(site.world.ingress("early").default_backend("shop")).await;
    assert!(refused.unwrap_err().to_string().contains("nginx.ingress.kubernetes.io"));
    old.change(json!({"admissionWebhooks": {"enabled": false}})).await;
    assert_eq!(traps(&site).await, [""; 0]);

    // Step 9.
    old.change(json!({"replicaCount": 0})).await;
    old.until_no_pod().await;
    old.helm("uninstall ingress-nginx").await;
    expect_an_address_for_a_new_ingress(&site, "there").await;
    let serving = release.pods.settle(1, &[]).await;
    release.pods.assert_untroubled().await;
    load.run_for(50).await;

    // The way back.
    old.change(json!({"replicaCount": 1})).await;
    until_answered_by(&visits[0], "nginx").await;
    let aside =
        json!({"podLabels": labels("hawser", "hawser"), "extraArgs": {"update-status": false}});
    release.change(aside).await;
    release.pods.settle(1, &serving).await;
    release.uninstall(10).await;
    expect_an_address_for_a_new_ingress(&site, "back").await;

    let outcomes = load.finish().await;
    println!("answers: {outcomes:?}");
    assert_eq!(Vec::from_iter(outcomes.keys()), ["v1"], "{outcomes:#?}");
    site.assert_address_never_changed().await;
    old.helm("uninstall ingress-nginx").await;
    site.kubectl(&format!("delete ingressclass {}", site.world.name)).await;
    site.remove().await;
}
