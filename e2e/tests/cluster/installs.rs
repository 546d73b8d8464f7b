//! The shapes that an install can take, and what its container may do.

use hawser_e2e::client::Request;
use hawser_e2e::status_watch::StatusWatch;
use hawser_e2e::{eventually, objects};
use serde_json::json;

use crate::harness::pods::shell;
use crate::harness::site::{BALANCER_CLASS, expect_served, visits};
use crate::harness::{Release, Site, try_run};

/// Each of Hawser's and HAProxy's processes as `PID NAME STATE`.
const PROCESSES: &str =
    r"cat /proc/[0-9]*/stat 2>/dev/null | cut -d ' ' -f 1-3 | grep -E '\((hawser|haproxy)\)'";

#[tokio::test]
async fn the_container_has_no_privilege_and_hawser_is_a_good_pid_1() {
    let site = Site::new().await;
    let release = Release::new(&site, "helm", "hawser").controller(json!({"replicaCount": 1}));
    let release = release.install().await;
    let pod = &release.pods.settle(1, &[]).await[0];
    let visits = site.served_by("hawser").await;

    let writable = r#"for m in $(cut -d ' ' -f 2 /proc/mounts); do
        [ -d $m ] && [ -w $m ] && stat -fc %T $m; done | grep -v mqueue | sort -u"#;
    for (script, expected) in [
        ("cat /proc/1/comm", "hawser"),
        ("id -u", "99"),
        ("grep -E '^Cap(Prm|Eff|Bnd)' /proc/1/status | cut -f 2 | uniq", "0000000000000000"),
        ("grep -E '^(NoNewPrivs|Seccomp):' /proc/1/status | cut -f 2", "1\n2"),
        ("grep -E '^[^ ]+ / ' /proc/mounts | cut -d ' ' -f 4 | cut -d , -f 1", "ro"),
        ("stat -fc %T /run/hawser/state/haproxy.cfg", "tmpfs"),
        (writable, "tmpfs"),
    ] {
        assert_eq!(shell(pod, script).await.unwrap(), expected, "{script}");
    }

    // A master that dies leaves its worker to PID 1, which must end it and reap it.
    let before = shell(pod, PROCESSES).await.unwrap();
    let haproxy = before.lines().filter(|line| line.contains("haproxy"));
    let old: Vec<u32> =
        haproxy.map(|line| line.split(' ').next().unwrap().parse().unwrap()).collect();
    shell(pod, &format!("kill -KILL {}", old.iter().min().unwrap())).await.unwrap();
    eventually("a new master and worker are all there is of HAProxy", async || {
        let now = shell(pod, PROCESSES).await?;
        let is_old = |line: &str| old.iter().any(|pid| line.starts_with(&format!("{pid} ")));
        (now.lines().count() == 3 && !now.lines().any(is_old)).then_some(()).ok_or(now)
    })
    .await;
    expect_served(&visits).await;

    release.pods.assert_untroubled().await;
    release.uninstall(10).await;
    site.remove().await;
}

#[tokio::test]
async fn a_tcp_port_a_setting_and_headers_from_the_values_take_effect() {
    let site = Site::new().await;
    let mut release = Release::new(&site, "helm3", "hawser")
        .values(json!({"tcp": {"2222": format!("{}/shop:80", site.world.name)}}))
        .controller(json!({
            "replicaCount": 1, "shutdownGracePeriod": 0,
            "config": {"proxy-body-size": 1024},
            "addHeaders": {"X-Frame-Options": "DENY"}, "proxySetHeaders": {"X-Team": 7},
        }))
        .install()
        .await;
    let pods = release.pods.settle(1, &[]).await;
    let [plain, _] = site.served_by("hawser").await;

    let reply = plain.send().await;
    assert_eq!(reply.header("x-frame-options"), Some("DENY"));
    assert_eq!(reply.echo().header("x-team").unwrap(), "7");
    let upload = plain.post(2000);
    assert_eq!(upload.outcome().await, "413");

    let port = (site.cluster_ip(&site.world.name, "hawser").await, 2222).into();
    let reply = Request::new(port, 0, "http://unrouted.test/").until("v1").await;
    assert!(reply.header("server").unwrap().starts_with("nginx"), "the bytes pass untouched");

    release.change(json!({"config": {"proxy-body-size": 4096}})).await;
    upload.until("v1").await;
    assert_eq!(release.pods.list().await[0].metadata.uid, pods[0].metadata.uid);

    release.pods.assert_untroubled().await;
    release.uninstall(0).await;
    site.remove().await;
}

/// Serves at the ports of a node, publishes the nodes, and survives an upgrade that needs those ports.
async fn on_the_nodes(values: serde_json::Value, http_port: u16, https_port: u16) {
    let site = Site::new().await;
    site.enforce("privileged").await;
    let release = Release::new(&site, "helm", "hawser").controller(values).controller(json!({
        "service": {"enabled": false}, "reportNodeInternalIp": true, "shutdownGracePeriod": 0,
        // At each reload HAProxy executes itself again, and must still be allowed its ports.
        "extraArgs": {"dynamic-updates": false},
    }));
    let release = release.install_without_balancer().await;
    let first = release.pods.settle(1, &[]).await;
    release.upgrade().await;
    release.pods.settle(1, &first).await;

    let nodes = release.pods.nodes().await;
    let visits = visits((nodes[0], http_port).into(), https_port);
    expect_served(&visits).await;
    site.world.apply(site.world.ingress("late").prefix("shop.test/late", "missing")).await;
    let late = "http://shop.test/late";
    Request::new((nodes[0], http_port).into(), 0, late).until("503").await;
    site.status.until(&release.pods.node_list().await).await;

    release.pods.assert_untroubled().await;
    release.uninstall(0).await;
    site.remove().await;
}

#[tokio::test]
async fn a_daemon_set_binds_port_80_on_the_hosts_network() {
    on_the_nodes(json!({"kind": "DaemonSet", "hostNetwork": true}), 80, 443).await
}

#[tokio::test]
async fn a_deployment_serves_at_host_ports() {
    let ports = json!({"enabled": true, "ports": {"http": 9080, "https": 9443}});
    on_the_nodes(json!({"replicaCount": 1, "hostPort": ports}), 9080, 9443).await
}

#[tokio::test]
async fn one_release_stands_behind_ingress_nginxs_service_beside_a_namespace_only_one() {
    let site = Site::new().await;
    let (world, namespace) = (&site.world, &site.world.name);
    let labels = json!({
        "app.kubernetes.io/name": "ingress-nginx",
        "app.kubernetes.io/instance": "ingress-nginx",
        "app.kubernetes.io/component": "controller",
    });
    let ports = [("http", 80), ("https", 443)]
        .map(|(name, port)| json!({"name": name, "port": port, "targetPort": name}));
    let spec = json!({"type": "LoadBalancer", "loadBalancerClass": BALANCER_CLASS, "selector": labels, "ports": ports});
    let service = world.apply(objects::service_with("nginx", spec)).await;
    let class = world.apply(objects::ingress_class(namespace, "k8s.io/ingress-nginx")).await;
    site.play_cloud(namespace, "nginx").await;

    let behind = Release::new(&site, "helm", "hawser").controller(json!({
        "replicaCount": 1, "podLabels": labels,
        "service": {"enabled": false},
        "publishService": {"pathOverride": format!("{namespace}/nginx")},
        "ingressClassResource": {"enabled": false},
    }));
    let confined = Release::new(&site, "helm3", "hawser-team").values(json!({
        "rbac": {"scope": true},
        "controller": {
            "replicaCount": 1, "scope": {"enabled": true}, "service": {"type": "ClusterIP"},
            "ingressClassResource": {"name": format!("{namespace}-team")},
        },
    }));
    let (behind, confined) =
        tokio::join!(behind.install_without_balancer(), confined.install_without_balancer());
    let team = objects::Ingress::new("team", &format!("{namespace}-team"));
    world.apply(team.prefix("shop.test/", "shop")).await;

    site.served_by("nginx").await;
    let [plain, secure] = site.through(namespace, "hawser-team").await;
    plain.until("v1").await;
    assert_eq!(secure.outcome().await, "404", "that host is the other release's");
    let own_ip = site.kubectl("get service hawser-team -o jsonpath={.spec.clusterIP}").await;
    StatusWatch::start(world, "team").await.until(&own_ip).await;
    site.assert_address_never_changed().await;

    let account = format!("system:serviceaccount:{namespace}:hawser-team");
    let may = format!("kubectl auth can-i list secrets -n default --as {account}");
    assert_eq!(try_run(&may, &[]).await.unwrap_err().trim(), "no");
    behind.pods.settle(1, &[]).await;
    behind.pods.assert_untroubled().await;
    // IngressClasses are cluster-wide, so this install is refused them and goes by name.
    confined.pods.settle(1, &[]).await;
    let refusals = confined.pods.refusals();
    assert!(refusals.iter().all(|line| line.contains("ingressclasses")), "{refusals:#?}");

    tokio::join!(behind.uninstall(10), confined.uninstall(10));
    assert!(world.read(service).await.is_some() && world.delete(class).await);
    site.remove().await;
}
