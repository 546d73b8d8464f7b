use crate::{BackendId, Origin, Policy, Shared, UrlPath};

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
    /// Whether it only stands in for a route that a script is to choose.
    pub fn is_stand_in(&self) -> bool {
        self.policy.as_ref().is_some_and(|policy| policy.reroute.is_some())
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
