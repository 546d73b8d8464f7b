//! A Gateway with its ListenerSets: which listeners work, and where they are served.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::sync::Arc;

use hawser_model::{Certificate, ClientAuthorities, QualifiedName, Shared, Socket, SocketProtocol};
use hawser_nginx::quoted;

use super::allowed::AllowedNamespaces;
use super::conflicts::Taken;
use super::listener::{CheckedListener, Listener, Protocol};
use super::table::Table;
use crate::gateway::api;
use crate::gateway::fault::Fault;
use crate::gateway::input::{Object, ObjectKey, Port};
use crate::gateway::references::Referrer;
use crate::report::Kind;

/// Each port takes a socket, and a port of the Gateway's Service.
const MAX_PORTS: usize = 256;

pub struct ResolvedGateway {
    pub key: Arc<QualifiedName>,
    pub placement: Placement,
    /// The Gateway itself, and each ListenerSet that names it.
    pub owners: BTreeMap<ObjectKey, Owner>,
    pub tables: BTreeMap<Port, Arc<Table>>,
    /// The socket of each port that has one, even if the proxy cannot listen on it.
    pub sockets: BTreeMap<Port, Socket>,
    pub requested_addresses: Vec<IpAddr>,
    pub client_certificate: Result<Option<Shared<Certificate>>, Fault>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Placement {
    /// Behind a Service of its own.
    Balanced,
    /// On an address of this machine.
    Local(IpAddr),
    /// On Ingress's ports.
    Shared,
}

#[derive(PartialEq, Eq)]
pub struct Owner {
    pub refusal: Option<Fault>,
    pub listeners: Vec<CheckedListener>,
}

/// All that a route reads of its parent. A new certificate or socket leaves it as it is.
#[derive(Debug, PartialEq, Eq)]
pub struct Parent {
    pub gateway: Arc<QualifiedName>,
    pub is_accepted: bool,
    pub is_shared: bool,
    pub listeners: Vec<Listener>,
    pub client_certificate: Option<Shared<Certificate>>,
}

pub fn class_refusal(class: &Object<api::Class>) -> Option<Fault> {
    let of_parameters = class.spec.parameters_ref.as_ref().map(|_| NO_PARAMETERS.to_owned());
    let cause = class.unreadable.clone().or(of_parameters)?;
    Some(Fault::new("InvalidParameters", "parametersRef", cause))
}

const NO_PARAMETERS: &str = "Hawser takes no parameters; remove the reference";

/// Returns `None` if the Gateway does not exist or is not ours.
pub fn resolve(referrer: &mut Referrer) -> Option<ResolvedGateway> {
    let (objects, key) = (referrer.objects, Arc::new(referrer.from.name.clone()));
    let (options, gateway) =
        (referrer.reader.options.gateway.as_ref()?, objects.gateways.get(&key)?);
    let class_name = gateway.spec.gateway_class_name.parse().ok()?;
    let class = objects.classes.get(&class_name);
    let is_ours = class.map_or(referrer.reader.options.assume_references, |it| {
        it.spec.controller_name == options.controller
    });
    if !is_ours || !objects.is_watched(referrer.reader, &key.namespace) {
        return None;
    }

    let placement = match options.local_addresses.get(&key) {
        _ if options.shared_class == Some(class_name) => Placement::Shared,
        Some(address) => Placement::Local(*address),
        None => Placement::Balanced,
    };
    let addresses = requested_addresses(&gateway.spec);
    let refusal = refusal(gateway, class.map(Arc::as_ref)).or(addresses.clone().err());
    let reference = gateway.spec.tls.backend.client_certificate_ref.as_ref();
    let client_certificate =
        reference.map(|it| referrer.certificate(it, "InvalidClientCertificateRef"));
    let mut resolved = ResolvedGateway {
        key: key.clone(),
        placement,
        owners: BTreeMap::new(),
        tables: BTreeMap::new(),
        sockets: BTreeMap::new(),
        requested_addresses: addresses.unwrap_or_default(),
        client_certificate: (client_certificate.transpose())
            .map(|found| found.map(|(_, certificate)| certificate))
            .map_err(|fault| fault.below("tls.backend.clientCertificateRef")),
    };

    let (mut taken, is_accepted) = (Taken::default(), refusal.is_none());
    resolved.add(referrer, &gateway.spec, &gateway.spec.listeners, refusal, &mut taken);
    let allowed =
        AllowedNamespaces::new(&gateway.spec.allowed_listeners.namespaces, "None", &key.namespace);
    for (name, set) in objects.sets_of(&key) {
        if !objects.is_watched(referrer.reader, &name.namespace) {
            continue;
        }
        let refusal = if !allowed.admit(referrer, &name.namespace) {
            let message = format!(
                "Gateway {key} takes no ListenerSets from this namespace; have its allowedListeners changed"
            );
            Some(Fault::new("NotAllowed", "parentRef", message))
        } else if !is_accepted {
            Some(Fault::new(
                "ParentNotAccepted",
                "parentRef",
                format!("Gateway {key} is not accepted; see its status"),
            ))
        } else {
            set.unreadable.clone().map(|cause| Fault::new("Invalid", "listeners", cause))
        };
        referrer.from = ObjectKey { kind: Kind::ListenerSet, name: name.clone() };
        let listeners = if refusal.is_some() { &[][..] } else { &set.spec.listeners };
        resolved.add(referrer, &gateway.spec, listeners, refusal, &mut taken);
    }
    resolved.assign_sockets(referrer);
    Some(resolved)
}

fn refusal(gateway: &Object<api::Gateway>, class: Option<&Object<api::Class>>) -> Option<Fault> {
    if let Some(cause) = &gateway.unreadable {
        Some(Fault::new("Invalid", "listeners", cause))
    } else if class.and_then(class_refusal).is_some() {
        Some(Fault::new(
            "InvalidParameters",
            "gatewayClassName",
            "the class is not accepted; see its status",
        ))
    } else {
        let parameters = gateway.spec.infrastructure.parameters_ref.as_ref();
        parameters
            .map(|_| Fault::new("InvalidParameters", "infrastructure.parametersRef", NO_PARAMETERS))
    }
}

/// An entry without a value asks for any address.
fn requested_addresses(gateway: &api::Gateway) -> Result<Vec<IpAddr>, Fault> {
    let address = |(at, written): (usize, &api::RequestedAddress)| {
        let is_ip = written.r#type.as_deref().is_none_or(|it| it == "IPAddress");
        match written.value.parse() {
            Ok(address) if is_ip => Some(Ok(address)),
            _ if is_ip && written.value.is_empty() => None,
            _ => {
                let message = format!(
                    "{} cannot be asked for; give the type IPAddress and an IP address",
                    quoted(&written.value)
                );
                Some(Err(Fault::new(
                    "UnsupportedAddress",
                    format_args!("addresses[{at}]"),
                    message,
                )))
            }
        }
    };
    gateway.addresses.iter().enumerate().filter_map(address).collect()
}

impl ResolvedGateway {
    pub fn parent(&self, owner: &Owner) -> Parent {
        Parent {
            gateway: self.key.clone(),
            is_accepted: owner.refusal.is_none(),
            is_shared: self.placement == Placement::Shared,
            listeners: owner.listeners.iter().map(|checked| checked.listener.clone()).collect(),
            client_certificate: self.client_certificate.clone().unwrap_or_default(),
        }
    }

    /// Adds the listeners of the object that `referrer` reads for.
    fn add(
        &mut self,
        referrer: &mut Referrer,
        gateway: &api::Gateway,
        written: &[api::Listener],
        refusal: Option<Fault>,
        taken: &mut Taken,
    ) {
        let owner = referrer.from.clone();
        let mut listeners =
            Vec::from_iter(written.iter().map(|it| CheckedListener::new(referrer, it)));
        taken.settle(&mut listeners, owner.kind == Kind::Gateway);
        // It is the Gateway that names the clients' authorities, also for its ListenerSets.
        referrer.from = ObjectKey { kind: Kind::Gateway, name: QualifiedName::clone(&self.key) };
        for checked in listeners.iter_mut().filter(|it| it.conflict().is_none()) {
            let Listener { port, protocol: Some(protocol), .. } = checked.listener else {
                continue;
            };
            if let Some(message) = self.port_fault(port, protocol) {
                checked.refuse(Fault::new("PortUnavailable", "port", message));
                continue;
            }
            let certificates = checked.tls.as_ref().map_or(0, |tls| tls.certificates.len());
            if self.placement == Placement::Shared && certificates > 1 {
                let message =
                    "on Ingress's ports a listener has one certificate; give each its own listener";
                checked.refuse(Fault::unsupported("tls.certificateRefs", message));
            }
            if protocol == Protocol::Https {
                self.check_clients(referrer, &gateway.tls.frontend, checked);
            }
            let table = self.tables.entry(port).or_insert_with(|| {
                let (gateway, is_shared) = (self.key.clone(), self.placement == Placement::Shared);
                Arc::new(Table {
                    gateway,
                    port,
                    protocol: protocol.socket(),
                    is_shared,
                    is_udp_taken: false,
                    listeners: BTreeMap::new(),
                })
            });
            Arc::make_mut(table).add(&owner, checked, refusal.is_none());
        }
        self.owners.insert(owner, Owner { refusal, listeners });
    }

    fn port_fault(&self, port: Port, protocol: Protocol) -> Option<String> {
        let is_usual =
            matches!((protocol, port.number), (Protocol::Http, 80) | (Protocol::Https, 443));
        if self.placement == Placement::Shared && !is_usual {
            Some("this class shares Ingress's ports; write HTTP on 80 or HTTPS on 443, or use another class".to_owned())
        } else {
            let is_one_too_many =
                self.tables.len() == MAX_PORTS && !self.tables.contains_key(&port);
            is_one_too_many
                .then(|| format!("a Gateway has at most {MAX_PORTS} ports; use another Gateway"))
        }
    }

    fn check_clients(
        &self,
        referrer: &mut Referrer,
        frontend: &api::FrontendSide,
        checked: &mut CheckedListener,
    ) {
        let own = frontend.per_port.iter().find(|it| it.port == checked.listener.port.number);
        let Some(validation) = &own.map_or(&frontend.default, |own| &own.tls).validation else {
            return;
        };
        if self.placement == Placement::Shared {
            let message =
                "clients' certificates cannot be checked on Ingress's ports; use another class";
            return checked.refuse(Fault::unsupported("tls", message));
        }
        let found =
            referrer.authorities(&validation.ca_certificate_refs, "InvalidCACertificateKind");
        checked.unresolved.extend(found.faults.into_iter().map(|fault| Fault {
            message: format!(
                "in the Gateway's tls.frontend, at {}, {}",
                fault.field, fault.message
            ),
            field: "tls".to_owned(),
            ..fault
        }));
        match found.bundle {
            Some(ca) => checked
                .check_clients(ClientAuthorities { ca, is_required: !validation.is_optional() }),
            None => {
                let message = "no authority for clients can be used, so all are refused; correct the Gateway's tls.frontend";
                checked.refuse(Fault::new("NoValidCACertificate", "tls", message));
            }
        }
    }

    fn assign_sockets(&mut self, referrer: &Referrer) {
        let balancer = referrer.objects.balancers.get(&self.key);
        let udp_ports = Vec::from_iter(self.tables.keys().copied().filter(|port| port.is_udp));
        for (port, table) in &mut self.tables {
            let table = Arc::make_mut(table);
            table.is_udp_taken = udp_ports.iter().any(|udp| udp.number == port.number);
            // A Service may still name the socket for what the port spoke before.
            let fits = |socket: &Socket| {
                [socket.protocol, table.protocol].iter().all(|it| it.has_certificates())
                    || socket.protocol == table.protocol
            };
            let socket = match self.placement {
                Placement::Balanced => {
                    balancer.and_then(|it| it.sockets.get(port).copied()).filter(fits)
                }
                Placement::Local(address) => Some(Socket {
                    protocol: table.protocol,
                    address: Some(address),
                    port: port.number,
                }),
                Placement::Shared => None,
            };
            self.sockets.extend(socket.map(|socket| (*port, socket)));
            if let Some(cause) = socket.and_then(|socket| referrer.reader.socket_fault(&socket)) {
                let message = format!(
                    "the port cannot be used ({cause}); choose another, or free it and edit the Gateway"
                );
                let listeners = self.owners.values_mut().flat_map(|owner| &mut owner.listeners);
                for checked in listeners.filter(|it| it.listener.port == *port) {
                    checked.refuse(Fault::new("PortUnavailable", "port", &message));
                }
                table.listeners.values_mut().for_each(|listener| listener.is_working = false);
            }
            table.finish();
        }
    }

    /// Whether connections reach this listener's port, in a form that it can serve.
    pub fn has_socket_for(&self, listener: &Listener) -> bool {
        let needs_sni = listener.protocol.is_some_and(|it| it.socket() == SocketProtocol::Tls);
        let socket = self.sockets.get(&listener.port);
        self.placement == Placement::Shared
            || socket.is_some_and(|it| !needs_sni || it.protocol == SocketProtocol::Tls)
    }
}
