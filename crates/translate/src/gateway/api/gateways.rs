//! GatewayClass, Gateway and ListenerSet.

use std::collections::BTreeMap;

use serde_json::Value;

use super::references::{ParentRef, Reference};
use super::spec_macro::specs;

specs! {
    pub struct Class {
        pub controller_name: String,
        pub parameters_ref: Option<Reference>,
    }

    pub struct Gateway {
        pub gateway_class_name: String,
        pub listeners: Vec<Listener>,
        pub addresses: Vec<RequestedAddress>,
        pub allowed_listeners: Allowed,
        pub infrastructure: Infrastructure,
        pub tls: GatewayTls,
    }

    pub struct ListenerSet {
        pub parent_ref: ParentRef,
        pub listeners: Vec<Listener>,
    }

    pub struct Listener {
        pub name: String,
        pub hostname: Option<String>,
        pub port: u16,
        pub protocol: String,
        pub tls: Option<ListenerTls>,
        pub allowed_routes: Allowed,
    }

    pub struct ListenerTls {
        pub mode: Option<String>,
        pub certificate_refs: Vec<Reference>,
        pub options: BTreeMap<String, String>,
        /// Such as the `frontendValidation` of older experimental CRDs, which must not be ignored.
        #[serde(flatten)]
        pub unknown: BTreeMap<String, Value>,
    }

    pub struct Allowed {
        pub namespaces: Namespaces,
        pub kinds: Vec<RouteKind>,
    }

    pub struct Namespaces {
        pub from: Option<String>,
        pub selector: Option<Selector>,
    }

    pub struct Selector {
        pub match_labels: BTreeMap<String, String>,
        pub match_expressions: Vec<Expression>,
    }

    pub struct Expression {
        pub key: String,
        pub operator: String,
        pub values: Vec<String>,
    }

    pub struct RouteKind {
        pub group: Option<String>,
        pub kind: String,
    }

    pub struct RequestedAddress {
        pub r#type: Option<String>,
        pub value: String,
    }

    pub struct Infrastructure {
        pub labels: BTreeMap<String, String>,
        pub annotations: BTreeMap<String, String>,
        pub parameters_ref: Option<Reference>,
    }

    pub struct GatewayTls {
        pub backend: BackendSide,
        pub frontend: FrontendSide,
    }

    pub struct BackendSide {
        pub client_certificate_ref: Option<Reference>,
    }

    pub struct FrontendSide {
        pub default: ClientTls,
        pub per_port: Vec<PortTls>,
    }

    pub struct PortTls {
        pub port: u16,
        pub tls: ClientTls,
    }

    pub struct ClientTls {
        pub validation: Option<ClientValidation>,
    }

    pub struct ClientValidation {
        pub ca_certificate_refs: Vec<Reference>,
        pub mode: Option<String>,
    }
}

impl ClientValidation {
    /// A mode that is not known is strict.
    pub fn is_optional(&self) -> bool {
        self.mode.as_deref() == Some("AllowInsecureFallback")
    }
}
