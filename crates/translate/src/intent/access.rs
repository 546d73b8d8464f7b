//! Source ranges, limits and CORS.

use hawser_model::policy::{Access, Cors, Limits, Rate, Verdict};
use hawser_model::{HeaderName, IpNet, Shared};

use super::Builder;
use crate::snippet::Snippet;
use crate::table::annotations::*;

pub fn share(rules: Vec<(IpNet, Verdict)>) -> Option<Shared<Access>> {
    (!rules.is_empty()).then(|| Shared::new(Access::first_match(rules)))
}

fn all(networks: impl IntoIterator<Item = IpNet>, verdict: Verdict) -> Vec<(IpNet, Verdict)> {
    networks.into_iter().map(|network| (network, verdict)).collect()
}

impl Builder<'_, '_> {
    pub(super) fn access(&self, snippet: &Snippet) -> Option<Shared<Access>> {
        let mut rules = all(self.get(DENYLIST_SOURCE_RANGE).unwrap_or_default(), Verdict::Deny);
        if let Some(allowed) =
            self.get(ALLOWLIST_SOURCE_RANGE).or_else(|| self.get(WHITELIST_SOURCE_RANGE))
        {
            rules.extend(all(allowed, Verdict::Allow));
            rules.extend(all(Access::everyone(), Verdict::Deny));
        }
        rules.extend(snippet.access.iter().chain(&self.globals.location.access));
        share(rules)
    }

    pub(super) fn limits(&self) -> Option<Box<Limits>> {
        let multiplier = self.get(LIMIT_BURST_MULTIPLIER).filter(|it| *it > 0).unwrap_or(5);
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
                exempt: share(all(exempt, Verdict::Allow)),
            })
        })
    }

    pub(super) fn cors(&self) -> Option<Shared<Cors>> {
        let headers = [
            (
                "access-control-allow-credentials",
                self.is(CORS_ALLOW_CREDENTIALS).then(|| "true".parse().ok()).flatten(),
            ),
            ("access-control-allow-methods", self.get(CORS_ALLOW_METHODS)),
            ("access-control-allow-headers", self.get(CORS_ALLOW_HEADERS)),
            ("access-control-expose-headers", self.get(CORS_EXPOSE_HEADERS)),
            (
                "access-control-max-age",
                self.get(CORS_MAX_AGE).and_then(|age| age.as_secs().to_string().parse().ok()),
            ),
        ];
        let headers =
            headers.into_iter().filter_map(|(name, value)| Some((HeaderName::known(name), value?)));
        self.is(ENABLE_CORS).then(|| {
            Shared::new(Cors {
                origins: self.get(CORS_ALLOW_ORIGIN).flatten(),
                headers: headers.collect(),
            })
        })
    }
}
