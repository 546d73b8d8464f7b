//! The flows of one socket, and the datagrams that pass through them.

use std::cell::RefCell;
use std::collections::HashMap;
use std::io;
use std::net::SocketAddr;
use std::os::fd::AsRawFd;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use hawser_model::Name;
use lru::LruCache;
use nix::sys::socket::{MsgFlags, recv};
use prometheus::IntGauge;
use socket2::{Domain, SockRef, Type};
use tokio::io::Interest;
use tokio::net::UdpSocket;
use tokio::sync::watch;
use tokio::task::coop::consume_budget;
use tokio::time::interval;
use tokio_util::task::AbortOnDropHandle;

use super::listener::{Client, Listener, MAX_DATAGRAM_BYTES};
use super::metrics::{Dropped, UdpMetrics};
use super::route::UdpRoute;
use crate::limiter::{Limiter, Permit};

/// A flow ends after this long without a datagram in either direction.
const IDLE_LIFE: Duration = Duration::from_secs(60);
/// At the limit, the least recent flow makes room for a new one if its pod has answered, or has not
/// for this long. A DNS client takes a new port for each query, so a share would otherwise last for
/// few queries a second.
const IDLE_LIFE_AT_LIMIT: Duration = Duration::from_secs(2);
/// A pod that has left the route may still answer what it was asked this long ago.
const LAST_REPLIES: Duration = Duration::from_secs(5);
/// For this long, new flows pass over a pod that was unreachable, so that they can reach another zone.
const AVOIDED_FOR: Duration = Duration::from_secs(5);
const EXPIRY_INTERVAL: Duration = Duration::from_secs(1);

thread_local! {
    /// A buffer for each flow would be most of its memory.
    static BUFFER: RefCell<Vec<u8>> = RefCell::new(vec![0; MAX_DATAGRAM_BYTES]);
}

pub struct Flows {
    listener: Listener,
    limiter: Arc<Limiter>,
    metrics: UdpMetrics,
    table: Mutex<Table>,
}

struct Table {
    route: UdpRoute,
    flows: LruCache<Client, Flow>,
    /// When each of the route's pods was last unreachable.
    unreachable: HashMap<SocketAddr, Instant>,
}

/// Connected to the flow's pod, so the kernel lets nobody else reply.
type PodSocket = Arc<UdpSocket>;

struct Flow {
    pod: SocketAddr,
    socket: PodSocket,
    last_used: Instant,
    /// The last datagram was the pod's.
    is_answered: bool,
    open_flows: IntGauge,
    _replies: AbortOnDropHandle<()>,
    _permit: Permit,
}

impl Flows {
    pub fn new(listener: Listener, limiter: Arc<Limiter>, metrics: UdpMetrics) -> Arc<Self> {
        let table = Table {
            route: UdpRoute::default(),
            flows: LruCache::unbounded(),
            unreachable: HashMap::new(),
        };
        Arc::new(Self { listener, limiter, metrics, table: Mutex::new(table) })
    }

    /// Relays until the sender of `routes` is dropped.
    pub async fn serve(self: Arc<Self>, mut routes: watch::Receiver<UdpRoute>) {
        let mut expiry = interval(EXPIRY_INTERVAL);
        let receive = || {
            BUFFER.with_borrow_mut(|buffer| {
                let (client, datagram) = self.listener.try_receive(buffer)?;
                Ok(self.forward(client, datagram))
            })
        };
        routes.mark_changed();
        loop {
            tokio::select! {
                biased;
                changed = routes.changed() => match changed {
                    Ok(()) => self.table().set_route(routes.borrow_and_update().clone()),
                    // Each flow's task holds `self`, so the socket would stay bound.
                    Err(_) => return self.table().flows.clear(),
                },
                _ = expiry.tick() => {
                    let mut table = self.table();
                    while table.end_oldest_if(|flow| flow.last_used.elapsed() >= IDLE_LIFE) {}
                    table.unreachable.retain(|_, since| since.elapsed() < AVOIDED_FOR);
                }
                outcome = self.listener.when_readable(receive) => {
                    if let Ok(Err(reason)) = outcome {
                        self.metrics.count(reason);
                    }
                }
            }
            // A flood must leave the thread to other tasks too.
            consume_budget().await;
        }
    }

    fn forward(self: &Arc<Self>, client: Client, datagram: &[u8]) -> Result<(), Dropped> {
        let socket = self.socket_for(client)?;
        // tokio would refuse to try a new socket before it has heard that the socket is writable.
        match SockRef::from(&*socket).send(datagram) {
            Ok(_) => Ok(()),
            Err(error) if is_unreachable(&error) => {
                let mut table = self.table();
                table.note_unreachable(&client, &socket);
                table.end(&client, &socket);
                Err(Dropped::PodUnreachable)
            }
            Err(_) => Err(Dropped::SendFailed),
        }
    }

    /// The socket of the client's flow, which is opened or moved to another pod if need be.
    fn socket_for(self: &Arc<Self>, client: Client) -> Result<PodSocket, Dropped> {
        let table = &mut *self.table();
        if let Some(flow) = table.flows.get_mut(&client).filter(|it| table.route.has(&it.pod)) {
            (flow.last_used, flow.is_answered) = (Instant::now(), false);
            return Ok(flow.socket.clone());
        }
        table.flows.pop(&client);
        let pod = table.route.draw_pod(|pod| table.unreachable.contains_key(pod));
        let pod = pod.ok_or(Dropped::NoEndpoint)?;
        let namespace = table.route.namespace.clone();
        let acquire = || self.limiter.try_acquire(namespace.as_ref().map_or("", Name::as_str));
        let may_end =
            |flow: &Flow| flow.is_answered || flow.last_used.elapsed() >= IDLE_LIFE_AT_LIMIT;
        let permit = acquire().or_else(|| table.end_oldest_if(may_end).then(acquire)?);
        let permit = permit.ok_or(Dropped::FlowLimit)?;
        let socket = connect(pod).inspect_err(|_| table.avoid(pod));
        let socket = socket.map_err(|_| Dropped::PodUnreachable)?;
        let replies = tokio::spawn(self.clone().relay_replies(client, socket.clone()));
        self.metrics.flows.inc();
        let flow = Flow {
            pod,
            socket: socket.clone(),
            last_used: Instant::now(),
            is_answered: false,
            open_flows: self.metrics.flows.clone(),
            _replies: AbortOnDropHandle::new(replies),
            _permit: permit,
        };
        table.flows.put(client, flow);
        Ok(socket)
    }

    async fn relay_replies(self: Arc<Self>, client: Client, socket: PodSocket) {
        let relay = || {
            BUFFER.with_borrow_mut(|buffer| {
                let length = recv(socket.as_raw_fd(), buffer, MsgFlags::empty())?;
                let is_wanted = self.table().admits_reply(&client, &socket);
                let reply = buffer.get(..length).unwrap_or_default();
                if is_wanted && self.listener.send(&client, reply).is_err() {
                    self.metrics.count(Dropped::SendFailed);
                }
                Ok(is_wanted)
            })
        };
        loop {
            // An ICMP error wakes only those who ask for errors.
            match socket.async_io(Interest::READABLE | Interest::ERROR, relay).await {
                Ok(true) => consume_budget().await,
                Ok(false) => break,
                Err(error) if is_unreachable(&error) => {
                    self.table().note_unreachable(&client, &socket);
                    break self.metrics.count(Dropped::PodUnreachable);
                }
                // A router has found a datagram too large, and the kernel will split the next.
                Err(error) if error.raw_os_error() == Some(nix::libc::EMSGSIZE) => {
                    self.metrics.count(Dropped::SendFailed);
                }
                Err(_) => break,
            }
        }
        self.table().end(&client, &socket);
    }

    fn table(&self) -> MutexGuard<'_, Table> {
        self.table.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Table {
    /// A flow whose pod has left moves at its next datagram, so this does not visit the flows.
    fn set_route(&mut self, route: UdpRoute) {
        if !self.route.has_same_owner(&route) {
            self.flows.clear();
        }
        self.route = route;
    }

    /// Returns whether it ended one.
    fn end_oldest_if(&mut self, may_end: impl Fn(&Flow) -> bool) -> bool {
        let is_due = self.flows.peek_lru().is_some_and(|(_, flow)| may_end(flow));
        is_due && self.flows.pop_lru().is_some()
    }

    /// The client's flow, unless it has moved on from this socket.
    fn flow_on(&self, client: &Client, socket: &PodSocket) -> Option<&Flow> {
        self.flows.peek(client).filter(|flow| Arc::ptr_eq(&flow.socket, socket))
    }

    fn note_unreachable(&mut self, client: &Client, socket: &PodSocket) {
        if let Some(pod) = self.flow_on(client, socket).map(|flow| flow.pod) {
            self.avoid(pod);
        }
    }

    /// Without remote pods, the next draw can find any other pod as it is.
    fn avoid(&mut self, pod: SocketAddr) {
        if self.route.has_remote_pods() {
            self.unreachable.insert(pod, Instant::now());
        }
    }

    fn end(&mut self, client: &Client, socket: &PodSocket) {
        if self.flow_on(client, socket).is_some() {
            self.flows.pop(client);
        }
    }

    /// Only a pod of the route keeps its flow alive by replying.
    fn admits_reply(&mut self, client: &Client, socket: &PodSocket) -> bool {
        let Some(flow) = self.flow_on(client, socket) else { return false };
        if !self.route.has(&flow.pod) {
            return flow.last_used.elapsed() < LAST_REPLIES;
        }
        if let Some(flow) = self.flows.get_mut(client) {
            (flow.last_used, flow.is_answered) = (Instant::now(), true);
        }
        true
    }
}

impl Drop for Flow {
    fn drop(&mut self) {
        self.open_flows.dec();
    }
}

fn connect(pod: SocketAddr) -> io::Result<PodSocket> {
    let pod = SocketAddr::new(pod.ip().to_canonical(), pod.port());
    let socket = socket2::Socket::new(Domain::for_address(pod), Type::DGRAM, None)?;
    socket.set_nonblocking(true)?;
    socket.connect(&pod.into())?;
    Ok(Arc::new(UdpSocket::from_std(socket.into())?))
}

fn is_unreachable(error: &io::Error) -> bool {
    use io::ErrorKind::{ConnectionRefused, HostUnreachable, NetworkUnreachable};
    matches!(error.kind(), ConnectionRefused | HostUnreachable | NetworkUnreachable)
}
