use std::collections::BTreeMap;
use std::net::IpAddr;
use std::sync::Arc;

use hawser_model::{BackendId, CaBundle, Certificate, Name, QualifiedName, Shared};

use crate::annotation_prefix::AnnotationPrefix;
use crate::label_selector::LabelSelector;

/// What the operator decided at start.
#[derive(Clone, Debug)]
pub struct Options {
    pub classes: ClassRules,
    /// Unless it is empty, a namespace is served only once a [`crate::Change::Namespace`] selects it.
    pub namespace_selector: LabelSelector,
    /// Serve nothing of an Ingress that has `spec.defaultBackend`.
    pub disable_catch_all: bool,
    pub annotation_prefix: AnnotationPrefix,
    pub http_port: u16,
    pub https_port: u16,
    pub default_backend: Option<QualifiedName>,
    pub default_certificate: Option<QualifiedName>,
    /// Served when there is no usable `default_certificate`.
    pub self_signed: Arc<Certificate>,
    pub allow_external_names: bool,
    /// Follow the hints of EndpointSlices, once a [`crate::Change::Location`] says where we are.
    pub topology_aware_routing: bool,
    pub config_map: Option<QualifiedName>,
    pub tcp_config_map: Option<QualifiedName>,
    pub udp_config_map: Option<QualifiedName>,
    pub passthrough: bool,
    /// QUIC has `https_port`, so no UDP service can.
    pub http3: bool,
    /// `None` turns Gateway API off.
    pub gateway: Option<GatewayOptions>,
    /// The ports that Hawser itself listens on, which no TCP service can have.
    pub own_ports: Vec<u16>,
    /// The ports that are kept for Gateways, which no UDP service can have.
    pub gateway_pools: Option<hawser_model::SocketPools>,
    /// Someone takes [`crate::Translator::take_status`]. Otherwise no status is kept.
    pub track_status: bool,
    /// Only some objects are known, so a Service that is missing is not reported.
    pub assume_references: bool,
    /// Problems name no Ingress of another namespace, since their reader may not be allowed to see it.
    pub hide_other_namespaces: bool,
}

#[derive(Clone, Debug)]
pub struct GatewayOptions {
    /// A GatewayClass is ours if it names this controller.
    pub controller: String,
    /// These Gateways are served on an address of this machine, at their listeners' own ports, and
    /// get no Service.
    pub local_addresses: BTreeMap<QualifiedName, IpAddr>,
    /// The Gateways of this class share Ingress's ports and address, and get no Service.
    pub shared_class: Option<Name>,
    /// What a BackendTLSPolicy means by `System`.
    pub system_ca: Option<Shared<CaBundle>>,
}

/// Which Ingresses are ours.
#[derive(Clone, Debug)]
pub struct ClassRules {
    /// These classes are ours by name, with or without an IngressClass object.
    pub names: Vec<String>,
    /// A class is also ours if its IngressClass names this controller.
    pub controller: String,
    pub take_classless: bool,
}

impl Options {
    /// Serves these classes on ports 80 and 443, with nothing else turned on.
    pub fn new(classes: ClassRules, self_signed: Arc<Certificate>) -> Self {
        Self {
            classes,
            namespace_selector: LabelSelector::default(),
            disable_catch_all: false,
            annotation_prefix: AnnotationPrefix::default(),
            http_port: 80,
            https_port: 443,
            default_backend: None,
            default_certificate: None,
            self_signed,
            allow_external_names: false,
            topology_aware_routing: false,
            config_map: None,
            tcp_config_map: None,
            udp_config_map: None,
            passthrough: false,
            http3: false,
            gateway: None,
            gateway_pools: None,
            own_ports: Vec::new(),
            track_status: false,
            assume_references: false,
            hide_other_namespaces: false,
        }
    }

    /// No Service port can be called `0`, so it stands for the first one.
    pub(crate) const FIRST_PORT: u16 = 0;

    pub(crate) fn default_backend_id(&self) -> Option<BackendId> {
        let service = self.default_backend.clone()?;
        Some(BackendId::new(service, Self::FIRST_PORT.into()))
    }
}
