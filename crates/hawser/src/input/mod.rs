//! The objects that a subcommand looks at: from files, or read once from a cluster.

mod cluster;
pub mod documents;
mod files;
mod list;
mod settings;
mod snapshot;
mod source;

pub use list::list;
pub use source::read;
