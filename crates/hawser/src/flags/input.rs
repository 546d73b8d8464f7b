//! The flags that say which objects a subcommand looks at.

use std::path::PathBuf;

use clap::Args;

use super::controller::{ClusterFlags, RoutingFlags};
use super::gateway::GatewayFlags;

#[derive(Debug, Args)]
pub struct InputFlags {
    /// Read manifests from this file or folder, or - for standard input [default: the cluster]
    #[arg(short = 'f', long = "filename", value_name = "PATH")]
    pub files: Vec<PathBuf>,
    #[command(flatten, next_help_heading = "Cluster")]
    pub cluster: ClusterFlags,
    #[command(flatten, next_help_heading = "Routing")]
    pub routing: RoutingFlags,
    #[command(flatten, next_help_heading = "Gateway API")]
    pub gateway: GatewayFlags,
}

impl InputFlags {
    /// The flags for Gateway API with it turned on, for input that has its objects.
    pub fn with_gateway_api(&self) -> GatewayFlags {
        GatewayFlags { enable_gateway_api: true, ..self.gateway.clone() }
    }
}
