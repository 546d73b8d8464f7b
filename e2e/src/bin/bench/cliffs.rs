//! Shapes that could be far slower than many small routes are.

use std::net::Ipv4Addr;
use std::time::Instant;

use hawser_e2e::objects::{secret, slice_at};
use hawser_e2e::wait::until_equal;
use serde_json::json;

use crate::fleet::{Fleet, certificate, pods, service};
use crate::latency::measure;
use crate::subject::{Running, Subject};
use crate::throughput::{Contender, race};

pub async fn measure_all(fleet: &Fleet) {
    let (world, hawser) = (&fleet.world, Subject::hawser(fleet, &crate::QUIET).await);
    let paths = |round: usize| {
        (0..2000).fold(world.ingress("paths"), |it, n| {
            it.prefix(&format!("paths.test/p{}", if n == 0 { 2000 + round } else { n }), "r3")
        })
    };
    let writes =
        (0..20).map(|round| (paths(round).into(), format!("http://paths.test/p{}", 2000 + round)));
    println!(
        "one path of a host's 2,000 changes: {}",
        measure(fleet, &hawser, writes, |_, reply| reply.status == 200).await
    );

    let regex = |host: usize, path: &str| {
        world
            .ingress(&format!("x{host}"))
            .specific(&format!("x{host}.test{path}(/|$)(.*)"), "r3")
            .annotated("rewrite-target", "/$2")
    };
    world.apply_all((0..1000).map(|host| regex(host, "/api").into())).await;
    let writes =
        (0..50).map(|host| (regex(host, "/v[0-9]+").into(), format!("http://x{host}.test/v1/a")));
    println!(
        "one of 1,000 regex routes changes: {}",
        measure(fleet, &hawser, writes, |_, reply| reply.status == 200).await
    );

    // Fifty slices of a hundred, as the control plane makes them, replaced one by one.
    let slice = |part: usize, generation: u8| {
        let mut slice = slice_at(
            "large",
            (0..100).map(|n| Ipv4Addr::new(10, 100 + generation, part as u8, 1 + n).into()),
        );
        slice["metadata"]["name"] = json!(format!("large-{part}"));
        slice
    };
    world
        .apply_all(
            (0..50)
                .map(|part| slice(part, 0))
                .chain([service("large"), fleet.ingress("large", "large").into()]),
        )
        .await;
    hawser.get("http://large.test/").until("200").await;
    let (started, cpu) = (Instant::now(), hawser.cpu());
    for part in 0..50 {
        world.apply(slice(part, 1)).await;
    }
    world.apply(fleet.ingress("after", "r3")).await;
    hawser.get("http://after.test/").until("200").await;
    println!(
        "5,000 endpoints roll in 50 writes: {:.2?}, with {:.2?} of CPU",
        started.elapsed(),
        hawser.cpu() - cpu
    );
    let Running::Hawser(running) = &hawser.running else { unreachable!() };
    until_equal("what is draining", 0.0, async || running.metric("hawser_draining_objects").await)
        .await;

    let site = |name, annotations: &[(&str, &str)]| {
        fleet.ingress(name, "r3").annotated_with(annotations).into()
    };
    let url = format!("http://{}:8080/", pods(0)[0]);
    world
        .apply_all([
            secret(
                "users",
                &[("auth", b"admin:$2y$04$abcdefghijklmnopqrstuuZKHeKGIn97mgsO8VdzozyHfl2exlHDO")],
            ),
            certificate("secure"),
            fleet.ingress("secure", "r3").tls("secure.test", "secure").into(),
            site("ranges", &[("whitelist-source-range", "127.0.0.0/8")]),
            site("snippet", &[("configuration-snippet", "if ($uri ~* \\.css$) { expires 1d; }")]),
            site("password", &[("auth-type", "basic"), ("auth-secret", "users")]),
            site("external", &[("auth-url", &url)]),
        ])
        .await;
    let of = |name, url| Contender::new(name, &hawser, url);
    let contenders = [
        of("a plain route", "http://r3.test/"),
        of("one of 2,000 paths", "http://paths.test/p1000"),
        of("5,000 endpoints", "http://large.test/"),
        of("TLS", "https://secure.test/"),
        Contender { http2: true, ..of("HTTP/2", "https://secure.test/") },
        of("source ranges", "http://ranges.test/"),
        of("one of 1,000 regex routes, rewritten", "http://x999.test/api/a"),
        of("a snippet with a condition", "http://snippet.test/"),
        of("basic auth", "http://password.test/"),
        of("external auth", "http://external.test/"),
    ];
    race(&contenders, 3).await;
    println!("loads in all: {}", running.loads().await);
    drop(hawser);

    let leader =
        Subject::hawser(fleet, &["--update-status=true", "--publish-status-address=192.0.2.80"])
            .await;
    let (started, Running::Hawser(running)) = (Instant::now(), &leader.running) else {
        unreachable!()
    };
    let written = async || {
        running.metric("hawser_status_writes_total{result=\"written\"}").await
            >= fleet.routes as f64
    };
    until_equal("status being written", true, written).await;
    println!("status for {} Ingresses: {:.1?}", fleet.routes, started.elapsed());
}
