//! The files in `deploy/`.

use std::fs;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hawser_e2e::client::Request;
use hawser_e2e::gateway::{http_route, listener};
use hawser_e2e::hawser::Launch;
use hawser_e2e::{eventually, free_ports};
use serde_json::json;
use tokio::sync::Mutex;

use crate::harness::site::{BALANCER_CLASS, expect_served, visits};
use crate::harness::{Pods, ROOT, Site, image, run};

/// Held while a scenario uses the namespace and the class `hawser`.
pub static FIXED_NAMES: Mutex<()> = Mutex::const_new(());

/// These files have fixed names, and the cluster may be someone's own.
async fn apply_anew(source: &str) {
    let existing = run(&format!("kubectl get {source} --ignore-not-found -o name")).await;
    assert_eq!(existing, "", "the cluster already has objects of these names");
    run(&format!("kubectl apply {source}")).await;
}

/// The namespace goes last: while it has pods, Kubernetes looks at it again only after minutes.
async fn remove(source: &str, pods: Pods) {
    run(&format!("kubectl delete {source} --selector hawser.dev/controller")).await;
    pods.until_none().await;
    run("kubectl delete namespace hawser --timeout 200s").await;
}

/// A copy of `deploy/NAME` with the image set, as kubectl's arguments.
fn kustomized(site: &Site, name: &str, more: &str) -> String {
    let (from, to) = (format!("{ROOT}/deploy/{name}"), site.world.folder.path().join(name));
    fs::create_dir(&to).unwrap();
    fs::copy(format!("{from}/hawser.yaml"), to.join("hawser.yaml")).unwrap();
    let (repository, tag) = image();
    let original = fs::read_to_string(format!("{from}/kustomization.yaml")).unwrap();
    let lines = original.lines().map(|line| match line.trim().split_once(':') {
        Some(("newName", _)) => format!("    newName: {repository}\n"),
        Some(("newTag", _)) => format!("    newTag: {tag:?}\n"),
        _ => format!("{line}\n"),
    });
    fs::write(to.join("kustomization.yaml"), String::from_iter(lines) + more).unwrap();
    format!("-k {}", to.display())
}

/// Applies a bare-metal manifest, visits the site through it, and removes it.
pub async fn serve_on_node_ports(site: &Site, source: &str, pods: Pods) {
    apply_anew(source).await;
    pods.settle(2, &[]).await;
    let ports = run("kubectl -n hawser get service hawser -o jsonpath={.spec.ports[*].nodePort}");
    let ports: Vec<u16> = ports.await.split(' ').map(|port| port.parse().unwrap()).collect();
    expect_served(&visits((pods.nodes().await[0], ports[0]).into(), ports[1])).await;
    site.status.until(&pods.node_list().await).await;
    pods.assert_untroubled().await;
    remove(source, pods).await;
    // The next scenario has the same hosts in the same class, and the older Ingress would keep them.
    site.kubectl("delete ingress shop secure").await;
}

/// One after the other, since both name the same objects.
#[tokio::test]
async fn the_cloud_and_bare_metal_manifests_serve_and_publish() {
    let _turn = FIXED_NAMES.lock().await;
    let site = Site::new().await;
    site.route("hawser").await;
    let pods = Pods::follow(&site.world.client, "hawser", "hawser");

    let class = json!([{"op": "add", "path": "/spec/loadBalancerClass", "value": BALANCER_CLASS}]);
    let patches =
        json!([{"target": {"kind": "Service", "name": "hawser"}, "patch": class.to_string()}]);
    let cloud = kustomized(&site, "cloud", &format!("patches: {patches}\n"));
    apply_anew(&cloud).await;
    site.play_cloud("hawser", "hawser").await;
    pods.settle(2, &[]).await;
    expect_served(&site.through("hawser", "hawser").await).await;
    site.status.until(&site.address).await;
    pods.assert_untroubled().await;
    remove(&cloud, pods).await;

    let pods = Pods::follow(&site.world.client, "hawser", "hawser");
    serve_on_node_ports(&site, &kustomized(&site, "baremetal", ""), pods).await;
    site.remove().await;
}

#[tokio::test]
async fn a_copy_outside_the_cluster_serves_with_the_read_only_rights() {
    let site = Site::new().await;
    let rights = "-f deploy/outside/rbac.yaml -f deploy/outside/gateway-rbac.yaml";
    apply_anew(rights).await;
    let token = eventually("Kubernetes has filled in the token", async || {
        let token =
            run("kubectl -n kube-system get secret hawser-outside -o jsonpath={.data.token}");
        STANDARD.decode(token.await).ok().filter(|token| !token.is_empty()).ok_or(String::new())
    });
    let token = String::from_utf8(token.await).unwrap();
    let config = run("kubectl config view --minify --flatten -o json").await;
    let mut config: serde_json::Value = serde_json::from_str(&config).unwrap();
    config["users"][0]["user"] = json!({"token": token});

    let launch = Launch::new(site.file(&config.to_string()).as_ref());
    let flags = ["--update-status=false", "--ingress-class", &site.world.name];
    let (gateways, port) = (site.gateways().await, free_ports(1));
    let front = gateways.gateway("front", &[listener("HTTP", port)]);
    let route = http_route("front", "front", "front.test", "shop");
    site.world.apply_all([gateways.class(), front, route]).await;
    let for_gateways = [
        "--enable-gateway-api",
        // The tests' own ports lie in the default range.
        "--gateway-ports=25000-25099",
        &format!("--gateway-controller-name={}", gateways.controller),
        &format!("--gateway-addresses={}/front=127.0.0.2", site.world.name),
    ];
    let mut hawser = launch.flags(&flags).flags(&for_gateways).ready().await;
    Request::new(([127, 0, 0, 2], port).into(), 0, "http://front.test/").until("v1").await;
    expect_served(&["http://shop.test/", "https://secure.test/"].map(|url| hawser.get(url))).await;
    hawser.stop().await;
    assert!(!hawser.log().contains("Forbidden"), "{}", hawser.log());
    site.world.delete(gateways.class()).await;
    run(&format!("kubectl delete {rights} --ignore-not-found")).await;
    site.remove().await;
}
