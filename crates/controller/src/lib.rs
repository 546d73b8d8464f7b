//! The running controller. [`run()`] starts its parts, each with a small configuration of its own.
//!
//! Changes flow from [`watch`] through the inbox to the sync loop, which translates them and applies
//! the result to HAProxy. [`status`] and the Events about problems follow from translation. The
//! [`webhook`] and the admin server send the sync loop queries. [`gateway`] adds the watches, the
//! Services and the status of Gateway API.

mod admin;
pub mod explanation;
pub mod gateway;
mod lifecycle;
pub mod ports;
mod problems;
mod proxy_header;
mod queries;
mod run;
pub mod self_signed;
pub mod status;
mod sync;
pub mod telemetry;
pub mod template;
pub mod watch;
pub mod webhook;

pub use run::{Config, run};
