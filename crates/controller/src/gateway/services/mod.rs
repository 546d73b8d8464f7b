//! The Service of each Gateway, which gives it an address and maps its ports to sockets.
//!
//! The Services are the only record of who has which socket. Every replica reads them into its
//! `directory`. The leader's `keeper` makes them what the `plan` says that the `requests` need.

mod api;
mod config;
mod directory;
mod keeper;
mod manifest;
mod metadata;
mod naming;
mod plan;
#[cfg(test)]
mod plan_tests;
mod record;
mod requests;
mod retries;
mod sockets;

pub use config::{ServiceConfig, ServiceType};
pub use directory::follow;
pub use keeper::Keeper;
pub use naming::Naming;
pub use requests::Requests;
