//! Counts the records of requests that HAProxy could not write.
//!
//! A worker drops a record when the pipe is full, and also when another of its threads is slow to
//! finish writing there. Only that worker knows how many it has dropped.

use std::mem;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use tokio::task::JoinSet;
use tokio::time::sleep;

use crate::runtime::{Client, Info};

/// A replaced worker holds its memory until we see that it has no clients, so we ask often.
const POLL_INTERVAL: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct DroppedRecords {
    current: Tally,
    /// What replaced workers have dropped since the last report.
    by_replaced: Arc<AtomicU64>,
    /// One task for each replaced worker that is still running.
    followers: JoinSet<()>,
}

impl DroppedRecords {
    /// The number of records that all workers have dropped since the last call. `info` is the
    /// current worker's.
    pub fn take(&mut self, info: &Info) -> u64 {
        self.current.increase(info) + self.by_replaced.swap(0, Ordering::Relaxed)
    }

    /// `replaced` is our connection to the previous worker, if we still have one.
    pub fn note_new_worker(&mut self, replaced: Option<Client>) {
        while self.followers.try_join_next().is_some() {}
        let tally = mem::take(&mut self.current);
        if let Some(client) = replaced {
            self.followers.spawn(follow(client, tally, self.by_replaced.clone()));
        }
    }

    /// Closes our connections to replaced workers.
    pub async fn stop_following(&mut self) {
        self.followers.shutdown().await;
    }
}

/// Adds a replaced worker's drops to `total` until its last client has gone. The worker does not
/// exit while our connection is open, so we get its final count, unless HAProxy ends it by force.
async fn follow(mut client: Client, mut tally: Tally, total: Arc<AtomicU64>) {
    while let Ok(info) = client.info().await {
        total.fetch_add(tally.increase(&info), Ordering::Relaxed);
        if info.is_deserted() {
            return;
        }
        sleep(POLL_INTERVAL).await;
    }
}

/// One worker's own count, as we last read it.
#[derive(Default)]
struct Tally(u64);

impl Tally {
    fn increase(&mut self, info: &Info) -> u64 {
        let before = mem::replace(&mut self.0, info.number("DroppedLogs"));
        self.0.saturating_sub(before)
    }
}
