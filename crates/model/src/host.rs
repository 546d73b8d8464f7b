//! A host's routes, and how a path chooses among them.

use std::cmp::Reverse;
use std::fmt;

use crate::backend::BackendId;
use crate::certificate::{CaBundle, CertificateId};
use crate::ciphers::{Ciphers, TlsVersion};
use crate::host_name::HostName;
use crate::path::PathMatch;
use crate::pattern::{Pattern, TooComplex};
use crate::pattern_table::PatternTable;
use crate::route::Route;
use crate::route_table::RouteTable;
use crate::shared::Shared;

/// Names a set of hosts that listeners serve. The same host name may be in several tables, with
/// different routes in each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum HostTable {
    /// The hosts of all Ingresses.
    Ingress,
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
}

/// A route whose rule matches some path.
#[derive(Clone, Debug)]
pub struct Candidate<'a> {
    pub rule: Rule<'a>,
    pub route: &'a Route,
    /// The path that the rule rewrites the request to, percent-encoded and without the query.
    pub rewritten: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule<'a> {
    Path(&'a PathMatch),
    Pattern(&'a Pattern),
}

impl Host {
    /// Every route that may serve a request.
    pub fn all_routes(&self) -> impl Iterator<Item = &Route> {
        let rerouted = self.route_table();
        // The table has each route, and the host has some only as stand-ins that lead to it.
        let listed = self.listed_routes().filter(|route| route.route_table().is_some());
        let own = rerouted.is_none().then(|| self.listed_routes());
        let of_table = rerouted.map(|table| table.all_routes().chain(listed));
        own.into_iter().flatten().chain(of_table.into_iter().flatten())
    }

    fn listed_routes(&self) -> impl Iterator<Item = &Route> {
        let of_patterns = self.patterns.iter().flat_map(|table| table.routes());
        self.routes.iter().map(|(_, route)| route).chain(of_patterns.map(|entry| &entry.route))
    }

    fn route_table(&self) -> Option<&RouteTable> {
        self.listed_routes().find_map(Route::route_table)
    }

    pub fn backends(&self) -> impl Iterator<Item = &BackendId> {
        self.all_routes().flat_map(Route::backends).chain(self.passthrough.as_deref())
    }

    /// Every route that matches a normalised path, with the winner first.
    pub fn candidates(&self, path: &[u8]) -> Result<Vec<Candidate<'_>>, TooComplex> {
        candidates(&self.routes, self.patterns.as_deref(), path)
    }
}

pub(crate) fn candidates<'a>(
    routes: &'a [(PathMatch, Route)],
    patterns: Option<&'a PatternTable>,
    path: &[u8],
) -> Result<Vec<Candidate<'a>>, TooComplex> {
    let mut matching: Vec<_> = routes.iter().filter(|(rule, _)| rule.matches(path)).collect();
    matching.sort_by_key(|(rule, _)| Reverse(rule.path().len()));
    let (exact, prefixes): (Vec<_>, Vec<_>) =
        matching.into_iter().partition(|(rule, _)| matches!(rule, PathMatch::Exact(_)));
    let mut found: Vec<_> = exact.into_iter().map(Candidate::by_path).collect();
    for entry in patterns.iter().flat_map(|table| table.routes()) {
        match entry.pattern.captures(path) {
            Ok(Some(groups)) => found.push(Candidate {
                rule: Rule::Pattern(&entry.pattern),
                route: &entry.route,
                rewritten: entry.rewrite.as_ref().map(|rewrite| rewrite.apply(&groups)),
            }),
            // This pattern might have won, so no later route may take the request.
            Err(error) if found.is_empty() => return Err(error),
            Ok(None) | Err(_) => {}
        }
    }
    found.extend(prefixes.into_iter().map(Candidate::by_path));
    Ok(found)
}

impl<'a> Candidate<'a> {
    fn by_path((path, route): &'a (PathMatch, Route)) -> Self {
        Self { rule: Rule::Path(path), route, rewritten: None }
    }
}

impl fmt::Display for Rule<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Path(path) => path.fmt(f),
            Self::Pattern(pattern) => write!(f, "pattern {:?}", pattern.source()),
        }
    }
}
