//! The objects that a subcommand looks at: from files, or read once from a cluster.

mod cluster;
pub mod documents;
mod files;
mod settings;
mod snapshot;
mod source;

pub use cluster::list;
pub use source::read;
