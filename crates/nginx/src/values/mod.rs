//! Parsers for the values that annotations, settings and snippets have in common.

pub mod lists;
pub mod scalars;
pub mod tracing;
pub mod variables;
