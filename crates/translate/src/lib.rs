//! Kubernetes objects in; a model and problems out. Nothing here does I/O.
//!
//! [`objects`] trims API objects to what matters. The [`Translator`] stores them and redoes only
//! the units (the settings, one Ingress's intent, one host, one backend) that read something which changed.

mod annotations;
mod class;
mod cluster;
mod globals;
mod index;
mod intent;
pub mod objects;
mod problem;
pub mod snippet;
pub mod table;
#[cfg(test)]
mod tests;
mod translator;
mod units;
mod values;

use std::sync::Arc;

use hawser_model::{BackendId, Certificate, QualifiedName};

pub use annotations::Annotations;
pub use class::{ClassRules, Classes, Ownership};
pub use cluster::{Change, Lookup, Resolution};
pub use globals::keys as setting_keys;
pub use globals::log_format::parse as parse_log_format;
pub use problem::{Problem, Reason, Subject};
pub use translator::{Rehearsal, Review, Translation, Translator};

/// What the operator decided at start.
#[derive(Clone, Debug)]
pub struct Options {
    pub classes: ClassRules,
    pub default_backend: Option<QualifiedName>,
    pub default_certificate: Option<QualifiedName>,
    /// Served when there is no usable `default_certificate`.
    pub self_signed: Arc<Certificate>,
    pub allow_external_names: bool,
    pub config_map: Option<QualifiedName>,
    pub tcp_config_map: Option<QualifiedName>,
    pub passthrough: bool,
    /// No TCP service can have these.
    pub own_ports: Vec<u16>,
    /// A Service that is not known is no problem, since only some objects are.
    pub assume_references: bool,
    /// Problems name no Ingress of another namespace.
    pub discreet: bool,
}

impl Options {
    /// No Service port can be called `0`, so it stands for the first one.
    const FIRST_PORT: u16 = 0;

    fn default_backend_id(&self) -> Option<BackendId> {
        let service = self.default_backend.clone()?;
        Some(BackendId::new(service, Self::FIRST_PORT.into()))
    }
}
