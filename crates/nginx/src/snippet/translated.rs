//! What a snippet becomes.

use std::time::Duration;

use hawser_model::policy::{AccessRule, ForwardedHeader};
use hawser_model::script::{Action, Step, Text};
use hawser_model::{HeaderName, IpNet, PathMatch, Pattern, UrlPath};

/// Where a directive stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Context {
    Server,
    Route,
    Auth,
    /// Within `location`.
    Location,
    /// Within `if`.
    Condition,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Snippet {
    pub steps: Vec<Step>,
    /// The `allow` and `deny` rules, of which the first that matches decides.
    pub access: Vec<(IpNet, AccessRule)>,
    pub locations: Vec<Location>,
    /// The headers of the request to an auth service.
    pub auth_headers: Vec<(HeaderName, Text)>,
    /// The headers of the auth service's answer that go on to the backend.
    pub forwarded_headers: Vec<ForwardedHeader>,
    pub header_limit: Option<u32>,
    pub header_room: Option<u32>,
    pub body_limit: Option<u64>,
    pub idle_timeout: Option<Duration>,
    pub connect_timeout: Option<Duration>,
    pub unlogged: bool,
    /// The names that `set` assigns.
    pub variables: Vec<String>,
    /// The directives that were left out, each as `line N: name`.
    pub dropped: Vec<String>,
}

/// A `location` of a server snippet. It becomes a route of its own that only answers or denies.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    pub rule: LocationMatch,
    pub label: UrlPath,
    pub steps: Vec<Step>,
    pub access: Vec<(IpNet, AccessRule)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LocationMatch {
    Exact(PathMatch),
    /// Competes with the other prefixes by length.
    Prefix(Pattern),
    /// Outranks every prefix.
    Pattern(Pattern),
}

impl Snippet {
    /// Whether ignoring it could expose something.
    pub fn protects(&self) -> bool {
        let mut actions = self.steps.iter().flat_map(|step| &step.actions);
        !self.access.is_empty()
            || !self.locations.is_empty()
            || actions.any(|action| matches!(action, Action::Flow(_)))
    }

    pub(super) fn push(&mut self, action: impl Into<Action>) {
        self.steps.push(Step::always(action));
    }
}
