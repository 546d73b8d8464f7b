//! The objects that translation reads, and a view of them that notes what was read.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::sync::Arc;

use hawser_model::{BackendId, Certificate, HostName, QualifiedName};

use crate::index::Index;
use crate::objects::{Ingress, IngressClass, Secret, Service, Slice};
use crate::{Options, Problem};

/// News from outside. `None` means that the object is gone.
#[derive(Clone, Debug)]
pub enum Change {
    Ingress(QualifiedName, Option<Box<Ingress>>),
    IngressClass(String, Option<IngressClass>),
    Service(QualifiedName, Option<Service>),
    Slice(QualifiedName, Option<Slice>),
    /// Answers [`Lookup::Secret`], and comes again whenever the Secret changes.
    Secret(QualifiedName, Secret),
    /// Answers [`Lookup::Address`] in the same way.
    Address(Arc<str>, Resolution),
    /// The proxy would not load this certificate.
    CertificateRefused(Arc<Certificate>, String),
}

/// Input that is fetched only while something uses it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lookup {
    Secret(QualifiedName),
    Address(Arc<str>),
}

/// A DNS name's addresses, or why it has none.
pub type Resolution = Result<Vec<IpAddr>, String>;

/// What a unit can depend on, besides the Ingresses that it is made of.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Input {
    /// A Service with its slices.
    Service(QualifiedName),
    Fault(BackendId),
    Lookup(Lookup),
}

#[derive(Default)]
pub(crate) struct Cluster {
    /// Those of other classes too, since an IngressClass can make them ours.
    pub ingresses: BTreeMap<QualifiedName, Box<Ingress>>,
    /// Our Ingresses, by the hosts that they name.
    pub members: Index<HostName, QualifiedName>,
    pub services: BTreeMap<QualifiedName, Service>,
    pub slices: BTreeMap<QualifiedName, Slice>,
    pub slices_of_service: Index<QualifiedName, QualifiedName>,
    pub secrets: BTreeMap<QualifiedName, Secret>,
    pub addresses: BTreeMap<Arc<str>, Resolution>,
    /// Why a backend in use lacks servers, where that is somebody's mistake.
    pub faults: BTreeMap<BackendId, String>,
}

/// A lookup has no answer yet. The unit keeps its last result until there is one.
pub(crate) struct Waiting;

/// One unit's view of the cluster. What it reads decides when the unit is translated again.
pub(crate) struct Reader<'a> {
    cluster: &'a Cluster,
    pub options: &'a Options,
    pub reads: Vec<Input>,
    pub problems: Vec<Problem>,
}

impl<'a> Reader<'a> {
    pub fn new(cluster: &'a Cluster, options: &'a Options) -> Self {
        Self { cluster, options, reads: Vec::new(), problems: Vec::new() }
    }

    /// Oldest first.
    pub fn members(&self, host: &HostName) -> Vec<&'a Ingress> {
        let keys = self.cluster.members.get(host);
        let mut members: Vec<&Ingress> =
            keys.filter_map(|key| self.cluster.ingresses.get(key).map(Box::as_ref)).collect();
        members.sort_by_cached_key(|ingress| ingress.seniority());
        members
    }

    pub fn service(&mut self, key: &QualifiedName) -> Option<(&'a Service, Vec<&'a Slice>)> {
        self.reads.push(Input::Service(key.clone()));
        let slices = self
            .cluster
            .slices_of_service
            .get(key)
            .filter_map(|slice| self.cluster.slices.get(slice));
        Some((self.cluster.services.get(key)?, slices.collect()))
    }

    pub fn secret(&mut self, key: &QualifiedName) -> Result<&'a Secret, Waiting> {
        self.reads.push(Input::Lookup(Lookup::Secret(key.clone())));
        self.cluster.secrets.get(key).ok_or(Waiting)
    }

    pub fn addresses(&mut self, name: &str) -> Result<&'a Resolution, Waiting> {
        self.reads.push(Input::Lookup(Lookup::Address(name.into())));
        self.cluster.addresses.get(name).ok_or(Waiting)
    }

    pub fn fault(&mut self, backend: &BackendId) -> Option<&'a str> {
        self.reads.push(Input::Fault(backend.clone()));
        self.cluster.faults.get(backend).map(String::as_str)
    }
}
