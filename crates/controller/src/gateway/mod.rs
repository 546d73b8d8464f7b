//! The controller's side of Gateway API.
//!
//! Every replica runs the `watches`, and follows the Gateways' `services` to learn their sockets.
//! The sync loop hands translation's `verdicts` back, and from those the leader writes `status` and
//! the Services.

mod availability_log;
mod features;
mod resource;
mod services;
mod status;
mod task;
mod verdicts;
mod watches;

pub use resource::resource;
pub use services::{ServiceConfig, ServiceType};
pub use task::Config;
pub(crate) use task::{Writers, start};
pub(crate) use verdicts::Verdicts;
