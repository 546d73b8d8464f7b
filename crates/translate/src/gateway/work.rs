//! The units of work, and what a change makes out of date.

use hawser_model::{BackendId, HostId, HostName, Name, QualifiedName};

use super::input::ObjectKey;
use crate::engine::Input;

/// In the order of translation.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unit {
    Class(Name),
    /// A Gateway with its ListenerSets.
    Gateway(QualifiedName),
    Route(ObjectKey),
    Host(HostId),
    /// The verdict on any object but a class.
    Report(ObjectKey),
}

#[derive(Default)]
pub struct Stale {
    pub units: Vec<Unit>,
    pub inputs: Vec<Input>,
    /// The backends that may have come into use, or gone out of it.
    pub backends: Vec<BackendId>,
    /// Hosts on Ingress's ports.
    pub shared_hosts: Vec<HostName>,
}
