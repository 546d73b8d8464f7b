//! Shapes that could be far slower than many small routes are.

use std::net::Ipv4Addr;
use std::time::Instant;

use hawser_e2e::certificates::Pair;
use hawser_e2e::client::Reply;
use hawser_e2e::load::Load;
use hawser_e2e::objects::{slice_at, tls_secret};
use hawser_e2e::wait::until_equal;
use serde_json::{Value, json};

use crate::fleet::{Fleet, pods, service};
use crate::latency::{Asking, measure};
use crate::subject::Subject;
use crate::throughput::{Contender, race};

pub async fn measure_all(fleet: &Fleet) {
    let hawser = Subject::hawser(fleet, &crate::QUIET).await;
    many_paths(fleet, &hawser).await;
    many_patterns(fleet, &hawser).await;
    many_endpoints(fleet, &hawser).await;
    one_wildcard_certificate(fleet, &hawser).await;
    requests(&hawser).await;
    println!("reloads: {}", hawser.metric("hawser_reloads_total").await.unwrap() - 1.0);
}

async fn time(
    what: &str,
    fleet: &Fleet,
    hawser: &Subject,
    writes: impl Iterator<Item = (Value, String)>,
) {
    let is_right = |_, reply: &Reply| reply.status == 200;
    let samples = measure(fleet, Some(hawser), Asking::AtOnce, writes, is_right).await;
    println!("{what}: {}; CPU {:.1?} each", samples.against(&samples), samples.cpu);
}

async fn many_paths(fleet: &Fleet, hawser: &Subject) {
    let write = |last: usize| {
        let places = (1..2000).chain([last]).map(|n| format!("paths.test/p{n}"));
        let ingress =
            places.fold(fleet.world.ingress("paths"), |it, place| it.prefix(&place, "r3"));
        (ingress.into(), format!("http://paths.test/p{last}"))
    };
    time("one path of a host's 2,000 changes", fleet, hawser, (2000..2020).map(write)).await;
}

async fn many_patterns(fleet: &Fleet, hawser: &Subject) {
    let regex = |host: usize, path: &str| {
        let ingress = fleet.world.ingress(&format!("x{host}"));
        let ingress = ingress.specific(&format!("x{host}.test{path}(/|$)(.*)"), "r3");
        ingress.annotated("rewrite-target", "/$2").into()
    };
    fleet.world.apply_all((0..1000).map(|host| regex(host, "/api"))).await;
    let writes = (0..50).map(|host| (regex(host, "/v[0-9]+"), format!("http://x{host}.test/v1/a")));
    time("one of 1,000 regex routes changes", fleet, hawser, writes).await;
}

/// Fifty slices of a hundred, as the control plane makes them, replaced one by one.
async fn many_endpoints(fleet: &Fleet, hawser: &Subject) {
    let slice = |part: u8, generation: u8| {
        let addresses = (1..=100).map(|n| Ipv4Addr::new(10, 100 + generation, part, n).into());
        let mut slice = slice_at("large", addresses);
        slice["metadata"]["name"] = json!(format!("large-{part}"));
        slice
    };
    let others = [service("large"), fleet.ingress("large", "large").into()];
    fleet.world.apply_all((0..50).map(|part| slice(part, 0)).chain(others)).await;
    let request = hawser.get("http://large.test/");
    request.until("200").await;
    let load = Load::start([request]).await;
    let (cpu, own_cpu) = (hawser.cpu_at_rest().await, hawser.controller_cpu());
    let started = Instant::now();
    for part in 0..50 {
        fleet.world.apply(slice(part, 1)).await;
    }
    // The first may be applied together with the last slices. The second comes after them all.
    for [pod, _] in [pods(1), pods(2)] {
        fleet.world.apply(slice_at("r4", [pod])).await;
        let answer = async || hawser.get("http://r4.test/").send().await.text();
        until_equal("the pod", pod.to_string(), answer).await;
    }
    let took = started.elapsed();
    load.finish_with_only(&["200"]).await;
    let cpu = hawser.cpu_at_rest().await - cpu;
    let of_proxy = cpu - (hawser.controller_cpu() - own_cpu);
    println!(
        "5,000 endpoints roll in 50 writes: {took:.2?}, with no failed request and {cpu:.2?} of CPU, \
         {of_proxy:.2?} of it HAProxy's"
    );
}

async fn one_wildcard_certificate(fleet: &Fleet, hawser: &Subject) {
    let site = |name: &str, host: &str| {
        fleet.world.ingress(name).prefix(&format!("{host}/"), "r3").tls(host, "wildcard").into()
    };
    let beneath = |n: usize| site(&format!("w{n}"), &format!("w{n}.wild.test"));
    let shared = [
        tls_secret("wildcard", &Pair::new("wildcard", &["*.wild.test"])),
        site("wild", "*.wild.test"),
    ];
    fleet.world.apply_all(shared.into_iter().chain((0..2000).map(beneath))).await;
    let writes = (0..50).map(|n| {
        let host = format!("new{n}.wild.test");
        let ingress = fleet.world.ingress(&format!("w{n}")).prefix(&format!("{host}/"), "r3");
        // The wildcard would redirect, so 200 shows that this rule has arrived.
        (
            ingress.tls(&host, "wildcard").annotated("ssl-redirect", "false").into(),
            format!("http://{host}/"),
        )
    });
    time(
        "one of 2,000 hosts that share a wildcard's certificate is renamed",
        fleet,
        hawser,
        writes,
    )
    .await;
}

async fn requests(hawser: &Subject) {
    let of = |name, url| Contender::new(name, hawser, url);
    let contenders = [
        of("a plain route", "http://r3.test/"),
        of("one of 2,000 paths", "http://paths.test/p1000"),
        of("5,000 endpoints", "http://large.test/"),
    ];
    race(&contenders, 11).await;
}

pub async fn status(fleet: &Fleet) {
    let flags = ["--update-status=true", "--publish-status-address=192.0.2.80"];
    let (leader, started) = (Subject::hawser(fleet, &flags).await, Instant::now());
    let written = async || leader.metric("hawser_status_writes_total{result=\"written\"}").await;
    until_equal("the number of writes", Some(fleet.routes as f64), written).await;
    println!("status for {} Ingresses: {:.1?}", fleet.routes, started.elapsed());
    println!("memory as leader: {}", leader.memory());
}
