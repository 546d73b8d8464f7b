//! Size and limits. How long things take is the benchmarks' business.

use hawser_e2e::api_proxy::{ApiProxy, Fault};
use hawser_e2e::certificates::Pair;
use hawser_e2e::control_plane::ControlPlane;
use hawser_e2e::objects::{secret, service, slice, tls_secret};
use hawser_e2e::wait::until_equal;
use hawser_e2e::{Pod, process};
use serde_json::json;

use crate::forwarding::plain_site;

#[tokio::test]
async fn threads_and_connections_follow_the_cgroup() {
    let (world, _, _) = plain_site(&[]).await;
    let hawser = world.launch(&["--dynamic-updates=false"]).seeing_memory_limit(256).ready().await;
    world.apply(world.ingress("b").prefix("b.test/", "web")).await;
    hawser.get("http://b.test/").until("web").await;
    let descriptors =
        rustix::process::getrlimit(rustix::process::Resource::Nofile).maximum.unwrap();
    assert_eq!(hawser.runtime().info("Nbthread").await, 1);
    assert_eq!(hawser.runtime().info("Maxconn").await, 3072.min((descriptors - 104) / 2));
    assert!(hawser.peak_megabytes().await < 256.0);
}

#[tokio::test]
async fn connections_follow_a_low_descriptor_limit_and_not_a_high_one() {
    let (world, highest, _) = plain_site(&[]).await;
    let modest = world.launch(&[]).under(&["prlimit", "--nofile=512:1024"]).ready().await;
    assert_eq!(modest.get("http://a.test/").outcome().await, "web");
    assert!((256..512).contains(&modest.runtime().info("Maxconn").await));
    assert!(
        highest.runtime().info("Maxconn").await
            <= 8192 * highest.runtime().info("Nbthread").await.max(2)
    );
}

#[tokio::test]
async fn unrelated_secrets_cost_next_to_no_memory() {
    let (_plane, world) = ControlPlane::new().await;
    let api = ApiProxy::start(&world).await;
    let running = world.hawser(&[&api.flag()]).await;
    let before = process::megabytes(running.pid(), "VmHWM");
    let filler = |n: usize| {
        let mut object = secret(
            &format!("s{n}"),
            &[("tls.crt", &vec![b'x'; if n % 3 == 2 { 180_000 } else { 700_000 }])],
        );
        match n % 3 {
            0 => object["type"] = json!("helm.sh/release.v1"),
            1 => {}
            _ => {
                object["metadata"]["name"] = json!(format!("applied{n}"));
                object["metadata"]["annotations"] = json!({"kubectl.kubernetes.io/last-applied-configuration": "x".repeat(240_000)});
            }
        }
        object
    };
    let secrets = world.api("v1", "Secret");
    for n in 0..210 {
        secrets
            .create(&Default::default(), &serde_json::from_value(filler(n)).unwrap())
            .await
            .unwrap();
    }
    api.inject(&["/secrets", "watch=true"], Fault::Expire);
    api.close_connections();
    api.wait_for_more(&["/secrets", "watch=true"], 2).await;
    api.heal();
    let (watches, started) =
        (api.calls(&["/secrets", "watch=true"]).len(), world.hawser(&[&api.flag()]).await);
    until_equal("both having listed", true, async || {
        api.calls(&["/secrets", "watch=true"]).len() >= watches + 2
    })
    .await;
    for hawser in [running, started] {
        let added = process::megabytes(hawser.pid(), "VmHWM") - before;
        assert!(added < 40.0, "{added} MB");
    }
}

#[tokio::test]
async fn at_the_first_ready_answer_thousands_of_hosts_work_after_one_load() {
    const HOSTS: usize = 3000;
    const CERTIFICATES: usize = 2000;
    let (_plane, world) = ControlPlane::new().await;
    let pod = Pod::start("web").await;
    world.apply_all([service("web"), slice("web", [&pod])]).await;
    let name = |n: usize| (format!("h{n}"), format!("h{n}.test"));
    world
        .apply_all(
            (0..CERTIFICATES)
                .map(name)
                .map(|(name, host)| tls_secret(&name, &Pair::new(&name, &[&host]))),
        )
        .await;
    world
        .apply_all((0..HOSTS).map(|n| {
            let (name, host) = name(n);
            let ingress = world.ingress(&name).prefix(&format!("{host}/"), "web");
            if n < CERTIFICATES { ingress.tls(&host, &name) } else { ingress }.into()
        }))
        .await;
    let api = ApiProxy::start(&world).await;
    api.inject(&["/endpointslices"], Fault::Hold);
    let hawser = world.launch(&[&api.flag()]).spawn();
    api.wait_for_more(&["/ingresses", "watch=true"], 1).await;
    assert_eq!(hawser.probe("/readyz").outcome().await, "503");
    api.heal();
    until_equal("/readyz", "200", async || {
        assert_eq!(hawser.probe("/healthz").outcome().await, "200");
        hawser.probe("/readyz").outcome().await
    })
    .await;
    for n in (0..HOSTS).rev() {
        let (name, host) = name(n);
        let reply = hawser
            .get(&format!("{}://{host}/", if n < CERTIFICATES { "https" } else { "http" }))
            .send()
            .await;
        assert!(
            reply.outcome() == "web" && reply.chain.iter().all(|served| *served == name),
            "{host}: {reply:?}"
        );
    }
    assert_eq!(hawser.loads().await, 1.0);
}
