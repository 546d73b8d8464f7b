//! How soon a status that someone else has overwritten is written again.

use std::time::Duration;

use tokio::time::Instant;

/// A status that someone else overwrites is repaired at once this many times. After that each
/// repair waits, so that two controllers do not flood the API server between them.
const REPAIRS_WITHOUT_PAUSE: u32 = 2;
const FIRST_PAUSE: Duration = Duration::from_secs(5);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
/// A write that stands this long resets the count of repairs.
const REPAIRS_RESET_AFTER: Duration = Duration::from_secs(300);

#[derive(Clone, Copy)]
pub struct LastWrite {
    at: Instant,
    /// How many writes in a row, up to this one, repaired what someone else had overwritten.
    repairs: u32,
}

impl LastWrite {
    /// `earlier` is the last write of the same value, if there was one.
    pub fn after(earlier: Option<Self>, now: Instant) -> Self {
        let repairs = match earlier {
            Some(last) if now < last.at + REPAIRS_RESET_AFTER => last.repairs.saturating_add(1),
            _ => 0,
        };
        Self { at: now, repairs }
    }

    /// The earliest time for the next repair. The pause doubles with each one.
    pub fn paused_until(self) -> Option<Instant> {
        let doublings = self.repairs.checked_sub(REPAIRS_WITHOUT_PAUSE)?;
        let pause = FIRST_PAUSE.saturating_mul(2_u32.saturating_pow(doublings));
        Some(self.at + pause.min(LONGEST_PAUSE))
    }
}
