//! The agent that HAProxy asks about whatever a map cannot answer: basic and external auth, scripts
//! that read the request, mirrors and error pages.
//!
//! It runs on threads of its own, and everything slow waits in its tenant's queue, so one route's
//! trouble reaches neither other routes nor the sync loop. HAProxy takes silence for a refusal.

mod agent;
mod basic;
mod client;
mod cpu_pool;
mod external;
mod hashes;
mod limiter;
mod mirror;
mod pages;
mod registry;
mod server;

pub use client::unverified as unverified_tls;
pub use registry::PolicyRegistry;
pub use server::start;
