//! When idle clients take every connection, new ones hang. HAProxy can neither close an idle connection
//! on request nor change a timeout at run time, so it is loaded with short timeouts for a while.

use std::time::Duration;

use tokio::time::Instant;

/// The usual timeouts return once less than half of the connections have been in use for this long.
/// It also bounds how often clients can cause a load.
const CALM: Duration = Duration::from_secs(300);

#[derive(Default)]
pub struct Crowding {
    was_full: bool,
    /// While timeouts are short, when more than half of the connections were last in use.
    last_busy: Option<Instant>,
}

#[derive(Clone, Copy)]
pub struct Usage {
    pub connections: u64,
    pub requests: u64,
    pub limit: u64,
}

impl Crowding {
    /// Returns whether the limit has just been reached.
    pub fn observe(&mut self, usage: Usage, now: Instant) -> bool {
        let is_full = usage.connections >= usage.limit;
        // Shorter timeouts would not help if the connections were at work.
        let is_full_of_idlers = is_full && usage.requests < usage.connections / 2;
        if is_full_of_idlers || (self.last_busy.is_some() && usage.connections > usage.limit / 2) {
            self.last_busy = Some(now);
        }
        self.last_busy.take_if(|busy| now - *busy > CALM);
        let was_full = std::mem::replace(&mut self.was_full, is_full);
        is_full && !was_full
    }

    pub fn wants_short_timeouts(&self) -> bool {
        self.last_busy.is_some()
    }
}

#[test]
fn timeouts_are_short_from_when_idle_clients_fill_the_worker_until_it_has_long_been_calm() {
    let (mut crowding, start) = (Crowding::default(), Instant::now());
    for (second, connections, requests, became_full, is_short) in [
        (0, 99, 0, false, false),
        (1, 100, 90, true, false),
        (2, 100, 10, false, true),
        (200, 60, 10, false, true),
        (450, 10, 10, false, true),
        (501, 10, 10, false, false),
    ] {
        let usage = Usage { connections, requests, limit: 100 };
        let found = crowding.observe(usage, start + Duration::from_secs(second));
        assert_eq!(
            (found, crowding.wants_short_timeouts()),
            (became_full, is_short),
            "at {second} s"
        );
    }
}
