//! How a path chooses among routes.

use std::cmp::Reverse;
use std::fmt;

use crate::path::PathMatch;
use crate::pattern::{Pattern, TooComplex};
use crate::pattern_table::PatternTable;
use crate::route::Route;

/// A route whose rule matches some path.
#[derive(Clone, Debug)]
pub struct Candidate<'a> {
    pub rule: Rule<'a>,
    pub route: &'a Route,
    /// The path that the rule rewrites the request to, percent-encoded and without the query.
    pub rewritten: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule<'a> {
    Path(&'a PathMatch),
    Pattern(&'a Pattern),
}

/// Every route that matches a normalised path, with the winner first.
pub(crate) fn candidates<'a>(
    routes: &'a [(PathMatch, Route)],
    patterns: Option<&'a PatternTable>,
    path: &[u8],
) -> Result<Vec<Candidate<'a>>, TooComplex> {
    let mut matching: Vec<_> = routes.iter().filter(|(rule, _)| rule.matches(path)).collect();
    matching.sort_by_key(|(rule, _)| Reverse(rule.path().len()));
    let (exact, prefixes): (Vec<_>, Vec<_>) =
        matching.into_iter().partition(|(rule, _)| matches!(rule, PathMatch::Exact(_)));
    let mut found: Vec<_> = exact.into_iter().map(Candidate::by_path).collect();
    for entry in patterns.iter().flat_map(|table| table.routes()) {
        match entry.pattern.captures(path) {
            Ok(Some(groups)) => found.push(Candidate {
                rule: Rule::Pattern(&entry.pattern),
                route: &entry.route,
                rewritten: entry.rewrite.as_ref().map(|rewrite| rewrite.apply(&groups)),
            }),
            // This pattern might have won, so no later route may take the request.
            Err(error) if found.is_empty() => return Err(error),
            Ok(None) | Err(_) => {}
        }
    }
    found.extend(prefixes.into_iter().map(Candidate::by_path));
    Ok(found)
}

impl<'a> Candidate<'a> {
    fn by_path((path, route): &'a (PathMatch, Route)) -> Self {
        Self { rule: Rule::Path(path), route, rewritten: None }
    }
}

impl fmt::Display for Rule<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Path(path) => path.fmt(f),
            Self::Pattern(pattern) => write!(f, "pattern {:?}", pattern.source()),
        }
    }
}
