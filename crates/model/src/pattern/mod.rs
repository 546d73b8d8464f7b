//! Regular expressions that are safe to hand to the proxy: each was compiled alone by PCRE2, holds
//! nothing that reaches beyond its own group, and runs under a limit on backtracking.

mod regex;
mod syntax;

pub(crate) use regex::compile;
pub use regex::{Case, Pattern, TooComplex};
pub use syntax::InvalidPattern;
