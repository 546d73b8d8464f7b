//! What `make dist` has written to `DIST`, and `make publish` to a real registry at `REGISTRY`.

use std::fs;

use hawser_e2e::command::{self, MANIFESTS};
use serde_json::Value;
use tokio::process::Command;

use crate::harness::pods::shell;
use crate::harness::{Pods, Release, Site, run, setting, try_run};
use crate::manifests::{FIXED_NAMES, serve_on_node_ports};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const ARCHITECTURE: &str = if cfg!(target_arch = "aarch64") { "arm64" } else { "amd64" };

fn in_dist(name: &str) -> String {
    format!("{}/{name}", setting("DIST"))
}

fn binary() -> String {
    in_dist(&format!("hawser-{VERSION}-linux-{ARCHITECTURE}"))
}

fn image() -> String {
    format!("{}/hawser:{VERSION}", setting("REGISTRY"))
}

async fn publish(dist: &str, registry: &str) -> Result<String, String> {
    let trust = format!("SSL_CERT_FILE={}", setting("REGISTRY_CA"));
    try_run(&format!("env {trust} make publish DIST={dist} REGISTRY={registry}"), &[]).await
}

/// One scenario, since a version is published only once.
#[tokio::test]
async fn a_published_release_serves_from_its_chart_and_its_manifest_and_runs_check() {
    let (dist, registry) = (setting("DIST"), setting("REGISTRY"));
    publish(&dist, &registry).await.unwrap();
    let again = publish(&dist, &registry).await.unwrap_err();
    assert!(again.contains("is already published"), "{again}");
    tokio::join!(serve_from_the_chart(), serve_from_the_manifest(), check_in_the_image());
}

async fn serve_from_the_chart() {
    let site = Site::new().await;
    let (registry, authority) = (setting("REGISTRY"), setting("REGISTRY_CA"));
    let chart = format!("oci://{registry}/charts/hawser --version {VERSION} --ca-file {authority}");
    let release = Release::without_image(&site, "helm", "hawser").install_from(&chart).await;
    site.served_by("hawser").await;

    let pod = release.pods.settle(2, &[]).await.remove(0);
    assert_eq!(pod.spec.as_ref().unwrap().containers[0].image, Some(image()));
    let in_pod = shell(&pod, "sha256sum </usr/local/bin/hawser").await.unwrap();
    let checksum = in_pod.split(' ').next().unwrap();
    assert_eq!(run(&format!("sha256sum {}", binary())).await.split(' ').next(), Some(checksum));
    release.pods.assert_untroubled().await;
    release.discard().await;
    site.remove().await;
}

async fn serve_from_the_manifest() {
    let _turn = FIXED_NAMES.lock().await;
    let site = Site::new().await;
    site.route("hawser").await;
    let pods = Pods::follow(&site.world.client, "hawser", "hawser");
    serve_on_node_ports(&site, &format!("-f {}", in_dist("hawser-baremetal.yaml")), pods).await;
    site.remove().await;
}

async fn check_in_the_image() {
    let site = Site::new().await;
    site.enforce("baseline").await;
    let mut kubectl = Command::new("kubectl");
    kubectl.args(["-n", &site.world.name, "run", "check", "--image", &image()]);
    kubectl.args(["--restart=Never", "--stdin", "--pod-running-timeout=4m"]);
    let ingresses = site.kubectl("get ingresses -o yaml").await;
    let ran = command::run(kubectl.args(["--", "check", "-f", "-"]), ingresses).await;
    ran.says(0, &["Ingresses: 2 work"]);
    site.remove().await;
}

#[tokio::test]
async fn the_binary_needs_no_file_of_any_distribution_and_names_its_commit() {
    let folder = tempfile::tempdir().unwrap();
    hawser_e2e::program::copy(binary().as_ref(), &folder.path().join("hawser"));
    fs::copy(format!("{MANIFESTS}/rewrite.yaml"), folder.path().join("ingress.yaml")).unwrap();
    let alone = format!("chroot {} /hawser", folder.path().display());

    let report = run(&format!("{alone} check -f /ingress.yaml")).await;
    assert!(report.contains("works "), "{report}");
    let (version, commit) = (run(&format!("{alone} --version")).await, run("git rev-parse HEAD"));
    let expected = format!("hawser {VERSION} ({}", &commit.await[..12]);
    assert!(version.starts_with(&expected), "{version}");
}

#[test]
fn each_manifest_names_the_image_and_has_its_own_service_and_apis() {
    for (name, service_type, has_gateway_api) in [
        ("cloud", "LoadBalancer", false),
        ("cloud-gateway-api", "LoadBalancer", true),
        ("baremetal", "NodePort", false),
        ("baremetal-gateway-api", "NodePort", true),
    ] {
        let text = fs::read_to_string(in_dist(&format!("hawser-{name}.yaml"))).unwrap();
        assert!(text.contains(&format!("image: {}\n", image())), "{name}");
        assert!(text.contains(&format!("type: {service_type}\n")), "{name}");
        assert_eq!(text.contains("kind: GatewayClass\n"), has_gateway_api, "{name}");
    }
}

#[test]
fn the_bill_of_materials_lists_what_is_shipped_and_nothing_that_only_tests_use() {
    let file = in_dist(&format!("hawser-{VERSION}-sbom-{ARCHITECTURE}.cdx.json"));
    let bill: Value = serde_json::from_slice(&fs::read(file).unwrap()).unwrap();
    let components = bill["components"].as_array().unwrap();
    let urls = Vec::from_iter(components.iter().filter_map(|component| component["purl"].as_str()));
    let lists = |name: &str| urls.iter().any(|url| url.contains(&format!("/{name}@")));
    for name in ["haproxy", "debian/libc6", "glibc", "rustls", "pcre2-sys", "hawser-model"] {
        assert!(lists(name), "{name} is not in {urls:#?}");
    }
    assert!(!lists("insta") && !lists("hawser-e2e"));
}

#[tokio::test]
async fn a_release_that_is_missing_damaged_or_made_for_another_registry_is_not_published() {
    let (dist, registry) = (setting("DIST"), setting("REGISTRY"));
    let (empty, damaged) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let [empty, damaged] = [&empty, &damaged].map(|folder| folder.path().display().to_string());
    run(&format!("cp --recursive --symbolic-link {dist}/. {damaged}")).await;
    let manifest = format!("{damaged}/hawser-cloud.yaml");
    fs::remove_file(&manifest).unwrap();
    fs::write(&manifest, "").unwrap();

    for (dist, registry, reason) in [
        (&empty, registry.clone(), "holds no release"),
        (&damaged, registry.clone(), "has changed since"),
        (&dist, format!("{registry}/other"), "made for another registry"),
        (&dist, format!("https://{registry}"), "no scheme"),
        (&dist, String::new(), "REGISTRY=registry.example/team"),
    ] {
        let said = publish(dist, &registry).await.expect_err(reason);
        assert!(said.contains(reason), "{said}");
    }
}
