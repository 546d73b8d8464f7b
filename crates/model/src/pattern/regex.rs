use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock};

use pcre2::bytes::{Regex, RegexBuilder};

use super::syntax::{self, InvalidPattern};

/// PCRE2's limit on backtracking steps. Without a limit, `^/a*a*a*[bc]` on a long path makes
/// HAProxy's watchdog abort it.
const MATCH_LIMIT: usize = 10_000;
const MAX_BYTES: usize = 4096;

#[derive(Clone)]
pub struct Pattern(Arc<Inner>);

struct Inner {
    source: Box<str>,
    case: Case,
    anchored: bool,
    /// Compiled on first use, since most patterns only ever run in HAProxy.
    compiled: OnceLock<Option<Regex>>,
    names: OnceLock<Vec<(usize, String)>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Case {
    Sensitive,
    Ignored,
}

/// Matching reached the limit. That says nothing about whether it matches, so nothing may pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TooComplex;

impl Pattern {
    /// Matches anywhere in the text.
    pub fn search(source: &str, case: Case) -> Result<Self, InvalidPattern> {
        let has_alternatives = Self::check(source)?;
        // Skipping ahead to a leading `.*` would only square the work.
        let from_start = Some(source).filter(|it| {
            [".*", "(.*)"].iter().any(|any| {
                it.strip_prefix(any).is_some_and(|rest| !rest.starts_with(['?', '+', '*', '{']))
            })
        });
        match source.strip_prefix('^').or(from_start).filter(|_| !has_alternatives) {
            Some(rest) => Self::at_start(rest, case),
            None => Self::unchecked(source, case, false).compiles(),
        }
    }

    /// Matches only at the start of the text.
    pub fn at_start(source: &str, case: Case) -> Result<Self, InvalidPattern> {
        if source.len() <= MAX_BYTES && syntax::is_simple(source) {
            return Ok(Self::unchecked(source, case, true));
        }
        Self::check(source)?;
        Self::unchecked(source, case, true).compiles()
    }

    /// Matches only the whole text.
    pub fn whole(source: &str) -> Result<Self, InvalidPattern> {
        let end = if Self::check(source)? { format!("(?:{source})") } else { source.to_owned() };
        Self::at_start(&(end + r"\z"), Case::Sensitive)
    }

    /// Matches whatever starts with this text.
    pub fn starting_with(text: &str, case: Case) -> Self {
        Self::unchecked(&syntax::escape(text), case, true)
    }

    pub fn equal_to(text: &str, case: Case) -> Self {
        Self::unchecked(&(syntax::escape(text) + "$"), case, true)
    }

    /// Matches as an Ingress's `Prefix` does: `/a` matches `/a` and `/a/b`, and not `/ab`.
    pub fn segments(prefix: &str) -> Self {
        let source = syntax::escape(prefix.trim_end_matches('/')) + "(?:/|$)";
        Self::unchecked(&source, Case::Sensitive, true)
    }

    pub fn source(&self) -> &str {
        &self.0.source
    }

    /// The literal text that every match of `source` would start with, even if `source` is not a
    /// valid pattern.
    pub fn literal_start_of(source: &str) -> String {
        let has_alternatives =
            syntax::read(source, "").is_ok_and(|reading| reading.has_alternatives);
        if has_alternatives { String::new() } else { syntax::literal_start(source, None).0 }
    }

    pub fn literal_start(&self) -> String {
        if self.0.anchored { Self::literal_start_of(self.source()) } else { String::new() }
    }

    /// Whether the source has a `|` outside all groups.
    pub fn has_alternatives(source: &str) -> bool {
        Self::check(source).unwrap_or_default()
    }

    pub fn is_anchored(&self) -> bool {
        self.0.anchored
    }

    pub fn ignores_case(&self) -> bool {
        self.0.case == Case::Ignored
    }

    /// Whether the pattern is a literal with a well-known tail, whose cost is linear and never
    /// reaches the limit.
    pub fn is_simple(&self) -> bool {
        self.0.anchored && syntax::is_simple(self.source())
    }

    /// Whether it has no quantifier and at most one group, so that each place in a text is tried once
    /// for each alternative.
    pub fn repeats_nothing(&self) -> bool {
        let source = self.source().replace("(?:", "(");
        !source.contains(['*', '+', '?', '{']) && source.matches('(').count() <= 1
    }

    /// The pattern as a fragment that starts matching `offset` bytes into the text, where `^` then
    /// stands for that place. The fragment holds no space.
    pub fn expression(&self, offset: usize) -> String {
        let reading = syntax::read(self.source(), &format!("(?<=^.{{{offset}}})"));
        let body = reading.map_or_else(|_| "(?!)".to_owned(), |reading| reading.expression);
        let skip = if self.0.anchored { "" } else { "(?s:.*?)" };
        let flags = if self.0.case == Case::Ignored { "is" } else { "s" };
        format!("{skip}(?{flags}:{body})")
    }

    /// The pattern as a complete regular expression, with the limit on backtracking.
    pub fn limited(&self) -> String {
        format!("(*LIMIT_MATCH={MATCH_LIMIT})^{}", self.expression(0))
    }

    /// Groups 1 to 9 of a match. One that took no part is empty.
    pub fn captures(&self, text: &[u8]) -> Result<Option<Vec<Vec<u8>>>, TooComplex> {
        let regex = self.regex().ok_or(TooComplex)?;
        let Some(found) = regex.captures(text).map_err(|_| TooComplex)? else { return Ok(None) };
        let group = |at| found.get(at).map(|group| group.as_bytes().to_vec()).unwrap_or_default();
        Ok(Some((1..found.len().min(10)).map(group).collect()))
    }

    /// The names among groups 1 to 9, each with its number.
    pub fn group_names(&self) -> &[(usize, String)] {
        // The expression that is matched has lost its names, so the source is compiled for them.
        self.0.names.get_or_init(|| {
            let has_names = ["(?<", "(?P<"].iter().any(|start| self.source().contains(start));
            let regex = has_names.then(|| Regex::new(self.source()).ok()).flatten();
            let names = regex.iter().flat_map(|regex| regex.capture_names().iter().enumerate());
            names.take(10).filter_map(|(number, name)| Some((number, name.clone()?))).collect()
        })
    }

    fn regex(&self) -> Option<&Regex> {
        let build = || RegexBuilder::new().jit_if_available(true).build(&self.limited()).ok();
        self.0.compiled.get_or_init(build).as_ref()
    }

    /// Checks the pattern, and returns whether it has `|` outside any group.
    fn check(source: &str) -> Result<bool, InvalidPattern> {
        if source.len() > MAX_BYTES {
            return Err(InvalidPattern::TooLong);
        }
        let reading = syntax::read(source, "^")?;
        // It is compiled alone, so that a stray `)` cannot close the group that we put around it.
        compile(&reading.expression).map(|()| reading.has_alternatives)
    }

    fn compiles(self) -> Result<Self, InvalidPattern> {
        compile(&self.limited()).map(|()| self)
    }

    fn unchecked(source: &str, case: Case, anchored: bool) -> Self {
        Self(Arc::new(Inner {
            source: source.into(),
            case,
            anchored,
            compiled: OnceLock::new(),
            names: OnceLock::new(),
        }))
    }

    fn identity(&self) -> (&str, Case, bool) {
        (self.source(), self.0.case, self.0.anchored)
    }
}

pub fn compile(expression: &str) -> Result<(), InvalidPattern> {
    Regex::new(expression).map(drop).map_err(|error| {
        let text = error.to_string();
        // The crate's message is "PCRE2: error compiling pattern at offset N: CAUSE", and the
        // offset is not the tenant's.
        InvalidPattern::Syntax(text.splitn(3, ": ").last().unwrap_or_default().to_owned())
    })
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Pattern {}

impl Hash for Pattern {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

impl fmt::Debug for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.identity().fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_could_reach_beyond_its_group_is_refused() {
        for source in [
            "/a)|(.*",
            "/a(*ACCEPT)",
            r"/a\Q",
            "/a(?x)#",
            "/(a)(?1)",
            r"/(a)\1",
            "/a(?#",
            "/[a",
            "/(?<n>?R)",
            r"/a\",
            "/(?<=a+)b",
            "/(?<n>*COMMIT)",
        ] {
            assert!(Pattern::at_start(source, Case::Ignored).is_err(), "{source}");
        }
    }

    #[test]
    fn a_pattern_matches_as_it_would_alone() {
        for (source, text, groups) in [
            ("^/(config|data)/", "/data/x", Some(vec!["data"])),
            ("^/a|^/b", "/x/b", None),
            ("^/a|^/b", "/b", Some(vec![])),
            (r"\.(?<kind>js|css)$", "/a.css", Some(vec!["css"])),
            ("^/[^]^ ]+ [[:digit:]](x)?", "/ab 1", Some(vec![""])),
            (".*/actuator.*", &"/a".repeat(1000), None),
            ("^/a.*z", "/a\nz", Some(vec![])),
        ] {
            let found = Pattern::search(source, Case::Sensitive).unwrap().captures(text.as_bytes());
            assert_eq!(
                found,
                Ok(groups.map(|all| all.into_iter().map(Vec::from).collect())),
                "{source}"
            );
        }
    }

    #[test]
    fn endless_backtracking_is_an_error_and_not_a_miss() {
        let pattern = Pattern::at_start("/a*a*a*[bc]", Case::Ignored).unwrap();
        assert_eq!(pattern.captures(format!("/{}", "a".repeat(8000)).as_bytes()), Err(TooComplex));
    }

    #[test]
    fn the_literal_start_is_what_every_match_has() {
        for (source, start) in
            [("/api(/|$)", "/api"), ("/apis?", "/api"), (r"/a\.b.c", "/a.b"), ("/a|/b", "")]
        {
            assert_eq!(Pattern::literal_start_of(source), start);
        }
    }
}
