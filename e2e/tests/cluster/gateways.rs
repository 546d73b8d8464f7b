//! Gateway API from the chart, with real pods behind each Gateway's Service.

use std::collections::BTreeSet;
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use hawser_e2e::client::Request;
use hawser_e2e::eventually;
use hawser_e2e::gateway::{Gateways, http_route, listener, object, until_condition};
use hawser_e2e::load::Load;
use hawser_e2e::status_watch::StatusWatch;
use hawser_e2e::wait::{patience, until_equal};
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use kube::api::ListParams;
use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio::time::{sleep, timeout};

use crate::harness::{Release, Site, run};
use crate::rollouts::expect_no_failure;

fn https(port: u16) -> Value {
    let mut listener = listener("HTTPS", port);
    listener["tls"] = json!({"certificateRefs": [{"name": "shop"}]});
    listener
}

/// Each Gateway serves a host of its own, so a request that reaches another's socket gets 404.
fn route(gateway: &str) -> Value {
    http_route(gateway, gateway, &format!("{gateway}.test"), "shop")
}

fn visit(address: IpAddr, port: u16, scheme: &str, gateway: &str) -> Request {
    Request::new(SocketAddr::new(address, port), port, &format!("{scheme}://{gateway}.test/"))
}

/// A Gateway whose Service has an address, and the watch on its status.
struct Published<'a> {
    gateways: &'a Gateways<'a>,
    name: &'static str,
    address: &'static str,
    status: StatusWatch,
    /// A Service that is made anew gets another.
    cluster_ip: IpAddr,
}

impl<'a> Published<'a> {
    async fn new(
        gateways: &'a Gateways<'a>,
        name: &'static str,
        address: &'static str,
        listeners: &[Value],
    ) -> Self {
        let status = StatusWatch::of_gateway(gateways.world, name).await;
        gateways.world.apply_all([gateways.gateway(name, listeners), route(name)]).await;
        gateways.set_addresses(name, &[address]).await;
        status.until(address).await;
        let cluster_ip = cluster_ip(&gateways.service(name).await);
        Self { gateways, name, address, status, cluster_ip }
    }

    /// Waits until the listener answers by way of kube-proxy.
    async fn served(&self, scheme: &str, port: u16) -> Request {
        // A connection that starts before kube-proxy has the rule is never translated, and hangs.
        eventually(&format!("port {port} of {} accepts", self.name), async || {
            let connect = TcpStream::connect((self.cluster_ip, port));
            let outcome = timeout(Duration::from_secs(2), connect).await;
            outcome.map_err(|error| error.to_string())?.map_err(|error| error.to_string())
        })
        .await;
        let request = visit(self.cluster_ip, port, scheme, self.name);
        request.until("v1").await;
        request
    }

    /// Waits until the leader has written both the Service and the status.
    async fn set_listeners(&self, listeners: &[Value]) {
        let Self { gateways, name, .. } = self;
        let gateway = gateways.gateway(name, listeners);
        gateways.world.apply(gateway.clone()).await;
        let ports = |all: &[Value]| BTreeSet::from_iter(all.iter().map(|it| it["port"].as_u64()));
        until_equal("the list of the Service's ports", ports(listeners), async || {
            ports(gateways.service(name).await["spec"]["ports"].as_array().unwrap())
        })
        .await;
        until_condition(gateways.world, &gateway, "", "Programmed", "True/Programmed").await;
    }

    async fn assert_address_never_changed(&self) {
        assert_eq!(self.status.history(self.gateways.world).await, [self.address]);
        assert_eq!(cluster_ip(&self.gateways.service(self.name).await), self.cluster_ip);
    }
}

fn cluster_ip(service: &Value) -> IpAddr {
    service["spec"]["clusterIP"].as_str().unwrap().parse().unwrap()
}

fn pod_ip(pod: &Pod) -> Option<IpAddr> {
    pod.status.as_ref()?.pod_ip.as_ref()?.parse().ok()
}

async fn install(site: &Site) -> Release<'_> {
    let values = json!({"gatewayAPI": {"enabled": true, "className": site.world.name}});
    let release = Release::new(site, "helm", "hawser").without_access_log().values(values);
    release.controller(json!({"electionID": "chosen"})).install().await
}

/// Two Gateways that both have port 80, with load on HTTP, HTTPS and TCP.
async fn two_under_load<'a>(gateways: &'a Gateways<'a>) -> ([Published<'a>; 2], Load) {
    let with_tls = [listener("HTTP", 80), https(443)];
    let secure = Published::new(gateways, "secure", "198.51.100.1", &with_tls).await;
    let with_tcp = [listener("HTTP", 80), listener("TCP", 7000)];
    let other = Published::new(gateways, "other", "198.51.100.2", &with_tcp).await;
    let rules = json!([{"backendRefs": [{"name": "shop", "port": 80}]}]);
    let spec = json!({"parentRefs": [{"name": "other"}], "rules": rules});
    gateways.world.apply(object("TCPRoute", "other", spec)).await;

    // One replica may answer before the other has heard of a listener, so each is asked.
    let pods = gateways.world.api("v1", "Pod");
    let ours = ListParams::default().labels("hawser.dev/controller");
    let mut requests = Vec::new();
    for (gateway, scheme, port) in [
        (&secure, "http", 80),
        (&secure, "https", 443),
        (&other, "http", 80),
        (&other, "http", 7000),
    ] {
        let target = gateways.port(gateway.name, port).await;
        for pod in pods.list(&ours).await.unwrap() {
            let address = pod.data["status"]["podIP"].as_str().unwrap().parse().unwrap();
            visit(address, target, scheme, gateway.name).until("v1").await;
        }
        let request = gateway.served(scheme, port).await;
        // A proxy cannot ask a TCP client to reconnect, so a kept connection would hold up each drain.
        requests.push(if port == 7000 { request.header("connection", "close") } else { request });
    }
    ([secure, other], Load::start(requests).await)
}

#[tokio::test]
async fn gateways_are_upgraded_and_rolled_back_unnoticed_and_outlast_the_release() {
    let site = Site::new().await;
    let gateways = site.gateways().await;
    let release = install(&site).await;
    let first = release.pods.settle(2, &[]).await;
    let (published, load) = two_under_load(&gateways).await;
    until_condition(&site.world, &gateways.class(), "", "Accepted", "True/Accepted").await;
    until_condition(&site.world, &route("other"), "/parents/0", "Accepted", "True/Accepted").await;

    release.upgrade().await;
    let second = release.pods.settle(2, &first).await;
    release.rollback().await;
    release.pods.settle(2, &second).await;

    expect_no_failure(load, &["v1"]).await;
    release.pods.assert_untroubled().await;

    release.uninstall_untimed().await;
    assert_eq!(site.world.read(gateways.class()).await, None);
    let release = install(&site).await;
    for gateway in &published {
        gateway.served("http", 80).await;
    }

    let removal = release.commands_in_notes("kubectl delete").await;
    release.uninstall_untimed().await;
    for gateway in &published {
        gateway.assert_address_never_changed().await;
    }
    run(&removal[0]).await;
    assert_eq!(site.kubectl("get services -o name").await, "service/shop\n");
    site.remove().await;
}

#[tokio::test]
async fn a_gateways_listeners_come_and_go_unnoticed_even_while_the_leader_is_deleted() {
    let site = Site::new().await;
    let gateways = site.gateways().await;
    let release = install(&site).await;
    let pods = release.pods.settle(2, &[]).await;
    let (published, load) = two_under_load(&gateways).await;
    let add_and_remove = async |port: u16| {
        let [secure, _] = &published;
        let kept = [listener("HTTP", 80), https(443)];
        let mut beside = listener("HTTP", 80);
        (beside["name"], beside["hostname"]) = ("beside".into(), "beside.test".into());
        let added = [listener("HTTP", port), https(port + 1), beside];
        secure.set_listeners(&[&added[..], &kept].concat()).await;
        secure.served("http", port).await;
        secure.served("https", port + 1).await;
        secure.set_listeners(&kept).await;
        load.run_for(30).await;
    };

    add_and_remove(8000).await;
    let holder = site.kubectl("get lease chosen -o jsonpath={.spec.holderIdentity}").await;
    let leader = pods.into_iter().find(|pod| holder.starts_with(&pod.name_any())).unwrap();
    site.kubectl(&format!("delete pod {} --wait=false", leader.name_any())).await;
    add_and_remove(8010).await;
    release.pods.settle(2, &[leader]).await;
    add_and_remove(8020).await;

    expect_no_failure(load, &["v1"]).await;
    for gateway in &published {
        gateway.assert_address_never_changed().await;
    }
    release.pods.assert_untroubled().await;
    release.discard().await;
    site.remove().await;
}

/// The release is confined to another namespace than its own, which takes the most separate roles.
#[tokio::test]
async fn a_new_replica_of_a_confined_release_is_ready_only_when_it_serves_every_gateway() {
    const COUNT: usize = 20;
    let (home, site) = tokio::join!(Site::new(), Site::new());
    let (ours, theirs) = (home.gateways().await, site.gateways().await);
    let release = Release::new(&home, "helm3", "hawser").without_access_log().values(json!({
        "rbac": {"scope": true},
        "controller": {"replicaCount": 1, "scope": {"enabled": true, "namespace": site.world.name}},
        "gatewayAPI": {
            "enabled": true,
            "className": site.world.name,
            "controllerName": theirs.controller,
            "service": {"type": "ClusterIP"},
            "infrastructureServices": true,
        },
    }));
    let release = release.install().await;
    let grants = release.commands_in_notes("kubectl create clusterrole").await;
    for command in &grants {
        run(command).await;
    }
    site.world.apply(theirs.class()).await;
    let names = Vec::from_iter((0..COUNT).map(|number| format!("g{number}")));
    let all = names.iter().map(|name| theirs.gateway(name, &[listener("HTTP", 80), https(443)]));
    site.world.apply_all(all.clone().chain(names.iter().map(|name| route(name)))).await;
    let mut sockets = Vec::new();
    for (name, gateway) in names.iter().zip(all) {
        until_condition(&site.world, &gateway, "", "Programmed", "True/Programmed").await;
        for (scheme, port) in [("http", 80), ("https", 443)] {
            let target = ours.port(&format!("{}/{name}", site.world.name), port).await;
            sockets.push((name, scheme, target));
        }
    }
    until_condition(&site.world, &theirs.class(), "", "Accepted", "True/Accepted").await;
    let first = release.pods.settle(1, &[]).await.remove(0);
    for (name, scheme, port) in &sockets {
        visit(pod_ip(&first).unwrap(), *port, scheme, name).until("v1").await;
    }

    home.kubectl("scale deployment hawser --replicas 2").await;
    let address = eventually("the new pod has an address", async || {
        let pods = release.pods.list().await;
        pods.iter().filter(|pod| pod.uid() != first.uid()).find_map(pod_ip).ok_or(String::new())
    });
    let address = address.await;
    // The kubelet asks only every few seconds, which would hide a replica that is ready too soon.
    let probe = Request::new(SocketAddr::new(address, 10254), 0, "http://pod/readyz");
    let until_ready = async {
        while probe.outcome().await != "200" {
            sleep(Duration::from_millis(5)).await;
        }
    };
    timeout(patience(), until_ready).await.expect("the new pod never became ready");
    let answers = sockets.iter().map(async |(name, scheme, port)| {
        let outcome = visit(address, *port, scheme, name).outcome().await;
        assert_eq!(outcome, "v1", "{scheme} of {name}");
    });
    futures::future::join_all(answers).await;

    // The first pod started before the administrator's part was done.
    release.pods.settle(2, &[]).await;
    let refusals = release.pods.refusals();
    let cluster_wide =
        ["ingressclasses", "list gatewayclasses", "list namespaces", "gatewayclasses/status"];
    let is_expected = |line: &String| cluster_wide.iter().any(|it| line.contains(it));
    assert!(refusals.iter().all(is_expected), "{refusals:#?}");

    let services = async || site.kubectl("get services -o name").await.lines().count();
    until_equal("the number of Services beside the Gateways", COUNT + 1, services).await;
    let removal = release.commands_in_notes("kubectl delete").await;
    release.uninstall_untimed().await;
    run(&removal[0]).await;
    for place in [&home, &site] {
        assert_eq!(place.kubectl("get services -o name").await, "service/shop\n");
    }

    for command in &grants {
        let kind_and_name = Vec::from_iter(command.split(' ').skip(2).take(2)).join(" ");
        run(&format!("kubectl delete {kind_and_name}")).await;
    }
    site.world.delete(theirs.class()).await;
    tokio::join!(home.remove(), site.remove());
}
