//! What operators see: logs, metrics and probes.

mod access_log;
mod exposition;
mod ingress_nginx;
pub mod logging;
pub mod metrics;
pub mod probes;
pub mod requests;
mod served;
mod sink;
mod worker;
