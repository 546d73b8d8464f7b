//! Stores each change and marks the units that it can affect.

use std::sync::Arc;

use hawser_model::{Certificate, HostName, QualifiedName};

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
                if self.classes.set(name, class) {
                    for (key, ingress) in self.cluster.ingresses.clone() {
                        self.set_ingress(&key, Some(ingress));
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
            Change::Address(name, resolution) => {
                let input = Input::Lookup(Lookup::Address(name.clone()));
                if self.ledger.is_read(&input)
                    && store(&mut self.cluster.addresses, &name, Some(resolution))
                {
                    self.invalidate(&input);
                }
            }
            Change::CertificateRefused(certificate, cause) => self.set_aside(&certificate, &cause),
        }
    }

    fn set_ingress(&mut self, key: &QualifiedName, ingress: Option<Box<Ingress>>) {
        let mut hosts = Vec::new();
        for host in self.cluster.ingresses.get(key).iter().flat_map(|before| before.hosts()) {
            self.cluster.members.remove(host, key);
            hosts.push(host.clone());
        }
        let ours = ingress
            .iter()
            .filter(|ingress| self.classes.ownership(ingress.class.as_deref()) == Ownership::Ours);
        for host in ours.flat_map(|ingress| ingress.hosts()) {
            self.cluster.members.insert(host, key);
            hosts.push(host.clone());
        }
        store(&mut self.cluster.ingresses, key, ingress);
        self.dirty.insert(Unit::Report(key.clone()));
        for host in hosts {
            self.mark_host(host);
        }
    }

    /// A wildcard's `spec.tls` also counts for the hosts that it covers.
    fn mark_host(&mut self, host: HostName) {
        if host.is_wildcard() && !self.dirty.contains(&Unit::Host(host.clone())) {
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

    fn set_aside(&mut self, refused: &Arc<Certificate>, cause: &str) {
        let mut holders = Vec::new();
        for (key, secret) in &mut self.cluster.secrets {
            if secret.certificate.as_ref() == Ok(refused) {
                secret.certificate = Err(format!("is refused by the proxy ({cause})"));
                holders.push(key.clone());
            }
        }
        for key in holders {
            self.invalidate(&Input::Lookup(Lookup::Secret(key)));
        }
    }
}
