//! Every Ingress, indexed by the hosts that it names.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use hawser_model::{HostName, Name, QualifiedName};

use super::class::{IngressClass, Ownership};
use super::object::Ingress;
use super::selection::Selection;
use crate::config_map::GlobalConfig;
use crate::engine::{Index, Waiting, store};
use crate::policy::BasePolicy;

pub struct Ingresses {
    pub selection: Selection,
    /// Those of other classes are here too, since an IngressClass or a label can make them ours.
    all: BTreeMap<QualifiedName, Arc<Ingress>>,
    /// Our Ingresses, by the hosts of their rules.
    members: Index<HostName, QualifiedName>,
    /// Our Ingresses, by the extra names that their annotations ask for.
    extra_names: Index<HostName, QualifiedName>,
    /// The policy of each of our Ingresses that has annotations, unless it waits for a lookup.
    policies: BTreeMap<QualifiedName, Arc<BasePolicy>>,
    /// The policy of all the others. It is `None` until the settings are known.
    pub plain_policy: Option<Arc<BasePolicy>>,
}

/// What a change has made out of date.
#[derive(Default)]
pub struct Stale {
    /// The Ingresses whose annotations must be read again.
    pub policies: Vec<QualifiedName>,
    /// The Ingresses whose own problems must be gathered again.
    pub reports: Vec<QualifiedName>,
    /// The hosts that have gained or lost an Ingress, or one of whose Ingresses has changed.
    pub members: BTreeSet<HostName>,
    pub extra_names: Vec<HostName>,
}

/// All that a host is made from, apart from the resources.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub ingresses: &'a Ingresses,
    pub config: &'a GlobalConfig,
}

impl Stale {
    fn add_hosts_of(&mut self, ingress: &Ingress) {
        self.members.extend(ingress.hosts().cloned());
        self.extra_names.extend(ingress.extra_names.iter().map(|extra| extra.name.clone()));
    }
}

impl Ingresses {
    pub fn new(selection: Selection) -> Self {
        Self {
            selection,
            all: BTreeMap::new(),
            members: Index::default(),
            extra_names: Index::default(),
            policies: BTreeMap::new(),
            plain_policy: None,
        }
    }

    pub fn set(&mut self, key: &QualifiedName, ingress: Option<Arc<Ingress>>) -> Stale {
        let mut stale = Stale::default();
        if self.all.get(key) != ingress.as_ref() {
            self.replace(key, ingress, &mut stale);
        }
        stale
    }

    pub fn set_class(&mut self, name: String, class: Option<IngressClass>) -> Stale {
        let (before, mut stale) = (self.selection.clone(), Stale::default());
        if self.selection.classes.set(name, class) {
            let moved = self
                .all
                .values()
                .filter(|ingress| before.of(ingress) != self.selection.of(ingress));
            for ingress in Vec::from_iter(moved.cloned()) {
                self.replace(&ingress.key, Some(ingress.clone()), &mut stale);
            }
        }
        stale
    }

    /// Returns `None` if the namespace is as selected as it was.
    pub fn set_namespace(&mut self, name: &Name, is_selected: bool) -> Option<Stale> {
        self.selection.set_namespace(name, is_selected).then(|| {
            let mut stale = Stale::default();
            let moved = self.all.values().filter(|ingress| ingress.key.namespace == *name);
            for ingress in Vec::from_iter(moved.cloned()) {
                self.replace(&ingress.key, Some(ingress.clone()), &mut stale);
            }
            stale
        })
    }

    pub fn set_policy(&mut self, key: &QualifiedName, policy: Option<Arc<BasePolicy>>) -> Stale {
        let mut stale = Stale::default();
        if store(&mut self.policies, key, policy)
            && let Some(ingress) = self.ours(key)
        {
            stale.add_hosts_of(ingress);
        }
        stale
    }

    /// What depends on the global settings, which is everything.
    pub fn everything(&self) -> Stale {
        Stale {
            policies: self.policies.keys().cloned().collect(),
            reports: Vec::new(),
            members: self.members.keys().cloned().chain([HostName::catch_all()]).collect(),
            extra_names: self.extra_names.keys().cloned().collect(),
        }
    }

    fn replace(&mut self, key: &QualifiedName, ingress: Option<Arc<Ingress>>, stale: &mut Stale) {
        let before = self.all.get(key).cloned();
        if let Some(before) = &before {
            before.hosts().for_each(|host| self.members.remove(host, key));
            before.extra_names.iter().for_each(|extra| self.extra_names.remove(&extra.name, key));
        }
        let ours = ingress.clone().filter(|ingress| self.is_ours(ingress));
        if let Some(ours) = &ours {
            ours.hosts().for_each(|host| self.members.insert(host, key));
            ours.extra_names.iter().for_each(|extra| self.extra_names.insert(&extra.name, key));
        }
        store(&mut self.all, key, ingress);
        stale.reports.push(key.clone());
        for ingress in before.iter().chain(&ours) {
            if !ingress.annotations.is_empty() {
                stale.policies.push(key.clone());
            }
            stale.add_hosts_of(ingress);
        }
    }

    pub fn get(&self, key: &QualifiedName) -> Option<&Arc<Ingress>> {
        self.all.get(key)
    }

    pub fn ours(&self, key: &QualifiedName) -> Option<&Arc<Ingress>> {
        self.get(key).filter(|ingress| self.is_ours(ingress))
    }

    pub fn all(&self) -> impl Iterator<Item = &Arc<Ingress>> {
        self.all.values()
    }

    pub fn all_ours(&self) -> impl Iterator<Item = &Arc<Ingress>> {
        self.all.values().filter(|ingress| self.is_ours(ingress))
    }

    pub fn is_ours(&self, ingress: &Ingress) -> bool {
        self.selection.of(ingress) == Ownership::Ours
    }

    pub fn plain_policy(&self) -> Result<&BasePolicy, Waiting> {
        self.plain_policy.as_deref().ok_or(Waiting)
    }

    pub fn policy(&self, ingress: &Ingress) -> Result<&BasePolicy, Waiting> {
        if ingress.annotations.is_empty() {
            return self.plain_policy();
        }
        self.policies.get(&ingress.key).map(Arc::as_ref).ok_or(Waiting)
    }

    /// The Ingresses that have a rule for this host, oldest first.
    pub fn members(&self, host: &HostName) -> Vec<&Arc<Ingress>> {
        self.by_age(self.members.get(host))
    }

    /// The Ingresses that ask for this extra name, oldest first.
    pub fn with_extra_name(&self, name: &HostName) -> Vec<&Arc<Ingress>> {
        self.by_age(self.extra_names.get(name))
    }

    /// The hosts with rules that a wildcard covers, and the wildcard itself if it has any.
    pub fn hosts_under<'a>(&'a self, wildcard: &'a HostName) -> impl Iterator<Item = &'a HostName> {
        let names = self.members.starting_at(wildcard).map(|(name, _)| name);
        names.take_while(|name| wildcard.covers(name))
    }

    /// Whether an Ingress with `spec.tls` has a rule for the wildcard above this host.
    pub fn is_beneath_tls(&self, host: &HostName) -> bool {
        let has_tls =
            |wildcard| self.members(&wildcard).iter().any(|ingress| !ingress.tls.is_empty());
        host.wildcard().is_some_and(has_tls)
    }

    fn by_age<'a>(
        &'a self,
        keys: impl Iterator<Item = &'a QualifiedName>,
    ) -> Vec<&'a Arc<Ingress>> {
        let mut all = Vec::from_iter(keys.filter_map(|key| self.all.get(key)));
        all.sort_by_cached_key(|ingress| ingress.seniority());
        all
    }
}
