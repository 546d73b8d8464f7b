//! Limits on the rate of requests and on open connections.

use hawser_model::policy::{AccessRule, Limits, Rate};
use hawser_nginx::catalogue::annotations::*;

use super::builder::Builder;

use super::access::{all, share};

/// What ingress-nginx uses when `limit-burst-multiplier` is zero.
const DEFAULT_BURST_MULTIPLIER: u32 = 5;

impl Builder<'_, '_> {
    pub(super) fn limits(&self) -> Option<Box<Limits>> {
        let multiplier = self
            .get(LIMIT_BURST_MULTIPLIER)
            .filter(|it| *it > 0)
            .unwrap_or(DEFAULT_BURST_MULTIPLIER);
        let positive = |count: Option<u32>| count.filter(|count| *count > 0);
        let rate = |requests: u32| Rate { requests, burst: requests.saturating_mul(multiplier) };
        let (per_second, per_minute) =
            (positive(self.get(LIMIT_RPS)).map(rate), positive(self.get(LIMIT_RPM)).map(rate));
        let connections = positive(self.get(LIMIT_CONNECTIONS));
        (per_second.is_some() || per_minute.is_some() || connections.is_some()).then(|| {
            let exempt =
                self.get(LIMIT_ALLOWLIST).or_else(|| self.get(LIMIT_WHITELIST)).unwrap_or_default();
            Box::new(Limits {
                per_second,
                per_minute,
                connections,
                exempt: share(all(exempt, AccessRule::Allow)),
            })
        })
    }
}
