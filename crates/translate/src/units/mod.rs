//! The units of translation. Each is a pure function of what it reads.

pub mod backend;
pub mod certificate;
pub mod host;
pub mod report;

use hawser_model::{BackendId, HostName, QualifiedName};

/// In the order of translation: the settings give intents their defaults, hosts are made of intents
/// and decide which backends exist, and reports read the backends' faults.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unit {
    Settings,
    Intent(QualifiedName),
    Host(HostName),
    Tcp,
    Backend(BackendId),
    Report(QualifiedName),
    CommandLine,
}
