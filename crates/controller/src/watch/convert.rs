//! Turns Kubernetes objects into the translator's changes. `None` stands for a deleted object.

use std::sync::Arc;

use hawser_k8s::on_demand;
use hawser_model::QualifiedName;
use hawser_translate::Change;
use hawser_translate::objects::{self, Slice, key_of};
use k8s_openapi::api::core::v1::{ConfigMap, Secret, Service};
use k8s_openapi::api::discovery::v1::EndpointSlice;
use k8s_openapi::api::networking::v1::{Ingress, IngressClass};
use kube::api::ObjectMeta;

use super::feed::Update;
use crate::status::IngressStatus;

pub fn ingress_class(meta: &ObjectMeta, class: Option<&IngressClass>) -> Option<Update> {
    Some(Change::IngressClass(meta.name.clone()?, class.map(objects::IngressClass::from)).into())
}

pub fn ingress(meta: &ObjectMeta, ingress: Option<&Ingress>) -> Option<Update> {
    let key = key_of(meta)?;
    let trimmed = ingress.map(|ingress| Arc::new(objects::Ingress::new(key.clone(), ingress)));
    Some(Update {
        ingress_status: ingress.map(IngressStatus::of),
        ..Change::Ingress(key, trimmed).into()
    })
}

pub fn service(meta: &ObjectMeta, service: Option<&Service>) -> Option<Update> {
    Some(Change::Service(key_of(meta)?, service.map(Into::into)).into())
}

pub fn slice(meta: &ObjectMeta, slice: Option<&EndpointSlice>) -> Option<Update> {
    let key = key_of(meta)?;
    let slice = slice.and_then(|slice| Slice::new(&key, slice));
    Some(Change::Slice(key, slice).into())
}

/// A kind that is read only when the translator asks for an object of it.
pub trait LookupKind: on_demand::Kind {
    /// `found` is the object, its absence, or why it cannot be read.
    fn change(key: QualifiedName, found: Result<Option<&Self>, String>) -> Change;
}

impl LookupKind for Secret {
    fn change(key: QualifiedName, found: Result<Option<&Self>, String>) -> Change {
        let secret = match found {
            Ok(secret) => secret.map_or_else(objects::Secret::missing, Into::into),
            Err(cause) => objects::Secret::unreadable(&cause),
        };
        Change::Secret(key, Box::new(secret))
    }
}

impl LookupKind for ConfigMap {
    fn change(key: QualifiedName, found: Result<Option<&Self>, String>) -> Change {
        let config_map = match found {
            Ok(Some(object)) => Ok(objects::ConfigMap::new(key.clone(), object)),
            Ok(None) => Err("does not exist".to_owned()),
            Err(cause) => Err(format!("cannot be read ({cause})")),
        };
        Change::ConfigMap(key, config_map)
    }
}
