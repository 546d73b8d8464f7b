//! From the start of a write to its first correct response, beside when a bare watch sees it.

use std::fmt;
use std::time::{Duration, Instant};

use futures::{StreamExt, TryStreamExt};
use hawser_e2e::client::Reply;
use hawser_e2e::objects::slice_at;
use kube::api::{ListParams, WatchEvent, WatchParams};
use serde_json::Value;

use crate::fleet::{Fleet, SPARES, TIME_BOX, pods};
use crate::subject::Subject;

/// Each write meets an idle machine.
const PAUSE: Duration = Duration::from_millis(20);

pub struct Samples {
    seen: Vec<Duration>,
    served: Vec<Duration>,
    cpu: Duration,
}

pub async fn new_ingresses(fleet: &Fleet, subject: &Subject) -> Samples {
    let names = Vec::from_iter((fleet.routes..fleet.routes + SPARES).map(|n| format!("r{n}")));
    let writes =
        names.iter().map(|name| (fleet.ingress(name, name).into(), format!("http://{name}.test/")));
    let samples = measure(fleet, subject, writes, |_, reply| reply.status == 200).await;
    for name in names.iter().take(samples.seen.len()) {
        fleet.world.delete(fleet.world.ingress(name)).await;
    }
    subject.get(&format!("http://{}.test/", names[samples.seen.len() - 1])).until("404").await;
    samples
}

pub async fn changed_endpoints(fleet: &Fleet, subject: &Subject) -> Samples {
    let writes = (0..SPARES).map(|n| (slice_at("r2", pods(n + 1)), "http://r2.test/".to_owned()));
    measure(fleet, subject, writes, |n, reply| {
        pods(n + 1).iter().any(|ip| ip.to_string() == reply.text())
    })
    .await
}

/// The writes are all of one kind, each with the URL that shows it.
pub async fn measure(
    fleet: &Fleet,
    subject: &Subject,
    writes: impl Iterator<Item = (Value, String)>,
    is_right: impl Fn(usize, &Reply) -> bool,
) -> Samples {
    let mut writes = writes.enumerate().peekable();
    let first = &writes.peek().unwrap().1.0;
    let api =
        fleet.world.api(first["apiVersion"].as_str().unwrap(), first["kind"].as_str().unwrap());
    let version =
        api.list(&ListParams::default().limit(1)).await.unwrap().metadata.resource_version.unwrap();
    let mut events = api.watch(&WatchParams::default(), &version).await.unwrap().boxed();
    let (mut seen, mut served, started, cpu) =
        (Vec::new(), Vec::new(), Instant::now(), subject.cpu());
    for (n, (object, url)) in writes.take_while(|_| started.elapsed() < TIME_BOX) {
        let request = subject.get(&url);
        let mut connection = request.connect().await.unwrap();
        let written = Instant::now();
        let watch = async {
            while matches!(events.try_next().await.unwrap().unwrap(), WatchEvent::Bookmark(_)) {}
            seen.push(written.elapsed());
            // Asking earlier, or a slow subject more often, would take the processor time that is being measured.
            while !is_right(n, &connection.send(&request).await.unwrap()) {
                assert!(written.elapsed() < TIME_BOX, "{url} is not served");
                if written.elapsed() > 2 * PAUSE {
                    tokio::time::sleep(written.elapsed() / 20).await;
                }
            }
            served.push(written.elapsed());
        };
        tokio::join!(fleet.world.apply(object), watch);
        tokio::time::sleep(PAUSE).await;
    }
    seen.sort();
    served.sort();
    Samples { cpu: subject.cpu().saturating_sub(cpu) / seen.len() as u32, seen, served }
}

impl Samples {
    pub fn median_seen(&self) -> Duration {
        self.seen[self.seen.len() / 2]
    }

    pub fn median_served(&self) -> Duration {
        self.served[self.served.len() / 2]
    }
}

impl fmt::Display for Samples {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let count = self.seen.len();
        for (name, rank) in [("median", count / 2), ("p99", (count * 99).div_ceil(100) - 1)] {
            let (seen, served) = (self.seen[rank], self.served[rank]);
            write!(
                f,
                "{name} {served:.1?} ({:.2} times the bare watch's {seen:.1?}); ",
                served.div_duration_f64(seen)
            )?;
        }
        write!(f, "CPU {:.1?} each; {count} samples", self.cpu)
    }
}
