//! Which objects of a kind to watch.

use hawser_model::{Name, QualifiedName};
use kube_runtime::watcher;

/// The default is every object in every namespace.
#[derive(Clone, Default)]
pub struct Scope {
    pub(crate) namespace: Option<String>,
    pub(crate) name: Option<String>,
    pub(crate) config: watcher::Config,
}

impl Scope {
    pub fn namespace(namespace: &str) -> Self {
        Self { namespace: Some(namespace.to_owned()), ..Self::default() }
    }

    /// One scope for each namespace, or one for the whole cluster if none is named.
    pub fn each_of(namespaces: &[Name]) -> Vec<Self> {
        if namespaces.is_empty() {
            return vec![Self::default()];
        }
        namespaces.iter().map(|namespace| Self::namespace(namespace.as_str())).collect()
    }

    pub fn object(key: &QualifiedName) -> Self {
        let name = Some(key.name.to_string());
        Self { name, ..Self::namespace(key.namespace.as_str()) }
            .fields(&format!("metadata.name={}", key.name))
    }

    /// The EndpointSlices that belong to one Service.
    pub fn slices_of(service: &QualifiedName) -> Self {
        Self::namespace(service.namespace.as_str())
            .labels(&format!("kubernetes.io/service-name={}", service.name))
    }

    pub fn fields(self, selector: &str) -> Self {
        Self { config: self.config.fields(selector), ..self }
    }

    pub fn labels(self, selector: &str) -> Self {
        Self { config: self.config.labels(selector), ..self }
    }

    /// Each page of a list is held in memory whole, so large objects need small pages.
    pub fn page_size(self, objects: u32) -> Self {
        Self { config: self.config.page_size(objects), ..self }
    }
}
