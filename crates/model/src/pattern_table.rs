//! A host's regular expressions, in the order in which they are tried.

use crate::pattern::compile;
use crate::{Digest, HostName, Pattern, Route, encode_path};

/// PCRE2 limits the size of a compiled pattern. A guard is checked at twice its size, so that no
/// other build of PCRE2 will refuse it.
const MAX_GUARD_BYTES: usize = 12 << 10;

/// A host's patterns. The first that matches wins.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PatternTable {
    host: HostName,
    routes: Vec<PatternRoute>,
    guard: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PatternRoute {
    pub pattern: Pattern,
    pub route: Route,
    pub rewrite: Option<Rewrite>,
}

/// A path in which `$1` to `$9` stand for the pattern's groups.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Rewrite(Box<str>);

impl PatternTable {
    /// In HAProxy's list, the path follows one letter and the table's digest, which select the
    /// table.
    pub const OFFSET: usize = Digest::DIGITS + 1;

    /// Returns `None` when the patterns that are not simple are too large to be guarded.
    ///
    /// With `include_simple`, the guard also holds the simple patterns that outrank a costly one.
    /// That makes it larger, but a request that a simple pattern wins then never fails on the
    /// costly one.
    pub fn new(host: HostName, routes: Vec<PatternRoute>, include_simple: bool) -> Option<Self> {
        let guard = guard(&routes, include_simple)?;
        Some(Self { host, routes, guard: Some(guard).filter(|guard| !guard.is_empty()) })
    }

    /// The same patterns with other routes, which rewrite nothing where `replace` gives one.
    pub fn replacing_routes(&self, replace: impl Fn(&Route) -> Option<Route>) -> Self {
        let entry = |entry: &PatternRoute| match replace(&entry.route) {
            Some(route) => PatternRoute { pattern: entry.pattern.clone(), route, rewrite: None },
            None => entry.clone(),
        };
        Self { routes: self.routes.iter().map(entry).collect(), ..self.clone() }
    }

    pub fn host(&self) -> &HostName {
        &self.host
    }

    pub fn routes(&self) -> &[PatternRoute] {
        &self.routes
    }

    /// An expression that matches every path, unless trying the costly patterns reaches its limit.
    ///
    /// The proxy takes a pattern that reaches its limit for one that does not match, and would go
    /// on to a less protected route. So it tries the guard first, which also bounds the total cost.
    pub fn guard(&self) -> Option<&str> {
        self.guard.as_deref()
    }
}

fn guard(routes: &[PatternRoute], include_simple: bool) -> Option<String> {
    let (mut costly_starts, mut expressions, mut bytes) = (Vec::new(), Vec::new(), 0);
    for pattern in routes.iter().rev().map(|entry| &entry.pattern) {
        if pattern.is_simple() && (costly_starts.is_empty() || !include_simple) {
            continue;
        }
        // A simple pattern matters only if a costly one behind it could match the same paths.
        let start = pattern.literal_start().to_ascii_lowercase();
        let overlaps = |other: &String| other.starts_with(&start) || start.starts_with(other);
        if pattern.is_simple() && !costly_starts.iter().any(overlaps) {
            continue;
        }
        let expression = pattern.expression(PatternTable::OFFSET) + "|";
        bytes += expression.len();
        if bytes > MAX_GUARD_BYTES {
            return None;
        }
        expressions.push(expression);
        costly_starts.extend((!pattern.is_simple()).then_some(start));
    }
    let all: String = expressions.into_iter().rev().collect();
    if all.is_empty() {
        return Some(all);
    }
    compile(&format!("(?:{all})(?:{all})")).ok().map(|()| format!("(?:{all})"))
}

impl Rewrite {
    /// `None` for anything but a plain path with groups.
    pub fn new(target: &str) -> Option<Self> {
        let is_plain = |b: u8| b.is_ascii_alphanumeric() || b"-._~/:@,=+$".contains(&b);
        let has_only_groups =
            target.split('$').skip(1).all(|rest| rest.starts_with(|c| ('1'..='9').contains(&c)));
        // Each group may be as long as the path, and the result must fit one of HAProxy's buffers.
        let fits = target.len() <= 1024 && target.matches('$').count() <= 4;
        (target.starts_with(['/', '$']) && fits && target.bytes().all(is_plain) && has_only_groups)
            .then(|| Self(target.into()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The new path, percent-encoded.
    pub fn apply(&self, groups: &[Vec<u8>]) -> String {
        encode_path(&self.expand(groups))
    }

    /// The new path, decoded as the groups are.
    pub fn expand(&self, groups: &[Vec<u8>]) -> Vec<u8> {
        let mut parts = self.0.split('$').map(str::as_bytes);
        let mut path = parts.next().unwrap_or_default().to_vec();
        for (digit, text) in parts.filter_map(<[u8]>::split_first) {
            path.extend(groups.get(usize::from(digit.wrapping_sub(b'1'))).into_iter().flatten());
            path.extend(text);
        }
        if !path.starts_with(b"/") {
            path.insert(0, b'/');
        }
        path
    }
}
