//! From a reference to a Service to a backend, with its protocol and TLS.

use std::collections::BTreeSet;
use std::sync::Arc;

use hawser_model::{BackendId, BackendMode, BackendTls, Protocol, QualifiedName, Retry, Shared};
use hawser_nginx::quoted;

use crate::config_map::GlobalConfig;
use crate::gateway::api::Reference;
use crate::gateway::backend_tls;
use crate::gateway::fault::Fault;
use crate::gateway::input::ObjectKey;
use crate::gateway::parents::{self, Parent};
use crate::gateway::references::Referrer;
use crate::report::Kind;

/// Where a route is attached, as far as its rules depend on that.
pub struct Setting<'a> {
    pub parent: &'a Parent,
    pub protocol: parents::Protocol,
    pub port: u16,
    pub config: &'a GlobalConfig,
}

/// The Services that have a BackendTLSPolicy, each with a Gateway whose routes lead to it.
pub type PolicyUses = BTreeSet<(QualifiedName, Arc<QualifiedName>)>;

/// Returns `Ok(None)` if the Service's BackendTLSPolicy is broken, which that policy's status says.
pub fn resolve(
    referrer: &mut Referrer,
    reference: &Reference,
    setting: &Setting,
    uses: &mut PolicyUses,
) -> Result<Option<BackendId>, Fault> {
    use parents::Protocol::*;
    const NOT_FOUND: &str = "BackendNotFound";
    if !reference.is_core("Service") {
        return Err(Fault::new("InvalidKind", "kind", "only a Service can be a backend; name one"));
    }
    let key = referrer.follow(reference, "Service", NOT_FOUND)?;
    let number = reference.port.filter(|port| *port != 0);
    let number =
        number.ok_or_else(|| Fault::new(NOT_FOUND, "port", "a Service needs a port; add one"))?;
    let (service, is_udp) = (referrer.reader.service_spec(&key), setting.protocol == Udp);
    let port = service
        .and_then(|it| it.ports.iter().find(|port| (port.number, port.is_udp) == (number, is_udp)));
    match service {
        None if !referrer.reader.options.assume_references => {
            return Err(Fault::new(
                NOT_FOUND,
                "name",
                format!("Service {key} does not exist; create it or correct the name"),
            ));
        }
        Some(service) if port.is_none() && service.external_name.is_none() => {
            let protocol = if is_udp { "UDP" } else { "TCP" };
            return Err(Fault::new(
                NOT_FOUND,
                "port",
                format!("Service {key} has no {protocol} port {number}; name one that it lists"),
            ));
        }
        _ => {}
    }

    let tcp = Protocol::Tcp { send_proxy_header: false };
    let (protocol, wants_tls) = match setting.protocol {
        Http | Https => {
            http_protocol(referrer.from.kind, port.and_then(|it| it.app_protocol.as_deref()), &key)?
        }
        TlsPassthrough | TlsTerminate | Tcp => (tcp, false),
        Udp => (Protocol::Udp, false),
    };
    // What the proxy does not decrypt is left as the client sent it.
    let of_policy = matches!(setting.protocol, Http | Https | TlsTerminate)
        .then(|| policy_tls(referrer, &key, port.map(|it| &*it.name), setting, uses));
    let tls = match of_policy.flatten() {
        Some(Ok(tls)) => Some(tls),
        Some(Err(_)) => return Ok(None),
        None => wants_tls.then(BackendTls::default),
    };
    let client_certificate = setting.parent.client_certificate.clone();
    let tls = tls.map(|tls| BackendTls { client_certificate, ..tls });
    let mode = BackendMode { protocol, tls, retry: Retry::RECONNECT, ..BackendMode::PLAIN };
    Ok(Some(BackendId::new(key, number.into()).with_mode(&Shared::new(mode))))
}

/// The protocol that a Service's `appProtocol` asks for, and whether it asks for TLS.
fn http_protocol(
    route: Kind,
    written: Option<&str>,
    service: &QualifiedName,
) -> Result<(Protocol, bool), Fault> {
    let usual = if route == Kind::GrpcRoute { Protocol::Http2 } else { Protocol::Http1 };
    match written.unwrap_or("http").to_ascii_lowercase().as_str() {
        "http" | "tcp" | "kubernetes.io/ws" => Ok((usual, false)),
        "https" | "kubernetes.io/wss" => Ok((usual, true)),
        "kubernetes.io/h2c" | "grpc" | "http2" => Ok((Protocol::Http2, false)),
        other => {
            let message = format!(
                "Service {service} has the appProtocol {} there; write http, https, kubernetes.io/h2c, kubernetes.io/ws or kubernetes.io/wss",
                quoted(other)
            );
            Err(Fault::new("UnsupportedProtocol", "port", message))
        }
    }
}

/// A policy for the port wins over one for the whole Service, and otherwise the older.
fn policy_tls(
    referrer: &mut Referrer,
    service: &QualifiedName,
    port_name: Option<&str>,
    setting: &Setting,
    uses: &mut PolicyUses,
) -> Option<Result<BackendTls, Fault>> {
    let policies = referrer.objects.policies_of(referrer.reader, service);
    uses.extend(policies.first().map(|_| (service.clone(), setting.parent.gateway.clone())));
    let find = |port| {
        policies.iter().find(|(_, policy)| backend_tls::targets(&policy.spec, service, port))
    };
    let (key, policy) = find(port_name).or_else(|| find(None))?;
    let of_policy = ObjectKey { kind: Kind::BackendTlsPolicy, name: QualifiedName::clone(key) };
    let route = std::mem::replace(&mut referrer.from, of_policy);
    let checked = backend_tls::check(referrer, policy);
    referrer.from = route;
    Some(checked.tls)
}
