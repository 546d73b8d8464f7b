//! The difference between what HAProxy runs and what is wanted, as runtime commands in a safe order.

mod running;
mod steps;
#[cfg(test)]
mod tests;

pub use running::{Leftover, Running};
pub use steps::plan;
