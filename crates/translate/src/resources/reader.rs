use hawser_model::{BackendId, Digest, QualifiedName, Socket};

use super::config_map::ConfigMap;
use super::secret::Secret;
use super::service::Service;
use super::slice::Slice;
use super::store::{Fault, Resolution, Resources};
use super::topology::Location;
use crate::engine::{Input, Lookup, Waiting};
use crate::options::Options;
use crate::report::{Field, Problem, Reason, Subject};

/// One unit's view of the resources. What the unit reads decides when it is translated again.
pub struct Reader<'a> {
    resources: &'a Resources,
    pub options: &'a Options,
    pub reads: Vec<Input>,
    pub problems: Vec<Problem>,
}

impl<'a> Reader<'a> {
    pub fn new(resources: &'a Resources, options: &'a Options) -> Self {
        Self { resources, options, reads: Vec::new(), problems: Vec::new() }
    }

    /// This is not noted as a read, since a new location has every backend translated again.
    pub fn location(&self) -> &'a Location {
        &self.resources.location
    }

    pub fn service(&mut self, key: &QualifiedName) -> Option<(&'a Service, Vec<&'a Slice>)> {
        self.reads.push(Input::Service(key.clone()));
        Some((self.resources.services.get(key)?, self.resources.slices_of(key)))
    }

    /// Unlike [`Self::service`], this does not follow the endpoints.
    pub fn service_spec(&mut self, key: &QualifiedName) -> Option<&'a Service> {
        self.reads.push(Input::ServiceSpec(key.clone()));
        self.resources.services.get(key)
    }

    /// A reader for a part of the work, whose problems the caller rewords.
    pub fn nested(&self) -> Self {
        Self::new(self.resources, self.options)
    }

    /// Why the proxy has refused these authorities.
    pub fn authorities_fault(&mut self, digest: Digest) -> Option<&'a str> {
        self.reads.push(Input::Authorities(digest));
        self.resources.rejected_authorities.get(&digest).map(String::as_str)
    }

    /// Why the proxy cannot listen on this socket.
    pub fn socket_fault(&self, socket: &Socket) -> Option<&'a str> {
        let of_port = socket.address.and_then(|_| self.port_fault(socket.port));
        of_port.or(self.resources.rejected_sockets.get(socket).map(String::as_str))
    }

    pub fn secret(&mut self, key: &QualifiedName) -> Result<&'a Secret, Waiting> {
        self.reads.push(Input::Lookup(Lookup::Secret(key.clone())));
        self.resources.secrets.get(key).map(Box::as_ref).ok_or(Waiting)
    }

    pub fn config_map(
        &mut self,
        key: &QualifiedName,
    ) -> Result<&'a Result<ConfigMap, String>, Waiting> {
        self.reads.push(Input::Lookup(Lookup::ConfigMap(key.clone())));
        self.resources.config_maps.get(key).ok_or(Waiting)
    }

    pub fn addresses(&mut self, name: &str) -> Result<&'a Resolution, Waiting> {
        self.reads.push(Input::Lookup(Lookup::Address(name.into())));
        self.resources.addresses.get(name).ok_or(Waiting)
    }

    /// Why no TCP service can listen on this port.
    pub fn port_fault(&self, port: u16) -> Option<&'a str> {
        if self.options.own_ports.contains(&port) {
            return Some("Hawser itself listens there");
        }
        self.resources.rejected_ports.get(&port).map(String::as_str)
    }

    /// Why the backend's Service port cannot be used, with the remedy.
    pub fn backend_fault(&mut self, backend: &BackendId) -> Option<&'a Fault> {
        let plain = backend.plain();
        self.reads.push(Input::BackendFault(plain.clone()));
        // All modes of a port have the same fault, and they sort directly after the plain one.
        let (id, fault) = self.resources.faults.range(&plain..).next()?;
        (id.plain() == plain).then_some(fault)
    }

    /// Reports a backend that cannot be used as a problem of the object that names it.
    pub fn check_backend(
        &mut self,
        subject: &Subject,
        id: &BackendId,
        field: impl FnOnce() -> Field,
    ) {
        let (reason, message) = match self.backend_fault(id) {
            Some(Fault::Unusable(fault)) => {
                (Reason::UnusableBackend, format!("requests get 503, as {fault}"))
            }
            Some(Fault::OverLimit(fault)) => (Reason::LimitExceeded, fault.clone()),
            None => return,
        };
        self.problems.push(subject.problem(reason, field(), message));
    }
}
