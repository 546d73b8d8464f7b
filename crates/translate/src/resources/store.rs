use std::collections::BTreeMap;
use std::net::IpAddr;
use std::sync::Arc;

use hawser_model::{BackendId, Digest, QualifiedName, Rejected, Socket};

use super::config_map::ConfigMap;
use super::secret::Secret;
use super::service::Service;
use super::slice::Slice;
use super::topology::Location;
use crate::engine::{Index, Lookup, store};

/// A DNS name's addresses, or why it has none.
pub type Resolution = Result<Vec<IpAddr>, String>;

/// Each text has its remedy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The backend has no servers.
    Unusable(String),
    /// The backend has only some of its servers.
    OverLimit(String),
}

/// Every Service and slice, and the answers to the lookups that are in use.
#[derive(Default)]
pub struct Resources {
    pub location: Location,
    pub services: BTreeMap<QualifiedName, Service>,
    slices: BTreeMap<QualifiedName, Slice>,
    slices_of_service: Index<QualifiedName, QualifiedName>,
    pub secrets: BTreeMap<QualifiedName, Box<Secret>>,
    pub config_maps: BTreeMap<QualifiedName, Result<ConfigMap, String>>,
    pub addresses: BTreeMap<Arc<str>, Resolution>,
    /// Why a backend in use lacks servers, where that is somebody's mistake.
    pub faults: BTreeMap<BackendId, Fault>,
    /// Why the proxy could not listen on a port. They are tried again when the TCP services change.
    pub rejected_ports: BTreeMap<u16, String>,
    /// The same for Gateways' sockets, which are tried again when their Gateway changes.
    pub rejected_sockets: BTreeMap<Socket, String>,
    /// Bundles that are made of several objects have no one holder to mark.
    pub rejected_authorities: BTreeMap<Digest, String>,
}

impl Resources {
    /// Returns the Services whose endpoints may have changed.
    pub fn set_slice(&mut self, key: &QualifiedName, slice: Option<Slice>) -> Vec<QualifiedName> {
        let before = self.slices.get(key).map(|slice| slice.service.clone());
        let after = slice.as_ref().map(|slice| slice.service.clone());
        if !store(&mut self.slices, key, slice) {
            return Vec::new();
        }
        if let Some(service) = &before {
            self.slices_of_service.remove(service, key);
        }
        if let Some(service) = &after {
            self.slices_of_service.insert(service, key);
        }
        before.into_iter().chain(after).collect()
    }

    pub fn slices_of(&self, service: &QualifiedName) -> Vec<&Slice> {
        self.slices_of_service.get(service).filter_map(|slice| self.slices.get(slice)).collect()
    }

    /// Marks as unusable what the proxy would not load, and returns the Secrets that held it.
    pub fn set_aside(&mut self, rejected: &Rejected, cause: &str) -> Vec<QualifiedName> {
        match rejected {
            Rejected::Port(port) => self.rejected_ports.insert(*port, cause.to_owned()),
            Rejected::Socket(socket) => self.rejected_sockets.insert(*socket, cause.to_owned()),
            Rejected::CaBundle(ca) => {
                self.rejected_authorities.insert(ca.digest(), cause.to_owned())
            }
            Rejected::Certificate(_) => None,
        };
        let fault = format!("is refused by the proxy ({cause})");
        let mut holders = Vec::new();
        for (key, secret) in &mut self.secrets {
            match rejected {
                Rejected::Certificate(certificate)
                    if secret.certificate.as_ref() == Ok(certificate) =>
                {
                    secret.certificate = Err(fault.clone());
                }
                Rejected::CaBundle(ca) if secret.ca.as_ref() == Ok(ca) => {
                    secret.ca = Err(fault.clone())
                }
                _ => continue,
            }
            holders.push(key.clone());
        }
        holders
    }

    /// Drops the answer to a lookup that nothing uses any more.
    pub fn forget(&mut self, lookup: &Lookup) {
        match lookup {
            Lookup::Secret(key) => {
                self.secrets.remove(key);
            }
            Lookup::ConfigMap(key) => {
                self.config_maps.remove(key);
            }
            Lookup::Address(name) => {
                self.addresses.remove(name);
            }
        }
    }
}
