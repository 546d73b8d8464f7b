//! Keeps a current OCSP response for each certificate that is served.
//!
//! HAProxy's own `ocsp-update` would call whatever URL a tenant's certificate names, loopback included.

mod fetcher;
mod metrics;
mod protocol;
mod renewal;
#[cfg(test)]
mod tests;

pub use fetcher::OcspFetcher;
pub use metrics::OcspMetrics;
