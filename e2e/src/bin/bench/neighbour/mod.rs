//! What one tenant's worst costs its neighbour, while Hawser and HAProxy share 256 MiB.

mod cgroup;
mod loopback;
mod noise;
mod noisy_pod;
mod observer;

use std::env;
use std::sync::Arc;
use std::time::Duration;

use hawser_e2e::World;
use hawser_e2e::control_plane::ControlPlane;
use hawser_e2e::objects::slice_at;
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};

use crate::fleet::{pods, service};
use crate::subject::haproxy;
use cgroup::Cgroup;
use loopback::NarrowLoopback;
use noise::{Noise, Target};
use observer::{Observed, observe};

const LIMIT: u64 = 256 << 20;
const QUIET: Duration = Duration::from_secs(2);
const NOISY: Duration = Duration::from_secs(6);
/// A row lasts longer while the tenant's downloads are still starting.
const LONGEST: Duration = Duration::from_secs(20);
/// The neighbour's application, which is its auth service too.
const PORT: u16 = 8082;

pub async fn measure_all() {
    let _loopback = NarrowLoopback::set_up();
    noise::raise_descriptor_limit();
    // A cluster of its own, so that no other part's routes take up the memory.
    let (_plane, world) = ControlPlane::new().await;
    let noisy = Arc::new(world.neighbour().await);
    let sections = format!("frontend app\n bind :{PORT}\n http-request return status 200\n");
    let mut application = haproxy(&world, "application", "nbthread 1", &sections);
    let auth = format!("http://{}:{PORT}/", pods(0)[0]);
    let site = |name: &str| world.ingress(name).prefix(&format!("{name}.test/"), "app");
    let routes = [site("plain").into(), site("auth").annotated("auth-url", &auth).into()];
    world.apply_all(app(PORT).into_iter().chain(routes)).await;
    noisy.apply_all(app(noisy_pod::PORT)).await;

    println!("\n## neighbour, within {} MiB", LIMIT >> 20);
    println!(
        "| One tenant | Plain: p99, quiet | With auth: p99, quiet | Failed requests | Failed probes \
         | Slowest change, quiet | Peak memory | OOM kills | The tenant got |"
    );
    println!("{}|", "|---".repeat(9));
    let only = env::var("ROWS").unwrap_or_default();
    for noise in Noise::ALL.into_iter().filter(|noise| noise.name().contains(&only)) {
        measure(noise, &world, &noisy).await;
    }
    application.kill().and_then(|()| application.wait()).unwrap();
}

fn app(port: u16) -> [Value; 2] {
    let mut slice = slice_at("app", [pods(0)[0]]);
    slice["ports"][0]["port"] = json!(port);
    [service("app"), slice]
}

async fn measure(noise: Noise, world: &World, noisy: &Arc<World>) {
    noisy.apply_all(noise.objects_before(&world.name)).await;
    let cgroup = Cgroup::create(LIMIT);
    // containerd 2 gives pods this soft limit. The access log is written, and no disk takes part.
    let script = format!("{} && ulimit -Sn 1024 && exec \"$@\" >/dev/null", cgroup.join_command());
    let hawser = world.launch(noise.flags()).under(&["sh", "-c", &script, "sh"]).ready().await;
    hawser.serves(&[("http://plain.test/", "200"), ("http://auth.test/", "200")]).await;
    let target = Target {
        world: noisy.clone(),
        class: world.name.clone(),
        ports: (hawser.http_port, hawser.https_port),
        metrics: hawser.probe("/metrics"),
        max_connections: hawser.runtime().info("Maxconn").await as usize,
    };

    let quiet = observe(world, &hawser, sleep(QUIET)).await;
    let running = noise.start(target);
    let long_enough = async { tokio::join!(sleep(NOISY), timeout(LONGEST, running.built_up())).0 };
    let Observed { plain, auth, probes, slowest_change } =
        observe(world, &hawser, long_enough).await;
    let (peak, kills) = (cgroup.peak_bytes() >> 20, cgroup.oom_kills());
    let got = running.stop().await;
    println!(
        "| {} | {} | {} | {} of {} | {} of {} | {slowest_change}, {} | {peak} MiB | {kills} | {got} |",
        noise.name(),
        plain.against(&quiet.plain),
        auth.against(&quiet.auth),
        plain.failed + auth.failed,
        plain.count() + auth.count(),
        probes.failed,
        probes.count(),
        quiet.slowest_change,
    );
    drop((hawser, cgroup));
    for object in
        noise.objects_before(&world.name).into_iter().chain(noise.objects_during(&world.name))
    {
        noisy.delete(object).await;
    }
}
