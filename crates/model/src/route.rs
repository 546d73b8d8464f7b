use crate::{BackendId, QualifiedName};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Route {
    /// The object that asked for this route, for logs and metrics.
    pub origin: Option<QualifiedName>,
    pub target: Target,
    /// Plain HTTP is sent to HTTPS.
    pub https_only: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    Backend(BackendId),
    /// 404.
    NotFound,
    /// 503, because the route cannot be served the way that its owner asked.
    Closed,
}

impl Route {
    pub fn backend(&self) -> Option<&BackendId> {
        match &self.target {
            Target::Backend(id) => Some(id),
            Target::NotFound | Target::Closed => None,
        }
    }
}
