use std::collections::BTreeMap;

use hawser_model::{CaBundle, QualifiedName, Shared};
use k8s_openapi::api::core::v1 as api;

use super::secret::ca_bundle;
use crate::report::{Field, Kind, Problem, Reason, Subject};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConfigMap {
    subject: Subject,
    pub(crate) data: BTreeMap<String, String>,
    pub(crate) has_binary_data: bool,
    /// An `Err` finishes the sentence "ConfigMap NAME ...".
    pub(crate) ca: Result<Shared<CaBundle>, String>,
}

impl ConfigMap {
    pub fn new(key: QualifiedName, object: &api::ConfigMap) -> Self {
        let data = object.data.clone().unwrap_or_default();
        let authorities = data.get("ca.crt").ok_or("has no ca.crt".to_owned());
        Self {
            subject: Subject::new(Kind::ConfigMap, key, object.metadata.uid.as_deref()),
            has_binary_data: object.binary_data.as_ref().is_some_and(|it| !it.is_empty()),
            ca: authorities.and_then(|pem| ca_bundle(pem.as_bytes(), None)),
            data,
        }
    }

    pub(crate) fn problem(&self, reason: Reason, name: &str, message: String) -> Problem {
        self.subject.problem(reason, Field::Data(name.to_owned()), message)
    }
}
