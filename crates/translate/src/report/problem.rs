use std::fmt;
use std::sync::Arc;

use hawser_model::{HostName, PathMatch, QualifiedName};

use super::field::Field;

/// Something that its owner should mend. It never stops a sync.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Problem {
    pub subject: Subject,
    pub reason: Reason,
    pub field: Field,
    /// What is wrong, what happens meanwhile, and the remedy. It is for people: code reads `effect`.
    pub message: String,
    pub effect: Effect,
}

/// Whose problem it is.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Subject {
    Object(ObjectRef),
    CommandLine,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectRef {
    pub kind: Kind,
    pub key: QualifiedName,
    pub uid: Arc<str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    Ingress,
    ConfigMap,
    GatewayClass,
    Gateway,
    ListenerSet,
    HttpRoute,
    GrpcRoute,
    TlsRoute,
    TcpRoute,
    UdpRoute,
    ReferenceGrant,
    BackendTlsPolicy,
}

/// What happens to traffic until a problem is mended.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Effect {
    /// A rule is not served.
    NotServed,
    /// A rule is not served, because an older one has its host and path.
    LostPath { host: HostName, path: PathMatch },
    /// Routes answer 503, because their protection cannot be applied.
    Closed,
    /// A Service or Secret is missing or unusable, which any controller would suffer from alike.
    BrokenReference,
    /// The field has no effect, and everything else is served.
    Ignored,
    /// The field has no effect, and no user could tell that from ingress-nginx.
    Unnoticed,
}

/// These names appear in Events and metrics, so they never change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Reason {
    InvalidRule,
    Conflict,
    UnusableBackend,
    UnusableCertificate,
    UnsupportedAnnotation,
    InvalidAnnotation,
    RouteClosed,
    InvalidSetting,
    IgnoredSetting,
    LimitExceeded,
}

impl Reason {
    pub const ALL: [Self; 10] = [
        Self::InvalidRule,
        Self::Conflict,
        Self::UnusableBackend,
        Self::UnusableCertificate,
        Self::UnsupportedAnnotation,
        Self::InvalidAnnotation,
        Self::RouteClosed,
        Self::InvalidSetting,
        Self::IgnoredSetting,
        Self::LimitExceeded,
    ];
}

impl Problem {
    /// Whether something is not served because of it.
    pub fn is_refusal(&self) -> bool {
        match self.effect {
            Effect::NotServed | Effect::LostPath { .. } | Effect::Closed => true,
            Effect::BrokenReference | Effect::Ignored | Effect::Unnoticed => false,
        }
    }

    pub(crate) fn with_effect(self, effect: Effect) -> Self {
        Self { effect, ..self }
    }
}

impl Subject {
    pub(crate) fn new(kind: Kind, key: QualifiedName, uid: Option<&str>) -> Self {
        Self::Object(ObjectRef { kind, key, uid: uid.unwrap_or_default().into() })
    }

    pub fn object(&self) -> Option<&ObjectRef> {
        match self {
            Self::Object(object) => Some(object),
            Self::CommandLine => None,
        }
    }

    /// The object's name, if it is of this kind.
    pub fn key_if(&self, kind: Kind) -> Option<&QualifiedName> {
        self.object().filter(|object| object.kind == kind).map(|object| &object.key)
    }

    /// A problem with the effect that its reason usually has.
    pub(crate) fn problem(
        &self,
        reason: Reason,
        field: Field,
        message: impl Into<String>,
    ) -> Problem {
        let effect = match reason {
            Reason::InvalidRule => Effect::NotServed,
            Reason::RouteClosed => Effect::Closed,
            Reason::UnusableBackend | Reason::UnusableCertificate => Effect::BrokenReference,
            Reason::Conflict
            | Reason::UnsupportedAnnotation
            | Reason::InvalidAnnotation
            | Reason::InvalidSetting
            | Reason::LimitExceeded
            | Reason::IgnoredSetting => Effect::Ignored,
        };
        Problem { subject: self.clone(), reason, field, message: message.into(), effect }
    }
}

impl Kind {
    pub const GATEWAY_GROUP: &str = "gateway.networking.k8s.io";
    pub const OF_GATEWAY_API: [Self; 10] = [
        Self::GatewayClass,
        Self::Gateway,
        Self::ListenerSet,
        Self::HttpRoute,
        Self::GrpcRoute,
        Self::TlsRoute,
        Self::TcpRoute,
        Self::UdpRoute,
        Self::ReferenceGrant,
        Self::BackendTlsPolicy,
    ];

    pub fn api_version(self) -> &'static str {
        match self {
            Self::Ingress => "networking.k8s.io/v1",
            Self::ConfigMap => "v1",
            // Every release of the CRDs serves this version, and only the newer ones `v1`.
            Self::ReferenceGrant => "gateway.networking.k8s.io/v1beta1",
            _ => "gateway.networking.k8s.io/v1",
        }
    }

    /// The kind as Kubernetes spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Ingress => "Ingress",
            Self::ConfigMap => "ConfigMap",
            Self::GatewayClass => "GatewayClass",
            Self::Gateway => "Gateway",
            Self::ListenerSet => "ListenerSet",
            Self::HttpRoute => "HTTPRoute",
            Self::GrpcRoute => "GRPCRoute",
            Self::TlsRoute => "TLSRoute",
            Self::TcpRoute => "TCPRoute",
            Self::UdpRoute => "UDPRoute",
            Self::ReferenceGrant => "ReferenceGrant",
            Self::BackendTlsPolicy => "BackendTLSPolicy",
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(ObjectRef { kind, key, .. }) = self.subject.object() {
            write!(f, "{kind} {key}: ")?;
        }
        write!(f, "{}: {}", self.field, self.message)
    }
}
