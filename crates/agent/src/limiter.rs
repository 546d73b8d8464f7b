//! Limits how much each tenant may do at once.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use crate::budget::Share;

const MAX_WAIT: Duration = Duration::from_secs(10);

/// A semaphore for each key, with a bounded queue.
pub struct Limiter {
    running: usize,
    waiting: usize,
    keys: Arc<Mutex<HashMap<String, Arc<Semaphore>>>>,
    /// For all keys together.
    total: Arc<Semaphore>,
}

pub struct Permit {
    _of_key: OwnedSemaphorePermit,
    _of_total: OwnedSemaphorePermit,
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
        Self::of_share(Share { total: Semaphore::MAX_PERMITS, per_namespace: running }, waiting)
    }

    /// For namespaces as keys.
    pub fn of_share(share: Share, waiting: usize) -> Self {
        let total = Arc::new(Semaphore::new(share.total));
        Self { running: share.per_namespace, waiting, keys: Arc::default(), total }
    }

    /// Returns `None` when the queue is full, or after [`MAX_WAIT`].
    pub async fn acquire(&self, key: &str) -> Option<Permit> {
        let (slot, semaphore) = self.join(key)?;
        let acquire = async {
            let _of_key = semaphore.acquire_owned().await.ok()?;
            Some(Permit {
                _of_key,
                _of_total: self.total.clone().acquire_owned().await.ok()?,
                _slot: slot,
            })
        };
        timeout(MAX_WAIT, acquire).await.ok()?
    }

    pub fn try_acquire(&self, key: &str) -> Option<Permit> {
        let (slot, semaphore) = self.join(key)?;
        let _of_key = semaphore.try_acquire_owned().ok()?;
        Some(Permit {
            _of_key,
            _of_total: self.total.clone().try_acquire_owned().ok()?,
            _slot: slot,
        })
    }

    fn join(&self, key: &str) -> Option<(QueueSlot, Arc<Semaphore>)> {
        let mut keys = self.keys.lock().unwrap_or_else(PoisonError::into_inner);
        let semaphore =
            keys.entry(key.to_owned()).or_insert_with(|| Arc::new(Semaphore::new(self.running)));
        // One reference is the map's, and each caller holds two.
        let callers = (Arc::strong_count(semaphore) - 1) / 2;
        (callers < self.running + self.waiting).then(|| {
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
