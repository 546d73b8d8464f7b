//! The proxy that Hawser wants: hosts, routes, backends and certificates.
//!
//! Every string in here was checked when its type was built, so whoever prints a model into a
//! configuration or a command never has to distrust it.

mod address;
mod backend;
mod certificate;
mod ciphers;
mod header;
mod host;
mod name;
mod path;
mod pattern;
pub mod policy;
mod request;
mod route;
pub mod script;
pub mod settings;
mod shared;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub use address::may_reach;
pub use backend::{Backend, BackendId, BackendMode, BackendTls, Balance, Protocol, Retry, RetryOn};
pub use certificate::{Certificate, CertificateId, InvalidCertificate, InvalidTrust, Trust};
pub use ciphers::{Ciphers, TlsVersion};
pub use header::{HeaderName, HeaderValue, InvalidHeader};
pub use host::{Candidate, Host, HostName, InvalidHostName};
pub use ipnet::IpNet;
pub use name::{InvalidName, Name, QualifiedName};
pub use path::{InvalidPath, PathMatch, UrlPath};
pub use pattern::{Case, InvalidPattern, Pattern, PatternRoute, PatternTable, Rewrite, TooComplex};
pub use policy::Policy;
pub use request::{Request, encode_path};
pub use route::{Route, Target};
pub use settings::{Settings, TcpService};
pub use shared::{Digest, Shared};

/// Parts are shared, so a second model that differs in a few of them costs little.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Model {
    pub settings: Arc<Settings>,
    pub hosts: BTreeMap<HostName, Arc<Host>>,
    pub backends: BTreeMap<BackendId, Arc<Backend>>,
    pub certificates: BTreeMap<CertificateId, Arc<Certificate>>,
    /// By listening port.
    pub tcp: BTreeMap<u16, TcpService>,
}

impl Model {
    /// The host that serves requests for this name: itself, its wildcard, or the catch-all.
    pub fn host_for(&self, name: &str) -> Option<(&HostName, &Arc<Host>)> {
        let wildcard = name.split_once('.').filter(|(label, _)| !label.is_empty());
        let wildcard = wildcard.and_then(|(_, parent)| format!("*.{parent}").parse().ok());
        let candidates = [name.parse().ok(), wildcard, Some(HostName::catch_all())];
        candidates.iter().flatten().find_map(|name| self.hosts.get_key_value(name))
    }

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

/// A part of the model that the proxy will not take.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Refusal {
    Certificate(Arc<Certificate>),
    Trust(Shared<Trust>),
    Port(u16),
}

/// The parts of a model that were added, changed or removed. Work follows this, not the model.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Touched {
    /// The settings or the TCP services.
    pub globals: bool,
    pub hosts: BTreeSet<HostName>,
    pub backends: BTreeSet<BackendId>,
    pub certificates: BTreeSet<CertificateId>,
}

impl Touched {
    pub fn is_empty(&self) -> bool {
        !self.globals
            && self.hosts.is_empty()
            && self.backends.is_empty()
            && self.certificates.is_empty()
    }

    pub fn merge(&mut self, other: Self) {
        self.globals |= other.globals;
        // `append` rebuilds the whole set, which at start would happen for each Secret that arrives.
        self.hosts.extend(other.hosts);
        self.backends.extend(other.backends);
        self.certificates.extend(other.certificates);
    }
}
