//! The objects that translation reads, and a view of them that notes what was read.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::sync::Arc;

use hawser_model::{BackendId, HostName, QualifiedName, Refusal};

use crate::globals::Globals;
use crate::index::Index;
use crate::intent::Intent;
use crate::objects::{ConfigMap, Ingress, IngressClass, Secret, Service, Slice};
use crate::{Options, Problem};

/// News from outside. `None` means that the object is gone.
#[derive(Clone, Debug)]
pub enum Change {
    Ingress(QualifiedName, Option<Arc<Ingress>>),
    IngressClass(String, Option<IngressClass>),
    Service(QualifiedName, Option<Service>),
    Slice(QualifiedName, Option<Slice>),
    /// Answers [`Lookup::Secret`], and comes again whenever the Secret changes.
    Secret(QualifiedName, Box<Secret>),
    /// Answers [`Lookup::ConfigMap`]. An `Err` finishes the sentence "ConfigMap NAME ...".
    ConfigMap(QualifiedName, Result<ConfigMap, String>),
    /// Answers [`Lookup::Address`] in the same way.
    Address(Arc<str>, Resolution),
    /// The proxy would not take this, for this cause.
    Refused(Refusal, String),
}

/// Input that is fetched only while something uses it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lookup {
    Secret(QualifiedName),
    ConfigMap(QualifiedName),
    Address(Arc<str>),
}

/// A DNS name's addresses, or why it has none.
pub type Resolution = Result<Vec<IpAddr>, String>;

/// What a unit can depend on, besides the Ingresses that it is made of.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Input {
    /// A Service with its slices.
    Service(QualifiedName),
    /// Of a port, in any mode.
    Fault(BackendId),
    /// Of another host than the unit's own, with their intents.
    Members(HostName),
    Lookup(Lookup),
}

#[derive(Default)]
pub(crate) struct Cluster {
    /// Those of other classes too, since an IngressClass can make them ours.
    pub ingresses: BTreeMap<QualifiedName, Arc<Ingress>>,
    /// Our Ingresses, by the hosts that they name.
    pub members: Index<HostName, QualifiedName>,
    /// And by the further names that they claim.
    pub claimants: Index<HostName, QualifiedName>,
    pub globals: Globals,
    /// Of our Ingresses that have annotations, unless it waits for a lookup.
    pub intents: BTreeMap<QualifiedName, Arc<Intent>>,
    /// Of all the others. `None` until the settings are known.
    pub plain_intent: Option<Arc<Intent>>,
    pub config_maps: BTreeMap<QualifiedName, Result<ConfigMap, String>>,
    /// Until the TCP services next change.
    pub refused_ports: BTreeMap<u16, String>,
    pub services: BTreeMap<QualifiedName, Service>,
    pub slices: BTreeMap<QualifiedName, Slice>,
    pub slices_of_service: Index<QualifiedName, QualifiedName>,
    pub secrets: BTreeMap<QualifiedName, Box<Secret>>,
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

    pub fn globals(&self) -> &'a Globals {
        &self.cluster.globals
    }

    pub fn ingress(&self, key: &QualifiedName) -> Option<&'a Ingress> {
        self.cluster.ingresses.get(key).map(Arc::as_ref)
    }

    pub fn plain_intent(&self) -> Result<&'a Intent, Waiting> {
        self.cluster.plain_intent.as_deref().ok_or(Waiting)
    }

    pub fn intent(&self, ingress: &Ingress) -> Result<&'a Intent, Waiting> {
        if ingress.annotations.is_empty() {
            return self.plain_intent();
        }
        self.cluster.intents.get(&ingress.key).map(Arc::as_ref).ok_or(Waiting)
    }

    /// Oldest first.
    pub fn members(&self, host: &HostName) -> Vec<&'a Ingress> {
        self.by_age(self.cluster.members.get(host))
    }

    pub fn claimants(&self, host: &HostName) -> Vec<&'a Ingress> {
        self.by_age(self.cluster.claimants.get(host))
    }

    pub fn follow_members(&mut self, host: &HostName) {
        self.reads.push(Input::Members(host.clone()));
        self.reads.extend(host.wildcard().map(Input::Members));
    }

    fn by_age(&self, keys: impl Iterator<Item = &'a QualifiedName>) -> Vec<&'a Ingress> {
        let mut all =
            Vec::from_iter(keys.filter_map(|key| self.cluster.ingresses.get(key).map(Arc::as_ref)));
        all.sort_by_cached_key(|ingress| ingress.seniority());
        all
    }

    /// How a message for one Ingress's owner refers to another Ingress.
    pub fn mention(&self, other: &Ingress, to: &Ingress) -> String {
        match self.options.discreet && other.key.namespace != to.key.namespace {
            true => "an Ingress of another namespace".to_owned(),
            false => format!("Ingress {}", other.key),
        }
    }

    pub fn config_map(
        &mut self,
        key: &QualifiedName,
    ) -> Result<&'a Result<ConfigMap, String>, Waiting> {
        self.reads.push(Input::Lookup(Lookup::ConfigMap(key.clone())));
        self.cluster.config_maps.get(key).ok_or(Waiting)
    }

    pub fn port_refusal(&self, port: u16) -> Option<&'a str> {
        let is_ours =
            self.options.own_ports.contains(&port).then_some("Hawser itself listens there");
        is_ours.or_else(|| self.cluster.refused_ports.get(&port).map(String::as_str))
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
        self.cluster.secrets.get(key).map(Box::as_ref).ok_or(Waiting)
    }

    pub fn addresses(&mut self, name: &str) -> Result<&'a Resolution, Waiting> {
        self.reads.push(Input::Lookup(Lookup::Address(name.into())));
        self.cluster.addresses.get(name).ok_or(Waiting)
    }

    pub fn fault(&mut self, backend: &BackendId) -> Option<&'a str> {
        let plain = backend.plain();
        self.reads.push(Input::Fault(plain.clone()));
        let first = self.cluster.faults.range(&plain..).next();
        first.filter(|(id, _)| id.plain() == plain).map(|(_, fault)| fault.as_str())
    }
}
