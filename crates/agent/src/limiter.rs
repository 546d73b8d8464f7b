//! Limits how much each tenant may do at once.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

const MAX_WAIT: Duration = Duration::from_secs(10);

/// A semaphore for each key, with a bounded queue.
pub struct Limiter {
    running: usize,
    waiting: usize,
    keys: Arc<Mutex<HashMap<String, Arc<Semaphore>>>>,
}

pub struct Permit {
    _permit: OwnedSemaphorePermit,
    _slot: QueueSlot,
}

/// Counts someone who runs or waits under a key. The key is forgotten with its last slot.
struct QueueSlot {
    key: String,
    semaphore: Option<Arc<Semaphore>>,
    keys: Arc<Mutex<HashMap<String, Arc<Semaphore>>>>,
}

impl Limiter {
    /// Under one key, `running` may go on at once, and `waiting` more may wait.
    pub fn new(running: usize, waiting: usize) -> Self {
        Self { running, waiting, keys: Arc::default() }
    }

    /// Returns `None` when the queue is full, or after [`MAX_WAIT`].
    pub async fn acquire(&self, key: &str) -> Option<Permit> {
        let (slot, semaphore) = self.join(key)?;
        Some(Permit {
            _permit: timeout(MAX_WAIT, semaphore.acquire_owned()).await.ok()?.ok()?,
            _slot: slot,
        })
    }

    pub fn try_acquire(&self, key: &str) -> Option<Permit> {
        let (slot, semaphore) = self.join(key)?;
        Some(Permit { _permit: semaphore.try_acquire_owned().ok()?, _slot: slot })
    }

    fn join(&self, key: &str) -> Option<(QueueSlot, Arc<Semaphore>)> {
        let mut keys = self.keys.lock().unwrap_or_else(PoisonError::into_inner);
        let semaphore =
            keys.entry(key.to_owned()).or_insert_with(|| Arc::new(Semaphore::new(self.running)));
        // The map holds the semaphore once, and everyone under the key holds it twice.
        (Arc::strong_count(semaphore) / 2 < self.running + self.waiting).then(|| {
            (
                QueueSlot {
                    key: key.to_owned(),
                    semaphore: Some(semaphore.clone()),
                    keys: self.keys.clone(),
                },
                semaphore.clone(),
            )
        })
    }
}

impl Drop for QueueSlot {
    fn drop(&mut self) {
        let mut keys = self.keys.lock().unwrap_or_else(PoisonError::into_inner);
        self.semaphore = None;
        if keys.get(&self.key).is_some_and(|semaphore| Arc::strong_count(semaphore) == 1) {
            keys.remove(&self.key);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tenant_at_its_limit_leaves_the_others_their_share_and_no_key_outlives_its_use() {
        let limiter = Limiter::new(2, 0);
        let permits = [
            limiter.try_acquire("a"),
            limiter.try_acquire("a"),
            limiter.try_acquire("a"),
            limiter.try_acquire("b"),
        ];
        assert_eq!(permits.each_ref().map(Option::is_some), [true, true, false, true]);
        drop(permits);
        assert!(limiter.keys.lock().unwrap().is_empty());
    }
}
