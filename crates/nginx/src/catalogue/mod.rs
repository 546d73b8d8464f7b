//! Annotations and ConfigMap keys are each declared once, in a table. Parsing, problems and the
//! manual's pages all come from there.

pub mod annotations;
mod differences;
mod entry;
mod header_case;
pub mod lost_settings;
#[cfg(test)]
mod manual;
pub mod settings;
pub mod types;
mod values;

pub use differences::difference;
pub use entry::{Entry, Key, Support, Trait, nearest};
pub use values::Values;
