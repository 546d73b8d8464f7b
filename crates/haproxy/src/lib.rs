//! Makes HAProxy serve a model.
//!
//! There are two ways, and both must give the same proxy: [`render`] the files and load them, or
//! `plan` the difference and send it as runtime commands. Both are pure and share `layout`, which
//! says how each part of the model is spelt in HAProxy. [`Proxy`] chooses between them.

pub mod agent;
mod layout;
mod plan;
mod process;
mod proxy;
mod record;
pub mod render;
mod runtime;

use std::path::PathBuf;
use std::time::Duration;

pub use layout::routes::RouteValue;
pub use process::{Capacity, StartupError};
pub use proxy::{Applied, ApplyError, LoadReason, Proxy, WorkerStats};
pub use record::{ProxyError, Record};
pub use runtime::Info;

/// What stays the same for the life of the process.
#[derive(Clone, Debug)]
pub struct Options {
    pub binary: PathBuf,
    /// A private temporary folder when `None`.
    pub state_dir: Option<PathBuf>,
    pub http_port: u16,
    pub https_port: u16,
    pub ipv6: bool,
    pub passthrough: bool,
    pub capacity: Capacity,
    /// How long a worker that was replaced or told to stop may finish its requests.
    pub drain_timeout: Duration,
    pub dynamic_updates: bool,
    /// Whether HAProxy sends a [`Record`] of each request.
    pub records: bool,
}
