//! References to Services, and the TLS that their pods get.

use std::collections::{BTreeMap, HashSet};

use hawser_model::{BackendId, BackendTls, Protocol, QualifiedName};
use k8s_openapi::api::core::v1::ServicePort;
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use serde_json::{Value, json};

use super::source::Source;

pub struct Backend {
    pub service: QualifiedName,
    pub port: i32,
    /// The spec of the BackendTLSPolicy that it needs.
    pub tls_policy: Option<Value>,
}

pub struct Backends<'a> {
    source: &'a Source<'a>,
    /// The ways in which routes reach each Service. A BackendTLSPolicy would hold for them all.
    tls: BTreeMap<(&'a QualifiedName, Option<i32>), HashSet<&'a Option<BackendTls>>>,
}

impl<'a> Backends<'a> {
    pub fn new(source: &'a Source<'a>) -> Self {
        let mut tls = BTreeMap::<_, HashSet<_>>::new();
        for id in source.routes().flat_map(|(_, route)| route.backends()) {
            let port = port_of(source, id).map(|port| port.port);
            tls.entry((&id.service, port)).or_default().insert(&id.mode().tls);
        }
        Self { source, tls }
    }

    pub fn convert(&self, ingress: &QualifiedName, id: &BackendId) -> Result<Backend, String> {
        let (service, known) = (&id.service, port_of(self.source, id));
        let number = id.port.as_str().parse().ok().filter(|number| *number > 0);
        let port = known.map(|port| port.port).or(number).ok_or_else(|| {
            format!("a route needs the number of the port {:?} of Service {service}; add that Service to the input", id.port.as_str())
        })?;
        let backend = Backend { service: service.clone(), port, tls_policy: None };
        let app_protocol =
            known.and_then(|it| it.app_protocol.as_deref()).unwrap_or("http").to_ascii_lowercase();
        let (asks_for_tls, asks_for_http2) = match app_protocol.as_str() {
            _ if matches!(id.mode().protocol, Protocol::Tcp { .. }) => return Ok(backend),
            "http" | "tcp" | "kubernetes.io/ws" => (false, false),
            "https" | "kubernetes.io/wss" => (true, false),
            "kubernetes.io/h2c" | "grpc" | "http2" => (false, true),
            other => {
                return Err(format!(
                    "a route cannot use the appProtocol {other:?} of Service {service}; write http or https there"
                ));
            }
        };
        if (asks_for_tls && id.mode().tls.is_none())
            || (asks_for_http2 && id.mode().protocol != Protocol::Http2)
        {
            return Err(format!(
                "a route follows the appProtocol {app_protocol:?} of Service {service}, and the Ingress does not; make backend-protocol agree with it"
            ));
        }
        match &id.mode().tls {
            None => Ok(backend),
            Some(BackendTls { client_certificate: Some(_), .. }) => Err(
                "proxy-ssl-secret has a client certificate, which Gateway API sets only for a whole Gateway; write this route by hand".to_owned(),
            ),
            Some(BackendTls { ca: None, .. }) if asks_for_tls => Ok(backend),
            Some(BackendTls { ca: None, .. }) => Err(format!(
                "its pods would get no TLS; give port {port} of Service {service} the appProtocol https, and have it in the input"
            )),
            Some(tls) => Ok(Backend { tls_policy: Some(self.tls_policy(ingress, id, tls)?), ..backend }),
        }
    }

    fn tls_policy(
        &self,
        ingress: &QualifiedName,
        id: &BackendId,
        tls: &BackendTls,
    ) -> Result<Value, String> {
        let (service, port) = (&id.service, port_of(self.source, id));
        if self.tls.get(&(service, port.map(|it| it.port))).is_some_and(|ways| ways.len() > 1) {
            return Err(format!(
                "a BackendTLSPolicy holds for every route to Service {service}; give them all the same proxy-ssl annotations"
            ));
        }
        let written = self.source.annotations(ingress).get("proxy-ssl-secret").map(|it| it.trim());
        let secret = written.and_then(|it| it.parse().or_else(|_| ingress.sibling(it)).ok());
        let secret = secret.filter(|it| it.namespace == service.namespace);
        let (secret, name) = secret.zip(tls.name.as_ref()).ok_or_else(|| {
            format!("a BackendTLSPolicy needs the CA in the namespace of Service {service}; copy proxy-ssl-secret there")
        })?;
        let mut target = json!({"group": "", "kind": "Service", "name": service.name.as_str()});
        if let (Some(fields), Some(name)) =
            (target.as_object_mut(), port.and_then(|it| it.name.as_ref()))
        {
            fields.insert("sectionName".into(), json!(name));
        }
        let ca = json!({"group": "", "kind": "Secret", "name": secret.name.as_str()});
        Ok(
            json!({"targetRefs": [target], "validation": {"caCertificateRefs": [ca], "hostname": name.as_str()}}),
        )
    }
}

/// An Ingress may name a port by its number, its name or its `targetPort`, and `0` is the first.
fn port_of<'a>(source: &'a Source, id: &BackendId) -> Option<&'a ServicePort> {
    let (all, wanted) = (source.ports.get(&id.service)?, id.port.as_str());
    let ports = || all.iter().filter(|port| port.protocol.as_deref().is_none_or(|it| it == "TCP"));
    let is_target = |port: &&ServicePort| match &port.target_port {
        Some(IntOrString::Int(number)) => number.to_string() == wanted,
        Some(IntOrString::String(name)) => name == wanted,
        None => false,
    };
    (ports().find(|port| wanted == "0" || port.port.to_string() == wanted))
        .or_else(|| ports().find(|port| port.name.as_deref() == Some(wanted)))
        .or_else(|| ports().find(is_target))
}
