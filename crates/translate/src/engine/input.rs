use std::sync::Arc;

use hawser_model::{BackendId, Digest, HostId, Name, QualifiedName};

use crate::report::Kind;

/// What a unit can depend on, besides the objects that it is made of.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Input {
    /// A Service with its slices.
    Service(QualifiedName),
    /// Why a Service port cannot be used, whichever mode its backend has.
    BackendFault(BackendId),
    /// The objects that name some other host than the unit's own, and their policies.
    HostMembers(HostId),
    Lookup(Lookup),
    /// A Service without its slices.
    ServiceSpec(QualifiedName),
    /// What an object offers to those that attach to it.
    Parent(Kind, QualifiedName),
    /// The objects that permit references into this namespace.
    Grants(Name),
    /// The policies that are attached to this Service.
    ServicePolicies(QualifiedName),
    /// The Gateways whose routes lead to this Service, if it has a policy.
    PolicyAncestors(QualifiedName),
    NamespaceLabels(Name),
    /// Whether the proxy has refused the authorities with this digest.
    Authorities(Digest),
}

/// Input that is fetched only while something uses it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lookup {
    Secret(QualifiedName),
    ConfigMap(QualifiedName),
    Address(Arc<str>),
}

/// A lookup has no answer yet. The unit keeps its last result until there is one.
pub struct Waiting;
