use std::time::Duration;

use tokio::time::{Instant, sleep};

const FIRST: Duration = Duration::from_millis(100);
/// Short, because stale endpoints cost requests and a failing call costs the server little.
const LONGEST: Duration = Duration::from_secs(4);
const FORGIVEN_AFTER: Duration = Duration::from_secs(120);

#[derive(Default)]
pub struct Backoff {
    failures: u32,
    last: Option<Instant>,
}

impl Backoff {
    /// Waits, and returns how many failures there have been in a row.
    pub async fn pause(&mut self) -> u32 {
        if self.last.replace(Instant::now()).is_some_and(|last| last.elapsed() > FORGIVEN_AFTER) {
            self.reset();
        }
        let pause = LONGEST.min(FIRST * (1 << self.failures.min(8)));
        self.failures = self.failures.saturating_add(1);
        sleep(pause.mul_f64(0.75 + fastrand::f64() / 2.0)).await;
        self.failures
    }

    pub fn reset(&mut self) {
        self.failures = 0;
    }
}
