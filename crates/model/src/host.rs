//! A host's routes and TLS settings.

use crate::backend::BackendId;
use crate::candidate::{Candidate, candidates};
use crate::certificate::{CaBundle, CertificateId};
use crate::ciphers::{Ciphers, TlsVersion};
use crate::host_name::HostName;
use crate::path::PathMatch;
use crate::pattern::TooComplex;
use crate::pattern_table::PatternTable;
use crate::route::Route;
use crate::route_table::RouteTable;
use crate::shared::Digest;
use crate::shared::Shared;

/// Names a set of hosts that listeners serve. The same host name may be in several tables, with
/// different routes in each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum HostTable {
    /// The hosts of all Ingresses.
    Ingress,
    /// The hosts of one port of one Gateway. Wildcards here cover any number of labels, and TCP and
    /// UDP follow the catch-all's route for `/`.
    Gateway(Digest),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct HostId {
    pub table: HostTable,
    pub name: HostName,
}

impl HostTable {
    pub fn host(self, name: HostName) -> HostId {
        HostId { table: self, name }
    }
}

impl HostId {
    /// The wildcard of the same table that would match this exact host.
    pub fn wildcard(&self) -> Option<Self> {
        Some(self.table.host(self.name.wildcard()?))
    }
}

/// An exact path wins, then the first pattern that matches, then the longest prefix.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Host {
    /// Sorted by match, without duplicates. The prefix `/` is always among them, so that a request
    /// never falls through to another host.
    pub routes: Vec<(PathMatch, Route)>,
    pub patterns: Option<Shared<PatternTable>>,
    /// The real routes, if some of those above are stand-ins.
    pub route_table: Option<Shared<RouteTable>>,
    /// Without a certificate, a handshake gets the covering wildcard's, or else the default.
    pub certificate: Option<CertificateId>,
    /// Handshakes ask for a client certificate from these authorities. The routes' policies decide
    /// what happens to a client that has none.
    pub client_ca: Option<Shared<CaBundle>>,
    pub ciphers: Option<Ciphers>,
    /// The oldest and the newest version, within those of the settings.
    pub tls_versions: Option<(TlsVersion, TlsVersion)>,
    /// A wildcard that also takes names with more labels in front, if nothing else does.
    pub covers_any_depth: bool,
    /// TLS connections that name this host go to this backend without being decrypted.
    pub passthrough: Option<Box<BackendId>>,
    /// For a Gateway's host, the listener that it belongs to.
    pub listener: Option<Box<HostListener>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct HostListener {
    /// A request whose SNI belongs to another listener is misdirected.
    pub host_name: HostName,
    pub mode: ListenerMode,
    /// The authorities that the connection's handshake must have checked its client against.
    pub required_ca: Option<Digest>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ListenerMode {
    /// Requests are routed one by one, over TLS or not.
    Requests,
    /// The connection or flow follows the route for `/` as it is.
    Connections,
    /// The same, once TLS has been taken off.
    Decrypted,
}

impl Host {
    /// Every route that may serve a request, and each that only leads to others.
    pub fn all_routes(&self) -> impl Iterator<Item = &Route> {
        let of_patterns = self.patterns.iter().flat_map(|table| table.routes());
        let listed =
            self.routes.iter().map(|(_, route)| route).chain(of_patterns.map(|entry| &entry.route));
        // A table has all the real routes, so only the stand-ins are missing from it.
        let listed = listed.filter(|route| self.route_table.is_none() || route.is_stand_in());
        let all = self.route_table.iter().flat_map(|table| table.all_routes()).chain(listed);
        all.flat_map(Route::with_alternatives)
    }

    pub fn backends(&self) -> impl Iterator<Item = &BackendId> {
        self.all_routes().flat_map(Route::backends).chain(self.passthrough.as_deref())
    }

    /// Every route that matches a normalised path, with the winner first.
    pub fn candidates(&self, path: &[u8]) -> Result<Vec<Candidate<'_>>, TooComplex> {
        candidates(&self.routes, self.patterns.as_deref(), path)
    }
}
