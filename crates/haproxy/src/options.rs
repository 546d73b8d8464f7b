use std::path::PathBuf;
use std::time::Duration;

use crate::capacity::Capacity;

/// What stays the same for the life of the process.
#[derive(Clone, Debug)]
pub struct Options {
    pub binary: PathBuf,
    /// Where HAProxy's files go. `None` means a private temporary folder.
    pub state_dir: Option<PathBuf>,

    pub ipv6: bool,
    pub passthrough: bool,
    /// HTTP/3 is served wherever nothing stands in its way.
    pub http3: bool,
    /// `None` leaves out all that only Gateway API needs.
    pub gateway: Option<GatewayOptions>,
    pub capacity: Capacity,
    /// How long a worker that was replaced or told to stop may finish its requests.
    pub drain_timeout: Duration,
    pub dynamic_updates: bool,
    /// Whether HAProxy sends a [`crate::Record`] of each request.
    pub records: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct GatewayOptions {
    pub pools: hawser_model::SocketPools,
    /// The Gateways' load balancers send the PROXY header.
    pub proxy_protocol: bool,
    /// Routes of Gateway API are served on Ingress's ports too.
    pub shares_ports: bool,
}
