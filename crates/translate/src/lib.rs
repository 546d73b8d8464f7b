//! Kubernetes objects in; a model, problems and status out. Nothing here does I/O.
//!
//! Each module builds only on those before it:
//!
//! - `report`: problems and status, as values.
//! - `engine`: redoes only the work that read something which changed. It knows no API.
//! - `resources`: Services, EndpointSlices, Secrets, ConfigMaps and DNS names.
//! - `config_map`: the operator's settings.
//! - `policy`: what annotations ask for, with a file for each feature.
//! - `ingress`: the front end for Ingresses.
//! - `gateway`: the front end for Gateway API.
//! - `translator`: joins them.

mod annotation_prefix;
mod change;
mod config_map;
mod dry_run;
mod engine;
pub mod gateway;
mod ingress;
mod label_selector;
mod options;
mod policy;
mod report;
mod resources;
#[cfg(test)]
mod tests;
mod translator;

pub use annotation_prefix::AnnotationPrefix;
pub use change::{Change, Convert, LookupKind, key_of};
pub use dry_run::{DryRun, Review};
pub use engine::Lookup;
pub use ingress::hosts::Difference;
pub use ingress::{Classes, Ingress, IngressClass, IngressVersion, LoadBalancerEntries, Ownership};
pub use label_selector::LabelSelector;
pub use options::{ClassRules, GatewayOptions, Options};
pub use policy::Annotations;
pub use report::{
    Abandoned, Effect, Field, Flag, Kind, ObjectRef, ObjectState, Observed, Problem, Reason,
    StatusChange, Subject,
};
pub use resources::{Location, Resolution, Slice};
pub use translator::{Translation, Translator};
