//! From annotations to a policy, with a file for each feature.
//!
//! An object's annotations are read once, into a [`BasePolicy`], however many hosts and paths the
//! object has. Each route then adds what depends on its host and path.

mod access;
mod affinity;
mod annotations;
mod auth;
mod backend;
mod base;
mod builder;
mod canary;
mod cors;
mod error_pages;
mod host;
mod limits;
mod mirror;
mod references;
mod responses;
mod retries;
mod script;
mod sizes;
mod tracing;

pub use annotations::Annotations;
pub use base::{Annotated, BasePolicy, translate};
pub use host::{ClientAuth, HostPolicy, ServerLocation, ServerSnippet};
pub use script::{Rewriting, assemble, group_names};
pub use sizes::inherit;
