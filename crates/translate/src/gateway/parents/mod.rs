//! Gateways and ListenerSets, which routes attach to.

mod allowed;
mod conflicts;
mod gateway;
mod listener;
mod table;

pub use gateway::{Owner, Parent, Placement, ResolvedGateway, class_refusal, resolve};
pub use listener::{CheckedListener, Listener, Protocol};
pub use table::{ListenerId, Table};
