//! How the process's descriptors are divided, so that tenants cannot take those of probes and watches.

use hawser_haproxy::Capacity;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

/// For the watches, probes, the webhook, and HAProxy's connections to the agent.
const RESERVED_DESCRIPTORS: u64 = 256;
/// One namespace may take this fraction of what is shared.
const NAMESPACES: usize = 4;
const MOST_PER_NAMESPACE: usize = 1024;
/// Each flow takes one of the ephemeral ports, of which Linux has 28,232 unless it is told otherwise.
const MOST_FLOWS: usize = 16_384;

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
    /// The MiB of bodies that are kept for mirrors to backends.
    pub copied_bodies: Share,
    pub udp_flows: Share,
    /// Pods whose TLS we make, which take one descriptor each.
    pub tls_pods: Share,
    /// Connections to those pods, which take two descriptors each.
    pub tls_connections: Share,
}

impl Budget {
    /// First raises the soft limit on descriptors, which is 1,024 in many pods, to the hard one.
    pub fn take(capacity: &Capacity, relays_flows: bool) -> Self {
        let maximum = getrlimit(Resource::Nofile).maximum;
        let _ = setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum });
        Self::within(
            getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX),
            capacity,
            relays_flows,
        )
    }

    fn within(descriptors: u64, capacity: &Capacity, relays_flows: bool) -> Self {
        let spare = descriptors.saturating_sub(RESERVED_DESCRIPTORS).min(1 << 20) as usize;
        // UDP and TLS get a quarter between them, if anything can ask for them.
        let for_flows = if relays_flows { spare / 4 } else { 0 };
        let eighth = (spare - for_flows) / 8;
        let uploads = capacity.buffered_uploads as usize;
        // A relayed request that has stalled holds about an eighth as much memory as a held body.
        let relayed_by_memory =
            if capacity.memory.is_some() { (8 * uploads).max(512) } else { usize::MAX };
        // An idle flow holds about 4 KiB, most of it in the kernel.
        let udp_flows = (for_flows / 4).min(MOST_FLOWS).min(relayed_by_memory.saturating_mul(8));
        Self {
            // One more eighth is left for their idle connections.
            auth: Share::of(2 * eighth),
            side_requests: Share::of(eighth / 2),
            relayed: Share::of((2 * eighth).min(relayed_by_memory)),
            held_bodies: Share::of(uploads),
            copied_bodies: Share::of(uploads / 2),
            udp_flows: Share::without_ceiling(udp_flows),
            // One more eighth of the quarter is left for the UDP sockets that clients send to.
            tls_pods: Share::of(for_flows / 8),
            tls_connections: Share::of((for_flows / 4).min(relayed_by_memory)),
        }
    }
}

impl Share {
    fn of(total: usize) -> Self {
        Self::without_ceiling(total).at_most(MOST_PER_NAMESPACE)
    }

    fn without_ceiling(total: usize) -> Self {
        let total = total.max(NAMESPACES);
        Self { total, per_namespace: total / NAMESPACES }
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
        let Budget { auth, side_requests, relayed, udp_flows, tls_pods, tls_connections, .. } =
            Budget::within(limit, &capacity, true);
        let of_flows = udp_flows.total + tls_pods.total + 2 * tls_connections.total;
        let used = auth.total + 2 * side_requests.total + 2 * relayed.total + of_flows;
        assert!(
            used as u64 <= limit - RESERVED_DESCRIPTORS && auth.per_namespace < auth.total,
            "{limit}"
        );
    }
}
