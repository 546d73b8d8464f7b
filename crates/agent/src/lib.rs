//! The agent that HAProxy asks about whatever a map cannot answer: basic and external auth, scripts
//! that read the request, costly patterns and mirrors. Its relay counts request bodies, and acts on responses.
//!
//! It runs on threads of its own, and everything slow waits in its tenant's queue, so one route's
//! trouble reaches neither other routes nor the sync loop. HAProxy takes silence for a refusal.

mod agent;
mod auth_cache;
mod basic;
mod budget;
mod client;
mod cpu_pool;
mod external;
mod hashes;
mod limiter;
mod mirror;

mod patterns;
mod registry;
mod relay;
mod server;
mod socket;
mod waits;

pub use client::unverified as unverified_tls;
pub use registry::PolicyRegistry;
pub use server::{Handle, start};
