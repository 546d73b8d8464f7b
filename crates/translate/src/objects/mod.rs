//! API objects, trimmed to what translation reads. An edit to anything else, such as status or a
//! label, gives an equal value and so causes no work.

mod config_map;
mod ingress;
mod secret;
mod service;
mod slice;

use hawser_model::QualifiedName;
use k8s_openapi::api::networking::v1 as networking;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;

pub use config_map::ConfigMap;
pub(crate) use ingress::{Claim, PathRule, Position, TlsEntry};
pub use ingress::{Ingress, class_of};
pub use secret::Secret;
pub use service::Service;
pub(crate) use slice::Readiness;
pub use slice::Slice;

pub fn key_of(meta: &ObjectMeta) -> Option<QualifiedName> {
    QualifiedName::new(meta.namespace.as_deref()?, meta.name.as_deref()?).ok()
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IngressClass {
    pub controller: String,
    pub is_default: bool,
}

impl From<&networking::IngressClass> for IngressClass {
    fn from(class: &networking::IngressClass) -> Self {
        let marker = (class.metadata.annotations.as_ref())
            .and_then(|all| all.get("ingressclass.kubernetes.io/is-default-class"));
        Self {
            controller: class
                .spec
                .as_ref()
                .and_then(|spec| spec.controller.clone())
                .unwrap_or_default(),
            is_default: marker.is_some_and(|value| value == "true"),
        }
    }
}

/// The API server lets 70000 and -1 through in some places.
fn port_number(raw: i32) -> Option<u16> {
    u16::try_from(raw).ok().filter(|port| *port != 0)
}

fn is_tcp(protocol: Option<&str>) -> bool {
    protocol.is_none_or(|protocol| protocol == "TCP")
}
