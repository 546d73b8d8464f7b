//! Turns a model into the files that HAProxy loads.

mod context;
mod data;
mod template;
mod variables;

pub use context::LoadContext;
pub(crate) use context::header_room;
pub use template::{Template, TemplateError};
