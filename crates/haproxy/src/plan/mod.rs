//! The difference between what HAProxy runs and what is wanted, as runtime commands in a safe order.

mod running;
mod slice;
mod steps;
#[cfg(test)]
mod tests;

pub use running::{Leftover, PartialAsset, Running};
pub use slice::Slice;
pub use steps::{ListChange, plan};
