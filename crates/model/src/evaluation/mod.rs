//! What a proxy that serves a model does with one request, worked out without a proxy.
//!
//! `hawser explain` puts the result into words. The end-to-end tests hold it against HAProxy, whose
//! rules in `templates/` it must follow in order.

mod checks;
mod error_page;
mod forwarded;
mod gateway;
mod result;
#[cfg(test)]
mod tests;

pub use checks::{Known, evaluate, evaluate_in};
pub use result::{Answered, Cause, Evaluation, Outcome, Step};
