//! Ten minutes of churn under load, after which nothing may have grown.

use std::time::{Duration, Instant};

use hawser_e2e::load::Load;
use hawser_e2e::process;
use hawser_e2e::wait::until_equal;

use crate::fleet::Fleet;
use crate::subject::{Running, Subject};

const MINUTE: Duration = Duration::from_secs(60);
/// By then the agent holds as many retired policies as it ever will.
const WARM_AFTER: usize = 3;
const COLUMNS: [&str; 8] = [
    "Hawser MB",
    "HAProxy MB",
    "Hawser descriptors",
    "HAProxy descriptors",
    "map entries",
    "backends and servers",
    "certificates",
    "metric series",
];

pub async fn run(fleet: &Fleet) {
    let subject = Subject::hawser(fleet, &["--ingress-nginx-metrics"]).await;
    let Running::Hawser(hawser) = &subject.running else { unreachable!() };
    let (load, worker) =
        (Load::start([subject.get("http://r1.test/")]).await, hawser.worker_pid().await);
    let (started, mut rounds, mut rows) = (Instant::now(), 0, Vec::new());
    println!("minute, changes, {}", COLUMNS.join(", "));
    for minute in 1..=10 {
        while started.elapsed() < MINUTE * minute {
            fleet.round(&subject, rounds).await;
            rounds += 1;
        }
        let contents = hawser_e2e::eventually("the last round is gone", async || {
            let contents = hawser.runtime().contents().await;
            let is_clean =
                !contents.iter().any(|line| line.contains(&format!("_c{}_", rounds - 1)));
            is_clean.then_some(()).ok_or(String::new())?;
            until_equal("what is draining", 0.0, async || {
                hawser.metric("hawser_draining_objects").await
            })
            .await;
            Ok(hawser.runtime().contents().await)
        })
        .await;
        let count =
            |start: &str| contents.iter().filter(|line| line.starts_with(start)).count() as f64;
        let descriptors =
            |pid: u32| std::fs::read_dir(format!("/proc/{pid}/fd")).unwrap().count() as f64;
        let series = hawser.probe("/metrics").send().await.text().lines().count() as f64;
        let memory = |pid| process::megabytes(pid, "VmRSS").round();
        let row = [
            memory(hawser.pid()),
            memory(worker),
            descriptors(hawser.pid()),
            descriptors(worker),
            count("maps/"),
            count("backend "),
            count("certificate "),
            series,
        ];
        println!("{minute}, {}, {}", 10 * rounds, row.map(|figure| figure.to_string()).join(", "));
        rows.push(row);
    }
    load.finish_with_only(&["200"]).await;
    assert_eq!(hawser.loads().await, 1.0);
    for ((name, warm), last) in COLUMNS.iter().zip(rows[WARM_AFTER - 1]).zip(rows[rows.len() - 1]) {
        // Pools of idle connections and the allocators breathe a little.
        assert!(
            last <= warm * 1.1 + if name.ends_with("descriptors") { 10.0 } else { 0.0 },
            "{name} grew from {warm} to {last}"
        );
    }
}
