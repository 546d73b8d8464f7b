//! What translation says about each object of Gateway API, for whoever writes status and Services.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::sync::Arc;

use hawser_model::{Name, QualifiedName, SocketProtocol};

use super::api::ParentRef;
use super::input::{Address, Object, Port};
use crate::report::Kind;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ObjectId {
    pub kind: Kind,
    /// `None` for a GatewayClass.
    pub namespace: Option<Name>,
    pub name: Name,
}

/// The verdict on one version of an object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Verdict {
    pub uid: Arc<str>,
    pub generation: i64,
    pub status: Status,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Status {
    Class(Vec<Condition>),
    Gateway(GatewayStatus),
    ListenerSet {
        conditions: Vec<Condition>,
        listeners: Vec<ListenerStatus>,
    },
    /// A route's `parents` or a policy's `ancestors`: all the entries that should name our
    /// controller. Every route and policy has a verdict, so that entries which are stale can go.
    Parents(Vec<ParentStatus>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GatewayStatus {
    pub conditions: Vec<Condition>,
    pub listeners: Vec<ListenerStatus>,
    pub attached_listener_sets: usize,
    /// If it is empty, the addresses that are published stay as they are.
    pub addresses: Vec<Address>,
    /// `None` if the Gateway needs no Service or is not accepted. A Service that exists then stays.
    pub balancer: Option<BalancerRequest>,
}

/// The Service that a Gateway needs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BalancerRequest {
    /// In seconds since 1970. Where a namespace may have only so many, its older Gateways get them.
    pub created: i64,
    pub ports: BTreeMap<Port, SocketProtocol>,
    pub address: Option<IpAddr>,
    /// These are the tenant's, and not yet checked against what the operator allows.
    pub labels: BTreeMap<String, String>,
    pub annotations: BTreeMap<String, String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ListenerStatus {
    pub name: String,
    pub supported_kinds: Vec<Kind>,
    pub attached_routes: usize,
    pub conditions: Vec<Condition>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParentStatus {
    pub parent: ParentRef,
    pub conditions: Vec<Condition>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Condition {
    pub kind: ConditionKind,
    pub holds: bool,
    pub reason: &'static str,
    pub message: String,
}

/// The types of condition that are ours. One that a verdict lacks is removed from the status.
/// Each prints with `Debug` as Gateway API spells it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConditionKind {
    Accepted,
    Programmed,
    ResolvedRefs,
    Conflicted,
    PartiallyInvalid,
    OverlappingTLSConfig,
    InsecureFrontendValidationMode,
}

impl ConditionKind {
    pub const ALL: [Self; 7] = [
        Self::Accepted,
        Self::Programmed,
        Self::ResolvedRefs,
        Self::Conflicted,
        Self::PartiallyInvalid,
        Self::OverlappingTLSConfig,
        Self::InsecureFrontendValidationMode,
    ];

    pub(crate) fn is(
        self,
        holds: bool,
        reason: &'static str,
        message: impl Into<String>,
    ) -> Condition {
        Condition { kind: self, holds, reason, message: message.into() }
    }
}

impl ObjectId {
    pub fn new(kind: Kind, key: &QualifiedName) -> Self {
        Self { kind, namespace: Some(key.namespace.clone()), name: key.name.clone() }
    }
}

impl Verdict {
    pub(crate) fn on<Spec>(object: &Object<Spec>, status: Status) -> Self {
        Self { uid: object.uid.clone(), generation: object.generation, status }
    }
}
