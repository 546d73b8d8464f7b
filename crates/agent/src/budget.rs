//! How the process's descriptors are divided, so that tenants cannot take those of probes and watches.

use hawser_haproxy::Capacity;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

/// For the watches, probes, the webhook, and HAProxy's connections to the agent.
const RESERVED_DESCRIPTORS: u64 = 256;
/// One namespace may take this fraction of what is shared.
const NAMESPACES: usize = 4;
const MOST_PER_NAMESPACE: usize = 1024;

#[derive(Clone, Copy)]
pub struct Share {
    pub total: usize,
    pub per_namespace: usize,
}

#[derive(Clone, Copy)]
pub struct Budget {
    /// Requests that are open to auth services.
    pub auth: Share,
    /// The same for mirrors. As many again are left for the requests that the rules find spare room for.
    pub side_requests: Share,
    /// Requests in the relay, which take two descriptors each.
    pub relayed: Share,
    /// The MiB of relayed bodies that are held.
    pub held_bodies: Share,
}

impl Budget {
    /// First raises the soft limit on descriptors, which is 1,024 in many pods, to the hard one.
    pub fn take(capacity: &Capacity) -> Self {
        let maximum = getrlimit(Resource::Nofile).maximum;
        let _ = setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum });
        Self::within(getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX), capacity)
    }

    fn within(descriptors: u64, capacity: &Capacity) -> Self {
        let eighth = descriptors.saturating_sub(RESERVED_DESCRIPTORS).min(1 << 20) as usize / 8;
        let uploads = capacity.buffered_uploads as usize;
        // A relayed request that has stalled holds about an eighth as much memory as a held body.
        let relayed_by_memory =
            if capacity.memory.is_some() { (8 * uploads).max(512) } else { usize::MAX };
        Self {
            // One more eighth is left for their idle connections.
            auth: Share::of(2 * eighth),
            side_requests: Share::of(eighth / 2),
            relayed: Share::of((2 * eighth).min(relayed_by_memory)),
            held_bodies: Share::of(uploads),
        }
    }
}

impl Share {
    fn of(total: usize) -> Self {
        let total = total.max(NAMESPACES);
        Self { total, per_namespace: (total / NAMESPACES).min(MOST_PER_NAMESPACE) }
    }

    pub fn at_most(self, per_namespace: usize) -> Self {
        Self { per_namespace: self.per_namespace.min(per_namespace), ..self }
    }
}

#[test]
fn the_shares_fit_beside_the_reserve_at_any_limit() {
    let capacity = Capacity {
        threads: 1,
        connections: 1,
        buffered_uploads: 256,
        memory: None,
        descriptors: None,
    };
    for limit in [512, 1024, 20_000, u64::MAX] {
        let Budget { auth, side_requests, relayed, .. } = Budget::within(limit, &capacity);
        let used = auth.total + 2 * side_requests.total + 2 * relayed.total;
        assert!(
            used as u64 <= limit - RESERVED_DESCRIPTORS && auth.per_namespace < auth.total,
            "{limit}"
        );
    }
}
