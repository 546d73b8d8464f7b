//! The policies that HAProxy may ask about, by digest.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::sync::{Arc, PoisonError, RwLock};
use std::time::{Duration, Instant};

use hawser_model::{Digest, HostId, Model, Policy, Shared, Touched};

/// A replaced worker answers one more request on each idle connection, by its old routes. So
/// a policy is kept for this much longer than such a connection.
const MARGIN: Duration = Duration::from_secs(15);
const MAX_RETIRED: usize = 20_000;

#[derive(Clone, Default)]
pub struct PolicyRegistry(Arc<RwLock<Registry>>);

#[derive(Default)]
struct Registry {
    /// Each policy, with the number of times that `of_hosts`, `replaced` and `retired` hold it.
    all: HashMap<Digest, (Shared<Policy>, usize)>,
    of_hosts: BTreeMap<HostId, Vec<Digest>>,
    /// Policies that have left the model, though HAProxy may not have heard of that yet.
    replaced: BTreeMap<HostId, Vec<Digest>>,
    /// Policies that HAProxy's routes no longer name, each with the time since when.
    retired: VecDeque<(Instant, Digest)>,
    keep_alive: Duration,
}

impl PolicyRegistry {
    /// Adds the policies of the touched hosts. Call it before HAProxy gets the model.
    pub fn expect(&self, model: &Model, touched: &Touched) {
        let registry = &mut *self.0.write().unwrap_or_else(PoisonError::into_inner);
        registry.keep_alive = model.settings.timeouts.keep_alive;
        for name in &touched.hosts {
            let routes = model.hosts.get(name).into_iter().flat_map(|host| host.all_routes());
            let asks = |policy: &&Shared<Policy>| needs_agent(policy);
            let policies =
                BTreeSet::from_iter(routes.filter_map(|route| route.policy.as_ref()).filter(asks));
            let digests = Vec::from_iter(policies.iter().map(|policy| policy.digest()));
            if registry.of_hosts.get(name).map_or(&[][..], Vec::as_slice) == digests {
                continue;
            }
            for policy in policies {
                let (_, holders) =
                    registry.all.entry(policy.digest()).or_insert_with(|| (policy.clone(), 0));
                *holders += 1;
            }
            let before = match digests.is_empty() {
                true => registry.of_hosts.remove(name),
                false => registry.of_hosts.insert(name.clone(), digests),
            };
            // Of several states since the last `confirm`, only the first is sure to be running.
            if registry.replaced.contains_key(name) {
                registry.retire(before.unwrap_or_default());
            } else {
                registry.replaced.insert(name.clone(), before.unwrap_or_default());
            }
        }
    }

    /// Begins to forget the policies that were replaced. Call it once HAProxy runs the model.
    pub fn confirm(&self) {
        let registry = &mut *self.0.write().unwrap_or_else(PoisonError::into_inner);
        let replaced = std::mem::take(&mut registry.replaced);
        registry.retire(replaced.into_values().flatten().collect());
    }

    pub(crate) fn get(&self, digest: Digest) -> Option<Shared<Policy>> {
        self.0
            .read()
            .unwrap_or_else(PoisonError::into_inner)
            .all
            .get(&digest)
            .map(|(policy, _)| policy.clone())
    }
}

impl Registry {
    fn retire(&mut self, digests: Vec<Digest>) {
        let now = Instant::now();
        self.retired.extend(digests.into_iter().map(|digest| (now, digest)));
        while let Some(&(since, digest)) = self.retired.front()
            && (self.retired.len() > MAX_RETIRED || now - since > self.keep_alive + MARGIN)
        {
            self.retired.pop_front();
            if let Some((_, holders)) = self.all.get_mut(&digest) {
                *holders -= 1;
                if *holders == 0 {
                    self.all.remove(&digest);
                }
            }
        }
    }
}

fn needs_agent(policy: &Policy) -> bool {
    let Policy {
        script,
        auth,
        mirror,
        error_pages,
        client_check: _,
        header_limit: _,
        header_room: _,
        body_limit: _,
        stream_body: _,
        cors: _,
        redirect_with_port: _,
        tls_backend: _,
        canary: _,
        fallback: _,
        limits: _,
        access: _,
        affinity: _,
        hashing: _,
        connect_timeout: _,
        idle_timeout: _,
        resend_any_method: _,
        close_backend_connection: _,
        replacements: _,
        throttle: _,
        unlogged: _,
    } = policy;
    script.is_some() || auth.is_some() || mirror.is_some() || error_pages.is_some()
}
