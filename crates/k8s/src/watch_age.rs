//! How long ago each watch last heard from the API server.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::{Duration, Instant};

/// The ages of all running watches. Clones share them.
#[derive(Clone, Default)]
pub struct WatchAges(Arc<Mutex<Vec<Watch>>>);

struct Watch {
    resource: String,
    /// Empty for a watch of all namespaces.
    namespace: String,
    /// Weak, so that a watch that has ended is no longer reported.
    last_heard: Weak<Mutex<Heard>>,
}

/// An error that comes this soon after a watch opened means that the watch never ran.
const REFUSED_WITHIN: Duration = Duration::from_secs(5);

struct Heard {
    at: Instant,
    /// The time before, while the only news since then is that a watch has opened.
    before_opening: Option<Instant>,
}

/// Held by one watch, which resets it whenever it hears from the API server.
#[derive(Clone)]
pub(crate) struct WatchClock(Arc<Mutex<Heard>>);

impl WatchClock {
    pub fn reset(&self) {
        *lock(&self.0) = Heard { at: Instant::now(), before_opening: None };
    }

    pub fn note_opening(&self) {
        let mut heard = lock(&self.0);
        *heard = Heard { at: Instant::now(), before_opening: Some(heard.at) };
    }

    /// The API server refuses a version inside the stream, after it has answered 200.
    pub fn note_refusal(&self) {
        let mut heard = lock(&self.0);
        if let Some(before) = heard.before_opening.take()
            && heard.at.elapsed() < REFUSED_WITHIN
        {
            heard.at = before;
        }
    }
}

impl WatchAges {
    pub(crate) fn add(&self, resource: &str, namespace: Option<&str>) -> WatchClock {
        let last_heard = Arc::new(Mutex::new(Heard { at: Instant::now(), before_opening: None }));
        let mut watches = lock(&self.0);
        watches.retain(|watch| watch.last_heard.strong_count() > 0);
        watches.push(Watch {
            resource: resource.to_owned(),
            namespace: namespace.unwrap_or_default().to_owned(),
            last_heard: Arc::downgrade(&last_heard),
        });
        WatchClock(last_heard)
    }

    /// The age of the stalest watch for each resource and namespace.
    pub fn stalest(&self) -> BTreeMap<(String, String), Duration> {
        let mut ages = BTreeMap::new();
        for watch in lock(&self.0).iter() {
            let Some(last_heard) = watch.last_heard.upgrade() else { continue };
            let key = (watch.resource.clone(), watch.namespace.clone());
            let stalest = ages.entry(key).or_insert(Duration::ZERO);
            *stalest = lock(&last_heard).at.elapsed().max(*stalest);
        }
        ages
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
