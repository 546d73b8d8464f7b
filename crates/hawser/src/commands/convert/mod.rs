//! `hawser convert`: from Ingresses to Gateway API.
//!
//! It reads the model that the Ingresses give, and not their annotations. So it sees who won each
//! path, and the protection that a route gets from its host or from the ConfigMap.

mod backends;
mod command;
mod cors;
mod extension;
mod gateway;
mod hosts;
mod losses;
mod manifests;
mod paths;
mod redirect;
mod remarks;
mod rules;
mod script;
mod source;
mod trial;

pub use command::{EXAMPLES, Flags, run};
