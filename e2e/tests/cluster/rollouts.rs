//! Pods come and go. No request may fail, and the address may not go blank.

use std::time::Duration;

use hawser_e2e::load::Load;
use hawser_e2e::status_watch::StatusWatch;
use k8s_openapi::api::core::v1::Pod;
use kube::api::EvictParams;
use kube::{Api, ResourceExt};
use serde_json::json;

use crate::harness::pods::shell;
use crate::harness::site::visits;
use crate::harness::{Release, Site, balancer};

pub async fn expect_no_failure(load: Load, versions: &[&str]) {
    let outcomes = load.finish().await;
    println!("answers: {outcomes:?}");
    assert_eq!(Vec::from_iter(outcomes.keys()), versions, "{outcomes:#?}");
}

/// Only a leader gives a new Ingress its address.
async fn expect_a_leader(site: &Site, ingress: &str) {
    site.world.apply(site.world.ingress(ingress).prefix(&format!("{ingress}.test/"), "shop")).await;
    StatusWatch::start(&site.world, ingress).await.until(&site.address).await;
}

async fn upgrade_and_roll_back(helm: &'static str) {
    let site = Site::new().await;
    let release = Release::new(&site, helm, "hawser").without_access_log().install().await;
    let first = release.pods.settle(2, &[]).await;
    let load = Load::start(site.served_by("hawser").await).await;
    let certificate = release.webhook_certificate().await;

    release.upgrade().await;
    let second = release.pods.settle(2, &first).await;
    assert_eq!(second[0].labels()["helm.sh/chart"], "hawser-99.0.0");
    assert_eq!(second[0].labels()["track"], "next");

    release.rollback().await;
    let third = release.pods.settle(2, &second).await;
    assert_eq!(third[0].labels().get("track"), None);
    assert_eq!(release.webhook_certificate().await, certificate, "Helm has set it back");

    expect_no_failure(load, &["v1"]).await;
    site.assert_address_never_changed().await;
    release.pods.assert_untroubled().await;
    release.uninstall(10).await;
    site.remove().await;
}

#[tokio::test]
async fn helm_4_upgrades_and_rolls_back_unnoticed() {
    upgrade_and_roll_back("helm").await
}

#[tokio::test]
async fn helm_3_upgrades_and_rolls_back_unnoticed() {
    upgrade_and_roll_back("helm3").await
}

#[tokio::test]
async fn the_released_version_upgrades_to_this_one_and_rolls_back_unnoticed() {
    let is_released = async |pod: &Pod| {
        !shell(pod, "hawser --help").await.unwrap().contains("--enable-gateway-api")
    };
    let site = Site::new().await;
    let release = Release::new(&site, "helm", "hawser").without_access_log();
    let release = release.install_released().await;
    let first = release.pods.settle(2, &[]).await;
    assert!(is_released(&first[0]).await);
    let load = Load::start(site.served_by("hawser").await).await;
    let certificate = release.webhook_certificate().await;

    release.upgrade().await;
    let second = release.pods.settle(2, &first).await;
    assert!(!is_released(&second[0]).await);
    expect_a_leader(&site, "upgraded").await;

    release.rollback().await;
    let third = release.pods.settle(2, &second).await;
    assert!(is_released(&third[0]).await);
    expect_a_leader(&site, "rolled-back").await;
    assert_eq!(release.webhook_certificate().await, certificate);

    expect_no_failure(load, &["v1"]).await;
    site.assert_address_never_changed().await;
    release.pods.assert_untroubled().await;
    release.discard().await;
    site.remove().await;
}

#[tokio::test]
async fn deleting_the_leader_and_rolling_the_application_go_unnoticed() {
    let site = Site::new().await;
    let release = Release::new(&site, "helm", "hawser").without_access_log();
    let release = release.controller(json!({"electionID": "chosen"})).install().await;
    let pods = release.pods.settle(2, &[]).await;
    let [plain, secure] = site.served_by("hawser").await;
    let load = Load::start([plain.clone(), secure]).await;

    let holder = site.kubectl("get lease chosen -o jsonpath={.spec.holderIdentity}").await;
    let leader = pods.into_iter().find(|pod| holder.starts_with(&pod.name_any())).unwrap();
    site.kubectl(&format!("delete pod {} --wait=false", leader.name_any())).await;
    release.pods.settle(2, &[leader]).await;
    expect_a_leader(&site, "late").await;

    let old = site.kubectl("get pods --selector app=shop -o name").await;
    site.kubectl("set env deployment/shop VERSION=v2").await;
    plain.until("v2").await;
    site.kubectl(&format!("wait --for delete --timeout 120s {old}")).await;

    expect_no_failure(load, &["v1", "v2"]).await;
    site.assert_address_never_changed().await;
    release.pods.assert_untroubled().await;
    release.uninstall(10).await;
    site.remove().await;
}

#[tokio::test]
async fn the_nlb_timings_outlast_a_balancer_that_is_30_s_late() {
    let site = Site::new().await;
    let release = Release::new(&site, "helm3", "hawser").without_access_log();
    let release = release.values_file("charts/hawser/examples/aws-nlb.yaml").install().await;
    let old = release.pods.settle(2, &[]).await;
    site.served_by("hawser").await;
    let balancer = balancer::start(&site, "hawser", Duration::from_secs(30)).await;
    let [plain, _] = visits(balancer, 0);
    let load = Load::start([plain]).await;

    release.upgrade().await;
    release.pods.settle(2, &old).await;

    expect_no_failure(load, &["v1"]).await;
    site.assert_address_never_changed().await;
    release.pods.assert_untroubled().await;
    // Uninstalling is timed elsewhere, and would take another minute here.
    release.discard().await;
    site.remove().await;
}

#[tokio::test]
async fn a_lone_replica_keeps_the_address_until_it_is_scaled_to_zero() {
    let site = Site::new().await;
    let lone = json!({"replicaCount": 1, "updateStrategy": {"type": "Recreate"}});
    let release = Release::new(&site, "helm", "hawser").controller(lone).install().await;
    let first = release.pods.settle(1, &[]).await;
    site.served_by("hawser").await;

    let pods = Api::<Pod>::namespaced(site.world.client.clone(), &site.world.name);
    pods.evict(&first[0].name_any(), &EvictParams::default()).await.unwrap();
    let second = release.pods.settle(1, &first).await;
    release.upgrade().await;
    release.pods.settle(1, &second).await;
    site.served_by("hawser").await;
    site.assert_address_never_changed().await;

    site.kubectl("scale deployment hawser --replicas 0").await;
    site.status.until("").await;
    release.pods.until_none().await;
    release.pods.assert_untroubled().await;
    release.uninstall(0).await;
    site.remove().await;
}
