//! The addresses to publish, and where they come from.

mod entry;
mod nodes;
mod service;
mod source;

pub use entry::{Address, Addresses};
pub(crate) use service::addresses as addresses_of;
pub use source::AddressSource;
pub(crate) use source::FollowedAddresses;
