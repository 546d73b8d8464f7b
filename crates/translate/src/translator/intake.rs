//! Stores each change and marks the units that it can affect.

use std::sync::Arc;

use hawser_model::{HostName, QualifiedName, Refusal};

use super::{Translator, store};
use crate::cluster::Input;
use crate::objects::{Ingress, Slice};
use crate::units::Unit;
use crate::{Change, Lookup, Ownership};

impl Translator {
    /// The model follows at the next [`Translator::translate`].
    pub fn apply(&mut self, change: Change) {
        match change {
            Change::Ingress(key, ingress) => {
                if self.cluster.ingresses.get(&key) != ingress.as_ref() {
                    self.set_ingress(&key, ingress);
                }
            }
            Change::IngressClass(name, class) => {
                let before = self.classes.clone();
                if self.classes.set(name, class) {
                    let moved = self.cluster.ingresses.values().filter(|ingress| {
                        let class = ingress.class.as_deref();
                        before.ownership(class) != self.classes.ownership(class)
                    });
                    for ingress in Vec::from_iter(moved.cloned()) {
                        self.set_ingress(&ingress.key, Some(ingress.clone()));
                    }
                }
            }
            Change::Service(key, service) => {
                if store(&mut self.cluster.services, &key, service) {
                    self.invalidate(&Input::Service(key));
                }
            }
            Change::Slice(key, slice) => self.set_slice(&key, slice),
            Change::Secret(key, secret) => {
                let input = Input::Lookup(Lookup::Secret(key.clone()));
                if self.ledger.is_read(&input)
                    && store(&mut self.cluster.secrets, &key, Some(secret))
                {
                    self.invalidate(&input);
                }
            }
            Change::ConfigMap(key, config_map) => {
                let input = Input::Lookup(Lookup::ConfigMap(key.clone()));
                if self.ledger.is_read(&input)
                    && store(&mut self.cluster.config_maps, &key, Some(config_map))
                {
                    if self.options.tcp_config_map.as_ref() == Some(&key) {
                        self.cluster.refused_ports.clear();
                    }
                    self.invalidate(&input);
                }
            }
            Change::Address(name, resolution) => {
                let input = Input::Lookup(Lookup::Address(name.clone()));
                if self.ledger.is_read(&input)
                    && store(&mut self.cluster.addresses, &name, Some(resolution))
                {
                    self.invalidate(&input);
                }
            }
            Change::Refused(refused, cause) => self.set_aside(&refused, cause),
        }
    }

    fn set_ingress(&mut self, key: &QualifiedName, ingress: Option<Arc<Ingress>>) {
        let before = self.cluster.ingresses.get(key).cloned();
        if let Some(before) = &before {
            before.hosts().for_each(|host| self.cluster.members.remove(host, key));
            before.claims.iter().for_each(|claim| self.cluster.claimants.remove(&claim.name, key));
        }
        let ours = ingress.clone().filter(|ingress| self.is_ours(ingress));
        if let Some(ours) = &ours {
            ours.hosts().for_each(|host| self.cluster.members.insert(host, key));
            ours.claims.iter().for_each(|claim| self.cluster.claimants.insert(&claim.name, key));
        }
        store(&mut self.cluster.ingresses, key, ingress);
        self.dirty.insert(Unit::Report(key.clone()));
        for ingress in before.iter().chain(&ours) {
            self.dirty.extend((!ingress.annotations.is_empty()).then(|| Unit::Intent(key.clone())));
            self.mark_hosts_of(ingress);
        }
    }

    pub fn is_ours(&self, ingress: &Ingress) -> bool {
        self.classes.ownership(ingress.class.as_deref()) == Ownership::Ours
    }

    pub(super) fn mark_hosts_of(&mut self, ingress: &Ingress) {
        for host in ingress.hosts() {
            self.invalidate(&Input::Members(host.clone()));
            self.mark_host(host.clone());
        }
        self.dirty.extend(ingress.claims.iter().map(|claim| Unit::Host(claim.name.clone())));
    }

    /// A wildcard's `spec.tls` also counts for the hosts that it covers.
    fn mark_host(&mut self, host: HostName) {
        if host.is_wildcard() && self.marked_wildcards.insert(host.clone()) {
            let covered =
                self.cluster.members.starting_at(&host).take_while(|(name, _)| host.covers(name));
            self.dirty.extend(covered.map(|(name, _)| Unit::Host(name.clone())));
        }
        self.dirty.insert(Unit::Host(host));
    }

    fn set_slice(&mut self, key: &QualifiedName, slice: Option<Slice>) {
        let before = self.cluster.slices.get(key).map(|slice| slice.service.clone());
        let after = slice.as_ref().map(|slice| slice.service.clone());
        if !store(&mut self.cluster.slices, key, slice) {
            return;
        }
        if let Some(service) = before {
            self.cluster.slices_of_service.remove(&service, key);
            self.invalidate(&Input::Service(service));
        }
        if let Some(service) = after {
            self.cluster.slices_of_service.insert(&service, key);
            self.invalidate(&Input::Service(service));
        }
    }

    fn set_aside(&mut self, refused: &Refusal, cause: String) {
        let (mut holders, fault) = (Vec::new(), format!("is refused by the proxy ({cause})"));
        for (key, secret) in &mut self.cluster.secrets {
            match refused {
                Refusal::Certificate(it) if secret.certificate.as_ref() == Ok(it) => {
                    secret.certificate = Err(fault.clone())
                }
                Refusal::Trust(it) if secret.trust.as_ref() == Ok(it) => {
                    secret.trust = Err(fault.clone())
                }
                _ => continue,
            }
            holders.push(key.clone());
        }
        for key in holders {
            self.invalidate(&Input::Lookup(Lookup::Secret(key)));
        }
        if let Refusal::Port(port) = refused {
            self.cluster.refused_ports.insert(*port, cause);
            self.dirty.insert(Unit::Tcp);
        }
    }
}
