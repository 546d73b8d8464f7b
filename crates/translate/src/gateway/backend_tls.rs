//! BackendTLSPolicy: which one applies to a Service's port, and what it asks for.

use hawser_model::{AlternativeName, BackendTls, CaBundle, HostName, QualifiedName, Shared};
use hawser_nginx::quoted;

use super::api;
use super::fault::Fault;
use super::input::Object;
use super::references::Referrer;

pub struct CheckedPolicy {
    /// With an `Err`, the policy's Services get no traffic. They never get it in clear.
    pub tls: Result<BackendTls, Fault>,
    pub unresolved: Vec<Fault>,
}

/// Whether the policy names this port of this Service, where `None` stands for the whole Service.
pub fn targets(
    policy: &api::BackendTlsPolicy,
    service: &QualifiedName,
    port: Option<&str>,
) -> bool {
    policy.target_refs.iter().any(|target| {
        target.is_core("Service")
            && target.name == service.name.as_str()
            && target.section_name.as_deref() == port
    })
}

/// `referrer` must be in the policy's namespace.
pub fn check(referrer: &mut Referrer, policy: &Object<api::BackendTlsPolicy>) -> CheckedPolicy {
    let validation = &policy.spec.validation;
    let found = referrer.authorities(&validation.ca_certificate_refs, "InvalidKind");
    let system = referrer.reader.options.gateway.as_ref().and_then(|it| it.system_ca.clone());
    let ca = match validation.well_known_ca_certificates.as_deref().unwrap_or_default() {
        "" => found.bundle.filter(|_| found.faults.is_empty()).ok_or_else(|| {
            let message =
                "a CA cannot be used, so the Services get no traffic; correct the references";
            Fault::new("NoValidCACertificate", "validation.caCertificateRefs", message)
        }),
        name => system.filter(|_| name == "System").ok_or_else(|| {
            let message =
                format!("Hawser has no authorities called {}; use caCertificateRefs", quoted(name));
            Fault::new("Invalid", "validation.wellKnownCACertificates", message)
        }),
    };
    let unresolved = found.faults.into_iter().map(|fault| fault.below("validation")).collect();
    CheckedPolicy { tls: settings(policy, ca), unresolved }
}

fn settings(
    policy: &Object<api::BackendTlsPolicy>,
    ca: Result<Shared<CaBundle>, Fault>,
) -> Result<BackendTls, Fault> {
    let invalid = |field: &str, message: String| Fault::new("Invalid", field, message);
    if let Some(cause) = &policy.unreadable {
        return Err(invalid("validation", cause.clone()));
    }
    if !policy.spec.options.is_empty() {
        return Err(Fault::unsupported("options", "Hawser has no TLS options; remove them"));
    }
    let validation = &policy.spec.validation;
    let name = validation.hostname.parse().ok().filter(|name: &HostName| !name.is_wildcard());
    let name = name.ok_or_else(|| {
        invalid(
            "validation.hostname",
            format!("{} is no host; write a DNS name", quoted(&validation.hostname)),
        )
    })?;
    let alternative = |(at, name): (usize, &api::SubjectAltName)| {
        let parsed = match name.r#type.as_str() {
            "Hostname" => name.hostname.parse().ok().map(AlternativeName::Dns),
            "URI" if !name.uri.is_empty() => Some(AlternativeName::Uri(name.uri.as_str().into())),
            _ => None,
        };
        let message =
            "give the type Hostname with a DNS name, or the type URI with a URI".to_owned();
        parsed.ok_or_else(|| invalid(&format!("validation.subjectAltNames[{at}]"), message))
    };
    let alternative_names = validation.subject_alt_names.iter().enumerate().map(alternative);
    Ok(BackendTls {
        ca: Some(ca?),
        name: Some(name),
        send_name: true,
        alternative_names: alternative_names.collect::<Result<_, _>>()?,
        ..BackendTls::default()
    })
}
