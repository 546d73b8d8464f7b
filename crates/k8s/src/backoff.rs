//! Exponential back-off between the tries of a failing call.

use std::time::Duration;

use tokio::time::{Instant, sleep};

const FIRST: Duration = Duration::from_millis(100);
/// The longest pause is short, because stale endpoints cost requests while a failing call costs the
/// API server little.
const LONGEST: Duration = Duration::from_secs(4);
/// Two failures this far apart belong to different outages.
const RESET_AFTER: Duration = Duration::from_secs(120);

#[derive(Default)]
pub struct Backoff {
    failures: u32,
    last_failure: Option<Instant>,
}

impl Backoff {
    /// Waits, and returns how many failures there have been in a row.
    pub async fn pause(&mut self) -> u32 {
        if self.last_failure.is_some_and(|at| at.elapsed() > RESET_AFTER) {
            self.reset();
        }
        self.last_failure = Some(Instant::now());
        let pause = FIRST.saturating_mul(2_u32.saturating_pow(self.failures)).min(LONGEST);
        self.failures = self.failures.saturating_add(1);
        // Up to a quarter more or less, so that the replicas do not all retry at the same moment.
        let jitter = 0.75 + fastrand::f64() / 2.0;
        sleep(pause.mul_f64(jitter)).await;
        self.failures
    }

    pub fn reset(&mut self) {
        self.failures = 0;
    }
}
