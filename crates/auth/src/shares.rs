//! Each tenant's share of what is scarce.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

pub const MAX_THREADS: usize = 64;
const MAX_WAITING: usize = 512;
const PATIENCE: Duration = Duration::from_secs(10);

/// Lets so many go on at once under one key, and so many more wait.
pub struct Shares {
    running: usize,
    waiting: usize,
    keys: Arc<Mutex<HashMap<String, Arc<Semaphore>>>>,
}

pub struct Turn {
    _permit: OwnedSemaphorePermit,
    _place: Place,
}

/// Forgets its key when nobody is left under it.
struct Place {
    key: String,
    semaphore: Option<Arc<Semaphore>>,
    keys: Arc<Mutex<HashMap<String, Arc<Semaphore>>>>,
}

impl Shares {
    pub fn new(running: usize, waiting: usize) -> Self {
        Self { running, waiting, keys: Arc::default() }
    }

    /// `None` when the queue is full, or too slow.
    pub async fn turn(&self, key: &str) -> Option<Turn> {
        let (place, semaphore) = self.join(key)?;
        Some(Turn {
            _permit: timeout(PATIENCE, semaphore.acquire_owned()).await.ok()?.ok()?,
            _place: place,
        })
    }

    pub fn turn_now(&self, key: &str) -> Option<Turn> {
        let (place, semaphore) = self.join(key)?;
        Some(Turn { _permit: semaphore.try_acquire_owned().ok()?, _place: place })
    }

    fn join(&self, key: &str) -> Option<(Place, Arc<Semaphore>)> {
        let mut keys = self.keys.lock().unwrap_or_else(PoisonError::into_inner);
        let semaphore =
            keys.entry(key.to_owned()).or_insert_with(|| Arc::new(Semaphore::new(self.running)));
        // The map holds it once, and everyone under the key twice.
        (Arc::strong_count(semaphore) / 2 < self.running + self.waiting).then(|| {
            (
                Place {
                    key: key.to_owned(),
                    semaphore: Some(semaphore.clone()),
                    keys: self.keys.clone(),
                },
                semaphore.clone(),
            )
        })
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        let mut keys = self.keys.lock().unwrap_or_else(PoisonError::into_inner);
        self.semaphore = None;
        if keys.get(&self.key).is_some_and(|semaphore| Arc::strong_count(semaphore) == 1) {
            keys.remove(&self.key);
        }
    }
}

#[derive(Clone, Copy)]
pub enum Work<'a> {
    /// With the name of the users' list.
    Hashing(&'a str),
    Matching,
}

/// Runs what takes processor time away from the threads that answer HAProxy.
pub struct Processor {
    lists: Shares,
    hashing: Shares,
    matching: Shares,
}

impl Default for Processor {
    fn default() -> Self {
        Self {
            lists: Shares::new(1, MAX_WAITING),
            hashing: Shares::new(4, MAX_WAITING),
            matching: Shares::new(2, 8 * MAX_WAITING),
        }
    }
}

impl Processor {
    pub async fn run<T: Send + 'static>(
        &self,
        kind: Work<'_>,
        tenant: &str,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Option<T> {
        let Work::Hashing(list) = kind else {
            let _turn = self.matching.turn(tenant).await?;
            return tokio::task::spawn_blocking(work).await.ok();
        };
        // One hash at a time for each list, so that a flood of guesses stalls no other.
        let turns =
            (self.lists.turn(&format!("{tenant}/{list}")).await?, self.hashing.turn(tenant).await?);
        let humbly = move || {
            // A thread of its own, since a priority once lowered cannot be raised.
            let thread = std::thread::Builder::new().spawn(move || {
                let _ = rustix::process::setpriority_process(Some(rustix::thread::gettid()), 10);
                (work(), turns).0
            });
            thread.ok()?.join().ok()
        };
        tokio::task::spawn_blocking(humbly).await.ok()?
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tenant_at_its_limit_leaves_the_others_their_share_and_no_key_outlives_its_use() {
        let shares = Shares::new(2, 0);
        let turns = [
            shares.turn_now("a"),
            shares.turn_now("a"),
            shares.turn_now("a"),
            shares.turn_now("b"),
        ];
        assert_eq!(turns.each_ref().map(Option::is_some), [true, true, false, true]);
        drop(turns);
        assert!(shares.keys.lock().unwrap().is_empty());
    }
}
