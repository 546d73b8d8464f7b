//! The five kinds of route: where each attaches, and what its rules do there.

mod attach;
mod backends;
mod cors;
mod extension;
mod filters;
mod matches;
mod rules;
mod timing;

pub use attach::{ResolvedRoute, resolve};
pub use extension::takes_key;
pub use matches::Precedence;
pub use rules::Entry;
