//! What operators see: Hawser's own log, the access log, and metrics.

mod access_log;
#[cfg(test)]
mod access_log_tests;
mod exposition;
pub mod ingress_nginx;
mod ingress_nginx_requests;
pub mod log_filter;
pub mod logging;
pub(crate) mod metrics;
pub mod requests;
mod scrape;
pub mod series_limit;
mod served;
mod sink;
mod worker;
