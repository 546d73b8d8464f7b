//! Source ranges.

use hawser_model::policy::{Access, AccessRule};
use hawser_model::{IpNet, Shared};
use hawser_nginx::catalogue::annotations::*;
use hawser_nginx::snippet::Snippet;

use super::builder::Builder;

pub fn share(rules: Vec<(IpNet, AccessRule)>) -> Option<Shared<Access>> {
    (!rules.is_empty()).then(|| Shared::new(Access::first_match(rules)))
}

pub fn all(
    networks: impl IntoIterator<Item = IpNet>,
    verdict: AccessRule,
) -> Vec<(IpNet, AccessRule)> {
    networks.into_iter().map(|network| (network, verdict)).collect()
}

impl Builder<'_, '_> {
    pub(super) fn access(&self, snippet: &Snippet) -> Option<Shared<Access>> {
        let mut rules = all(self.get(DENYLIST_SOURCE_RANGE).unwrap_or_default(), AccessRule::Deny);
        if let Some(allowed) =
            self.get(ALLOWLIST_SOURCE_RANGE).or_else(|| self.get(WHITELIST_SOURCE_RANGE))
        {
            rules.extend(all(allowed, AccessRule::Allow));
            rules.extend(all(Access::everyone(), AccessRule::Deny));
        }
        rules.extend(snippet.access.iter().chain(&self.config.location.access));
        share(rules)
    }
}
