//! What the neighbour sees: its requests, its changes, and the kubelet's probes.

use std::fmt;
use std::time::Duration;

use futures::FutureExt;
use hawser_e2e::client::Request;
use hawser_e2e::{Hawser, World};
use tokio::task::JoinSet;
use tokio::time::{Instant, interval, sleep, timeout};
use tokio_util::sync::CancellationToken;

const REQUEST_EVERY: Duration = Duration::from_millis(10);
const PROBE_EVERY: Duration = Duration::from_millis(200);
const CHANGE_EVERY: Duration = Duration::from_millis(100);
const POLL_EVERY: Duration = Duration::from_millis(2);
const GIVE_UP_AFTER: Duration = Duration::from_secs(8);
/// The kubelet's default.
const PROBE_DEADLINE: Duration = Duration::from_secs(1);

pub struct Observed {
    pub plain: Latencies,
    pub auth: Latencies,
    pub probes: Latencies,
    pub slowest_change: ChangeTime,
}

pub struct Latencies {
    /// Sorted. A request that failed counts as never answered, however soon it failed.
    times: Vec<Duration>,
    pub failed: usize,
}

pub enum ChangeTime {
    Served(Duration),
    GivenUp,
}

pub async fn observe(world: &World, hawser: &Hawser, until: impl Future<Output = ()>) -> Observed {
    let end = &CancellationToken::new();
    let route = |url| requests(hawser.get(url), REQUEST_EVERY, GIVE_UP_AFTER, end);
    let ((), plain, auth, probes, slowest_change) = tokio::join!(
        until.map(|()| end.cancel()),
        route("http://plain.test/"),
        route("http://auth.test/"),
        requests(hawser.probe("/healthz"), PROBE_EVERY, PROBE_DEADLINE, end),
        changes(world, hawser, end),
    );
    Observed { plain, auth, probes, slowest_change }
}

/// Each request has a connection of its own, and none waits for the one before. Otherwise a stall
/// would count as one slow request and miss the percentile.
async fn requests(
    request: Request,
    every: Duration,
    deadline: Duration,
    end: &CancellationToken,
) -> Latencies {
    let (mut all, mut ticks) = (JoinSet::new(), interval(every));
    while end.run_until_cancelled(ticks.tick()).await.is_some() {
        let request = request.clone();
        all.spawn(async move {
            let started = Instant::now();
            let is_served = is_served_within(deadline, &request).await;
            (if is_served { started.elapsed() } else { Duration::MAX }, is_served)
        });
    }
    let mut all = all.join_all().await;
    all.sort();
    let failed = all.iter().filter(|(_, is_served)| !is_served).count();
    Latencies { times: all.into_iter().map(|(time, _)| time).collect(), failed }
}

async fn is_served_within(deadline: Duration, request: &Request) -> bool {
    matches!(timeout(deadline, request.try_send()).await, Ok(Ok(reply)) if reply.status == 200)
}

/// Moves an Ingress from host to host, and times each from the start of the write to the first 200.
async fn changes(world: &World, hawser: &Hawser, end: &CancellationToken) -> ChangeTime {
    let mut slowest = Duration::ZERO;
    while !end.is_cancelled() {
        let (host, started) = (format!("c{}.test", fastrand::u64(..)), Instant::now());
        world.apply(world.ingress("moving").prefix(&format!("{host}/"), "app")).await;
        let request = hawser.get(&format!("http://{host}/"));
        let served = async {
            while !is_served_within(GIVE_UP_AFTER, &request).await {
                sleep(POLL_EVERY).await;
            }
        };
        if timeout(GIVE_UP_AFTER, served).await.is_err() {
            return ChangeTime::GivenUp;
        }
        slowest = slowest.max(started.elapsed());
        sleep(CHANGE_EVERY).await;
    }
    ChangeTime::Served(slowest)
}

impl Latencies {
    pub fn count(&self) -> usize {
        self.times.len()
    }

    fn p99(&self) -> Duration {
        self.times[(self.count() * 99).div_ceil(100) - 1]
    }

    pub fn against(&self, quiet: &Self) -> String {
        let (noisy, quiet) = (self.p99(), quiet.p99());
        match (noisy, quiet) {
            (_, Duration::MAX) => "fails even when quiet".to_owned(),
            (Duration::MAX, _) => format!("failed, {quiet:.1?}"),
            _ => format!("{noisy:.1?}, {quiet:.1?}: {:.1} times", noisy.div_duration_f64(quiet)),
        }
    }
}

impl fmt::Display for ChangeTime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Served(time) => write!(f, "{time:.0?}"),
            Self::GivenUp => write!(f, "over {GIVE_UP_AFTER:?}"),
        }
    }
}
