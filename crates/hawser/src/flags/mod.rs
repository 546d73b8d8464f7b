//! The flags. People script against them, so a flag never changes its name or meaning.

mod controller;
mod gateway;
pub mod inherited;
mod input;
pub mod values;

pub use controller::{ClusterFlags, ControllerFlags};
pub use input::InputFlags;
