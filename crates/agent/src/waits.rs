//! The requests that have chosen their backend, and wait in the agent before they reach it.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

/// How many requests began to wait at each time.
#[derive(Clone, Default)]
pub struct Waits(Arc<Mutex<BTreeMap<Instant, usize>>>);

/// The wait ends when this is dropped.
pub struct Wait {
    waits: Waits,
    since: Instant,
}

impl Waits {
    pub fn begin(&self) -> Wait {
        let since = Instant::now();
        *self.lock().entry(since).or_default() += 1;
        Wait { waits: self.clone(), since }
    }

    pub fn oldest(&self) -> Option<Instant> {
        self.lock().keys().next().copied()
    }

    fn lock(&self) -> MutexGuard<'_, BTreeMap<Instant, usize>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Wait {
    fn drop(&mut self) {
        let mut all = self.waits.lock();
        match all.get_mut(&self.since) {
            Some(count) if *count > 1 => *count -= 1,
            _ => {
                all.remove(&self.since);
            }
        }
    }
}
