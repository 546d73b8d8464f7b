//! The operator's ConfigMaps.

mod global;
mod ignored;
mod settings;
mod snippets;
pub mod tcp;
mod tracing;
pub mod udp;

pub use global::{GlobalConfig, translate};
pub use snippets::effect_of;
