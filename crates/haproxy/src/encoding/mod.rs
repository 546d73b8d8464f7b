//! How each part of the model is spelt in HAProxy. Files and commands both take it from here.
//! `templates/README.md` shows each map's format.

mod admissions;
pub mod assets;
pub mod backends;
pub mod binary;
pub mod certificates;
pub mod contract;
pub mod effects;
mod entry;
mod files;
pub mod gateway;
pub mod policies;
pub mod ranges;
pub mod routes;
pub mod servers;
pub mod shortcuts;
mod stages;

pub use certificates::MAX_PAYLOAD_BYTES;
pub use entry::Entry;
pub use files::*;
