//! When a failed request goes to another pod.

use hawser_model::{Policy, Retry, RetryOn};
use hawser_nginx::catalogue::annotations::*;
use hawser_nginx::catalogue::settings::RETRY_NON_IDEMPOTENT;

use super::builder::Builder;

impl Builder<'_, '_> {
    pub(super) fn resends_any_method(&self) -> bool {
        self.config.values.is(RETRY_NON_IDEMPOTENT)
            || self.get(PROXY_NEXT_UPSTREAM).is_some_and(|causes| causes.any_method)
    }

    pub(super) fn retry(&self, policy: &Policy) -> Retry {
        match self.get(PROXY_NEXT_UPSTREAM).and_then(|causes| causes.on) {
            Some(on) => Retry::new(on, self.tries(policy)),
            None => Retry::new(RetryOn::NoResponse, 1),
        }
    }

    /// Zero means no limit in both annotations.
    fn tries(&self, policy: &Policy) -> u32 {
        let by_count =
            self.get(PROXY_NEXT_UPSTREAM_TRIES).filter(|tries| *tries > 0).unwrap_or(u32::MAX);
        let Some(deadline) = self.get(PROXY_NEXT_UPSTREAM_TIMEOUT).filter(|time| !time.is_zero())
        else {
            return by_count;
        };
        // HAProxy has no deadline for retries, so it becomes the number of tries that would start in time.
        let global = self.config.settings.timeouts;
        let connect = policy.connect_timeout.unwrap_or(global.connect);
        let each_try = connect.min(policy.idle_timeout.unwrap_or(global.backend));
        by_count.min(deadline.div_duration_f64(each_try).ceil() as u32)
    }
}
