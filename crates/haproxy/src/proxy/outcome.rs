use std::collections::BTreeSet;
use std::io;
use std::net::SocketAddr;

use hawser_model::{BackendId, Rejected};

use crate::process::MasterError;
use crate::render::TemplateError;
use crate::runtime::Info;

#[derive(Debug, PartialEq, Eq)]
pub enum Applied {
    /// There was nothing to do.
    Unchanged,
    Updated,
    /// A slice of a large change was applied. Take in any news, and apply the rest at once.
    PartlyUpdated,
    Loaded(LoadReason),
    /// A load is needed, but the last one was too recent. [`super::Proxy::next_wake_up`] says when.
    Postponed,
    /// Take these out of the model, each for the cause given, and apply it again.
    Rejected(Vec<(Rejected, String)>),
}

/// The load is tried again later. Whatever HAProxy was serving, it still serves.
#[derive(Debug, thiserror::Error)]
pub enum ApplyError {
    #[error("cannot render the template: {0}")]
    Template(#[from] TemplateError),
    #[error("cannot write HAProxy's files: {0}")]
    Files(io::Error),
    #[error(
        "HAProxy refuses the self-signed default certificate; name another with --default-ssl-certificate"
    )]
    DefaultCertificate,
    #[error(transparent)]
    Master(#[from] MasterError),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoadReason {
    Start,
    Settings,
    TcpPorts,
    /// A Gateway has a socket that HAProxy has not bound.
    GatewaySockets,
    HeaderRoom,
    DynamicUpdatesOff,
    CommandFailed,
    /// The worker died, or someone else stopped it.
    WorkerLost,
    WorkerFrozen,
    /// Idle clients took every connection, or have since left.
    Crowding,
    /// Someone deleted files of the state folder.
    FilesLost,
}

impl LoadReason {
    pub const ALL: &[Self] = &[
        Self::Start,
        Self::Settings,
        Self::TcpPorts,
        Self::GatewaySockets,
        Self::HeaderRoom,
        Self::DynamicUpdatesOff,
        Self::CommandFailed,
        Self::WorkerLost,
        Self::WorkerFrozen,
        Self::Crowding,
        Self::FilesLost,
    ];

    /// Whether the worker can still take runtime commands while this load is due.
    pub(super) fn leaves_worker_usable(self) -> bool {
        matches!(
            self,
            Self::Settings
                | Self::GatewaySockets
                | Self::TcpPorts
                | Self::HeaderRoom
                | Self::Crowding
                | Self::FilesLost
        )
    }

    /// Appears in logs and metrics, so it never changes.
    pub fn label(self) -> &'static str {
        match self {
            Self::Start => "start",
            Self::Settings => "settings",
            Self::TcpPorts => "tcp_ports",
            Self::GatewaySockets => "gateway_sockets",
            Self::HeaderRoom => "header_room",
            Self::DynamicUpdatesOff => "dynamic_updates_off",
            Self::CommandFailed => "command_failed",
            Self::WorkerLost => "worker_lost",
            Self::WorkerFrozen => "worker_frozen",
            Self::Crowding => "crowding",
            Self::FilesLost => "files_lost",
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct WorkerStats {
    pub info: Info,
    /// The records that HAProxy has dropped since the last report.
    pub dropped_records: u64,
    /// Removed servers, backends and policies that HAProxy still holds.
    pub leftovers: usize,
    /// The endpoints that are left out because they accept no connection.
    pub ejected: usize,
    /// Those endpoints, up to a limit for each namespace.
    pub ejected_pods: BTreeSet<(BackendId, SocketAddr)>,
    /// The worker has just reached its limit on clients' connections.
    pub became_full: bool,
}
