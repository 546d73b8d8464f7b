use std::time::Duration;

use tokio::time::{Instant, sleep, timeout};
use tracing::warn;

use crate::process::Master;

/// A client that was about to reuse its connection gets this long to do so, and an answer.
const QUIET: Duration = Duration::from_secs(1);

/// HAProxy would wait for idle keep-alive connections to time out. Only requests are worth that.
pub async fn drain(master: &mut Master, limit: Duration) {
    master.stop_gracefully();
    let finish = async {
        let (mut quiet_since, mut streams_before) = (Instant::now(), 0);
        while quiet_since.elapsed() < QUIET {
            tokio::select! {
                () = master.all_exited() => return,
                () = sleep(QUIET / 10) => {}
            }
            let Ok(workers) = master.workers().await else {
                quiet_since = Instant::now();
                continue;
            };
            // Our question is itself a stream in each worker.
            let busy = workers.iter().any(|info| info.number("CurrStreams") > 1);
            let streams: u64 = workers.iter().map(|info| info.number("CumStreams")).sum();
            if busy || streams != streams_before + workers.len() as u64 {
                quiet_since = Instant::now();
            }
            streams_before = streams;
        }
    };
    if timeout(limit, finish).await.is_err() {
        warn!("--drain-timeout has passed, so the connections that are still open are cut");
    }
}
