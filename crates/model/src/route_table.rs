//! The routes among which a script chooses again after a rewrite.

use crate::candidate::candidates;
use crate::{Candidate, HostName, Name, PathMatch, PatternTable, Route, Rule, Shared, TooComplex};

/// A host's routes as their objects wrote them. The proxy's own routes lead here if their script can
/// send a request to another path.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RouteTable {
    pub host: HostName,
    pub routes: Vec<(PathMatch, Route)>,
    pub patterns: Option<Shared<PatternTable>>,
    /// The one namespace whose routes may send a request on to another's. `None` lets all do so.
    pub owner: Option<Name>,
}

impl RouteTable {
    pub fn all_routes(&self) -> impl Iterator<Item = &Route> {
        let of_patterns = self.patterns.iter().flat_map(|table| table.routes());
        self.routes.iter().map(|(_, route)| route).chain(of_patterns.map(|entry| &entry.route))
    }

    /// Every route that matches a normalised path, with the winner first.
    pub fn candidates(&self, path: &[u8]) -> Result<Vec<Candidate<'_>>, TooComplex> {
        candidates(&self.routes, self.patterns.as_deref(), path)
    }

    /// The first rule that leads to this route.
    pub fn rule_of(&self, wanted: &Route) -> Option<Rule<'_>> {
        let mut patterns = self.patterns.iter().flat_map(|table| table.routes());
        let by_pattern = patterns
            .find(|entry| entry.route == *wanted)
            .map(|entry| Rule::Pattern(&entry.pattern));
        let by_path =
            self.routes.iter().find(|(_, route)| route == wanted).map(|(path, _)| Rule::Path(path));
        by_path.or(by_pattern)
    }

    /// The new route's snippets and auth service see the URL that the client sent, and the variables
    /// that the first route has set. So a guest could mislead them.
    pub fn permits(&self, from: &Route, to: &Route) -> bool {
        let [from, to] = [from, to].map(|route| route.origin.as_ref().map(|it| &it.name.namespace));
        self.owner.is_none() || from.is_none() || from == to || from == self.owner.as_ref()
    }
}
