use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use hawser_model::{
    Backend, BackendId, Certificate, CertificateId, GatewayPort, HostId, Model, Socket, Touched,
};

use super::running::Running;
use super::slice::Slice;
use crate::encoding::assets::Asset;
use crate::encoding::certificates::{self, CrtListLine, ListedLine};
use crate::encoding::gateway::{names, sockets};
use crate::encoding::servers::Server;
use crate::encoding::{Entry, routes};
use crate::runtime::Command;

/// Each field is finished before the next begins, so no route ever names something missing.
#[derive(Debug, Default)]
pub struct Plan {
    pub assets: BTreeSet<Asset>,
    pub certificates: Vec<(CertificateId, Arc<Certificate>)>,
    pub crt_list: Vec<(HostId, Option<CrtListLine>)>,
    pub socket_lists: Vec<ListChange>,
    pub additions: Vec<Command>,
    pub routes: Vec<Command>,
    /// Unused backends are not among these: they are leftovers until their requests end.
    pub removals: Vec<Command>,
}

/// A change to the certificate list of a Gateway's socket.
#[derive(Debug)]
pub struct ListChange {
    pub list: String,
    pub added: Vec<ListedLine>,
    pub removed: Vec<ListedLine>,
}

pub fn plan(running: &Running, desired: &Model, slice: &Slice) -> Plan {
    let touched = &slice.touched;
    let mut plan = Plan { assets: running.missing_assets(desired, touched), ..Plan::default() };
    let of_growing = slice.growing.keys().flat_map(Asset::of_backend);
    plan.assets.extend(of_growing.filter(|asset| !running.has(asset)));
    for id in &touched.certificates {
        match (running.model.certificates.get(id), desired.certificates.get(id)) {
            (before, Some(after)) if before != Some(after) => {
                plan.certificates.push((id.clone(), after.clone()))
            }
            (Some(_), None) => plan.removals.push(Command::delete_certificate(id)),
            _ => {}
        }
    }
    // A wildcard's line names the hosts beneath it, and theirs may use its certificate.
    let changes_handshake =
        |name: &&HostId| handshake(&running.model, name) != handshake(desired, name);
    let mut related: BTreeSet<_> =
        touched.hosts.iter().filter(changes_handshake).filter_map(HostId::wildcard).collect();
    let beneath = touched.hosts.iter().flat_map(|name| desired.hosts_under(name));
    related.extend(beneath.map(|(name, _)| name.clone()));
    if !touched.certificates.is_empty() {
        // A copy of a certificate is renewed with its line.
        let copies = running.crt_list.iter().filter(|(_, line)| {
            line.copy.is_some() && touched.certificates.contains(&line.certificate)
        });
        related.extend(copies.map(|(id, _)| id.clone()));
    }
    related.retain(|id| !slice.deferred.contains(id));
    for name in touched.hosts.union(&related) {
        let line = CrtListLine::of(desired, name);
        if running.crt_list.get(name) != line.as_ref() {
            plan.crt_list.push((name.clone(), line));
        }
    }
    for (id, backend) in slice.backends(desired) {
        plan.backend(running, id, backend);
    }
    plan.routes = route_changes(&running.model, desired, touched);
    for name in &touched.hosts {
        for entry_of in [routes::passthrough_entry, routes::wildcard_entry] {
            let entry = |model: &Model| entry_of(name, model.hosts.get(name)?);
            plan.routes.extend(entry_change(entry(&running.model), entry(desired)));
        }
    }
    for socket in &touched.sockets {
        plan.socket(socket, [&running.model, desired].map(|it| it.listeners.gateways.get(socket)));
    }
    if touched.listeners {
        // The ports are the same, or this would be a load.
        let pairs = routes::tcp_entries(&running.model).zip(routes::tcp_entries(desired));
        plan.routes
            .extend(pairs.filter_map(|(before, after)| entry_change(Some(before), Some(after))));
    }
    plan
}

impl Plan {
    /// The files that the plan stores anew, or `None` if it leaves all certificates and their lists alone.
    pub fn stored_files(&self) -> Option<Vec<String>> {
        let of_hosts = self.certificates.iter().map(|(id, _)| certificates::file(id));
        let copies = self.crt_list.iter().filter_map(|(_, line)| line.as_ref()?.copy.clone());
        let others = copies.chain(self.assets.iter().flat_map(Asset::stored));
        let files = Vec::from_iter(of_hosts.chain(others.map(|stored| stored.file)));
        let changes_lists = !self.crt_list.is_empty() || !self.socket_lists.is_empty();
        (changes_lists || !files.is_empty()).then_some(files)
    }

    fn socket(&mut self, socket: &Socket, ports: [Option<&Arc<GatewayPort>>; 2]) {
        let [before, after] = ports.map(|port| sockets::entry(socket, port?));
        self.routes.extend(entry_change(before, after));

        let [before, after] =
            ports.map(|port| port.map(|it| sockets::lines(it)).unwrap_or_default());
        let only_in = |lines: &[ListedLine], others: &[ListedLine]| {
            let others = HashSet::<_>::from_iter(others);
            Vec::from_iter(lines.iter().filter(|line| !others.contains(line)).cloned())
        };
        self.socket_lists.push(ListChange {
            list: sockets::certificate_list(socket),
            added: only_in(&after, &before),
            removed: only_in(&before, &after),
        });
    }

    fn backend(&mut self, running: &Running, id: &BackendId, after: &Backend) {
        let before = running.model.backends.get(id);
        if before.is_none() {
            self.additions.push(Command::add_backend(id));
        }
        let (settings, none) = (&running.model.settings, Backend::default());
        let held = before.map_or(&none, |before| before);
        for server in Server::difference(id, after, held, settings) {
            self.additions.extend(running.commands_to_add(id, server));
        }
        // Not left to `removals`: a backend that comes back into use may hold stale servers.
        let gone = Server::difference(id, held, after, settings);
        self.additions.extend(gone.map(|server| Command::disable_server(id, &server)));
        self.additions.extend(before.is_none().then(|| Command::publish_backend(id)));
    }
}

/// The TLS settings of a host that affect its wildcard's line in the crt-list.
fn handshake<'a>(model: &'a Model, name: &HostId) -> impl PartialEq + use<'a> {
    let host = model.hosts.get(name);
    let of_wildcard = name.wildcard().and_then(|wildcard| model.hosts.get(&wildcard));
    host.map(|it| {
        let is_other_api = of_wildcard
            .is_some_and(|wildcard| wildcard.listener.is_some() != it.listener.is_some());
        (
            it.certificate.as_ref(),
            it.client_ca.as_ref(),
            it.ciphers.as_ref(),
            it.tls_versions,
            is_other_api,
        )
    })
    .unwrap_or_default()
}

fn entry_change(before: Option<Entry>, after: Option<Entry>) -> Option<Command> {
    match (before, after) {
        (before, after) if before == after => None,
        (Some(_), Some(new)) => Some(Command::set_entry(&new.map, &new.key, &new.value)),
        (None, Some(new)) => Some(Command::add_entry(&new.map, &new.key, &new.value)),
        (before, None) => before.map(|old| Command::delete_entry(&old.map, &old.key)),
    }
}

/// Longest keys are written first and deleted last, so each request gets its old route or its new
/// one, and `/` never briefly answers for `/admin`. For the same reason, hosts are written before
/// the wildcards and the catch-all that would stand in for them, and deleted after.
fn route_changes(before: &Model, after: &Model, touched: &Touched) -> Vec<Command> {
    let (mut writes, mut renamings, mut deletions) = (Vec::new(), Vec::new(), Vec::new());
    for id in &touched.hosts {
        let entries = |model: &Model| {
            model.hosts.get(id).map(|host| routes::entries(id, host)).unwrap_or_default()
        };
        let rank = |key: &str| (!id.name.is_catch_all(), !id.name.is_wildcard(), key.len());
        let map = routes::map_of(id.table);
        let name = |model: &Model| names::entry(id, model.hosts.get(id)?);
        let order = (!after.hosts.contains_key(id), Reverse(rank(id.name.as_str())));
        renamings.extend(entry_change(name(before), name(after)).map(|command| (order, command)));
        let mut old = entries(before);
        for (key, value) in entries(after) {
            match old.remove(&key) {
                None => writes.push((rank(&key), Command::add_entry(map, &key, &value))),
                Some(was) if was != value => {
                    writes.push((rank(&key), Command::set_entry(map, &key, &value)))
                }
                Some(_) => {}
            }
        }
        deletions.extend(old.keys().map(|key| (rank(key), Command::delete_entry(map, key))));
    }
    writes.sort_by_key(|(rank, _)| Reverse(*rank));
    deletions.sort_by_key(|(rank, _)| *rank);
    // A name in a Gateway's table must never lead to a host without routes.
    renamings.sort_by_key(|(order, _)| *order);
    let renamings = renamings.into_iter().map(|(_, command)| command);
    let [writes, deletions] = [writes, deletions].map(|all| all.into_iter().map(|(_, it)| it));
    writes.chain(renamings).chain(deletions).collect()
}
