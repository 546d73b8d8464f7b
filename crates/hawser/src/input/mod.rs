//! The objects that a subcommand looks at: from files, or read once from a cluster.

mod cluster;
pub mod documents;
mod files;
mod gateway_objects;
mod list;
mod settings;
mod snapshot;
mod sockets;
mod source;
mod stand_ins;

pub use gateway_objects::GatewayObject;
pub use list::list;
pub use snapshot::Snapshot;
pub use source::read;
