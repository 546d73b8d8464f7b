use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use crate::name::Name;

/// `shop.test`, the one-label wildcard `*.shop.test`, or `*`, which takes every other request.
///
/// Names sort by parent domain, so a wildcard is directly followed by the names that it covers.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct HostName(Arc<str>);

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a host is a lower-case DNS name without a port, optionally starting with \"*.\"")]
pub struct InvalidHostName;

impl HostName {
    pub fn catch_all() -> Self {
        Self("*".into())
    }

    pub fn is_catch_all(&self) -> bool {
        &*self.0 == "*"
    }

    pub fn is_wildcard(&self) -> bool {
        self.0.starts_with("*.")
    }

    /// The wildcard that would match this exact name.
    pub fn wildcard(&self) -> Option<Self> {
        let (label, parent) = self.0.split_once('.')?;
        (label != "*").then(|| Self(format!("*.{parent}").into()))
    }

    pub fn covers(&self, other: &Self) -> bool {
        self == other || (self.is_wildcard() && self.sort_key().0 == other.sort_key().0)
    }

    /// The wildcards that match this name over any number of labels, the longest first, and then
    /// the catch-all.
    pub fn wider_names(&self) -> impl Iterator<Item = Self> {
        let parents = self.0.match_indices('.').filter_map(|(at, _)| self.0.get(at..));
        let wildcards = parents.map(|parent| Self(format!("*{parent}").into()));
        wildcards.chain([Self::catch_all()]).filter(move |wider| wider != self)
    }

    /// Whether this is `other`, or one of its [`Self::wider_names`].
    pub fn includes(&self, other: &Self) -> bool {
        self == other || self.0.strip_prefix('*').is_some_and(|parent| other.0.ends_with(parent))
    }

    /// Of two names that match a request, the greater wins: an exact one, and then the longer.
    pub fn specificity(&self) -> (bool, usize) {
        (!self.0.starts_with('*'), self.0.len())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    fn sort_key(&self) -> (&str, &str) {
        let (label, parent) = self.0.split_once('.').unwrap_or((&self.0, ""));
        (parent, label)
    }
}

impl FromStr for HostName {
    type Err = InvalidHostName;

    fn from_str(raw: &str) -> Result<Self, InvalidHostName> {
        let domain = raw.strip_prefix("*.").unwrap_or(raw);
        if domain.parse::<Name>().is_err() || domain.split('.').any(str::is_empty) {
            return Err(InvalidHostName);
        }
        Ok(Self(raw.into()))
    }
}

impl Ord for HostName {
    fn cmp(&self, other: &Self) -> Ordering {
        self.sort_key().cmp(&other.sort_key())
    }
}

impl PartialOrd for HostName {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for HostName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn host(raw: &str) -> HostName {
        raw.parse().unwrap()
    }

    #[test]
    fn a_wildcard_covers_exactly_one_label() {
        let cases =
            [("x.a.test", true), ("*.a.test", true), ("a.test", false), ("x.y.a.test", false)];
        for (name, covered) in cases {
            assert_eq!(host("*.a.test").covers(&host(name)), covered, "{name}");
        }
        assert!(!host("x.a.test").covers(&host("y.a.test")));
    }

    #[test]
    fn a_wildcard_sorts_directly_before_the_names_that_it_covers() {
        let mut names = ["z.a.test", "b.test", "0.a.test", "m.b.test", "*.a.test"].map(host);
        names.sort();
        assert_eq!(names, ["*.a.test", "0.a.test", "z.a.test", "m.b.test", "b.test"].map(host));
    }

    #[test]
    fn anything_but_a_dns_name_is_refused() {
        for raw in ["", "*", "*.", "a.*.test", "a..test", "a.test.", "a.test:80", "A.test", "a/b"] {
            assert!(raw.parse::<HostName>().is_err(), "{raw:?}");
        }
    }
}
