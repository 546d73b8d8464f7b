use std::sync::Arc;

use hawser_model::Certificate;
use k8s_openapi::api::core::v1 as api;

/// What a Secret offers. Each `Err` finishes the sentence "Secret NAME ...".
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Secret {
    pub(crate) certificate: Result<Arc<Certificate>, String>,
}

impl Secret {
    pub fn missing() -> Self {
        Self { certificate: Err("does not exist".to_owned()) }
    }

    pub fn unreadable(cause: &str) -> Self {
        Self { certificate: Err(format!("cannot be read ({cause})")) }
    }
}

impl From<&api::Secret> for Secret {
    fn from(secret: &api::Secret) -> Self {
        Self { certificate: certificate(secret) }
    }
}

fn certificate(secret: &api::Secret) -> Result<Arc<Certificate>, String> {
    let entry = |name: &str| {
        let bytes = secret.data.as_ref().and_then(|data| data.get(name));
        bytes.map(|bytes| bytes.0.as_slice()).ok_or_else(|| format!("has no {name}"))
    };
    Certificate::from_pem(entry("tls.crt")?, entry("tls.key")?)
        .map(Arc::new)
        .map_err(|error| format!("is unusable ({error})"))
}
