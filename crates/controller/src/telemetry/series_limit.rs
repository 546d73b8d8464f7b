//! Bounds the series that traffic creates. Applications choose their statuses and clients their
//! methods, so either could otherwise make a scrape of any size.

use std::collections::HashMap;
use std::fmt;

use tracing::warn;

pub const DEFAULT_PER_NAMESPACE: usize = 100_000;
/// How many statuses a route has series for, or how many pairs of method and status.
pub(super) const MAX_PER_ROUTE: usize = 40;
/// Once all namespaces together hold this many full shares, only small ones may still grow.
const SHARES_IN_ALL: usize = 5;
/// A namespace is small while it holds no more than this part of its share.
const SMALL_PART: usize = 50;
/// A series counts once more for each so many bytes of its route's labels.
const LABEL_BYTES: usize = 256;

/// The value of the label `status`.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Status {
    Exact(u16),
    /// Shown as `5xx`, so that the usual patterns for errors still match.
    Class(u16),
}

impl Status {
    pub fn class_of(status: u16) -> Self {
        Self::Class((status / 100).min(9))
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exact(status) => write!(f, "{status}"),
            Self::Class(hundreds) => write!(f, "{hundreds}xx"),
        }
    }
}

/// What one series costs, if its route's labels have this many bytes.
pub(super) fn weight(label_bytes: usize) -> usize {
    1 + label_bytes / LABEL_BYTES
}

/// How many series of one set of metrics each namespace holds.
pub(super) struct Shares {
    pub per_namespace: usize,
    namespaces: HashMap<Box<str>, Share>,
    total: usize,
}

#[derive(Default)]
struct Share {
    used: usize,
    has_refused: bool,
}

impl Default for Shares {
    fn default() -> Self {
        Self { per_namespace: DEFAULT_PER_NAMESPACE, namespaces: HashMap::new(), total: 0 }
    }
}

impl Shares {
    pub fn take(&mut self, namespace: &str, series: usize) -> bool {
        let share = self.namespaces.entry(namespace.into()).or_default();
        let is_crowded = self.total + series > self.per_namespace.saturating_mul(SHARES_IN_ALL);
        let limit = if is_crowded { self.per_namespace / SMALL_PART } else { self.per_namespace };
        if share.used + series <= limit {
            share.used += series;
            self.total += series;
            return true;
        }
        if !share.has_refused {
            share.has_refused = true;
            warn!(
                "namespace {namespace} has used its share of metric series, so its further requests \
                 are counted with fewer labels; raise --max-series-per-namespace to keep them apart"
            );
        }
        false
    }

    pub fn give_back(&mut self, namespace: &str, series: usize) {
        if let Some(share) = self.namespaces.get_mut(namespace) {
            share.used = share.used.saturating_sub(series);
            self.total = self.total.saturating_sub(series);
        }
    }

    /// Call it once the namespace has no series left.
    pub fn forget(&mut self, namespace: &str) {
        self.namespaces.remove(namespace);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn full_namespaces_leave_a_small_share_to_every_other_and_what_is_given_back_counts() {
        let mut shares = Shares { per_namespace: 1000, ..Shares::default() };
        let mut fill = |namespace| (0..2000).filter(|_| shares.take(namespace, 1)).count();
        let taken = ["a", "b", "c", "d", "e", "f", "g"].map(&mut fill);
        assert_eq!(taken, [1000, 1000, 1000, 1000, 1000, 20, 20]);
        shares.give_back("a", 1000);
        assert!(shares.take("f", 900));
        assert!(!shares.take("b", 1));
    }
}
