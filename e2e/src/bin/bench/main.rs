//! `bench ROUTES PART...`: measures Hawser beside Traefik and two floors. `docs/performance.md` has the method.

mod chart;
mod cliffs;
mod connections;
mod fleet;
mod gateway;
mod instructions;
mod kinds;
mod latency;
mod neighbour;
mod soak;
mod subject;
mod throughput;

use std::time::Duration;

use fleet::Fleet;
use hawser_e2e::load::Load;
use latency::{Asking, Floors};
use subject::Subject;

const QUIET: [&str; 2] = ["--access-log=false", "--request-metrics=false"];
const STARTS: usize = 5;
const IDLE: Duration = Duration::from_secs(20);

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let mut arguments = std::env::args().skip(1);
    let routes =
        arguments.next().and_then(|count| count.parse().ok()).expect("usage: bench ROUTES PART...");
    let (alone, parts): (Vec<_>, Vec<_>) =
        arguments.partition(|part| ["neighbour", "gateway"].contains(&part.as_str()));
    for part in alone {
        match part.as_str() {
            "gateway" => gateway::measure_all(routes).await,
            _ => neighbour::measure_all().await,
        }
    }
    if parts.is_empty() {
        return;
    }
    let fleet = Fleet::create(routes).await;
    let floors = Floors::measure(&fleet).await;
    let mut bars = vec![("A bare watch sees it", floors.ingress.median())];
    for part in parts {
        println!("\n## {part}, at {routes} routes");
        match part.as_str() {
            "hawser" => bars
                .push(changes(&fleet, &floors, async || Subject::hawser(&fleet, &[]).await).await),
            "traefik" => bars
                .push(changes(&fleet, &floors, async || Subject::traefik(&fleet, &[]).await).await),
            "throughput" => throughput::compare(&fleet).await,
            "routes" => throughput::of_routes(&fleet).await,
            "connections" => connections::compare(&fleet).await,
            "instructions" => instructions::count_all(&fleet).await,
            "cliffs" => cliffs::measure_all(&fleet).await,
            "status" => cliffs::status(&fleet).await,
            "soak" => soak::run(&fleet).await,
            _ => panic!(
                "the parts are hawser, traefik, throughput, routes, connections, instructions, cliffs, \
                 status, neighbour, gateway and soak"
            ),
        }
    }
    if let Some(path) = std::env::var_os("CHART") {
        std::fs::write(path, chart::svg(routes, &bars)).unwrap();
    }
}

/// Returns the subject's median time for a new Ingress.
async fn changes(
    fleet: &Fleet,
    floors: &Floors,
    start: impl AsyncFn() -> Subject,
) -> (&'static str, Duration) {
    let mut starts = Vec::new();
    for _ in 1..STARTS {
        starts.push(start().await.start);
    }
    let subject = start().await;
    starts.push(subject.start);
    starts.sort();
    println!("start to ready: median {:.2?} of {starts:.2?}", starts[STARTS / 2]);
    tokio::time::sleep(IDLE / 4).await;
    let before = subject.cpu();
    tokio::time::sleep(IDLE).await;
    println!("idle CPU: {:.2}% of a core", 100.0 * (subject.cpu() - before).div_duration_f64(IDLE));
    println!("memory: {}", subject.memory());

    let new = latency::new_ingresses(fleet, Some(&subject), Asking::AtOnce).await;
    println!("new Ingress: {}", new.against(&floors.ingress));
    let moved = latency::changed_endpoints(fleet, Some(&subject), Asking::AtOnce).await;
    println!("changed endpoints: {}", moved.against(&floors.endpoints));
    println!(
        "CPU: {:.1?} for a new Ingress, {:.1?} for changed endpoints",
        latency::new_ingresses(fleet, Some(&subject), Asking::AfterAPause).await.cpu,
        latency::changed_endpoints(fleet, Some(&subject), Asking::AfterAPause).await.cpu
    );

    let load = Load::start([subject.get("http://r1.test/")]).await;
    let count = fleet.churn(&subject).await;
    let outcomes = load.finish().await;
    let requests: usize = outcomes.values().sum();
    let failed = requests - outcomes["200"];
    println!("{count} mixed changes under load: {failed} of {requests} requests failed");
    if let Some(loads) = subject.metric("hawser_reloads_total").await {
        println!("reloads: {}", loads - 1.0);
    }
    println!("memory after all that: {}", subject.memory());
    (subject.name, new.median())
}
