//! The model that units write to. It notes what they touch, and keeps a backend or a certificate
//! only while something uses it.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::sync::Arc;

use hawser_model::{
    Backend, BackendId, Certificate, CertificateId, GatewayPort, Host, HostId, Listeners, Model,
    Settings, Socket, TcpService, Touched,
};

use super::index::Index;
use super::maps::store;

pub struct Output {
    model: Model,
    touched: Touched,
    backend_users: Index<BackendId, HostId>,
    certificate_users: Index<CertificateId, HostId>,
}

pub struct TranslatedHost {
    pub host: Host,
    /// The content of `host.certificate`, unless that is the default.
    pub certificate: Option<Arc<Certificate>>,
}

impl Output {
    pub fn new(listeners: Listeners) -> Self {
        Self {
            model: Model { listeners, ..Model::default() },
            touched: Touched::default(),
            backend_users: Index::default(),
            certificate_users: Index::default(),
        }
    }

    pub fn model(&self) -> &Model {
        &self.model
    }

    pub fn take_touched(&mut self) -> Touched {
        mem::take(&mut self.touched)
    }

    pub fn set_settings(&mut self, settings: Arc<Settings>) {
        self.touched.settings |= self.model.settings != settings;
        self.model.settings = settings;
    }

    /// Returns the backends that may have come into use, or gone out of it.
    pub fn set_tcp_services(&mut self, services: BTreeMap<u16, TcpService>) -> Vec<BackendId> {
        if services == self.model.listeners.tcp {
            return Vec::new();
        }
        self.touched.listeners = true;
        let before = mem::replace(&mut self.model.listeners.tcp, services);
        let all = before.values().chain(self.model.listeners.tcp.values());
        all.map(|service| service.backend.clone()).collect()
    }

    /// Returns the backends that may have come into use, or gone out of it.
    pub fn set_udp_services(&mut self, services: BTreeMap<u16, BackendId>) -> Vec<BackendId> {
        let before = mem::replace(&mut self.model.listeners.udp, services);
        let [before, after] = [&before, &self.model.listeners.udp].map(BTreeSet::from_iter);
        let mut backends = Vec::new();
        for &(&port, backend) in before.symmetric_difference(&after) {
            let protocol = hawser_model::SocketProtocol::Udp;
            self.touched.sockets.insert(hawser_model::Socket { protocol, address: None, port });
            backends.push(backend.clone());
        }
        backends
    }

    /// Returns the backends that the host has begun or ceased to use.
    pub fn set_host(&mut self, id: &HostId, translated: Option<TranslatedHost>) -> Vec<BackendId> {
        let (host, certificate) = match translated {
            Some(TranslatedHost { host, certificate }) => (Some(Arc::new(host)), certificate),
            None => (None, None),
        };
        let before = self.model.hosts.get(id).cloned();

        let had: BTreeSet<_> = before.iter().flat_map(|host| host.backends()).collect();
        let has: BTreeSet<_> = host.iter().flat_map(|host| host.backends()).collect();
        had.difference(&has).for_each(|backend| self.backend_users.remove(backend, id));
        has.difference(&had).for_each(|backend| self.backend_users.insert(backend, id));
        let changed = had.symmetric_difference(&has).map(|&backend| backend.clone()).collect();

        let old_certificate = before.as_ref().and_then(|host| host.certificate.as_ref());
        let new_certificate = host.as_ref().and_then(|host| host.certificate.as_ref());
        if let Some(old) = old_certificate {
            self.certificate_users.remove(old, id);
        }
        if let Some((new, content)) = new_certificate.zip(certificate) {
            self.certificate_users.insert(new, id);
            self.set_certificate(new, Some(content));
        }
        if let Some(old @ CertificateId::Named(_)) = old_certificate
            && !self.certificate_users.contains(old)
        {
            self.set_certificate(old, None);
        }

        if store(&mut self.model.hosts, id, host) {
            self.touched.hosts.insert(id.clone());
        }
        changed
    }

    pub fn set_socket(&mut self, socket: &Socket, port: Option<Arc<GatewayPort>>) {
        if store(&mut self.model.listeners.gateways, socket, port) {
            self.touched.sockets.insert(*socket);
        }
    }

    pub fn uses_backend(&self, id: &BackendId) -> bool {
        self.backend_users.contains(id)
            || self.model.listeners.tcp.values().any(|service| service.backend == *id)
            || self.model.listeners.udp.values().any(|backend| backend == id)
    }

    pub fn set_backend(&mut self, id: &BackendId, backend: Option<Arc<Backend>>) {
        if store(&mut self.model.backends, id, backend) {
            self.touched.backends.insert(id.clone());
        }
    }

    pub fn set_certificate(&mut self, id: &CertificateId, content: Option<Arc<Certificate>>) {
        if store(&mut self.model.certificates, id, content) {
            self.touched.certificates.insert(id.clone());
        }
    }
}
