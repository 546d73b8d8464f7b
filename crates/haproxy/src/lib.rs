//! Makes HAProxy serve a model.
//!
//! There are two ways, and both must give the same proxy: [`render`] the files and load them, or
//! `plan` the difference and send it as runtime commands. Both are pure and share `encoding`, which
//! says how each part of the model is spelt in HAProxy. [`Proxy`] chooses between them.

mod capacity;
mod encoding;
mod http3;
mod kernel;
mod options;
mod plan;
mod process;
mod proxy;
pub mod render;
mod request_log;
mod runtime;
pub mod spoe;
#[cfg(test)]
mod tests;
mod trace_record;

pub use capacity::Capacity;
pub use encoding::File;
pub use encoding::routes::RouteValue;
pub use encoding::servers::RelayedServer;
pub use kernel::Usage;
pub use options::{GatewayOptions, Options};
pub use process::StartupError;
pub use proxy::{Applied, ApplyError, LoadReason, Proxy, WorkerStats};
pub use request_log::{ProxyError, Record, is_failed_handshake};
pub use runtime::Info;
pub use trace_record::Trace;
