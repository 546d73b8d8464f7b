//! What translation has made of the objects, and which work each new result makes out of date.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use hawser_model::{HostId, HostName, HostTable, Name, QualifiedName};

use super::fault::Fault;
use super::input::ObjectKey;
use super::parents::{ListenerId, Parent, ResolvedGateway, Table};
use super::routes::ResolvedRoute;
use super::work::{Stale, Unit};
use crate::engine::{Index, Input, Output, store};

#[derive(Default)]
pub struct State {
    pub gateways: BTreeMap<QualifiedName, ResolvedGateway>,
    pub parents: BTreeMap<ObjectKey, Arc<Parent>>,
    pub tables: BTreeMap<HostTable, Arc<Table>>,
    pub routes: BTreeMap<ObjectKey, ResolvedRoute>,
    /// For each table, the routes that are served under each name.
    pub members: BTreeMap<HostTable, BTreeMap<HostName, BTreeSet<ObjectKey>>>,
    /// For each table and namespace, how many of the namespace's routes have each name.
    names_of: BTreeMap<(HostTable, Name), BTreeMap<HostName, usize>>,
    pub attached_routes: BTreeMap<ListenerId, usize>,
    /// For each Service with a BackendTLSPolicy, how many routes of each Gateway lead to it.
    pub policy_uses: BTreeMap<QualifiedName, BTreeMap<Arc<QualifiedName>, usize>>,
    /// The tables on Ingress's ports.
    pub shared_tables: BTreeSet<HostTable>,
    /// Why a host leaves out some of its routes.
    left_out: BTreeMap<HostId, BTreeMap<ObjectKey, Fault>>,
    hosts_leaving_out: Index<ObjectKey, HostId>,
}

impl State {
    pub fn set_gateway(
        &mut self,
        key: &QualifiedName,
        after: Option<ResolvedGateway>,
        output: &mut Output,
    ) -> Stale {
        let (before, mut stale) = (self.gateways.remove(key), Stale::default());
        let versions = [before.as_ref(), after.as_ref()];
        for owner in BTreeSet::from_iter(versions.iter().flatten().flat_map(|it| it.owners.keys()))
        {
            let parent =
                after.as_ref().and_then(|it| Some(Arc::new(it.parent(it.owners.get(owner)?))));
            // A ListenerSet may have moved to a Gateway that has been translated already.
            let has_moved =
                parent.is_none() && self.parents.get(owner).is_some_and(|it| *it.gateway != *key);
            if !has_moved && store(&mut self.parents, owner, parent) {
                stale.inputs.push(Input::Parent(owner.kind, owner.name.clone()));
            }
            stale.units.push(Unit::Report(owner.clone()));
        }
        for port in BTreeSet::from_iter(versions.iter().flatten().flat_map(|it| it.tables.keys())) {
            let id = Table::id(key, *port);
            let [old_socket, socket] = versions.map(|it| it?.sockets.get(port));
            let table = after.as_ref().and_then(|it| it.tables.get(port));
            // The socket may have gone to a Gateway that has been translated already.
            let is_ours = |socket| {
                output.model().listeners.gateways.get(socket).is_some_and(|it| it.hosts == id)
            };
            if let Some(old) = old_socket.filter(|old| Some(*old) != socket && is_ours(old)) {
                output.set_socket(old, None);
            }
            if let Some(socket) = socket {
                output.set_socket(socket, table.and_then(|it| it.for_socket()).map(Arc::new));
            }
            self.set_table(id, table.cloned(), &mut stale);
        }
        self.gateways.extend(after.map(|after| (key.clone(), after)));
        stale
    }

    fn set_table(&mut self, id: HostTable, after: Option<Arc<Table>>, stale: &mut Stale) {
        let before = self.tables.remove(&id);
        for name in Table::changed_names([before.as_deref(), after.as_deref()]) {
            self.mark_names_within(id, name, stale);
        }
        match after.as_ref().is_some_and(|table| table.is_shared) {
            true => self.shared_tables.insert(id),
            false => self.shared_tables.remove(&id),
        };
        self.tables.extend(after.map(|after| (id, after)));
    }

    pub fn set_route(&mut self, key: &ObjectKey, after: Option<ResolvedRoute>) -> Stale {
        let mut stale = Stale { units: vec![Unit::Report(key.clone())], ..Stale::default() };
        if self.routes.get(key) == after.as_ref() {
            return stale;
        }
        let before = self.routes.remove(key).unwrap_or_default();
        let nothing = ResolvedRoute::default();
        let now = after.as_ref().unwrap_or(&nothing);

        let [had, has] = [&before, now].map(|route| BTreeSet::from_iter(route.hosts()));
        for host in had.symmetric_difference(&has) {
            self.set_membership(host, key, has.contains(host), &mut stale);
        }
        had.union(&has).for_each(|host| self.mark_names_within(host.table, &host.name, &mut stale));

        let [counted, counts] = [&before, now].map(|route| BTreeSet::from_iter(route.counted_by()));
        for listener in counted.symmetric_difference(&counts) {
            count(&mut self.attached_routes, listener, counts.contains(listener));
            stale.units.push(Unit::Report(listener.parent.clone()));
        }
        let (used, uses) = (&before.findings.policy_uses, &now.findings.policy_uses);
        for changed @ (service, gateway) in used.symmetric_difference(uses) {
            let gateways = self.policy_uses.entry(service.clone()).or_default();
            let had = gateways.len();
            count(gateways, gateway, uses.contains(changed));
            stale
                .inputs
                .extend((gateways.len() != had).then(|| Input::PolicyAncestors(service.clone())));
            if gateways.is_empty() {
                self.policy_uses.remove(service);
            }
        }
        self.routes.extend(after.map(|after| (key.clone(), after)));
        stale
    }

    /// How many matches a host of this namespace may copy from each namespace's routes for wider names.
    /// Copying grows with hosts times matches, so the more hosts it has, the fewer each may copy.
    pub fn max_inherited(&self, table: HostTable, namespace: &Name) -> usize {
        const PER_TABLE: usize = 1 << 19;
        const LEAST_HOSTS: usize = 32;
        let hosts = self.names_of.get(&(table, namespace.clone())).map_or(0, BTreeMap::len);
        (PER_TABLE / hosts.next_power_of_two().max(LEAST_HOSTS)).max(16)
    }

    pub fn members_of(
        &self,
        table: HostTable,
        name: &HostName,
    ) -> impl Iterator<Item = (&ObjectKey, &ResolvedRoute)> + use<'_> {
        let keys = self.members.get(&table).and_then(|names| names.get(name));
        keys.into_iter().flatten().filter_map(|key| self.routes.get_key_value(key))
    }

    /// Returns the reports that this changes.
    pub fn set_left_out(&mut self, host: &HostId, after: BTreeMap<ObjectKey, Fault>) -> Vec<Unit> {
        let before = self.left_out.remove(host).unwrap_or_default();
        before.keys().for_each(|route| self.hosts_leaving_out.remove(route, host));
        after.keys().for_each(|route| self.hosts_leaving_out.insert(route, host));
        let changed =
            before.keys().chain(after.keys()).filter(|route| before.get(route) != after.get(route));
        let reports = changed.cloned().map(Unit::Report).collect();
        self.left_out.extend((!after.is_empty()).then(|| (host.clone(), after)));
        reports
    }

    /// The hosts that leave this route out, each with its reason.
    pub fn leaving_out(&self, route: &ObjectKey) -> Vec<(HostTable, &Fault)> {
        let hosts = self.hosts_leaving_out.get(route);
        hosts.filter_map(|host| Some((host.table, self.left_out.get(host)?.get(route)?))).collect()
    }

    fn set_membership(
        &mut self,
        host: &HostId,
        route: &ObjectKey,
        is_member: bool,
        stale: &mut Stale,
    ) {
        let names = self.members.entry(host.table).or_default();
        if is_member {
            names.entry(host.name.clone()).or_default().insert(route.clone());
        } else if names.get_mut(&host.name).is_some_and(|it| it.remove(route) && it.is_empty()) {
            names.remove(&host.name);
        }
        if names.is_empty() {
            self.members.remove(&host.table);
        }

        let (table, namespace) = (host.table, &route.name.namespace);
        let (owner, limit) = ((table, namespace.clone()), self.max_inherited(table, namespace));
        let names = self.names_of.entry(owner.clone()).or_default();
        count(names, &host.name, is_member);
        if names.is_empty() {
            self.names_of.remove(&owner);
        }
        if self.max_inherited(table, namespace) != limit {
            let names = self.names_of.get(&owner).into_iter().flat_map(BTreeMap::keys);
            stale.units.extend(names.map(|name| Unit::Host(table.host(name.clone()))));
        }
    }

    /// Marks a name, and all in its table that may inherit from it.
    fn mark_names_within(&self, table: HostTable, name: &HostName, stale: &mut Stale) {
        stale.units.push(Unit::Host(table.host(name.clone())));
        if name.is_wildcard() || name.is_catch_all() {
            // On Ingress's ports, a listener without routes is a host only beneath a wildcard that has some.
            let shared = self.tables.get(&table).filter(|table| table.is_shared);
            let names = self
                .members
                .get(&table)
                .into_iter()
                .flat_map(BTreeMap::keys)
                .chain(shared.into_iter().flat_map(|it| it.listeners.keys()));
            stale.units.extend(
                names.filter(|it| name.includes(it)).map(|it| Unit::Host(table.host(it.clone()))),
            );
        }
    }
}

fn count<K: Ord + Clone>(counts: &mut BTreeMap<K, usize>, key: &K, is_added: bool) {
    let before = counts.get(key).copied().unwrap_or_default();
    let after = if is_added { before + 1 } else { before.saturating_sub(1) };
    store(counts, key, Some(after).filter(|after| *after > 0));
}
