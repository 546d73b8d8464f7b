use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hawser_model::{Backend, BackendId, HostName, Model, Touched};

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
    leftovers: BTreeMap<Leftover, Attempt>,
}

/// No longer wanted, but possibly still serving a request. It may come back until it is deleted.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Leftover {
    /// Disabled already.
    Server(BackendId, SocketAddr),
    Backend(BackendId),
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
        Self { model: model.clone(), listings: listings.collect(), leftovers: BTreeMap::new() }
    }

    /// Notes that the plan for these arguments was carried out.
    pub fn advance(&mut self, desired: &Model, touched: &Touched, now: Instant) {
        for name in &touched.hosts {
            match desired.hosts.get(name) {
                Some(host) => self.model.hosts.insert(name.clone(), host.clone()),
                None => self.model.hosts.remove(name),
            };
        }
        for id in touched.certificates.iter().filter(|id| !desired.certificates.contains_key(id)) {
            self.model.certificates.remove(id);
        }
        for id in &touched.backends {
            match desired.backends.get(id) {
                Some(backend) => {
                    self.leftovers.remove(&Leftover::Backend(id.clone()));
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
            self.leftovers.remove(&Leftover::Server(id.clone(), *server));
        }
    }

    pub fn is_draining(&self, id: &BackendId, server: &SocketAddr) -> bool {
        self.leftovers.contains_key(&Leftover::Server(id.clone(), *server))
    }

    pub fn leftover_count(&self) -> usize {
        self.leftovers.len()
    }

    /// Servers come before backends, which cannot go while they have any.
    pub fn due(&self, now: Instant) -> Option<Leftover> {
        self.leftovers
            .iter()
            .find(|(_, attempt)| attempt.due <= now)
            .map(|(leftover, _)| leftover.clone())
    }

    pub fn postpone(&mut self, leftover: &Leftover, now: Instant) {
        if let Some(attempt) = self.leftovers.get_mut(leftover) {
            *attempt =
                Attempt { due: now + attempt.pause, pause: LONGEST_PAUSE.min(attempt.pause * 2) };
        }
    }

    pub fn forget(&mut self, leftover: &Leftover) {
        self.leftovers.remove(leftover);
        if let Leftover::Backend(id) = leftover {
            self.model.backends.remove(id);
        }
    }

    fn leave(&mut self, leftover: Leftover, due: Instant) {
        self.leftovers.insert(leftover, Attempt { due, pause: Duration::from_millis(500) });
    }
}
