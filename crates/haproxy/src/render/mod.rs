//! Turns a model into the files that HAProxy loads.

mod context;
mod data;
mod gateway;
mod header_case;
mod log_details;
mod origin_headers;
mod sizing;
mod template;
mod ticket_keys;
mod tracing;
mod variables;

pub use context::LoadContext;
pub(crate) use context::header_room;
pub(crate) use sizing::Sizing;
pub use template::{Template, TemplateError};
