//! Keeps a Unix socket for each pod that HAProxy may ask for.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use hawser_haproxy::RelayedServer;
use hawser_model::{BackendId, Model, Touched};
use tokio::runtime::Handle;
use tokio_util::task::AbortOnDropHandle;

use super::connector::Connector;
use super::pod::Pod;
use crate::budget::Budget;
use crate::limiter::{Limiter, Permit};

/// A request that read its route just before a change may still connect to the old backend.
const KEPT_FOR: Duration = Duration::from_secs(10);

type ServerId = (BackendId, SocketAddr);

pub struct TlsRelay {
    runtime: Handle,
    folder: PathBuf,
    sockets: Limiter,
    connections: Arc<Limiter>,
    backends: BTreeMap<BackendId, Served>,
    /// Servers that have left the model, though HAProxy may not have heard of that yet.
    replaced: BTreeSet<ServerId>,
    /// Servers that HAProxy no longer has, each with the time since when.
    retired: VecDeque<(Instant, ServerId)>,
    /// Backends with pods that got no socket, because their namespace had used up its share.
    incomplete: BTreeSet<BackendId>,
}

struct Served {
    connector: Arc<Connector>,
    pods: BTreeMap<SocketAddr, Listening>,
}

struct Listening {
    pod: Arc<Pod>,
    retired_at: Option<Instant>,
    _task: AbortOnDropHandle<()>,
    _permit: Permit,
}

impl TlsRelay {
    pub(crate) fn new(runtime: Handle, folder: PathBuf, budget: Budget) -> Self {
        // An earlier process leaves its sockets' files behind.
        for file in fs::read_dir(&folder).into_iter().flatten().flatten() {
            if file.file_name().to_str().is_some_and(RelayedServer::is_socket_name) {
                let _ = fs::remove_file(file.path());
            }
        }
        Self {
            runtime,
            folder,
            sockets: Limiter::of_share(budget.tls_pods, 0),
            connections: Arc::new(Limiter::of_share(budget.tls_connections, 0)),
            backends: BTreeMap::new(),
            replaced: BTreeSet::new(),
            retired: VecDeque::new(),
            incomplete: BTreeSet::new(),
        }
    }

    /// Listens for the pods of the touched backends. Call it before HAProxy gets the model.
    pub fn expect(&mut self, model: &Model, touched: &Touched) {
        let mut others = BTreeSet::new();
        if self.close_retired() {
            others.append(&mut self.incomplete);
        }
        if touched.settings {
            others.extend(self.backends.keys().cloned());
        }
        for id in touched.backends.union(&others).filter(|id| RelayedServer::is_needed_for(id)) {
            self.update(model, id);
        }
    }

    /// Begins to forget the servers that were replaced. Call it once HAProxy runs the model.
    pub fn confirm(&mut self) {
        let now = Instant::now();
        for (id, address) in std::mem::take(&mut self.replaced) {
            let listening = self.backends.get_mut(&id).and_then(|it| it.pods.get_mut(&address));
            if let Some(listening) = listening.filter(|it| it.retired_at.is_none()) {
                listening.retired_at = Some(now);
                self.retired.push_back((now, (id, address)));
            }
        }
    }

    fn update(&mut self, model: &Model, id: &BackendId) {
        let _entered = self.runtime.enter();
        let backend = model.backends.get(id).cloned().unwrap_or_default();
        let Served { connector, pods } = self.backends.entry(id.clone()).or_insert_with(|| {
            Served { connector: Arc::new(Connector::new(id.clone())), pods: BTreeMap::new() }
        });
        let gone = pods.keys().filter(|address| !backend.has(address));
        self.replaced.extend(gone.map(|address| (id.clone(), *address)));
        self.incomplete.remove(id);
        for server in RelayedServer::all(id, &backend, &model.settings) {
            if let Some(listening) = pods.get_mut(&server.pod) {
                listening.retired_at = None;
                listening.pod.is_watched.store(server.is_watched, Ordering::Relaxed);
                self.replaced.remove(&(id.clone(), server.pod));
            } else if let Some(permit) = self.sockets.try_acquire(id.service.namespace.as_str()) {
                let pod = Arc::new(Pod {
                    address: server.pod,
                    path: self.folder.join(&server.socket_name),
                    connector: connector.clone(),
                    connections: self.connections.clone(),
                    is_watched: server.is_watched.into(),
                });
                let task = AbortOnDropHandle::new(tokio::spawn(pod.clone().serve(pod.listen())));
                let listening = Listening { pod, retired_at: None, _task: task, _permit: permit };
                pods.insert(server.pod, listening);
            } else {
                connector
                    .log_failure(server.pod, "the namespace has used up its share of such pods");
                self.incomplete.insert(id.clone());
            }
        }
        if pods.is_empty() {
            self.backends.remove(id);
        }
    }

    /// Returns whether any socket was closed.
    fn close_retired(&mut self) -> bool {
        let mut has_closed = false;
        while let Some((since, (id, address))) =
            self.retired.pop_front_if(|(since, _)| since.elapsed() > KEPT_FOR)
        {
            let Some(Served { pods, .. }) = self.backends.get_mut(&id) else { continue };
            // The pod may have come back since.
            if let Some(listening) = pods.get(&address).filter(|it| it.retired_at == Some(since)) {
                let _ = fs::remove_file(&listening.pod.path);
                pods.remove(&address);
                has_closed = true;
            }
            if pods.is_empty() {
                self.backends.remove(&id);
            }
        }
        has_closed
    }
}
