//! Writes our address to each object that we serve, as the elected leader.
//!
//! The sync loop puts what translation says of each object into the `register`. The `writer` takes
//! the writes that follow from it, and `kind` says what differs from one kind to another. All calls
//! are made by tasks of their own, so the sync loop never waits for the API server.

mod address;
mod ingress;

mod kind;
mod pod;
mod register;
#[cfg(test)]
mod register_tests;
mod repairs;
mod shutdown;
mod task;
mod writer;

pub use address::{Address, AddressSource};

pub(crate) use address::{FollowedAddresses, addresses_of};
pub(crate) use pod::OwnPod;
pub(crate) use register::Register;
pub(crate) use repairs::LastWrite;
pub use task::Config;
pub(crate) use task::Status;
