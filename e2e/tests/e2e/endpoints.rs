use std::collections::BTreeSet;

use hawser_e2e::certificates::Pair;
use hawser_e2e::load::Load;
use hawser_e2e::objects::{backend, external_name, service, service_with, slice, tls_secret};
use hawser_e2e::pod::PORT;
use hawser_e2e::wait::until_equal;
use hawser_e2e::{Hawser, Pod, World, dns};
use serde_json::json;

use crate::forwarding::plain_site;

/// Waits until `a.test` is served by exactly these pods.
async fn served_by(hawser: &Hawser, pods: &[impl ToString]) {
    let wanted: BTreeSet<_> = pods.iter().map(ToString::to_string).collect();
    until_equal("the set of pods that answer", wanted, async || {
        let mut seen = BTreeSet::new();
        for _ in 0..2 * pods.len() + 4 {
            seen.insert(hawser.get("http://a.test/").outcome().await);
        }
        seen
    })
    .await
}

#[tokio::test]
async fn terminating_pods_serve_only_when_none_is_ready() {
    let (world, hawser, ready) = plain_site(&[]).await;
    let [leaving, starting, dead] =
        [Pod::start("leaving").await, Pod::start("starting").await, Pod::start("dead").await];
    let mut endpoints = slice("web", [&leaving, &starting, &dead, &ready]);
    endpoints["endpoints"][0]["conditions"] =
        json!({"ready": false, "serving": true, "terminating": true});
    endpoints["endpoints"][1]["conditions"] = json!({"ready": false, "serving": false});
    endpoints["endpoints"][2]["conditions"] =
        json!({"ready": false, "serving": false, "terminating": true});
    let all = endpoints["endpoints"].as_array().unwrap().clone();
    for (listed, outcome) in [(&all[..3], "leaving"), (&all[..], "web"), (&all[1..3], "503")] {
        endpoints["endpoints"] = json!(listed);
        world.apply(endpoints.clone()).await;
        served_by(&hawser, &[outcome]).await;
    }
    endpoints["endpoints"] = json!(null);
    world.apply(endpoints).await;
    hawser.serves(&[("http://a.test/", "503"), ("http://unknown.test/", "404")]).await;
}

#[tokio::test]
async fn a_rollout_keeps_the_worker_and_reaches_every_pod() {
    let (world, hawser, _) = plain_site(&[]).await;
    let names: Vec<_> = (0..130).map(|n| format!("pod{n}")).collect();
    let pods = futures::future::join_all(names.iter().map(|name| Pod::start(name))).await;
    let worker = hawser.worker_pid().await;
    for range in (0..=30).step_by(6).map(|first| first..first + 30).chain(std::iter::once(30..130))
    {
        world.apply(slice("web", &pods[range.clone()])).await;
        served_by(&hawser, &names[range]).await;
    }
    assert_eq!((hawser.worker_pid().await, hawser.loads().await), (worker, 1.0));
    until_equal("the number of servers that HAProxy holds", 100, async || {
        hawser.runtime().ask("show stat -1 4 -1").await.matches(":8080,").count() / 2
    })
    .await;
}

#[tokio::test]
async fn a_pod_that_stops_before_its_slice_changes_costs_no_request() {
    let (world, hawser, first) = plain_site(&[]).await;
    let second = Pod::start("second").await;
    world.apply(slice("web", [&first, &second])).await;
    served_by(&hawser, &["web", "second"]).await;
    let load = Load::start([hawser.get("http://a.test/").post(10)]).await;
    first.stop();
    load.run_for(300).await;
    hawser.logs_access(&["\" 200 ", "retries=1"]).await;
    world.apply(slice("web", [&second])).await;
    load.finish_with_only(&["web", "second"]).await;
}

#[tokio::test]
async fn a_removed_pod_finishes_its_request_and_may_come_back_meanwhile() {
    let (world, hawser, pod) = plain_site(&[]).await;
    let next = Pod::start("next").await;
    let slow = hawser.get("http://a.test/").header("x-hold", "1");
    let slow = tokio::spawn(async move { slow.outcome().await });
    pod.wait_until_holding(1).await;
    for (pod, name) in [(&next, "next"), (&pod, "web"), (&next, "next")] {
        world.apply(slice("web", [pod])).await;
        served_by(&hawser, &[name]).await;
    }
    world.delete(world.ingress("a")).await;
    until_equal("the number of draining objects", 2.0, async || {
        hawser.metric("hawser_draining_objects").await
    })
    .await;
    pod.release();
    assert_eq!(slow.await.unwrap(), "web");
    until_equal("the backend's existence", false, async || {
        hawser.runtime().ask("show backend").await.contains("_web_")
    })
    .await;
    assert_eq!(hawser.loads().await, 1.0);
}

#[tokio::test]
async fn objects_may_arrive_in_any_order() {
    let world = World::new().await;
    let hawser = world.hawser(&[]).await;
    let pod = Pod::start("web").await;
    for order in 0..24 {
        let (name, host) = (format!("n{order}"), format!("n{order}.test"));
        let ingress = world.ingress(&name).prefix(&format!("{host}/"), &name).tls(&host, &name);
        let mut objects = vec![
            ingress.into(),
            service(&name),
            slice(&name, [&pod]),
            tls_secret(&name, &Pair::new(&name, &[&host])),
        ];
        for pick in [order / 6, order % 6 / 2, order % 2, 0] {
            world.apply(objects.remove(pick)).await;
        }
        let request = hawser.get(&format!("https://{host}/"));
        request.until("web").await;
        request.until_certificate(&name).await;
    }
    assert_eq!(hawser.loads().await, 1.0);
}

#[tokio::test]
async fn hand_written_slices_of_a_headless_service_are_merged() {
    let (world, hawser, first) = plain_site(&[]).await;
    let second = Pod::at("second", first.ip, 9000).await;
    world.apply(service_with("db", json!({"clusterIP": "None", "ports": [{"port": 80}]}))).await;
    for (name, port) in [
        ("one", json!(PORT)),
        ("again", json!(PORT)),
        ("two", json!(9000)),
        ("huge", json!(70_000)),
        ("none", json!(null)),
    ] {
        let mut endpoints = slice("db", [&second]);
        endpoints["metadata"]["name"] = json!(name);
        endpoints["ports"] = json!([{"name": "", "port": port}]);
        world.apply(endpoints).await;
    }
    world.apply(world.ingress("a").prefix("a.test/", "db")).await;
    served_by(&hawser, &["web", "second"]).await;
}

#[tokio::test]
async fn ipv6_works_for_clients_probes_and_pods() {
    let (world, hawser, _) = plain_site(&[]).await;
    let (old, new) = (Pod::start("four").await, Pod::start_ipv6("six").await);
    let spec = json!({"ipFamilies": ["IPv6", "IPv4"], "ipFamilyPolicy": "RequireDualStack", "ports": [{"name": "http", "port": 80}]});
    world.apply(service_with("dual", spec)).await;
    for (name, pod) in [("four", &old), ("six", &new)] {
        let mut endpoints = slice("dual", [pod]);
        endpoints["metadata"]["name"] = json!(name);
        world.apply(endpoints).await;
    }
    world.apply(world.ingress("a").prefix("a.test/", "dual")).await;
    for hawser in [hawser, world.hawser(&[]).await] {
        served_by(&hawser, &["six"]).await;
        let echo = hawser.get("https://a.test/").from("2001:db8::7").send().await.echo();
        assert_eq!(echo.header("x-real-ip").unwrap(), "2001:db8::7");
        for path in ["/healthz", "/readyz", "/metrics"] {
            assert_eq!(hawser.probe(path).from("::1").outcome().await, "200");
        }
    }
}

#[tokio::test]
async fn an_external_name_follows_dns_and_outlasts_its_failure() {
    let (world, hawser, _) = plain_site(&[]).await;
    let name = format!("nas.{}.test", world.name);
    let (first, second) = (Pod::start("first").await, Pod::start_ipv6("second").await);
    dns::publish(&name, &[]);
    world.apply(external_name("nas", &name)).await;
    world.apply(world.ingress("a").rule("a.test/", "Prefix", backend("nas:8080"))).await;
    world.warned("a", &["UnusableBackend", "does not resolve"]).await;
    for (pod, outcome) in [(&first, "first"), (&second, "second")] {
        dns::publish(&name, &[pod.ip]);
        assert_eq!(
            hawser.get("http://a.test/").until(outcome).await.echo().header("host").unwrap(),
            "a.test"
        );
    }
    dns::fail(&name);
    let asked = dns::queries(&name);
    until_equal("DNS being asked again and again", true, async || dns::queries(&name) > asked + 8)
        .await;
    assert_eq!(
        (hawser.get("http://a.test/").outcome().await.as_str(), hawser.loads().await),
        ("second", 1.0)
    );

    dns::publish(&name, &[first.ip]);
    assert_eq!(world.hawser(&[]).await.get("http://a.test/").outcome().await, "first");
    let strict = world.hawser(&["--disable-svc-external-name"]).await;
    assert_eq!(strict.get("http://a.test/").outcome().await, "503");
    strict.logs(&["--disable-svc-external-name"]).await;
}

#[tokio::test]
async fn an_external_name_never_leads_to_loopback() {
    let world = World::new().await;
    let hawser = world.hawser(&[]).await;
    let port = hawser_e2e::free_ports(1);
    let private = Pod::at("private", "127.0.0.1".parse().unwrap(), port).await;
    let [plain, mapped] = ["plain", "mapped"].map(|label| format!("{label}.{}.test", world.name));
    dns::publish(&plain, &[private.ip]);
    dns::publish(&mapped, &["::ffff:127.0.0.1".parse().unwrap()]);
    for (n, target) in ["localhost", "127.0.0.1", "0.0.0.0", &plain, &mapped].iter().enumerate() {
        world.apply(external_name(&format!("s{n}"), target)).await;
        world
            .apply(
                world
                    .ingress(&format!("s{n}"))
                    .prefix(&format!("s{n}.test/"), &format!("s{n}:{port}")),
            )
            .await;
    }
    for n in 0..5 {
        world.warned(&format!("s{n}"), &["UnusableBackend", "loopback"]).await;
        hawser.get(&format!("http://s{n}.test/")).until("503").await;
    }
    assert_eq!(private.requests(), 0);
}

#[tokio::test]
async fn with_a_search_list_only_a_real_answer_takes_an_external_names_addresses_away() {
    let world = World::new().await;
    let [name, broken, other] =
        ["a.b.nas", "broken", "other"].map(|it| format!("{it}.{}.test", world.name));
    let (pod, stranger) = (Pod::start("nas").await, Pod::start("stranger").await);
    dns::publish(&name, &[pod.ip]);
    world.apply(external_name("nas", &name)).await;
    world.apply(world.ingress("a").prefix("a.test/", "nas:8080")).await;
    let file = world.folder.path().join("resolv.conf");
    std::fs::write(&file, format!("nameserver 127.0.0.1\nsearch {broken} {other}\n")).unwrap();
    let mount = format!("mount --bind {} /etc/resolv.conf && exec \"$@\"", file.display());
    let hawser =
        world.launch(&[]).under(&["unshare", "--mount", "sh", "-c", &mount, "sh"]).ready().await;
    let keeps_its_address = async || {
        let asked = dns::queries(&name);
        until_equal("DNS being asked again", true, async || dns::queries(&name) > asked + 6).await;
        assert_eq!(hawser.get("http://a.test/").outcome().await, "nas");
    };
    dns::fail(&name);
    keeps_its_address().await;
    dns::publish(&format!("{name}.{other}"), &[stranger.ip]);
    keeps_its_address().await;

    dns::fail(&format!("{name}.{broken}"));
    dns::publish(&name, &[]);
    hawser.get("http://a.test/").until("stranger").await;
    dns::publish(&format!("{name}.{other}"), &[]);
    hawser.get("http://a.test/").until("503").await;
}
