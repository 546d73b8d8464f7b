//! Cuts a large change into slices, so that other tenants' small changes get in between.
//!
//! After each slice every request gets its old route or its new one. So a host waits for what it
//! uses, and for the hosts whose requests it would otherwise take or be given.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use hawser_model::{Backend, BackendId, CertificateId, HostId, Model, Name, Touched};

use super::running::Running;
use crate::encoding::assets::Asset;
use crate::encoding::certificates::CrtListLine;

/// Costs are in tenths of a millisecond of HAProxy's time, as measured among some thousands of each.
const BUDGET: usize = 250;
const CERTIFICATE_COST: usize = 20;
const CRT_LIST_LINE_COST: usize = 30;
const BACKEND_COST: usize = 10;
const SERVER_COST: usize = 1;
/// HAProxy walks a backend's list of servers to add one. Walking this many adds 1 to the cost.
const HELD_SERVERS_PER_COST: usize = 1000;
const ENTRIES_PER_COST: usize = 4;

#[derive(Debug, Default)]
pub struct Slice {
    /// The parts that are up to date afterwards.
    pub touched: Touched,
    /// Backends that gain only some of their new servers, and lose none yet.
    pub growing: BTreeMap<BackendId, Arc<Backend>>,
    /// Large assets that gain only [`Slice::MAX_ENTRIES`] more entries.
    pub filling: BTreeSet<Asset>,
    /// The hosts that are left for a later slice.
    pub deferred: BTreeSet<HostId>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Item<'a> {
    Certificate(&'a CertificateId),
    Backend(&'a BackendId),
    /// With whether the host is being deleted, and how wide its name is.
    Host(bool, u8, &'a HostId),
}

struct Cutter<'a> {
    running: &'a Running,
    desired: &'a Model,
    pending: &'a Touched,
    slice: Slice,
    cost: usize,
}

impl Slice {
    pub const MAX_ENTRIES: usize = BUDGET * ENTRIES_PER_COST;

    /// The next part of `pending` to apply. It always makes progress, and a small change is all in it.
    pub fn next(running: &Running, desired: &Model, pending: &Touched) -> Self {
        let slice = Self { deferred: pending.hosts.clone(), ..Self::default() };
        let mut cutter = Cutter { running, desired, pending, slice, cost: 0 };
        // A host that had to wait for a later item gets a second turn.
        for item in [cutter.items(), cutter.items()].into_iter().flatten() {
            match item {
                _ if cutter.cost >= BUDGET => return cutter.slice,
                Item::Certificate(id) => cutter.take_certificate(id),
                Item::Backend(id) => cutter.take_backend(id),
                Item::Host(_, _, id) => cutter.take_host(id),
            }
        }
        cutter.take_the_rest();
        cutter.slice
    }

    /// Takes what this slice has finished out of `pending`.
    pub fn remove_from(&self, pending: &mut Touched) {
        let Touched { settings, listeners, sockets, hosts, backends, certificates } = &self.touched;
        pending.settings &= !settings;
        pending.listeners &= !listeners;
        pending.sockets.retain(|socket| !sockets.contains(socket));
        pending.hosts.retain(|id| !hosts.contains(id));
        pending.backends.retain(|id| !backends.contains(id));
        pending.certificates.retain(|id| !certificates.contains(id));
    }

    /// Each backend that the slice writes, as it is to be afterwards.
    pub fn backends<'a>(
        &'a self,
        desired: &'a Model,
    ) -> impl Iterator<Item = (&'a BackendId, &'a Arc<Backend>)> {
        let whole =
            self.touched.backends.iter().filter_map(|id| desired.backends.get_key_value(id));
        whole.chain(&self.growing)
    }
}

impl<'a> Cutter<'a> {
    /// The namespace with the least to do comes first.
    fn items(&self) -> Vec<Item<'a>> {
        let (desired, pending) = (self.desired, self.pending);
        let mut by_namespace = BTreeMap::<Option<&Name>, Vec<Item>>::new();
        for id in pending.certificates.iter().filter(|id| desired.certificates.contains_key(id)) {
            let namespace = match id {
                CertificateId::Named(secret) => Some(&secret.namespace),
                CertificateId::Default => None,
            };
            by_namespace.entry(namespace).or_default().push(Item::Certificate(id));
        }
        for id in pending.backends.iter().filter(|id| desired.backends.contains_key(id)) {
            by_namespace.entry(Some(&id.service.namespace)).or_default().push(Item::Backend(id));
        }
        for id in &pending.hosts {
            let host = desired.hosts.get(id).or(self.running.model.hosts.get(id));
            let origin =
                host.and_then(|host| host.all_routes().find_map(|route| route.origin.as_ref()));
            let is_deleted = !desired.hosts.contains_key(id);
            let width = 2 * u8::from(id.name.is_catch_all()) + u8::from(id.name.is_wildcard());
            // Narrow names are written first and deleted last.
            let item = Item::Host(is_deleted, if is_deleted { 2 - width } else { width }, id);
            by_namespace.entry(origin.map(|origin| &origin.name.namespace)).or_default().push(item);
        }
        let mut groups = Vec::from_iter(by_namespace.into_values());
        groups.sort_by_key(Vec::len);
        groups.iter_mut().for_each(|items| items.sort());
        groups.into_iter().flatten().collect()
    }

    fn take_certificate(&mut self, id: &CertificateId) {
        if self.slice.touched.certificates.insert(id.clone()) {
            self.cost += CERTIFICATE_COST;
        }
    }

    fn take_backend(&mut self, id: &BackendId) {
        let is_taken =
            self.slice.touched.backends.contains(id) || self.slice.growing.contains_key(id);
        let Some(after) = self.desired.backends.get(id).filter(|_| !is_taken) else { return };
        let before = self.running.model.backends.get(id).cloned().unwrap_or_default();
        let mut new = Vec::from_iter(after.difference(&before));
        new.sort_by_key(|server| after.is_remote(server));
        let server_cost = SERVER_COST + before.servers().len() / HELD_SERVERS_PER_COST;
        let room = (BUDGET / server_cost).max(1);
        self.cost += BACKEND_COST + server_cost * new.len();
        // A backend that has been out of use may hold pods that are long gone.
        let kept = before
            .servers()
            .iter()
            .filter(|server| after.has(server) || self.running.is_in_use(id));
        if new.len() <= room {
            self.slice.touched.backends.insert(id.clone());
        } else {
            let mut grown = BTreeMap::from_iter(kept.map(|it| (*it, before.is_remote(it))));
            grown.extend(new.into_iter().take(room).map(|it| (*it, after.is_remote(it))));
            self.slice.growing.insert(id.clone(), Arc::new(Backend::with_remote(grown)));
        }
    }

    fn take_host(&mut self, id: &HostId) {
        if !self.slice.deferred.contains(id) || self.would_take_requests_of_another(id) {
            return;
        }
        let (host, line) = (self.desired.hosts.get(id), CrtListLine::of(self.desired, id));
        if let Some(host) = host {
            let has_backend =
                |id| self.running.is_in_use(id) || self.slice.touched.backends.contains(id);
            let has_certificate = line.as_ref().is_none_or(|line| {
                self.running.model.certificates.contains_key(&line.certificate)
                    || self.slice.touched.certificates.contains(&line.certificate)
            });
            if !has_certificate || !host.backends().all(has_backend) {
                return;
            }
            let missing = |asset: &Asset| self.running.missing_entries(asset);
            let assets = Asset::of_host(host);
            if let Some(large) = assets.iter().find(|asset| missing(asset) > Slice::MAX_ENTRIES) {
                self.cost += BUDGET;
                self.slice.filling.insert(large.clone());
                return;
            }
            self.cost += assets.iter().map(missing).sum::<usize>() / ENTRIES_PER_COST;
        }
        let routes = host.or(self.running.model.hosts.get(id)).map_or(0, |host| host.routes.len());
        self.cost += 1 + routes / ENTRIES_PER_COST;
        if self.running.crt_list.get(id) != line.as_ref() {
            self.cost += CRT_LIST_LINE_COST;
        }
        self.slice.deferred.remove(id);
        self.slice.touched.hosts.insert(id.clone());
    }

    /// A wildcard must not answer for a host that is about to be added. And a host that is deleted
    /// must not leave its requests to a wildcard that is about to change.
    fn would_take_requests_of_another(&self, id: &HostId) -> bool {
        let deferred = &self.slice.deferred;
        let is_new = |other: &HostId| {
            other != id
                && self.desired.hosts.contains_key(other)
                && !self.running.model.hosts.contains_key(other)
        };
        let host = self.desired.hosts.get(id).filter(|_| id.name.is_wildcard());
        let has_any_depth = host.is_some_and(|it| it.covers_any_depth || it.listener.is_some());
        let covers_new_host = if id.name.is_catch_all() || has_any_depth {
            deferred
                .iter()
                .filter(|it| it.table == id.table && id.name.includes(&it.name))
                .any(is_new)
        } else {
            let beneath = deferred.range(id..).take_while(|other| id.name.covers(&other.name));
            id.name.is_wildcard() && { beneath }.any(is_new)
        };
        let mut wider = id.name.wider_names().map(|name| id.table.host(name));
        let is_deleted = !self.desired.hosts.contains_key(id);
        covers_new_host || (is_deleted && wider.any(|other| deferred.contains(&other)))
    }

    /// TCP services need their backends and sockets their hosts, and nothing is removed while a host may still use it.
    fn take_the_rest(&mut self) {
        let (desired, pending) = (self.desired, self.pending);
        if !self.slice.deferred.is_empty() || !self.slice.growing.is_empty() {
            return;
        }
        let touched = &mut self.slice.touched;
        (touched.settings, touched.listeners) = (pending.settings, pending.listeners);
        touched.sockets.clone_from(&pending.sockets);
        touched.backends.extend(pending.backends.iter().cloned());
        let removed =
            pending.certificates.iter().filter(|id| !desired.certificates.contains_key(id));
        touched.certificates.extend(removed.take(BUDGET / CERTIFICATE_COST).cloned());
    }
}
