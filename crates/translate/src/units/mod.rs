//! The units of translation. Each is a pure function of what it reads.

pub mod backend;
pub mod certificate;
pub mod host;
pub mod report;

use hawser_model::{BackendId, HostName, QualifiedName};

/// In the order of translation: hosts decide which backends exist, and reports read the
/// backends' faults.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unit {
    Host(HostName),
    Backend(BackendId),
    Report(QualifiedName),
    CommandLine,
}
