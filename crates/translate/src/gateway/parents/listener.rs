//! One listener, taken alone.

use hawser_model::{
    ClientAuthorities, HostName, ListenerMode, ListenerTls, QualifiedName, SocketProtocol,
};
use hawser_nginx::quoted;

use super::allowed::AllowedNamespaces;
use crate::gateway::api;
use crate::gateway::fault::Fault;
use crate::gateway::input::Port;
use crate::gateway::references::Referrer;
use crate::report::Kind;

/// What a route needs to know in order to attach.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Listener {
    pub name: String,
    pub port: Port,
    /// `None` if the listener is too broken for any route to attach.
    pub protocol: Option<Protocol>,
    /// The catch-all if it names none.
    pub host_name: HostName,
    pub kinds: Vec<Kind>,
    pub namespaces: AllowedNamespaces,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Protocol {
    Http,
    Https,
    TlsPassthrough,
    TlsTerminate,
    Tcp,
    Udp,
}

/// Its faults name their fields from the listener down.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CheckedListener {
    pub listener: Listener,
    pub refusal: Option<Fault>,
    pub unresolved: Vec<Fault>,
    /// `None` if it ends no TLS, or has no usable certificate.
    pub tls: Option<ListenerTls>,
    /// The Secret of the first certificate.
    pub secret: Option<QualifiedName>,
}

impl Protocol {
    fn new(written: &api::Listener) -> Result<Self, Fault> {
        let mode = written.tls.as_ref().and_then(|tls| tls.mode.as_deref()).unwrap_or("Terminate");
        match (written.protocol.as_str(), mode) {
            ("HTTP", _) => Ok(Self::Http),
            ("HTTPS", "Terminate") => Ok(Self::Https),
            ("TLS", "Terminate") => Ok(Self::TlsTerminate),
            ("TLS", "Passthrough") => Ok(Self::TlsPassthrough),
            ("TCP", _) => Ok(Self::Tcp),
            ("UDP", _) => Ok(Self::Udp),
            ("HTTPS" | "TLS", _) => Err(Fault::unsupported(
                "tls.mode",
                "write Terminate, or Passthrough with the protocol TLS",
            )),
            (other, _) => {
                let message = format!(
                    "{} is not supported; write HTTP, HTTPS, TLS, TCP or UDP",
                    quoted(other)
                );
                Err(Fault::new("UnsupportedProtocol", "protocol", message))
            }
        }
    }

    fn route_kinds(self) -> &'static [Kind] {
        match self {
            Self::Http | Self::Https => &[Kind::HttpRoute, Kind::GrpcRoute],
            Self::TlsPassthrough | Self::TlsTerminate => &[Kind::TlsRoute],
            Self::Tcp => &[Kind::TcpRoute],
            Self::Udp => &[Kind::UdpRoute],
        }
    }

    pub fn socket(self) -> SocketProtocol {
        match self {
            Self::Http => SocketProtocol::Http,
            Self::Https => SocketProtocol::Https,
            Self::TlsPassthrough | Self::TlsTerminate => SocketProtocol::Tls,
            Self::Tcp => SocketProtocol::Tcp,
            Self::Udp => SocketProtocol::Udp,
        }
    }

    pub fn mode(self) -> ListenerMode {
        match self {
            Self::Http | Self::Https => ListenerMode::Requests,
            Self::TlsTerminate => ListenerMode::Decrypted,
            Self::TlsPassthrough | Self::Tcp | Self::Udp => ListenerMode::Connections,
        }
    }

    pub fn ends_tls(self) -> bool {
        matches!(self, Self::Https | Self::TlsTerminate)
    }
}

impl CheckedListener {
    pub fn new(referrer: &mut Referrer, written: &api::Listener) -> Self {
        let addressed = Protocol::new(written).and_then(|it| Ok((it, host_name(written, it)?)));
        let protocol = addressed.as_ref().ok().map(|(protocol, _)| *protocol);
        let mut checked = Self {
            listener: Listener {
                name: written.name.clone(),
                port: Port { number: written.port, is_udp: protocol == Some(Protocol::Udp) },
                protocol,
                host_name: addressed
                    .as_ref()
                    .map_or(HostName::catch_all(), |(_, name)| name.clone()),
                kinds: Vec::new(),
                namespaces: AllowedNamespaces::new(
                    &written.allowed_routes.namespaces,
                    "Same",
                    referrer.namespace(),
                ),
            },
            refusal: addressed.err(),
            unresolved: Vec::new(),
            tls: None,
            secret: None,
        };
        let Some(protocol) = protocol else { return checked };
        checked.allow_kinds(&written.allowed_routes.kinds, protocol.route_kinds());
        let tls = written.tls.clone().unwrap_or_default();
        if !tls.options.is_empty() {
            checked.refuse(Fault::unsupported(
                "tls.options",
                "Hawser has no TLS options; remove them",
            ));
        }
        if let Some(field) = tls.unknown.keys().next() {
            checked.refuse(Fault::unsupported(
                "tls",
                format!("the field {} is not supported; remove it", quoted(field)),
            ));
        }
        if protocol.ends_tls() {
            checked.load_certificates(referrer, &tls.certificate_refs);
        }
        checked
    }

    /// The first refusal stands.
    pub fn refuse(&mut self, fault: Fault) {
        self.refusal.get_or_insert(fault);
    }

    pub fn check_clients(&mut self, clients: ClientAuthorities) {
        self.tls.iter_mut().for_each(|tls| tls.clients = Some(clients.clone()));
    }

    pub fn is_working(&self) -> bool {
        let lacks_certificate =
            self.listener.protocol.is_some_and(Protocol::ends_tls) && self.tls.is_none();
        self.refusal.is_none() && !lacks_certificate
    }

    pub fn conflict(&self) -> Option<&Fault> {
        self.refusal.as_ref().filter(|fault| fault.reason.ends_with("Conflict"))
    }

    fn allow_kinds(&mut self, written: &[api::RouteKind], possible: &[Kind]) {
        let names = |written: &api::RouteKind, kind: &Kind| {
            written.kind == kind.name()
                && written.group.as_deref().is_none_or(|it| it == Kind::GATEWAY_GROUP)
        };
        let is_allowed =
            |kind: &Kind| written.is_empty() || written.iter().any(|it| names(it, kind));
        self.listener.kinds = possible.iter().copied().filter(is_allowed).collect();
        for (at, wrong) in written
            .iter()
            .enumerate()
            .filter(|(_, it)| !possible.iter().any(|kind| names(it, kind)))
        {
            let remedy = Vec::from_iter(possible.iter().map(|kind| kind.name())).join(" or ");
            let message =
                format!("{} cannot attach to this protocol; list {remedy}", quoted(&wrong.kind));
            self.unresolved.push(Fault::new(
                "InvalidRouteKinds",
                format_args!("allowedRoutes.kinds[{at}]"),
                message,
            ));
        }
    }

    /// The listener works with the certificates that can be used, if there is any.
    fn load_certificates(&mut self, referrer: &mut Referrer, references: &[api::Reference]) {
        const INVALID: &str = "InvalidCertificateRef";
        if references.is_empty() {
            self.unresolved.push(Fault::new(
                INVALID,
                "tls.certificateRefs",
                "there is no certificate; name a Secret",
            ));
        }
        let (mut certificates, mut secrets) = (Vec::new(), Vec::new());
        for (at, reference) in references.iter().enumerate() {
            match referrer.certificate(reference, INVALID) {
                Ok((_, certificate)) if certificates.contains(&certificate) => {}
                Ok((secret, certificate)) => {
                    self.secret.get_or_insert(secret.clone());
                    secrets.push(secret);
                    certificates.push(certificate);
                }
                Err(fault) => {
                    self.unresolved.push(fault.below(format_args!("tls.certificateRefs[{at}]")))
                }
            }
        }
        self.tls = (!certificates.is_empty()).then_some(ListenerTls {
            certificates,
            secrets,
            clients: None,
        });
    }
}

fn host_name(written: &api::Listener, protocol: Protocol) -> Result<HostName, Fault> {
    if written.port == 0 {
        return Err(Fault::new("PortUnavailable", "port", "write a port from 1 to 65535"));
    }
    match written.hostname.as_deref().filter(|_| !matches!(protocol, Protocol::Tcp | Protocol::Udp))
    {
        None | Some("") => Ok(HostName::catch_all()),
        Some(name) => name.parse().map_err(|error| {
            Fault::unsupported("hostname", format!("{} cannot be used: {error}", quoted(name)))
        }),
    }
}
