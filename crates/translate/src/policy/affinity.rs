//! Keeping a client, or a key, with one pod.

use hawser_model::policy::{Affinity, HashKey, Hashing};
use hawser_model::script::{Edit, Step, Variable};
use hawser_nginx::catalogue::annotations::*;

use super::builder::Builder;

impl Builder<'_, '_> {
    pub(super) fn affinity(&self) -> Option<Box<Affinity>> {
        self.get(AFFINITY).filter(|by_cookie| *by_cookie)?;
        let same_site = self.get(SESSION_COOKIE_SAMESITE);
        let is_conditional =
            same_site == Some("None") && self.is(SESSION_COOKIE_CONDITIONAL_SAMESITE_NONE);
        let attributes = [
            self.get(SESSION_COOKIE_PATH).map(|path| format!("; Path={path}")),
            self.get(SESSION_COOKIE_DOMAIN).map(|domain| format!("; Domain={domain}")),
            self.get(SESSION_COOKIE_MAX_AGE).map(|age| format!("; Max-Age={}", age.as_secs())),
            Some("; HttpOnly".to_owned()),
            same_site.filter(|_| !is_conditional).map(|value| format!("; SameSite={value}")),
        ];
        Some(Box::new(Affinity {
            cookie: self.get(SESSION_COOKIE_NAME)?,
            attributes: String::from_iter(attributes.into_iter().flatten()).parse().ok()?,
            expires: self.get(SESSION_COOKIE_EXPIRES),
            always_secure: self.is(SESSION_COOKIE_SECURE),
            same_site_none_where_understood: is_conditional,
            sticky_canary: self.is(AFFINITY_CANARY_BEHAVIOR),
        }))
    }

    pub(super) fn hashing(&self) -> Option<Hashing> {
        let key = match self.get(UPSTREAM_HASH_BY)? {
            text if text == Variable::Target.into() => HashKey::Target,
            text if text == Variable::Client.into() => HashKey::Client,
            _ => HashKey::FromScript,
        };
        let size =
            self.get(UPSTREAM_HASH_BY_SUBSET_SIZE).filter(|_| self.is(UPSTREAM_HASH_BY_SUBSET));
        Some(Hashing { key, spread: size.unwrap_or(1) })
    }

    pub(super) fn hash_step(&self, hashing: Option<Hashing>) -> Option<Step> {
        hashing.filter(|hashing| hashing.key == HashKey::FromScript)?;
        Some(Step::always(Edit::HashBy(self.get(UPSTREAM_HASH_BY)?)))
    }
}
