//! The whole proxy, and which of its parts a change has touched.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::backend::{Backend, BackendId};
use crate::certificate::{CaBundle, Certificate, CertificateId};
use crate::host::{Host, HostId, HostTable};
use crate::host_name::HostName;
use crate::listener::Listeners;
use crate::settings::Settings;
use crate::shared::Shared;
use crate::socket::Socket;

/// Parts are shared, so a second model that differs in a few of them costs little.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Model {
    pub settings: Arc<Settings>,
    pub listeners: Listeners,
    /// The hosts of every table that a listener names.
    pub hosts: BTreeMap<HostId, Arc<Host>>,
    pub backends: BTreeMap<BackendId, Arc<Backend>>,
    pub certificates: BTreeMap<CertificateId, Arc<Certificate>>,
}

impl Model {
    /// The most labels that the `*` of a host with `covers_any_depth` stands for.
    pub const MAX_WILDCARD_DEPTH: usize = 6;

    /// The host of a table that serves requests for `name`: the host of that name, else the wildcard
    /// above it, else the catch-all.
    pub fn host_for(&self, table: HostTable, name: &str) -> Option<(&HostId, &Arc<Host>)> {
        if table != HostTable::Ingress {
            let parents = name.match_indices('.').filter_map(|(at, _)| name.get(at..));
            let names = [name.to_owned()].into_iter().chain(parents.map(|it| format!("*{it}")));
            let mut names = names.filter_map(|it| it.parse().ok()).chain([HostName::catch_all()]);
            return names.find_map(|name| self.hosts.get_key_value(&table.host(name)));
        }
        let wildcard = name
            .split_once('.')
            .filter(|(label, _)| !label.is_empty())
            .and_then(|(_, parent)| format!("*.{parent}").parse().ok());
        let find = |name: Option<HostName>| self.hosts.get_key_value(&table.host(name?));
        let mut distant = (2..=Self::MAX_WILDCARD_DEPTH).filter_map(|depth| {
            let parent = name.splitn(depth + 1, '.').nth(depth)?;
            find(format!("*.{parent}").parse().ok()).filter(|(_, host)| host.covers_any_depth)
        });
        (find(name.parse().ok()).or_else(|| find(wildcard)))
            .or_else(|| distant.next())
            .or_else(|| find(Some(HostName::catch_all())))
    }

    /// The exact hosts of the same table that a wildcard would match.
    pub fn hosts_under<'a>(
        &'a self,
        wildcard: &'a HostId,
    ) -> impl Iterator<Item = (&'a HostId, &'a Arc<Host>)> {
        self.hosts
            .range(wildcard..)
            .skip_while(move |(id, _)| *id == wildcard)
            .take_while(move |(id, _)| id.table == wildcard.table && wildcard.name.covers(&id.name))
    }
}

/// A part of the model that the proxy would not load.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Rejected {
    Certificate(Arc<Certificate>),
    CaBundle(Shared<CaBundle>),
    Port(u16),
    Socket(Socket),
}

/// The parts of a model that were added, changed or removed. The work of applying a change grows
/// with this, and not with the size of the model.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Touched {
    pub settings: bool,
    /// The TCP services.
    pub listeners: bool,
    /// Those of Gateways, and those of the UDP services.
    pub sockets: BTreeSet<Socket>,
    pub hosts: BTreeSet<HostId>,
    pub backends: BTreeSet<BackendId>,
    pub certificates: BTreeSet<CertificateId>,
}

impl Touched {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn merge(&mut self, other: Self) {
        let Self { settings, listeners, sockets, hosts, backends, certificates } = other;
        self.settings |= settings;
        self.listeners |= listeners;
        // This uses `extend`, because `BTreeSet::append` would rebuild the whole set for each
        // Secret that arrives at start.
        self.hosts.extend(hosts);
        self.sockets.extend(sockets);
        self.backends.extend(backends);
        self.certificates.extend(certificates);
    }
}
