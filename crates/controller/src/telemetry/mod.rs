//! What operators see: Hawser's own log, the access log, metrics and spans.

mod access_log;
#[cfg(test)]
mod access_log_tests;
mod exposition;
pub mod ingress_nginx;
mod ingress_nginx_requests;
mod listener_certificates;
pub mod log_filter;
pub mod logging;
pub(crate) mod metrics;
pub mod requests;
mod scrape;
pub mod series_limit;
mod served;
#[cfg(test)]
mod served_tests;
mod sink;
mod spans;
mod worker;
