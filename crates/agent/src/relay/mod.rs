//! The slow lane for request bodies of unknown length, which HAProxy can neither hold nor count.
//!
//! HAProxy sends such a request here after all its checks. The relay hands it back through
//! `agent-exit`, so balancing, TLS and retries stay HAProxy's. Nothing is written to disk.

mod body;
mod service;

pub use service::Relay;
