//! The slow lane for what HAProxy cannot do, since it only streams: counting and holding a request's
//! body, copying it to a mirror, replacing an error with a page, and editing a response.
//!
//! HAProxy sends such a request here after all its checks. The relay hands it back through
//! `agent-exit`, so balancing, TLS and retries stay HAProxy's. Nothing is written to disk.

mod answers;
mod body;
mod pages;
mod service;
mod substitution;
mod upload;

pub use service::Relay;
