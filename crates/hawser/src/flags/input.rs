//! The flags that say which objects a subcommand looks at.

use std::path::PathBuf;

use clap::Args;

use super::controller::{ClusterFlags, RoutingFlags};

#[derive(Debug, Args)]
pub struct InputFlags {
    /// Read manifests from this file or folder, or - for standard input [default: the cluster]
    #[arg(short = 'f', long = "filename", value_name = "PATH")]
    pub files: Vec<PathBuf>,
    #[command(flatten, next_help_heading = "Cluster")]
    pub cluster: ClusterFlags,
    #[command(flatten, next_help_heading = "Routing")]
    pub routing: RoutingFlags,
}
