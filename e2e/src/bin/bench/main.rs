//! `bench ROUTES PART...`: measures Hawser beside Traefik and two floors. `docs/performance.md` has the method.

mod chart;
mod cliffs;
mod fleet;
mod latency;
mod soak;
mod subject;
mod throughput;

use std::time::Duration;

use fleet::Fleet;
use hawser_e2e::load::Load;
use subject::Subject;

const QUIET: [&str; 2] = ["--access-log=false", "--request-metrics=false"];
const IDLE: Duration = Duration::from_secs(20);

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let mut arguments = std::env::args().skip(1);
    let routes =
        arguments.next().and_then(|count| count.parse().ok()).expect("usage: bench ROUTES PART...");
    let fleet = Fleet::create(routes).await;
    let mut bars = Vec::new();
    for part in arguments {
        println!("\n## {part}, at {routes} routes");
        match part.as_str() {
            "hawser" => bars.extend(changes(&fleet, Subject::hawser(&fleet, &[]).await).await),
            "traefik" => bars
                .extend(changes(&fleet, Subject::traefik(&fleet).await).await.into_iter().skip(1)),
            "throughput" => throughput::compare(&fleet).await,
            "cliffs" => cliffs::measure_all(&fleet).await,
            "soak" => soak::run(&fleet).await,
            _ => panic!("the parts are hawser, traefik, throughput, cliffs and soak"),
        }
    }
    if let Some(path) = std::env::var_os("CHART") {
        std::fs::write(path, chart::svg(routes, &bars)).unwrap();
    }
}

/// Returns the median times of the bare watch and of the subject, for a new Ingress.
async fn changes(fleet: &Fleet, subject: Subject) -> [(&'static str, Duration); 2] {
    println!("start to ready: {:.2?}", subject.start);
    tokio::time::sleep(IDLE / 4).await;
    let before = subject.cpu();
    tokio::time::sleep(IDLE).await;
    println!("idle CPU: {:.2}% of a core", 100.0 * (subject.cpu() - before).div_duration_f64(IDLE));
    println!("memory: {}", subject.memory());

    let new = latency::new_ingresses(fleet, &subject).await;
    println!("new Ingress: {new}");
    println!("changed endpoints: {}", latency::changed_endpoints(fleet, &subject).await);

    let (load, loads) =
        (Load::start([subject.get("http://r1.test/")]).await, subject.loads().await);
    let count = fleet.churn(&subject).await;
    let outcomes = load.finish().await;
    let failed: usize =
        outcomes.iter().filter(|(outcome, _)| *outcome != "200").map(|(_, count)| count).sum();
    let reloads = subject
        .loads()
        .await
        .zip(loads)
        .map_or(String::new(), |(after, before)| format!("{} reloads, ", after - before));
    println!(
        "{count} mixed changes under load: {reloads}{failed} of {} requests failed",
        outcomes.values().sum::<usize>()
    );
    [("A bare watch sees it", new.median_seen()), (subject.name, new.median_served())]
}
