//! Whether start-up waits for a watch that is forbidden.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

/// A right that was just granted takes a moment to count.
const REFUSALS_BEFORE_LOST: u32 = 5;

pub enum Need {
    Required,
    Optional,
    /// Of a namespace's Ingresses. If they stay forbidden, the namespace is lost.
    Deciding(Namespace),
    UnlessLost(Namespace),
}

/// One of those that are watched. Its deletion takes our rights there, and must not stop the others.
#[derive(Clone)]
pub struct Namespace {
    number: usize,
    total: usize,
    lost: Arc<Mutex<BTreeSet<usize>>>,
}

impl Namespace {
    pub fn all(total: usize) -> impl Iterator<Item = Self> {
        let lost = Arc::<Mutex<_>>::default();
        (0..total).map(move |number| Self { number, total, lost: lost.clone() })
    }

    /// The last one never is, since a replica with nothing to serve should not be ready.
    fn is_lost(&self, give_up: bool) -> bool {
        let mut lost = self.lost.lock().unwrap_or_else(PoisonError::into_inner);
        if give_up && lost.len() + 1 < self.total {
            lost.insert(self.number);
        }
        lost.contains(&self.number)
    }
}

impl Need {
    pub fn is_waived(&self, refusals: u32) -> bool {
        match self {
            Self::Required => false,
            Self::Optional => true,
            Self::Deciding(namespace) => namespace.is_lost(refusals >= REFUSALS_BEFORE_LOST),
            Self::UnlessLost(namespace) => namespace.is_lost(false),
        }
    }
}
