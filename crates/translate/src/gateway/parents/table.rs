//! The listeners that share one port of a Gateway, and so one table of hosts.

use std::collections::BTreeMap;
use std::sync::Arc;

use hawser_model::{
    Digest, GatewayPort, HostListener, HostName, HostTable, ListenerTls, QualifiedName,
    SocketProtocol,
};

use super::listener::CheckedListener;
use crate::gateway::input::{ObjectKey, Port};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ListenerId {
    pub parent: ObjectKey,
    pub name: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Table {
    pub gateway: Arc<QualifiedName>,
    pub port: Port,
    pub protocol: SocketProtocol,
    /// Its hosts are served on Ingress's ports.
    pub is_shared: bool,
    /// A UDP listener of the Gateway has this port's number.
    pub is_udp_taken: bool,
    /// One that does not work is here too, so that its requests do not fall to a wider listener.
    pub listeners: BTreeMap<HostName, TableListener>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TableListener {
    pub id: ListenerId,
    pub of_hosts: HostListener,
    pub is_working: bool,
    pub tls: Option<ListenerTls>,
    pub secret: Option<QualifiedName>,
}

impl Table {
    /// It depends on the Gateway and its port alone, so that it outlives a change of socket.
    pub fn id(gateway: &QualifiedName, port: Port) -> HostTable {
        HostTable::Gateway(Digest::of(&(gateway, port)))
    }

    pub fn add(&mut self, parent: &ObjectKey, checked: &CheckedListener, is_served: bool) {
        let Some(protocol) = checked.listener.protocol else { return };
        // A socket for TLS serves HTTPS too.
        self.protocol = self.protocol.max(protocol.socket());
        let (host_name, is_working) =
            (&checked.listener.host_name, is_served && checked.is_working());
        let listener = TableListener {
            id: ListenerId { parent: parent.clone(), name: checked.listener.name.clone() },
            of_hosts: HostListener {
                host_name: host_name.clone(),
                mode: protocol.mode(),
                required_ca: None,
            },
            is_working,
            tls: checked.tls.clone().filter(|_| is_working),
            secret: checked.secret.clone(),
        };
        self.listeners.insert(host_name.clone(), listener);
    }

    /// Call it once all listeners are added. Clients are checked alike on the whole port.
    pub fn finish(&mut self) {
        let required_ca = self.for_socket().and_then(|port| Some(port.required_ca()?.digest()));
        self.listeners
            .values_mut()
            .for_each(|listener| listener.of_hosts.required_ca = required_ca);
    }

    /// The most specific listener that matches this name.
    pub fn listener_for(&self, name: &HostName) -> Option<&TableListener> {
        self.listeners
            .get(name)
            .or_else(|| name.wider_names().find_map(|it| self.listeners.get(&it)))
    }

    /// `None` if no listener works, so that connections are refused.
    pub fn for_socket(&self) -> Option<GatewayPort> {
        let certificates =
            self.listeners.iter().filter_map(|(name, it)| Some((name.clone(), it.tls.clone()?)));
        self.listeners.values().any(|listener| listener.is_working).then(|| GatewayPort {
            gateway: self.gateway.clone(),
            number: self.port.number,
            is_udp_taken: self.is_udp_taken,
            hosts: Self::id(&self.gateway, self.port),
            certificates: certificates.collect(),
        })
    }

    /// Whether a browser could take one connection to serve both this name and another listener's.
    pub fn overlaps(&self, name: &HostName) -> bool {
        let ends_tls = |name: &HostName| {
            !name.is_catch_all() && self.listeners.get(name).is_some_and(|it| it.tls.is_some())
        };
        let has_narrower =
            || self.listeners.keys().any(|it| it != name && name.includes(it) && ends_tls(it));
        ends_tls(name)
            && (name.wider_names().any(|it| ends_tls(&it))
                || (name.is_wildcard() && has_narrower()))
    }

    /// The names of the listeners whose hosts differ between two versions of a table.
    pub fn changed_names<'a>(
        versions: [Option<&'a Self>; 2],
    ) -> impl Iterator<Item = &'a HostName> {
        // Only on Ingress's ports does a host hold its certificate.
        let seen_by_hosts = |table: Option<&'a Self>, name: &HostName| {
            let (is_shared, listener) = (table?.is_shared, table?.listeners.get(name)?);
            let certificate = is_shared.then_some((&listener.tls, &listener.secret));
            Some((&listener.id, &listener.of_hosts, listener.is_working, certificate))
        };
        let [before, after] = versions;
        let names = versions.into_iter().flatten().flat_map(|table| table.listeners.keys());
        names.filter(move |name| seen_by_hosts(before, name) != seen_by_hosts(after, name))
    }
}
