//! The front end for Ingresses: which are ours, and the hosts that they make together.

pub mod backends;
mod class;
pub mod hosts;
mod object;
mod selection;
mod status;
mod store;

pub use class::{Classes, IngressClass, Ownership};
pub use object::Ingress;
pub use selection::Selection;
pub use status::{IngressVersion, LoadBalancerEntries, StatusTracker};
pub use store::{Ingresses, Stale, View};
