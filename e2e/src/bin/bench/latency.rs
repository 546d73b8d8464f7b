//! From the start of a write to its first correct response, and to a bare watch seeing it.

use std::time::{Duration, Instant};

use futures::{StreamExt, TryStreamExt};
use hawser_e2e::client::Reply;
use hawser_e2e::objects::slice_at;
use kube::api::{ListParams, WatchEvent, WatchParams};
use serde_json::Value;

use crate::fleet::{Fleet, SPARES, TIME_BOX, pods};
use crate::subject::Subject;

/// Each write meets an idle machine.
pub const PAUSE: Duration = Duration::from_millis(20);

/// When to start asking whether a write is served.
#[derive(Clone, Copy, PartialEq)]
pub enum Asking {
    /// For the time that it takes.
    AtOnce,
    /// For the CPU that it takes, to which a stream of early requests would add.
    AfterAPause,
}

#[derive(Default)]
pub struct Samples {
    seen: Vec<Duration>,
    served: Vec<Duration>,
    pub cpu: Duration,
}

/// What a bare watch takes while no controller competes with it.
pub struct Floors {
    pub ingress: Samples,
    pub endpoints: Samples,
}

impl Floors {
    pub async fn measure(fleet: &Fleet) -> Self {
        Self {
            ingress: new_ingresses(fleet, None, Asking::AtOnce).await,
            endpoints: changed_endpoints(fleet, None, Asking::AtOnce).await,
        }
    }
}

pub async fn new_ingresses(fleet: &Fleet, subject: Option<&Subject>, asking: Asking) -> Samples {
    let names = Vec::from_iter((fleet.routes..fleet.routes + SPARES).map(|n| format!("r{n}")));
    let writes =
        names.iter().map(|name| (fleet.ingress(name, name).into(), format!("http://{name}.test/")));
    let samples = measure(fleet, subject, asking, writes, |_, reply| reply.status == 200).await;
    for name in names.iter().take(samples.seen.len()) {
        fleet.world.delete(fleet.world.ingress(name)).await;
    }
    if let Some(subject) = subject {
        subject.get(&format!("http://{}.test/", names[samples.seen.len() - 1])).until("404").await;
    }
    samples
}

pub async fn changed_endpoints(
    fleet: &Fleet,
    subject: Option<&Subject>,
    asking: Asking,
) -> Samples {
    let writes = (0..SPARES).map(|n| (slice_at("r2", pods(n + 1)), "http://r2.test/".to_owned()));
    let is_new = |n, reply: &Reply| pods(n + 1).iter().any(|ip| ip.to_string() == reply.text());
    measure(fleet, subject, asking, writes, is_new).await
}

/// The writes are all of one kind, each with the URL that shows it.
pub async fn measure(
    fleet: &Fleet,
    subject: Option<&Subject>,
    asking: Asking,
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
    let cpu = async || match subject {
        Some(subject) => subject.cpu_at_rest().await,
        None => Duration::ZERO,
    };
    let (before, started) = (cpu().await, Instant::now());
    let (mut seen, mut served) = (Vec::new(), Vec::new());
    for (n, (object, url)) in writes.take_while(|_| started.elapsed() < TIME_BOX) {
        let mut client = match subject.map(|subject| subject.get(&url)) {
            Some(request) => Some((request.connect().await.unwrap(), request)),
            None => None,
        };
        let written = Instant::now();
        let watch = async {
            while matches!(events.try_next().await.unwrap().unwrap(), WatchEvent::Bookmark(_)) {}
            seen.push(written.elapsed());
            if asking == Asking::AfterAPause {
                tokio::time::sleep(PAUSE).await;
            }
            while let Some((connection, request)) = &mut client
                && !is_right(n, &connection.send(request).await.unwrap())
            {
                assert!(written.elapsed() < TIME_BOX, "{url} is not served");
                // Asking earlier or more often would take the processor time that is being measured.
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
    Samples { cpu: cpu().await.saturating_sub(before) / seen.len() as u32, seen, served }
}

fn percentile(sorted: &[Duration], percent: usize) -> Duration {
    sorted[(sorted.len() * percent).div_ceil(100) - 1]
}

impl Samples {
    /// Adds when a watch saw one write, and when it had its effect.
    pub fn add(&mut self, seen: Duration, served: Duration) {
        for (all, sample) in [(&mut self.seen, seen), (&mut self.served, served)] {
            all.insert(all.partition_point(|other| *other < sample), sample);
        }
    }

    pub fn median(&self) -> Duration {
        percentile(&self.served, 50)
    }

    /// `floor` may be the same samples, whose watch then ran beside the subject.
    pub fn against(&self, floor: &Self) -> String {
        let row = |(name, percent)| {
            let (seen, served) =
                (percentile(&floor.seen, percent), percentile(&self.served, percent));
            let ratio = served.div_duration_f64(seen);
            format!("{name} {served:.1?} ({ratio:.2} times the bare watch's {seen:.1?})")
        };
        let rows = [("median", 50), ("p99", 99)].map(row).join("; ");
        format!("{rows}; {} samples", self.served.len())
    }
}
