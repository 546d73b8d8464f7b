use std::collections::{BTreeMap, BTreeSet};

use std::sync::Arc;
use std::time::{Duration, Instant};

use hawser_model::{Backend, BackendId, HostId, Model, Touched};

use crate::encoding::Entry;
use crate::encoding::assets::Asset;
use crate::encoding::certificates::CrtListLine;
use crate::encoding::servers::Server;
use crate::runtime::Command;

/// Lets a request that has just read the old route reach its backend.
const GRACE: Duration = Duration::from_secs(2);
/// The pause after a deletion that HAProxy refused, which doubles each time.
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(15);

/// What one worker holds.
#[derive(Debug)]
pub struct Running {
    /// The model that the worker serves, and also the backends that are leftovers.
    pub model: Model,
    pub crt_list: BTreeMap<HostId, CrtListLine>,
    /// Each asset, with the number of hosts and backends that use it. One that has no user is a
    /// leftover.
    assets: BTreeMap<Asset, usize>,
    /// The assets that are being added or deleted a slice at a time.
    pub partial: BTreeMap<Asset, PartialAsset>,
    leftovers: BTreeMap<Leftover, Attempt>,
    /// The leftovers, soonest first.
    schedule: BTreeSet<(Instant, Leftover)>,
}

/// An asset of whose entries the worker has only the first `present`.
#[derive(Debug)]
pub struct PartialAsset {
    pub entries: Vec<Entry>,
    pub present: usize,
}

/// No longer wanted, but possibly still serving a request. It may come back until it is deleted.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Leftover {
    /// A server that has been disabled already.
    Server(BackendId, Server),
    Backend(BackendId),
    Asset(Asset),
}

#[derive(Clone, Copy, Debug)]
struct Attempt {
    due: Instant,
    pause: Duration,
}

impl Running {
    pub fn loaded(model: &Model) -> Self {
        let crt_list = model
            .hosts
            .keys()
            .filter_map(|name| Some((name.clone(), CrtListLine::of(model, name)?)));
        let mut running = Self {
            model: model.clone(),
            crt_list: crt_list.collect(),
            assets: BTreeMap::new(),
            partial: BTreeMap::new(),
            leftovers: BTreeMap::new(),
            schedule: BTreeSet::new(),
        };
        Asset::uses(model).for_each(|asset| running.add_user(asset));
        running
    }

    /// The assets that the touched parts need and the worker does not have.
    pub fn missing_assets(&self, desired: &Model, touched: &Touched) -> BTreeSet<Asset> {
        let hosts = touched.hosts.iter().filter_map(|name| desired.hosts.get(name));
        let backends = touched.backends.iter().filter(|id| desired.backends.contains_key(id));
        let needed =
            hosts.flat_map(|host| Asset::of_host(host)).chain(backends.flat_map(Asset::of_backend));
        let ports = touched.sockets.iter().filter_map(|it| desired.listeners.gateways.get(it));
        let needed = needed.chain(ports.flat_map(|port| Asset::of_port(port)));
        needed.filter(|asset| !self.has(asset)).collect()
    }

    pub fn has(&self, asset: &Asset) -> bool {
        self.assets.contains_key(asset) && !self.partial.contains_key(asset)
    }

    /// About how many of the asset's entries the worker lacks.
    pub fn missing_entries(&self, asset: &Asset) -> usize {
        match self.partial.get(asset) {
            Some(partial) => partial.entries.len() - partial.present,
            None if self.has(asset) => 0,
            None => asset.size(),
        }
    }

    /// Whether the worker has the backend, and not just as a leftover.
    pub fn is_in_use(&self, id: &BackendId) -> bool {
        self.model.backends.contains_key(id)
            && !self.leftovers.contains_key(&Leftover::Backend(id.clone()))
    }

    /// Notes an asset that nothing uses yet.
    pub fn add(&mut self, asset: Asset, now: Instant) {
        self.add_user(asset.clone());
        self.remove_user(asset, now);
    }

    /// Notes that a slice was applied. `backends` are those that it wrote.
    pub fn advance<'a>(
        &mut self,
        desired: &Model,
        touched: &Touched,
        backends: impl Iterator<Item = (&'a BackendId, &'a Arc<Backend>)>,
        now: Instant,
    ) {
        if touched.listeners {
            self.model.listeners.tcp = desired.listeners.tcp.clone();
        }
        for socket in &touched.sockets {
            let before = match desired.listeners.gateways.get(socket) {
                Some(port) => {
                    Asset::of_port(port).into_iter().for_each(|asset| self.add_user(asset));
                    self.model.listeners.gateways.insert(*socket, port.clone())
                }
                None => self.model.listeners.gateways.remove(socket),
            };
            for asset in before.iter().flat_map(|port| Asset::of_port(port)) {
                self.remove_user(asset, now);
            }
        }
        for name in &touched.hosts {
            let before = match desired.hosts.get(name) {
                Some(host) => {
                    Asset::of_host(host).into_iter().for_each(|asset| self.add_user(asset));
                    self.model.hosts.insert(name.clone(), host.clone())
                }
                None => self.model.hosts.remove(name),
            };
            for asset in before.iter().flat_map(|host| Asset::of_host(host)) {
                self.remove_user(asset, now);
            }
        }
        for id in touched.certificates.iter().filter(|id| !desired.certificates.contains_key(id)) {
            self.model.certificates.remove(id);
        }
        for (id, backend) in backends {
            if !self.model.backends.contains_key(id) {
                Asset::of_backend(id).for_each(|asset| self.add_user(asset));
            }
            self.cancel_deletion(&Leftover::Backend(id.clone()));
            self.set_servers(id, backend.clone(), now + GRACE);
        }
        for id in touched.backends.iter().filter(|id| !desired.backends.contains_key(id)) {
            if self.model.backends.contains_key(id) {
                self.schedule_deletion(Leftover::Backend(id.clone()), now + GRACE);
            }
        }
    }

    /// The servers that this drops become leftovers.
    pub fn set_servers(&mut self, id: &BackendId, after: Arc<Backend>, due: Instant) {
        let before = self.model.backends.insert(id.clone(), after.clone()).unwrap_or_default();
        for server in Server::difference(id, &before, &after, &self.model.settings) {
            self.schedule_deletion(Leftover::Server(id.clone(), server), due);
        }
        for server in Server::difference(id, &after, &before, &self.model.settings) {
            self.cancel_deletion(&Leftover::Server(id.clone(), server));
        }
    }

    /// Notes that a server which is no part of the model has been enabled or disabled.
    pub fn note_standby(&mut self, id: &BackendId, server: Server, is_enabled: bool, now: Instant) {
        let leftover = Leftover::Server(id.clone(), server);
        if is_enabled {
            self.cancel_deletion(&leftover);
        } else {
            self.schedule_deletion(leftover, now + GRACE);
        }
    }

    /// A server that is still draining only needs to be enabled again.
    pub fn commands_to_add(&self, id: &BackendId, server: Server) -> Vec<Command> {
        let is_draining = self.leftovers.contains_key(&Leftover::Server(id.clone(), server));
        let add = (!is_draining).then(|| Command::add_server(id, &server, &self.model.settings));
        add.into_iter().chain(Command::enable_server(id, &server)).collect()
    }

    pub fn leftover_count(&self) -> usize {
        self.leftovers.len()
    }

    pub fn due(&self, now: Instant) -> Option<Leftover> {
        self.schedule.first().filter(|(due, _)| *due <= now).map(|(_, leftover)| leftover.clone())
    }

    pub fn postpone(&mut self, leftover: &Leftover, now: Instant) {
        if let Some(attempt) = self.cancel_deletion(leftover) {
            let next =
                Attempt { due: now + attempt.pause, pause: LONGEST_PAUSE.min(attempt.pause * 2) };
            self.schedule_attempt(leftover.clone(), next);
        }
    }

    pub fn forget(&mut self, leftover: &Leftover, now: Instant) {
        self.cancel_deletion(leftover);
        match leftover {
            Leftover::Server(..) => {}
            Leftover::Backend(id) => {
                self.model.backends.remove(id);
                Asset::of_backend(id).for_each(|asset| self.remove_user(asset, now));
            }
            Leftover::Asset(asset) => {
                self.assets.remove(asset);
            }
        }
    }

    fn add_user(&mut self, asset: Asset) {
        *self.assets.entry(asset.clone()).or_default() += 1;
        self.cancel_deletion(&Leftover::Asset(asset));
    }

    fn remove_user(&mut self, asset: Asset, now: Instant) {
        let users = self.assets.entry(asset.clone()).or_default();
        *users = users.saturating_sub(1);
        if *users == 0 {
            self.schedule_deletion(Leftover::Asset(asset), now + GRACE);
        }
    }

    fn schedule_deletion(&mut self, leftover: Leftover, due: Instant) {
        self.cancel_deletion(&leftover);
        self.schedule_attempt(leftover, Attempt { due, pause: FIRST_PAUSE });
    }

    fn schedule_attempt(&mut self, leftover: Leftover, attempt: Attempt) {
        self.schedule.insert((attempt.due, leftover.clone()));
        self.leftovers.insert(leftover, attempt);
    }

    fn cancel_deletion(&mut self, leftover: &Leftover) -> Option<Attempt> {
        let attempt = self.leftovers.remove(leftover)?;
        self.schedule.remove(&(attempt.due, leftover.clone()));
        Some(attempt)
    }
}
