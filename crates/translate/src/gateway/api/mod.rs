//! The specs of Gateway API v1.7, trimmed to what translation reads.
//!
//! Choices are strings, so that a value from a newer release costs its rule and not its object.
//! Defaults are applied by whoever reads a field, because a manifest in a file has not met the CRD's.

mod gateways;
mod references;
mod routes;
mod spec_macro;

pub use gateways::*;
pub use references::*;
pub use routes::*;
