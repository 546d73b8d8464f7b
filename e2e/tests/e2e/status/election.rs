use hawser_e2e::api_proxy::{ApiProxy, Fault};
use hawser_e2e::objects::{read_rules, rule};
use hawser_e2e::process::Signal;
use hawser_e2e::wait::until_equal;

use super::*;

/// So long that only a release, heard through the watch, can hand the Lease over within a test.
const ENDLESS: &str = "--election-ttl=1h";
const SHORT: &str = "--election-ttl=3s";

#[tokio::test]
async fn of_three_processes_with_one_host_name_one_leads_and_a_release_hands_over() {
    let site = Site::new().await;
    let mut replicas =
        futures::future::join_all([(); 3].map(|()| site.outsider(&[ENDLESS]).ready())).await;
    site.status.until(ADDRESS).await;
    let mut holders = Vec::new();
    while !replicas.is_empty() {
        let at = leader(&Vec::from_iter(&replicas)).await;
        holders.push(site.holder().await);
        replicas.remove(at).stop().await;
    }
    holders.dedup();
    assert_eq!((holders.len(), site.holder().await.as_str()), (3, ""));
    assert_eq!(site.world.read(site.lease()).await.unwrap()["spec"]["leaseTransitions"], 2);
    site.was_never_blank().await;
}

#[tokio::test]
async fn after_a_crash_another_replica_leads_and_writes() {
    let site = Site::new().await;
    let first = site.replica("first", &[SHORT]).ready().await;
    site.status.until(ADDRESS).await;
    let second = site.replica("second", &[SHORT]).ready().await;
    first.signal(Signal::KILL);
    leader(&[&second]).await;
    site.world.set_status(balancer(), entries(&["192.0.2.81"])).await;
    site.status.until("192.0.2.81").await;
    assert_eq!(site.status.history(&site.world).await, [ADDRESS, "192.0.2.81"]);
}

#[tokio::test]
async fn a_foreign_lease_expires_by_its_own_duration_whatever_its_timestamp() {
    let site = Site::new().await;
    let mut lease = site.lease();
    lease["spec"] = json!({"holderIdentity": "other", "leaseDurationSeconds": 3600, "renewTime": "2001-01-01T00:00:00.000000Z"});
    site.world.apply(lease.clone()).await;
    let api = ApiProxy::start(&site.world).await;
    let hawser = site.outsider(&[&api.flag(), "--election-ttl=1s"]).ready().await;
    api.wait_for_more(&["GET", "/leases/hawser-"], 15).await;
    assert_eq!(site.holder().await, "other");
    lease["spec"]["leaseDurationSeconds"] = json!(1);
    lease["spec"]["renewTime"] = json!("2101-01-01T00:00:00.000000Z");
    site.world.apply(lease).await;
    leader(&[&hawser]).await;
}

#[tokio::test]
async fn two_classes_in_one_namespace_each_get_a_leader() {
    let site = Site::new().await;
    let class = format!("{}-inner", site.world.name);
    site.world.apply(site.world.ingress("b").class(Some(&class)).prefix("b.test/", "web")).await;
    let other = StatusWatch::start(&site.world, "b").await;
    let _outer = site.replica("outer", &[]).ready().await;
    let flags =
        ["--update-status=true", "--publish-status-address=10.9.9.9", "--ingress-class", &class];
    let _inner = site.world.launch(&flags).env("POD_NAMESPACE", &site.world.name).ready().await;
    site.status.until(ADDRESS).await;
    other.until("10.9.9.9").await;
    assert_eq!(other.history(&site.world).await, ["10.9.9.9"]);
    site.was_never_blank().await;
}

#[tokio::test]
async fn a_leader_that_cannot_renew_stops_writing_clears_nothing_and_comes_back() {
    for fault in [Fault::Status(500), Fault::Hold] {
        let site = Site::new().await;
        let api = ApiProxy::start(&site.world).await;
        let hawser = site.replica("only", &[&api.flag(), SHORT]).ready().await;
        site.status.until(ADDRESS).await;
        api.inject(&["/leases"], fault);
        hawser.logs(&["no longer leading"]).await;
        assert_eq!(hawser.metric("hawser_leader").await, 0.0);
        site.was_never_blank().await;

        let written = api.calls(&["PATCH"]).len();
        site.world.set_status(site.world.ingress("a"), entries(&[])).await;
        site.changes_flow(&hawser).await;
        api.wait_for_more(&["/leases"], 2).await;
        assert_eq!(api.calls(&["PATCH"]).len(), written);
        api.heal();
        site.status.until(ADDRESS).await;
    }
}

#[tokio::test]
async fn conflicts_on_the_lease_are_no_warning_and_hold_up_no_route() {
    let site = Site::new().await;
    let api = ApiProxy::start(&site.world).await;
    api.inject(&["POST", "/leases"], Fault::Status(409));
    let hawser = site.replica("only", &[&api.flag(), SHORT]).ready().await;
    api.wait_for_more(&["POST", "/leases"], 12).await;
    site.changes_flow(&hawser).await;
    api.heal();
    site.status.until(ADDRESS).await;
    assert!(!hawser.log().contains("WARN"), "{}", hawser.log());
}

#[tokio::test]
async fn a_forbidden_lease_is_named_with_its_rule_and_granting_just_that_mends_it() {
    let site = Site::new().await;
    let (world, name) =
        (&site.world, site.lease()["metadata"]["name"].as_str().unwrap().to_owned());
    let mut rules = read_rules();
    rules.push(rule("networking.k8s.io", &["ingresses/status"], &["patch"]));
    world.grant("ClusterRole", rules).await;
    let hawser = site.outsider(&[&world.as_user(), SHORT]).ready().await;
    let wanted = format!(
        r#"{{apiGroups: ["coordination.k8s.io"], resources: [leases], resourceNames: [{name}], verbs: [get]}}"#
    );
    hawser.logs(&["WARN", &format!("cannot get leases {name}"), &wanted]).await;
    site.changes_flow(&hawser).await;

    let mut named = rule("coordination.k8s.io", &["leases"], &["get", "update", "list", "watch"]);
    named["resourceNames"] = json!([name]);
    world.grant("Role", vec![named, rule("coordination.k8s.io", &["leases"], &["create"])]).await;
    site.status.until(ADDRESS).await;
}

#[tokio::test]
async fn a_deleted_lease_is_made_again() {
    let site = Site::new().await;
    let replicas =
        [site.replica("one", &[SHORT]).ready().await, site.replica("two", &[SHORT]).ready().await];
    site.status.until(ADDRESS).await;
    assert!(site.world.delete(site.lease()).await);
    site.changes_flow(&replicas[0]).await;
    until_equal("the Lease being held", true, async || !site.holder().await.is_empty()).await;
    leader(&[&replicas[0], &replicas[1]]).await;
    site.was_never_blank().await;
}

#[tokio::test]
async fn with_status_off_or_no_address_there_is_no_lease_and_no_status_call() {
    for flag in ["--update-status=false", "--update-status=true"] {
        let site = Site::new().await;
        let api = ApiProxy::start(&site.world).await;
        let mut hawser = site.world.hawser(&[&api.flag(), flag]).await;
        site.changes_flow(&hawser).await;
        hawser.stop().await;
        assert_eq!((api.calls(&["leases"]), api.calls(&["/status"])), (vec![], vec![]));
        assert_eq!(hawser.log().contains("pass --publish-service"), flag.ends_with("true"));
    }
}

#[tokio::test]
async fn a_new_leader_that_was_cut_off_never_publishes_the_address_that_it_last_saw() {
    const NEW: &str = "192.0.2.81";
    let site = Site::new().await;
    let mut first = site.replica("first", &[SHORT]).ready().await;
    site.status.until(ADDRESS).await;
    let api = ApiProxy::start(&site.world).await;
    let source = ["/services", "metadata.name"];
    let watch = ["/services", "metadata.name", "watch=true"];
    api.inject(&watch, Fault::Hold);
    let second = site.replica("second", &[&api.flag(), SHORT]).ready().await;
    until_equal("its watch of the Service", false, async || api.calls(&watch).is_empty()).await;
    api.inject(&source, Fault::Hold);
    site.world.set_status(balancer(), entries(&[NEW])).await;
    site.status.until(NEW).await;
    first.stop().await;
    leader(&[&second]).await;
    site.changes_flow(&second).await;
    api.wait_for_more(&["PUT", "/leases"], 3).await;
    assert_eq!(api.calls(&["PATCH"]), [""; 0]);

    api.heal();
    site.world.set_status(site.world.ingress("a"), entries(&["192.0.2.1"])).await;
    until_equal("the repair", false, async || api.calls(&["PATCH", "/a/status"]).is_empty()).await;
    until_equal("the history", [ADDRESS, NEW, "192.0.2.1", NEW], async || {
        site.status.history(&site.world).await
    })
    .await;
}
