use std::time::Duration;

use hawser_model::policy::BasicAuth;
use hawser_model::script::{Effects, Status};
use hawser_model::{Digest, HeaderName, Request};
use moka::sync::Cache;

use crate::cpu_pool::{CpuPool, Work};
use crate::hashes;

const MAX_REMEMBERED: u64 = 10_000;
pub const REMEMBERED_FOR: Duration = Duration::from_secs(300);
/// The slow hashes take longer with each byte.
const MAX_PASSWORD_BYTES: usize = 256;

/// Remembers good passwords, so that a page of a hundred requests costs one slow hash.
pub struct PasswordChecker(Cache<Digest, ()>);

impl Default for PasswordChecker {
    fn default() -> Self {
        Self(Cache::builder().max_capacity(MAX_REMEMBERED).time_to_live(REMEMBERED_FOR).build())
    }
}

impl PasswordChecker {
    /// Whether the request has a right password. Returns `None` when too many requests are waiting
    /// to be hashed.
    pub async fn admits(
        &self,
        basic: &BasicAuth,
        request: &Request,
        tenant: &str,
        cpu: &CpuPool,
    ) -> Option<bool> {
        let Some((user, password)) =
            request.credentials().filter(|(_, password)| password.len() <= MAX_PASSWORD_BYTES)
        else {
            return Some(false);
        };
        let Some(hash) = basic.users.0.get(&user).cloned() else { return Some(false) };
        // The hash is part of it, so a changed Secret applies at once.
        let key = Digest::of(&(&hash, &password));
        if self.0.get(&key).is_some() {
            return Some(true);
        }
        let remembered = self.0.clone();
        let check = move || {
            // Another request may have proved the password while this one waited.
            let is_right = remembered.contains_key(&key) || hashes::verify(&password, &hash);
            if is_right {
                remembered.insert(key, ());
            }
            is_right
        };
        cpu.run(Work::Hashing(&basic.users.digest().to_string()), tenant, check).await
    }
}

pub fn challenge(basic: &BasicAuth) -> Effects {
    let realm = basic.realm.as_str().replace('\\', "\\\\").replace('"', "\\\"");
    let mut effects = Effects::answering(Status::UNAUTHORIZED);
    effects
        .response
        .put(&HeaderName::known("www-authenticate"), format!("Basic realm=\"{realm}\"").into());
    effects
}
