//! Writes the status of Gateway API's objects, as the elected leader.
//!
//! The `register` holds each object's published status and its verdict, and its `queue` decides
//! whose turn it is. The `writer` writes what `merge` makes of the two.

mod merge;
#[cfg(test)]
mod merge_tests;
mod queue;
mod register;
#[cfg(test)]
mod register_tests;
mod writer;

pub use register::{Observed, Register};
pub use writer::StatusWriter;
