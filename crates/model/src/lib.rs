//! The proxy that Hawser wants: hosts, routes, backends and certificates.
//!
//! Every string in here was checked when its type was built, so whoever prints a model into a
//! configuration or a command never has to distrust it.

mod backend;
mod certificate;
mod host;
mod name;
mod path;
mod route;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub use backend::{Backend, BackendId};
pub use certificate::{Certificate, CertificateId, InvalidCertificate};
pub use host::{Host, HostName, InvalidHostName};
pub use name::{InvalidName, Name, QualifiedName};
pub use path::{InvalidPath, PathMatch, UrlPath};
pub use route::{Route, Target};

/// Parts are shared, so a second model that differs in a few of them costs little.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Model {
    pub hosts: BTreeMap<HostName, Arc<Host>>,
    pub backends: BTreeMap<BackendId, Arc<Backend>>,
    pub certificates: BTreeMap<CertificateId, Arc<Certificate>>,
}

impl Model {
    /// The exact hosts that a wildcard would match.
    pub fn hosts_under<'a>(
        &'a self,
        wildcard: &'a HostName,
    ) -> impl Iterator<Item = (&'a HostName, &'a Arc<Host>)> {
        self.hosts
            .range(wildcard..)
            .skip_while(move |(name, _)| *name == wildcard)
            .take_while(move |(name, _)| wildcard.covers(name))
    }
}

/// The parts of a model that were added, changed or removed. Work follows this, not the model.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Touched {
    pub hosts: BTreeSet<HostName>,
    pub backends: BTreeSet<BackendId>,
    pub certificates: BTreeSet<CertificateId>,
}

impl Touched {
    pub fn is_empty(&self) -> bool {
        self.hosts.is_empty() && self.backends.is_empty() && self.certificates.is_empty()
    }

    pub fn merge(&mut self, mut other: Self) {
        self.hosts.append(&mut other.hosts);
        self.backends.append(&mut other.backends);
        self.certificates.append(&mut other.certificates);
    }
}
