//! Keeps a task for each UDP socket of the model, and tells it when its route changes.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

use hawser_model::{BackendId, HostId, Model, Socket, SocketProtocol, Touched};
use tokio::runtime::Handle;
use tokio::sync::{mpsc, watch};
use tokio::time::sleep;
use tracing::{info, warn};

use super::flows::Flows;
use super::listener::Listener;
use super::metrics::UdpMetrics;
use super::route::UdpRoute;
use crate::budget::Share;
use crate::limiter::Limiter;

const BIND_INTERVAL: Duration = Duration::from_millis(250);
/// The first tries may fail only because the socket's last task has yet to close it.
const TRIES_BEFORE_REPORT: u64 = 4;

pub struct UdpRelay {
    runtime: Handle,
    binder: Binder,
    failures: mpsc::Receiver<(Socket, String)>,
    sockets: BTreeMap<Socket, watch::Sender<UdpRoute>>,
    /// The sockets whose routes were made from each part of the model.
    readers: HashMap<Part, BTreeSet<Socket>>,
}

#[derive(PartialEq, Eq, Hash)]
enum Part {
    Host(HostId),
    Backend(BackendId),
}

/// What each socket's task starts with.
#[derive(Clone)]
struct Binder {
    has_ipv6: bool,
    limiter: Arc<Limiter>,
    metrics: UdpMetrics,
    failures: mpsc::Sender<(Socket, String)>,
}

impl UdpRelay {
    pub(crate) fn new(runtime: Handle, flows: Share, has_ipv6: bool, metrics: UdpMetrics) -> Self {
        let (sender, failures) = mpsc::channel(64);
        let limiter = Arc::new(Limiter::of_share(flows, 0));
        let binder = Binder { has_ipv6, limiter, metrics, failures: sender };
        Self { runtime, binder, failures, sockets: BTreeMap::new(), readers: HashMap::new() }
    }

    pub fn follow(&mut self, model: &Model, touched: &Touched) {
        let is_udp = |socket: &&Socket| socket.protocol == SocketProtocol::Udp;
        let mut changed = BTreeSet::from_iter(touched.sockets.iter().filter(is_udp).copied());
        if !self.readers.is_empty() {
            let hosts = touched.hosts.iter().cloned().map(Part::Host);
            let parts = hosts.chain(touched.backends.iter().cloned().map(Part::Backend));
            changed.extend(parts.filter_map(|part| self.readers.get(&part)).flatten());
        }
        for socket in changed {
            self.set(socket, UdpRoute::of(model, &socket));
        }
    }

    /// Waits for a socket that cannot be bound, and gives the cause. Safe to cancel.
    pub async fn next_failure(&mut self) -> Option<(Socket, String)> {
        self.failures.recv().await
    }

    /// `None` closes the socket.
    fn set(&mut self, socket: Socket, route: Option<UdpRoute>) {
        let sender = self.sockets.remove(&socket);
        for part in sender.iter().flat_map(|sender| parts(&sender.borrow())) {
            let readers = self.readers.get_mut(&part);
            if readers.is_some_and(|readers| readers.remove(&socket) && readers.is_empty()) {
                self.readers.remove(&part);
            }
        }
        let Some(route) = route else { return };
        for part in parts(&route) {
            self.readers.entry(part).or_default().insert(socket);
        }
        let sender = match sender {
            Some(sender) => {
                sender.send_replace(route);
                sender
            }
            None => {
                let (sender, routes) = watch::channel(route);
                self.runtime.spawn(self.binder.clone().bind_and_serve(socket, routes));
                sender
            }
        };
        self.sockets.insert(socket, sender);
    }
}

fn parts(route: &UdpRoute) -> Vec<Part> {
    let backends = route.backends().cloned().map(Part::Backend);
    backends.chain(route.host.clone().map(Part::Host)).collect()
}

impl Binder {
    async fn bind_and_serve(self, socket: Socket, routes: watch::Receiver<UdpRoute>) {
        let mut tries = 0;
        let listener = loop {
            if routes.has_changed().is_err() {
                return;
            }
            tries += 1;
            match Listener::bind(&socket, self.has_ipv6) {
                Ok(listener) => break listener,
                Err(error) if tries == TRIES_BEFORE_REPORT => {
                    warn!(%socket, "cannot listen on UDP port {}: {error}", socket.port);
                    let _ = self.failures.send((socket, error.to_string())).await;
                }
                Err(_) => sleep(BIND_INTERVAL).await,
            }
        };
        if tries > TRIES_BEFORE_REPORT {
            info!(%socket, "listening on UDP port {} after all", socket.port);
        }
        Flows::new(listener, self.limiter, self.metrics).serve(routes).await;
    }
}
