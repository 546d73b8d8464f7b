//! Whether start-up waits for a watch that is forbidden.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

/// A right that was just granted takes a moment to count, so one 403 is not enough.
const REFUSALS_BEFORE_SKIPPING: u32 = 5;

pub enum Requirement {
    Required,
    Optional,
    /// For a namespace's Ingresses. If they stay forbidden, start-up skips the namespace.
    OrSkip(WatchedNamespace),
    /// For a namespace's other kinds, which are required unless the namespace is skipped.
    UnlessSkipped(WatchedNamespace),
}

/// Deleting a watched namespace takes away our rights there, which must not stop the others from
/// being served.
#[derive(Clone)]
pub struct WatchedNamespace {
    number: usize,
    total: usize,
    skipped: Arc<Mutex<BTreeSet<usize>>>,
}

impl WatchedNamespace {
    pub fn all(total: usize) -> impl Iterator<Item = Self> {
        let skipped = Arc::<Mutex<_>>::default();
        (0..total).map(move |number| Self { number, total, skipped: skipped.clone() })
    }

    /// The last namespace is never skipped, since a replica with nothing to serve should not be ready.
    fn try_to_skip(&self) {
        let mut skipped = self.skipped.lock().unwrap_or_else(PoisonError::into_inner);
        if skipped.len() + 1 < self.total {
            skipped.insert(self.number);
        }
    }

    fn is_skipped(&self) -> bool {
        self.skipped.lock().unwrap_or_else(PoisonError::into_inner).contains(&self.number)
    }
}

impl Requirement {
    /// Whether start-up goes on without a watch that has been forbidden this many times.
    pub fn is_waived(&self, refusals: u32) -> bool {
        match self {
            Self::Required => false,
            Self::Optional => true,
            Self::OrSkip(namespace) => {
                if refusals >= REFUSALS_BEFORE_SKIPPING {
                    namespace.try_to_skip();
                }
                namespace.is_skipped()
            }
            Self::UnlessSkipped(namespace) => namespace.is_skipped(),
        }
    }
}
