//! Kubernetes objects in; a model and problems out. Nothing here does I/O.
//!
//! [`objects`] trims API objects to what matters. The [`Translator`] stores them and redoes only
//! the units (one host, one backend, one Ingress's report) that read something which changed.

mod annotations;
mod class;
mod cluster;
mod index;
pub mod objects;
mod problem;
#[cfg(test)]
mod tests;
mod translator;
mod units;

use std::sync::Arc;

use hawser_model::{BackendId, Certificate, QualifiedName};

pub use class::{ClassRules, Classes, Ownership};
pub use cluster::{Change, Lookup, Resolution};
pub use problem::{Problem, Reason, Subject};
pub use translator::{Translation, Translator};

/// What the operator decided at start.
#[derive(Clone, Debug)]
pub struct Options {
    pub classes: ClassRules,
    pub default_backend: Option<QualifiedName>,
    pub default_certificate: Option<QualifiedName>,
    /// Served when there is no usable `default_certificate`.
    pub self_signed: Arc<Certificate>,
    pub allow_external_names: bool,
}

impl Options {
    /// No Service port can be called `0`, so it stands for the first one.
    const FIRST_PORT: u16 = 0;

    fn default_backend_id(&self) -> Option<BackendId> {
        let service = self.default_backend.clone()?;
        Some(BackendId { service, port: Self::FIRST_PORT.into() })
    }
}
