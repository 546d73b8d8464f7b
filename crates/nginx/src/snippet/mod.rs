//! Translates nginx snippets into the same steps that annotations give. None of their text becomes
//! configuration, and one directive that is not understood refuses the whole snippet.

mod advice;
mod blocks;
mod compiler;
mod directives;
mod flow;
mod headers;
mod http;
mod limits;
mod syntax;
#[cfg(test)]
mod tests;
mod translated;

pub use directives::{MAX_BYTES, translate};
pub use http::{HttpSnippet, translate_http};
pub use translated::{Context, Location, LocationMatch, Snippet};
