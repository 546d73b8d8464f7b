use std::collections::{BTreeMap, BTreeSet};
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hawser_model::{Backend, BackendId, HostName, Model, Touched};

use crate::layout::assets::Asset;
use crate::layout::certificates::Listing;

/// Lets a request that has just read the old route reach its backend.
const GRACE: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_secs(15);

/// What one worker holds.
#[derive(Debug)]
pub struct Running {
    /// With the backends that are leftovers.
    pub model: Model,
    pub listings: BTreeMap<HostName, Listing>,
    /// With how many hosts and backends use each. One that has none is a leftover.
    assets: BTreeMap<Asset, usize>,
    leftovers: BTreeMap<Leftover, Attempt>,
    /// The leftovers, soonest first.
    schedule: BTreeSet<(Instant, Leftover)>,
}

/// No longer wanted, but possibly still serving a request. It may come back until it is deleted.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Leftover {
    /// Disabled already.
    Server(BackendId, SocketAddr),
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
        let listings =
            model.hosts.keys().filter_map(|name| Some((name.clone(), Listing::of(model, name)?)));
        let mut running = Self {
            model: model.clone(),
            listings: listings.collect(),
            assets: BTreeMap::new(),
            leftovers: BTreeMap::new(),
            schedule: BTreeSet::new(),
        };
        Asset::uses(model).for_each(|asset| running.hold(asset));
        running
    }

    /// The assets that the touched parts need and the worker does not have.
    pub fn lacks(&self, desired: &Model, touched: &Touched) -> BTreeSet<Asset> {
        let hosts = touched.hosts.iter().filter_map(|name| desired.hosts.get(name));
        let backends = touched.backends.iter().filter(|id| desired.backends.contains_key(id));
        let needed =
            hosts.flat_map(|host| Asset::of_host(host)).chain(backends.flat_map(Asset::of_backend));
        needed.filter(|asset| !self.has(asset)).collect()
    }

    pub fn has(&self, asset: &Asset) -> bool {
        self.assets.contains_key(asset)
    }

    /// Notes an asset that nothing uses yet.
    pub fn add(&mut self, asset: Asset, now: Instant) {
        self.hold(asset.clone());
        self.release(asset, now);
    }

    /// Notes that the plan for these arguments was carried out.
    pub fn advance(&mut self, desired: &Model, touched: &Touched, now: Instant) {
        if touched.globals {
            self.model.tcp = desired.tcp.clone();
        }
        for name in &touched.hosts {
            let before = match desired.hosts.get(name) {
                Some(host) => {
                    Asset::of_host(host).into_iter().for_each(|asset| self.hold(asset));
                    self.model.hosts.insert(name.clone(), host.clone())
                }
                None => self.model.hosts.remove(name),
            };
            for asset in before.iter().flat_map(|host| Asset::of_host(host)) {
                self.release(asset, now);
            }
        }
        for id in touched.certificates.iter().filter(|id| !desired.certificates.contains_key(id)) {
            self.model.certificates.remove(id);
        }
        for id in &touched.backends {
            match desired.backends.get(id) {
                Some(backend) => {
                    if !self.model.backends.contains_key(id) {
                        Asset::of_backend(id).for_each(|asset| self.hold(asset));
                    }
                    self.keep(&Leftover::Backend(id.clone()));
                    self.set_servers(id, backend.clone(), now + GRACE);
                }
                None if self.model.backends.contains_key(id) => {
                    self.leave(Leftover::Backend(id.clone()), now + GRACE)
                }
                None => {}
            }
        }
    }

    /// The servers that this drops become leftovers.
    pub fn set_servers(&mut self, id: &BackendId, after: Arc<Backend>, due: Instant) {
        let before = self.model.backends.insert(id.clone(), after.clone()).unwrap_or_default();
        for server in before.servers().iter().filter(|server| !after.has(server)) {
            self.leave(Leftover::Server(id.clone(), *server), due);
        }
        for server in after.servers().iter().filter(|server| !before.has(server)) {
            self.keep(&Leftover::Server(id.clone(), *server));
        }
    }

    pub fn is_draining(&self, id: &BackendId, server: &SocketAddr) -> bool {
        self.leftovers.contains_key(&Leftover::Server(id.clone(), *server))
    }

    pub fn leftover_count(&self) -> usize {
        self.leftovers.len()
    }

    pub fn due(&self, now: Instant) -> Option<Leftover> {
        self.schedule.first().filter(|(due, _)| *due <= now).map(|(_, leftover)| leftover.clone())
    }

    pub fn postpone(&mut self, leftover: &Leftover, now: Instant) {
        if let Some(attempt) = self.keep(leftover) {
            let next =
                Attempt { due: now + attempt.pause, pause: LONGEST_PAUSE.min(attempt.pause * 2) };
            self.enter(leftover.clone(), next);
        }
    }

    pub fn forget(&mut self, leftover: &Leftover, now: Instant) {
        self.keep(leftover);
        match leftover {
            Leftover::Server(..) => {}
            Leftover::Backend(id) => {
                self.model.backends.remove(id);
                Asset::of_backend(id).for_each(|asset| self.release(asset, now));
            }
            Leftover::Asset(asset) => drop(self.assets.remove(asset)),
        }
    }

    fn hold(&mut self, asset: Asset) {
        *self.assets.entry(asset.clone()).or_default() += 1;
        self.keep(&Leftover::Asset(asset));
    }

    fn release(&mut self, asset: Asset, now: Instant) {
        let users = self.assets.entry(asset.clone()).or_default();
        *users = users.saturating_sub(1);
        if *users == 0 {
            self.leave(Leftover::Asset(asset), now + GRACE);
        }
    }

    fn leave(&mut self, leftover: Leftover, due: Instant) {
        self.keep(&leftover);
        self.enter(leftover, Attempt { due, pause: Duration::from_millis(500) });
    }

    fn enter(&mut self, leftover: Leftover, attempt: Attempt) {
        self.schedule.insert((attempt.due, leftover.clone()));
        self.leftovers.insert(leftover, attempt);
    }

    fn keep(&mut self, leftover: &Leftover) -> Option<Attempt> {
        let attempt = self.leftovers.remove(leftover)?;
        self.schedule.remove(&(attempt.due, leftover.clone()));
        Some(attempt)
    }
}
