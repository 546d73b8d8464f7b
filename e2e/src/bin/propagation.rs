//! Measures how soon a new Ingress is served, beside how soon a bare watch sees the same write.

use std::time::{Duration, Instant};

use futures::{StreamExt, TryStreamExt};
use hawser_e2e::objects::{service, slice};
use hawser_e2e::wait::until_equal;
use hawser_e2e::{Pod, World, process};
use kube::api::{ListParams, WatchEvent, WatchParams};

const SAMPLES: usize = 200;

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let routes: usize = std::env::args()
        .nth(1)
        .and_then(|count| count.parse().ok())
        .expect("usage: propagation ROUTES");
    let world = World::new().await;
    let pods = [Pod::start("app").await, Pod::start("app").await];
    let ingress =
        |n: usize| world.ingress(&format!("r{n}")).prefix(&format!("r{n}.test/"), &format!("r{n}"));
    eprintln!("creating {routes} routes");
    world
        .apply_all(
            (0..routes + SAMPLES)
                .flat_map(|n| [service(&format!("r{n}")), slice(&format!("r{n}"), &pods)]),
        )
        .await;
    world.apply_all((0..routes).map(|n| ingress(n).into())).await;

    let started = Instant::now();
    let hawser = world.hawser(&[]).await;
    println!("start to ready: {:.2?}", started.elapsed());

    let api = world.api("networking.k8s.io/v1", "Ingress");
    let version =
        api.list(&ListParams::default().limit(1)).await.unwrap().metadata.resource_version.unwrap();
    let mut events = api.watch(&WatchParams::default(), &version).await.unwrap().boxed();
    let (mut seen, mut served) = (Vec::new(), Vec::new());
    for n in routes..routes + SAMPLES {
        let request = hawser.get(&format!("http://r{n}.test/"));
        let mut connection = request.connect().await.unwrap();
        let written = Instant::now();
        let watch = async {
            while !matches!(events.try_next().await.unwrap().unwrap(), WatchEvent::Added(_)) {}
            seen.push(written.elapsed());
            // Asking earlier would take from the API server the processor time that is being measured.
            while connection.send(&request).await.unwrap().status != 200 {
                assert!(written.elapsed() < Duration::from_secs(10), "r{n}.test is not served");
            }
            served.push(written.elapsed());
        };
        tokio::join!(world.apply(ingress(n)), watch);
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    until_equal("the number of loads", 1.0, async || hawser.loads().await).await;

    seen.sort();
    served.sort();
    for (name, rank) in [("median", SAMPLES / 2), ("p99", SAMPLES * 99 / 100 - 1)] {
        let ratio = served[rank].as_secs_f64() / seen[rank].as_secs_f64();
        println!(
            "{name}: bare watch {:.2?}, served {:.2?}, ratio {ratio:.2}",
            seen[rank], served[rank]
        );
    }
    let memory = |pid| process::megabytes(pid, "VmRSS");
    println!(
        "memory: Hawser {:.0} MB, HAProxy's worker {:.0} MB",
        memory(hawser.pid()),
        memory(hawser.worker_pid().await)
    );
}
