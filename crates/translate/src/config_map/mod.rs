//! The operator's ConfigMaps.

mod global;
mod ignored;
mod settings;
pub mod tcp;

pub use global::{GlobalConfig, translate};
