//! The agent that HAProxy asks about whatever a map cannot answer: basic and external auth, scripts
//! that read the request, costly patterns and mirrors. Its relay counts request bodies, and acts on responses.
//! It also relays UDP, and makes the TLS connections whose certificates HAProxy cannot check.
//!
//! It runs on threads of its own, and everything slow waits in its tenant's queue, so one route's
//! trouble reaches neither other routes nor the sync loop. HAProxy takes silence for a refusal.

mod agent;
mod auth_cache;
mod backend_mirror;
mod basic;
mod body_copy;
mod budget;
mod client;
mod cpu_pool;
mod exit;
mod external;
mod hashes;
mod limiter;
mod mirror;
mod patterns;
mod pod_tls;
mod registry;
mod relay;
mod server;
mod socket;
mod udp;
mod verdict;
mod waits;

pub use client::unverified as unverified_tls;
pub use server::{Handle, Options, start};
pub use udp::UdpMetrics;
