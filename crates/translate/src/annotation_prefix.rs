//! `--annotations-prefix`, which takes the place of ingress-nginx's usual prefix.
//!
//! Keys get the usual prefix as an Ingress comes in, and problems get the operator's as they go out.
//! Nothing in between knows of the flag.

use std::str::FromStr;

use hawser_model::{InvalidName, Name};
use k8s_openapi::api::networking::v1::Ingress;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;

use crate::report::Field;

/// Annotations under this prefix are read whatever the flag says.
const OWN: &str = "hawser.dev";

/// The default is ingress-nginx's usual prefix.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct AnnotationPrefix(Option<Name>);

impl FromStr for AnnotationPrefix {
    type Err = InvalidName;

    fn from_str(raw: &str) -> Result<Self, InvalidName> {
        (raw != Self::USUAL).then(|| raw.parse()).transpose().map(Self)
    }
}

impl AnnotationPrefix {
    pub const USUAL: &str = "nginx.ingress.kubernetes.io";

    /// A copy whose keys have the usual prefix, or `None` if the Ingress can be read as it is.
    pub(crate) fn with_usual_keys(&self, ingress: &Ingress) -> Option<Ingress> {
        let chosen = self.0.as_ref()?.as_str();
        let renamed = ingress.metadata.annotations.iter().flatten().filter_map(|(key, value)| {
            let key = match key.split_once('/') {
                // They are meant for another controller, as they would be under ingress-nginx.
                Some((Self::USUAL, _)) => return None,
                Some((prefix, name)) if prefix == chosen && prefix != OWN => {
                    format!("{}/{name}", Self::USUAL)
                }
                _ => key.clone(),
            };
            Some((key, value.clone()))
        });
        let annotations = Some(renamed.collect());
        let metadata = ObjectMeta { annotations, ..ingress.metadata.clone() };
        Some(Ingress { metadata, spec: ingress.spec.clone(), status: ingress.status.clone() })
    }

    /// The field as its Ingress spells it.
    pub fn as_written(&self, field: Field) -> Field {
        if let (Some(chosen), Field::Annotation(key)) = (&self.0, &field)
            && let Some((Self::USUAL, name)) = key.split_once('/')
        {
            return Field::Annotation(format!("{chosen}/{name}"));
        }
        field
    }
}
