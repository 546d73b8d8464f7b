use std::collections::BTreeMap;

use hawser_model::QualifiedName;
use k8s_openapi::api::core::v1 as api;

use crate::report::{Field, Kind, Problem, Reason, Subject};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConfigMap {
    subject: Subject,
    pub(crate) data: BTreeMap<String, String>,
}

impl ConfigMap {
    pub fn new(key: QualifiedName, object: &api::ConfigMap) -> Self {
        Self {
            subject: Subject::new(Kind::ConfigMap, key, object.metadata.uid.as_deref()),
            data: object.data.clone().unwrap_or_default(),
        }
    }

    pub(crate) fn problem(&self, reason: Reason, name: &str, message: String) -> Problem {
        self.subject.problem(reason, Field::Data(name.to_owned()), message)
    }
}
