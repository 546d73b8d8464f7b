//! Relays datagrams between clients and pods, since HAProxy cannot forward UDP.
//!
//! Each client address gets a flow: a socket of its own that is connected to one pod. What the pod
//! sends to that socket goes back to the client.

mod flows;
mod listener;
mod metrics;
mod relay;
mod route;

pub use metrics::UdpMetrics;
pub use relay::UdpRelay;
