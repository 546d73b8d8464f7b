use hawser_e2e::api_proxy::{ApiProxy, Fault};
use hawser_e2e::process::Signal;
use hawser_e2e::wait::until_equal;

use super::*;

impl Site {
    /// The pod `own`: listed alone, leading, and with its address published.
    async fn lone_leader(&self, flags: &[&str]) -> Hawser {
        self.list_endpoints(&[("own", "ready")]).await;
        let hawser = self.replica("own", flags).ready().await;
        self.status.until(ADDRESS).await;
        hawser
    }

    async fn stops_and_keeps(&self, mut hawser: Hawser, reason: &str) {
        hawser.stop().await;
        hawser.logs(&["keeping Ingress status", reason]).await;
        self.was_never_blank().await;
    }

    /// The pod `own`, under a ReplicaSet, under a Deployment. Returns the pod and the Deployment.
    async fn deploy(&self) -> (Value, Value) {
        let containers = json!({"containers": [{"name": "c", "image": "none"}]});
        let labels = json!({"app": "hawser"});
        let spec = json!({"replicas": 1, "selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": containers}});
        let (mut owners, mut made) = (json!([]), Vec::new());
        for (version, kind, spec) in [
            ("apps/v1", "Deployment", &spec),
            ("apps/v1", "ReplicaSet", &spec),
            ("v1", "Pod", &containers),
        ] {
            let metadata = json!({"name": "own", "ownerReferences": owners});
            let object = self.world.apply(json!({"apiVersion": version, "kind": kind, "metadata": metadata, "spec": spec})).await;
            owners = json!([{"apiVersion": version, "kind": kind, "name": "own", "uid": object["metadata"]["uid"], "controller": true}]);
            made.push(object);
        }
        (made.remove(2), made.remove(0))
    }
}

#[tokio::test]
async fn the_last_replica_clears_status() {
    let site = Site::new().await;
    let mut hawser = site.lone_leader(&[]).await;
    site.list_endpoints(&[("own", "terminating"), ("other", "terminating")]).await;
    hawser.stop().await;
    hawser.logs(&["clearing Ingress status"]).await;
    assert_eq!(site.status.history(&site.world).await, [ADDRESS, ""]);
    assert_eq!(site.holder().await, "");
}

#[tokio::test]
async fn a_peer_that_is_not_ready_yet_keeps_status_and_gets_the_lease_before_the_drain() {
    let site = Site::new().await;
    let hawser = site.lone_leader(&["--election-ttl=1h", "--shutdown-grace-period=10m"]).await;
    site.list_endpoints(&[("own", "ready"), ("relabelled", "starting")]).await;
    let successor = site.replica("relabelled", &["--election-ttl=1h"]).ready().await;
    hawser.signal(Signal::TERM);
    leader(&[&successor]).await;
    hawser.logs(&["keeping Ingress status", "another replica"]).await;
    assert_eq!(hawser.get("http://a.test/").outcome().await, "web");
    site.was_never_blank().await;
}

#[tokio::test]
async fn a_successor_that_appears_after_sigterm_keeps_status() {
    let site = Site::new().await;
    let api = ApiProxy::start(&site.world).await;
    let hawser = site.lone_leader(&[&api.flag()]).await;
    hawser.signal(Signal::TERM);
    api.wait_for_more(&["GET", "endpointslices", "service-name%3Dlb"], 2).await;
    api.inject(&["endpointslices"], Fault::Hold);
    site.list_endpoints(&[("own", "terminating"), ("next", "starting")]).await;
    api.heal();
    site.stops_and_keeps(hawser, "another replica").await;
}

#[tokio::test]
async fn with_clearing_off_a_restart_writes_nothing() {
    let site = Site::new().await;
    let api = ApiProxy::start(&site.world).await;
    let flags = [&api.flag(), "--update-status-on-shutdown=false"];
    site.stops_and_keeps(site.lone_leader(&flags).await, "is off").await;
    let again = site.lone_leader(&flags).await;
    leader(&[&again]).await;
    site.stops_and_keeps(again, "is off").await;
    assert_eq!(api.calls(&["PATCH"]).len(), 1);
}

#[tokio::test]
async fn a_process_that_the_service_never_listed_keeps_status() {
    let site = Site::new().await;
    site.list_endpoints(&[]).await;
    for launch in [site.outsider(&[]), site.replica("unlisted", &[])] {
        let hawser = launch.ready().await;
        leader(&[&hawser]).await;
        site.status.until(ADDRESS).await;
        site.stops_and_keeps(hawser, "never listed").await;
    }
}

#[tokio::test]
async fn a_lone_replica_deleted_by_force_keeps_status_while_its_workload_wants_replicas() {
    let site = Site::new().await;
    let (pod, _) = site.deploy().await;
    let api = ApiProxy::start(&site.world).await;
    let hawser = site.lone_leader(&[&api.flag()]).await;
    until_equal("the reads of the Deployment", 1, async || api.calls(&["/deployments/own"]).len())
        .await;
    site.world.delete(pod).await;
    site.list_endpoints(&[]).await;
    site.stops_and_keeps(hawser, "still wants replicas").await;
}

#[tokio::test]
async fn an_owner_that_cannot_be_found_or_read_does_not_overrule_the_deployment() {
    let run = async |code, reason| {
        let site = Site::new().await;
        let (_, deployment) = site.deploy().await;
        let owner =
            json!({"apiVersion": "operator.test/v1", "kind": "Edge", "name": "edge", "uid": "1"});
        site.world.patch(deployment, json!({"metadata": {"ownerReferences": [owner]}})).await;
        let api = ApiProxy::start(&site.world).await;
        api.inject(&["/edges/"], Fault::Status(code));
        let hawser = site.lone_leader(&[&api.flag()]).await;
        site.stops_and_keeps(hawser, reason).await;
    };
    tokio::join!(run(404, "still wants replicas"), run(403, "workload cannot be read"));
}

#[tokio::test]
async fn a_workload_that_is_scaled_to_zero_or_gone_has_no_objection() {
    let run = async |gone: bool| {
        let site = Site::new().await;
        let (_, deployment) = site.deploy().await;
        let mut hawser = site.lone_leader(&[]).await;
        if gone {
            site.world.delete(deployment).await;
        } else {
            site.world.patch(deployment, json!({"spec": {"replicas": 0}})).await;
        }
        hawser.stop().await;
        assert_eq!(site.status.history(&site.world).await, [ADDRESS, ""]);
    };
    tokio::join!(run(false), run(true));
}

#[tokio::test]
async fn any_error_means_keep() {
    let run = async |failing: &str, reason: &str| {
        let site = Site::new().await;
        let (_, deployment) = site.deploy().await;
        site.world.patch(deployment, json!({"spec": {"replicas": 0}})).await;
        let api = ApiProxy::start(&site.world).await;
        let hawser = site.lone_leader(&[&api.flag(), "--election-ttl=3s"]).await;
        api.inject(&[failing], Fault::Status(500));
        site.stops_and_keeps(hawser, reason).await;
    };
    tokio::join!(
        run("endpointslices", "EndpointSlices cannot be read"),
        run("deployments", "workload cannot be read"),
        run("leases", "Lease could not be taken"),
    );
}

#[tokio::test]
async fn when_all_stop_together_one_clears_though_sigterm_comes_before_the_slices_change() {
    let site = Site::new().await;
    let first = site.lone_leader(&[]).await;
    site.list_endpoints(&[("own", "ready"), ("b", "ready"), ("c", "ready")]).await;
    let mut replicas =
        [first, site.replica("b", &[]).ready().await, site.replica("c", &[]).ready().await];
    replicas.iter().for_each(|replica| replica.signal(Signal::TERM));
    until_equal("the holder", "", async || site.holder().await).await;
    site.list_endpoints(&[("own", "terminating"), ("b", "terminating"), ("c", "terminating")])
        .await;
    for replica in &mut replicas {
        assert_eq!(replica.exit().await.code(), Some(0));
    }
    assert_eq!(site.status.history(&site.world).await, [ADDRESS, ""]);
}

#[tokio::test]
async fn a_stopping_process_never_publishes() {
    let site = Site::new().await;
    let hawser = site.lone_leader(&["--shutdown-grace-period=10m"]).await;
    hawser.signal(Signal::TERM);
    hawser.probe("/readyz").until("503").await;
    let late = StatusWatch::start(&site.world, "late").await;
    site.world.apply(site.world.ingress("late").prefix("late.test/", "web")).await;
    hawser.get("http://late.test/").until("web").await;
    site.status.until("").await;
    assert_eq!(late.history(&site.world).await, [""; 0]);
}

#[tokio::test]
async fn on_uninstall_it_exits_though_its_rights_are_gone_or_the_server_is_silent() {
    let run = async |fault| {
        let site = Site::new().await;
        let api = ApiProxy::start(&site.world).await;
        let hawser = site.lone_leader(&[&api.flag(), "--election-ttl=1h"]).await;
        api.inject(&["/"], fault);
        site.stops_and_keeps(hawser, "cannot be read").await;
    };
    tokio::join!(run(Fault::Status(401)), run(Fault::Status(403)), run(Fault::Hold));
}
