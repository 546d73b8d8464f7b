//! What operators see: logs, metrics and probes.

pub mod logging;
pub mod metrics;
pub mod ports;
pub mod probes;
pub mod requests;
mod sink;
