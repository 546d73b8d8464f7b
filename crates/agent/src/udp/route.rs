//! Where the datagrams that arrive at a socket go.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::Arc;

use hawser_model::{Backend, BackendId, HostId, HostName, Model, Name, Socket, Split, Target};

/// The default drops every datagram.
#[derive(Clone, Debug, Default)]
pub struct UdpRoute {
    /// The host that holds the route, if the socket is a Gateway's.
    pub host: Option<HostId>,
    /// Whose share the flows count against.
    pub namespace: Option<Name>,
    /// Each backend with its part of [`Split::WHOLE`]. What is left over is dropped.
    backends: BTreeMap<BackendId, (u32, Arc<Backend>)>,
}

impl UdpRoute {
    /// Returns `None` if the model does not use the socket.
    pub fn of(model: &Model, socket: &Socket) -> Option<Self> {
        if let Some(backend) = model.listeners.udp.get(&socket.port)
            && socket.address.is_none()
        {
            let namespace = Some(backend.service.namespace.clone());
            return Some(Self {
                namespace,
                ..Self::to_backends(model, vec![(Split::WHOLE, backend)])
            });
        }
        let id = model.listeners.gateways.get(socket)?.hosts.host(HostName::catch_all());
        let route = model.hosts.get(&id).and_then(|host| host.routes.first());
        let Some((_, route)) = route else {
            return Some(Self { host: Some(id), ..Self::default() });
        };
        let shares = match &route.target {
            Target::Backend(backend) => vec![(Split::WHOLE, backend)],
            Target::Split(split) => Vec::from_iter(
                split.shares.iter().filter_map(|(share, route)| Some((*share, route.backend()?))),
            ),
            _ => Vec::new(),
        };
        let namespace = route.origin.as_ref().map(|origin| origin.name.namespace.clone());
        Some(Self { host: Some(id), namespace, ..Self::to_backends(model, shares) })
    }

    fn to_backends(model: &Model, shares: Vec<(u32, &BackendId)>) -> Self {
        let mut route = Self::default();
        for (share, id) in shares {
            let pods = model.backends.get(id).cloned().unwrap_or_default();
            route.backends.entry(id.clone()).or_insert((0, pods)).0 += share;
        }
        route
    }

    pub fn backends(&self) -> impl Iterator<Item = &BackendId> {
        self.backends.keys()
    }

    pub fn has_same_owner(&self, other: &Self) -> bool {
        (&self.host, &self.namespace) == (&other.host, &other.namespace)
    }

    pub fn has_remote_pods(&self) -> bool {
        self.backends.values().any(|(_, it)| it.preferred().len() < it.servers().len())
    }

    pub fn has(&self, pod: &SocketAddr) -> bool {
        self.backends.values().any(|(_, backend)| backend.has(pod))
    }

    /// Draws a backend by weight, and then one of its pods.
    pub fn draw_pod(&self, is_unreachable: impl Fn(&SocketAddr) -> bool) -> Option<SocketAddr> {
        let mut drawn = fastrand::u32(..Split::WHOLE);
        for (share, backend) in self.backends.values() {
            match drawn.checked_sub(*share) {
                Some(rest) => drawn = rest,
                None => return draw_near(backend, is_unreachable),
            }
        }
        None
    }
}

/// A remote pod is drawn only while all the preferred ones are unreachable.
fn draw_near(
    backend: &Backend,
    is_unreachable: impl Fn(&SocketAddr) -> bool,
) -> Option<SocketAddr> {
    let drawn = *fastrand::choice(backend.preferred())?;
    if !is_unreachable(&drawn) {
        return Some(drawn);
    }
    let reachable = |pods: &[SocketAddr]| {
        fastrand::choice(Vec::from_iter(pods.iter().copied().filter(|pod| !is_unreachable(pod))))
    };
    reachable(backend.preferred()).or_else(|| reachable(backend.servers())).or(Some(drawn))
}

#[test]
fn a_remote_pod_is_drawn_only_when_no_near_one_is_reachable() {
    let pod = |port| SocketAddr::from(([192, 0, 2, 1], port));
    let backend = Backend::with_remote([(pod(1), false), (pod(2), false), (pod(3), true)]);
    for (unreachable, wanted) in [
        (vec![], vec![1, 2]),
        (vec![1], vec![2]),
        (vec![1, 2], vec![3]),
        (vec![1, 2, 3], vec![1, 2]),
    ] {
        let draw = |_| draw_near(&backend, |pod| unreachable.contains(&pod.port())).unwrap().port();
        let drawn = std::collections::BTreeSet::from_iter((0..200).map(draw));
        assert_eq!(Vec::from_iter(drawn), wanted, "{unreachable:?}");
    }
}

#[test]
fn pods_are_drawn_by_weight_and_an_invalid_backend_keeps_its_share() {
    let id = |name| {
        let service = hawser_model::QualifiedName::new("shop", name).unwrap();
        BackendId::new(service, "53".parse().unwrap())
    };
    let (a, b, empty) = (id("a"), id("b"), id("empty"));
    let pods: [SocketAddr; 2] = ["192.0.2.1:53", "192.0.2.2:53"].map(|it| it.parse().unwrap());
    let mut model = Model::default();
    for (id, pod) in [&a, &b].into_iter().zip(pods) {
        model.backends.insert(id.clone(), Arc::new(Backend::from_iter([pod])));
    }
    let shares = vec![(300_000, &a), (100_000, &b), (100_000, &empty), (300_000, &a)];
    let route = UdpRoute::to_backends(&model, shares);
    fastrand::seed(1);
    let drawn = Vec::from_iter((0..10_000).map(|_| route.draw_pod(|_| false)));
    for (pod, expected) in [(Some(pods[0]), 6000), (Some(pods[1]), 1000), (None, 3000)] {
        let count = drawn.iter().filter(|it| **it == pod).count();
        assert!(count.abs_diff(expected) < 250, "{pod:?}: {count}");
    }
}
