//! HAProxy as a child process: its binary, its folder and its master.

mod binary;
mod error;
mod folder;
mod health_reports;
mod master;
pub mod trial;

pub use binary::locate;
pub use error::StartupError;
pub use folder::Folder;
pub use health_reports::HealthReports;
pub use master::{Master, MasterError};
