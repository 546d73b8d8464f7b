//! Keeps each namespace's servers within a limit, since each takes some 5 kB of the proxy's memory.
//!
//! A namespace that is over the limit loses no route. Its largest backends are cut to one size, the
//! highest at which all of them fit.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use hawser_model::{Backend, BackendId, Name};

#[derive(Default)]
pub struct ServerLimit(BTreeMap<Name, Namespace>);

#[derive(Default)]
struct Namespace {
    /// How many servers each backend would have without the limit, and their sum.
    wanted: BTreeMap<BackendId, usize>,
    total: usize,
    /// The size that larger backends are cut to.
    cap: Option<usize>,
}

impl ServerLimit {
    /// Notes how many servers a backend wants. `None` means that it is no longer used.
    pub fn set_wanted(&mut self, id: &BackendId, servers: Option<usize>) {
        let namespace = self.0.entry(id.service.namespace.clone()).or_default();
        let before = match servers {
            Some(servers) => namespace.wanted.insert(id.clone(), servers),
            None => namespace.wanted.remove(id),
        };
        namespace.total = namespace.total + servers.unwrap_or(0) - before.unwrap_or(0);
        if namespace.wanted.is_empty() {
            self.0.remove(&id.service.namespace);
        }
    }

    pub fn namespaces(&self) -> impl Iterator<Item = &Name> {
        self.0.keys()
    }

    /// Works out a namespace's cap afresh, and returns the backends that this changes.
    pub fn rebalance(&mut self, name: &Name, limit: usize) -> Vec<BackendId> {
        let Some(namespace) = self.0.get_mut(name) else { return Vec::new() };
        let cap = (namespace.total > limit).then(|| highest_cap(namespace.wanted.values(), limit));
        let before = std::mem::replace(&mut namespace.cap, cap);
        if before == cap {
            return Vec::new();
        }
        let lowest = before.into_iter().chain(cap).min().unwrap_or_default();
        let affected = namespace.wanted.iter().filter(|(_, wanted)| **wanted > lowest);
        affected.map(|(id, _)| id.clone()).collect()
    }

    /// Returns `None` if the backend may keep all its servers. Remote ones are cut first.
    pub fn cut(&self, id: &BackendId, backend: &Backend) -> Option<Backend> {
        let cap =
            self.0.get(&id.service.namespace)?.cap.filter(|cap| *cap < backend.servers().len())?;
        // By a hash, each port uses other pods, and a pod that comes or goes displaces at most one.
        let hasher = BuildHasherDefault::<DefaultHasher>::default();
        let mut servers = backend.servers().to_vec();
        servers.sort_by_cached_key(|it| (backend.is_remote(it), hasher.hash_one((&id.port, it))));
        let kept = servers.into_iter().take(cap);
        Some(Backend::with_remote(kept.map(|server| (server, backend.is_remote(&server)))))
    }
}

/// Every backend keeps at least one server.
fn highest_cap<'a>(wanted: impl Iterator<Item = &'a usize>, limit: usize) -> usize {
    let mut sizes = Vec::from_iter(wanted.copied());
    sizes.sort_unstable();
    let mut left = limit;
    for (done, size) in sizes.iter().enumerate() {
        let even_share = left / (sizes.len() - done);
        if *size > even_share {
            return even_share.max(1);
        }
        left -= size;
    }
    usize::MAX
}

#[test]
fn small_backends_stay_whole_and_the_large_ones_share_the_rest() {
    for (sizes, limit, cap) in
        [(vec![2, 100, 100], 50, 24), (vec![1000; 100], 20_000, 200), (vec![5; 9], 3, 1)]
    {
        assert_eq!(highest_cap(sizes.iter(), limit), cap);
    }
}
