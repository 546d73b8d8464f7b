use crate::{BackendId, Origin, Policy, RouteTable, Shared, UrlPath};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Route {
    /// `None` for the route that takes unmatched requests on a host that no object owns.
    pub origin: Option<Origin>,
    /// The path as the origin wrote it, for logs and metrics.
    pub label: UrlPath,
    pub target: Target,
    /// Plain HTTP is sent to HTTPS.
    pub https_only: bool,
    /// `None` when the global settings are all there is, which costs a request nothing.
    pub policy: Option<Shared<Policy>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    Backend(BackendId),
    /// 404, unless the policy answers.
    NotFound,
    /// 503, because the route cannot be served the way that its owner asked.
    Closed,
}

impl Route {
    /// `Some` if this route only stands in for one that a script is to choose.
    pub fn route_table(&self) -> Option<&RouteTable> {
        self.policy.as_ref()?.reroute.as_deref()
    }

    pub fn backend(&self) -> Option<&BackendId> {
        match &self.target {
            Target::Backend(id) => Some(id),
            Target::NotFound | Target::Closed => None,
        }
    }

    /// The route's own backend, and those that its policy may send a request to.
    pub fn backends(&self) -> impl Iterator<Item = &BackendId> {
        self.backend().into_iter().chain(self.policy.iter().flat_map(|policy| policy.backends()))
    }
}
