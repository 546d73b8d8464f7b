//! How objects name each other, and the two kinds that are about such references.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::spec_macro::specs;

/// Status repeats it as it was written.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ParentRef {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub section_name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub port: Option<u16>,
}

specs! {
    pub struct Reference {
        pub group: String,
        pub kind: Option<String>,
        pub namespace: Option<String>,
        pub name: String,
        /// Only a backend has this.
        pub port: Option<u16>,
        /// Only a policy's target has this.
        pub section_name: Option<String>,
    }

    pub struct Grant {
        pub from: Vec<Reference>,
        /// An entry without a name stands for all of its kind.
        pub to: Vec<Reference>,
    }

    pub struct BackendTlsPolicy {
        pub target_refs: Vec<Reference>,
        pub validation: BackendValidation,
        pub options: BTreeMap<String, String>,
    }

    pub struct BackendValidation {
        pub ca_certificate_refs: Vec<Reference>,
        #[serde(rename = "wellKnownCACertificates")]
        pub well_known_ca_certificates: Option<String>,
        pub hostname: String,
        pub subject_alt_names: Vec<SubjectAltName>,
    }

    pub struct SubjectAltName {
        pub r#type: String,
        pub hostname: String,
        pub uri: String,
    }
}

impl Reference {
    /// Whether it names this kind of the core API, which is also what it means if it names no kind.
    pub fn is_core(&self, kind: &str) -> bool {
        self.group.is_empty() && self.kind.as_deref().is_none_or(|named| named == kind)
    }
}
