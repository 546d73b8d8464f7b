//! The translator's input, and the one conversion from each kind of Kubernetes object. Watches, files
//! and the webhook all go through it, so they cannot come to read an object differently.
//!
//! An object is trimmed to what translation reads. An edit to anything else, such as a label, gives an
//! equal value and so causes no work.

use std::sync::Arc;

use hawser_model::{Name, QualifiedName, Rejected};
use k8s_openapi::api::core::v1 as core;
use k8s_openapi::api::discovery::v1 as discovery;
use k8s_openapi::api::networking::v1 as networking;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;

use crate::annotation_prefix::AnnotationPrefix;
use crate::engine::Lookup;
use crate::gateway::GatewayChange;
use crate::ingress::{Ingress, IngressClass, IngressVersion};
use crate::options::Options;
use crate::resources::{ConfigMap, Location, Resolution, Secret, Service, Slice};

/// News from outside. `None` means that the object is gone.
#[derive(Clone, Debug)]
pub enum Change {
    Ingress(QualifiedName, Option<IngressVersion>),
    IngressClass(String, Option<IngressClass>),
    /// Whether a namespace exists and matches [`Options::namespace_selector`].
    Namespace(Name, bool),
    Service(QualifiedName, Option<Service>),
    Slice(QualifiedName, Option<Slice>),
    /// Answers [`Lookup::Secret`], and comes again whenever the Secret changes.
    Secret(QualifiedName, Box<Secret>),
    /// Answers [`Lookup::ConfigMap`]. An `Err` finishes the sentence "ConfigMap NAME ...".
    ConfigMap(QualifiedName, Result<ConfigMap, String>),
    /// Answers [`Lookup::Address`].
    Address(Arc<str>, Resolution),
    Gateway(GatewayChange),
    /// Where this replica runs, under [`Options::topology_aware_routing`].
    Location(Location),
    /// The proxy would not load this part of the model, for this cause.
    Rejected(Rejected, String),
}

/// A kind of which translation must know every object.
pub trait Convert {
    /// `object` is `None` if the object that `meta` names does not exist. The result is `None` if no
    /// object can have that name.
    fn change(meta: &ObjectMeta, object: Option<&Self>, options: &Options) -> Option<Change>;
}

/// A kind that is read only when translation asks for an object of it with a [`Lookup`].
pub trait LookupKind {
    /// `found` is the object, its absence, or why it cannot be read.
    fn answer(key: QualifiedName, found: Result<Option<&Self>, String>) -> Change;
}

pub fn key_of(meta: &ObjectMeta) -> Option<QualifiedName> {
    QualifiedName::new(meta.namespace.as_deref()?, meta.name.as_deref()?).ok()
}

impl Convert for networking::Ingress {
    fn change(meta: &ObjectMeta, object: Option<&Self>, options: &Options) -> Option<Change> {
        Change::of_ingress(meta, object, &options.annotation_prefix)
    }
}

impl Convert for core::Namespace {
    fn change(meta: &ObjectMeta, object: Option<&Self>, options: &Options) -> Option<Change> {
        let is_selected = object.is_some_and(|object| {
            options.namespace_selector.matches(object.metadata.labels.as_ref())
        });
        Some(Change::Namespace(meta.name.as_ref()?.parse().ok()?, is_selected))
    }
}

impl Convert for networking::IngressClass {
    fn change(meta: &ObjectMeta, object: Option<&Self>, _: &Options) -> Option<Change> {
        Some(Change::IngressClass(meta.name.clone()?, object.map(IngressClass::from)))
    }
}

impl Convert for core::Service {
    fn change(meta: &ObjectMeta, object: Option<&Self>, _: &Options) -> Option<Change> {
        Some(Change::Service(key_of(meta)?, object.map(Service::from)))
    }
}

impl Convert for discovery::EndpointSlice {
    fn change(meta: &ObjectMeta, object: Option<&Self>, options: &Options) -> Option<Change> {
        let key = key_of(meta)?;
        let mut slice = object.and_then(|object| Slice::new(&key, object));
        if !options.topology_aware_routing {
            slice = slice.map(Slice::without_hints);
        }
        Some(Change::Slice(key, slice))
    }
}

impl LookupKind for core::Secret {
    fn answer(key: QualifiedName, found: Result<Option<&Self>, String>) -> Change {
        let secret = match found {
            Ok(object) => object.map_or_else(Secret::missing, Secret::from),
            Err(cause) => Secret::unreadable(&cause),
        };
        Change::Secret(key, Box::new(secret))
    }
}

impl LookupKind for core::ConfigMap {
    fn answer(key: QualifiedName, found: Result<Option<&Self>, String>) -> Change {
        let config_map = match found {
            Ok(Some(object)) => Ok(ConfigMap::new(key.clone(), object)),
            Ok(None) => Err("does not exist".to_owned()),
            Err(cause) => Err(format!("cannot be read ({cause})")),
        };
        Change::ConfigMap(key, config_map)
    }
}

impl Change {
    /// [`Convert::change`] for a caller that has no [`Options`].
    pub fn of_ingress(
        meta: &ObjectMeta,
        object: Option<&networking::Ingress>,
        prefix: &AnnotationPrefix,
    ) -> Option<Self> {
        let key = key_of(meta)?;
        let renamed = object.and_then(|object| prefix.with_usual_keys(object));
        let ingress =
            renamed.as_ref().or(object).map(|object| IngressVersion::new(key.clone(), object));
        Some(Self::Ingress(key, ingress))
    }

    /// The Ingress that this change creates or edits.
    pub fn ingress(&self) -> Option<&Arc<Ingress>> {
        match self {
            Self::Ingress(_, version) => Some(&version.as_ref()?.ingress),
            _ => None,
        }
    }

    /// A placeholder for a Secret, ConfigMap or DNS name that is not in the input, chosen to raise
    /// no problem.
    pub fn assumed(lookup: Lookup, options: &Options) -> Self {
        match lookup {
            Lookup::Secret(key) => {
                Self::Secret(key, Box::new(Secret::assumed(&options.self_signed)))
            }
            Lookup::ConfigMap(key) => {
                Self::ConfigMap(key.clone(), Ok(ConfigMap::new(key, &Default::default())))
            }
            Lookup::Address(name) => Self::Address(name, Ok(Vec::new())),
        }
    }
}
