//! Translates nginx snippets into the same steps that annotations give. None of their text becomes
//! configuration. A directive that could protect, route or run code, and is not understood, refuses the
//! whole snippet.

mod advice;
mod blocks;
mod classes;
mod compiler;
mod directives;
mod flow;
mod headers;
mod http;
mod limits;
mod responses;
mod syntax;
mod tables;
#[cfg(test)]
mod tests;
mod translated;

pub use directives::{MAX_BYTES, assigned, translate};
pub use translated::{Context, Dropped, Location, LocationMatch, Loss, Snippet};
