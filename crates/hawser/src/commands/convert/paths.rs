//! A host's paths as matches of Gateway API, such that each request keeps its winner.
//!
//! Ingress tries patterns in an order of its own. Gateway API tries the longest regular expression
//! first, and all of them before any prefix. So each expression here excludes those that came before it.

use hawser_model::{Host, PathMatch, Pattern, PatternRoute, Route, UrlPath};
use serde_json::{Value, json};

/// The CRD's limit on a path.
pub const MAX_BYTES: usize = 1024;
const EVERYTHING: [&str; 5] = ["/", "/.*", "/(.*)", "/(.*)$", "/?(.*)"];
/// The ends of a pattern and of its `rewrite-target` that together replace a prefix.
const PREFIX_REWRITES: [(&str, &str); 6] = [
    ("(/|$)(.*)", "/$2"),
    ("($|/)(.*)", "/$2"),
    ("/(.*)", "/$1"),
    ("/?(.*)", "/$1"),
    ("(/.*)?", "$1"),
    ("(/.*)", "$1"),
];

#[derive(Clone)]
pub enum Path {
    Plain(PathMatch),
    Expression(String),
}

#[derive(Clone)]
pub enum Rewrite {
    None,
    Whole(String),
    Prefix(String),
    Impossible,
    /// The entry only keeps what a pattern took beyond its prefix from falling to another rule.
    Remainder,
}

pub struct Entry<'a> {
    pub path: Path,
    pub route: &'a Route,
    pub rewrite: Rewrite,
}

#[derive(Default)]
struct Entries<'a> {
    all: Vec<Entry<'a>>,
    /// The literal start, in lower case, and the expression of each pattern so far.
    taken: Vec<(String, String)>,
    prefixes: Vec<PathMatch>,
}

/// With `keep_remainders`, a pattern that becomes a prefix also gets an entry for its other paths.
pub fn entries(host: &Host, keep_remainders: bool) -> Result<Vec<Entry<'_>>, &'static str> {
    let plain = |is_exact| {
        let all = host.routes.iter();
        all.filter(move |(path, _)| matches!(path, PathMatch::Exact(_)) == is_exact)
    };
    let entry = |path: &PathMatch, route| Entry {
        path: Path::Plain(path.clone()),
        route,
        rewrite: Rewrite::None,
    };
    let mut entries = Entries {
        all: plain(true).map(|(path, route)| entry(path, route)).collect(),
        ..Entries::default()
    };
    for pattern in host.patterns.iter().flat_map(|table| table.routes()) {
        entries.add(pattern, keep_remainders);
    }
    let reachable =
        Vec::from_iter(plain(false).filter(|(path, _)| !entries.is_hidden(path.path())));
    entries.all.extend(reachable.into_iter().map(|(path, route)| entry(path, route)));
    match entries.all.iter().all(|entry| entry.path.is_usable()) {
        true => Ok(entries.all),
        false => Err(
            "one of the host's paths would be no valid match of at most 1,024 characters; use fewer or shorter patterns",
        ),
    }
}

impl<'a> Entries<'a> {
    fn add(
        &mut self,
        PatternRoute { pattern, route, rewrite }: &'a PatternRoute,
        keep_remainders: bool,
    ) {
        if self.is_hidden("/") {
            return;
        }
        let target = rewrite.as_ref().map(|rewrite| rewrite.as_str());
        if let Some((prefix, replacement)) = target.and_then(|it| replaced_prefix(pattern, it)) {
            let has_remainder = keep_remainders && prefix != PathMatch::everything();
            self.add_prefix(prefix, route, Rewrite::Prefix(replacement));
            if has_remainder {
                self.add_expression(pattern, route, Rewrite::Remainder);
            }
            return;
        }
        let rewrite = match target {
            None => Rewrite::None,
            Some(target) if target.contains('$') => Rewrite::Impossible,
            Some(target) => Rewrite::Whole(target.to_owned()),
        };
        if EVERYTHING.contains(&pattern.source()) {
            self.add_prefix(PathMatch::everything(), route, rewrite);
        } else if *pattern == Pattern::segments(route.label.as_str()) {
            self.add_prefix(PathMatch::prefix(route.label.clone()), route, rewrite);
        } else {
            self.add_expression(pattern, route, rewrite);
        }
    }

    /// Whether an earlier prefix takes all that this one would, which its length would otherwise undo.
    fn is_hidden(&self, prefix: &str) -> bool {
        self.prefixes.iter().any(|earlier| earlier.matches(prefix.as_bytes()))
    }

    fn add_prefix(&mut self, prefix: PathMatch, route: &'a Route, rewrite: Rewrite) {
        if !self.is_hidden(prefix.path()) {
            let expression = Pattern::segments(prefix.path()).source().to_owned();
            self.taken.push((prefix.path().to_ascii_lowercase(), expression));
            self.prefixes.push(prefix.clone());
            self.all.push(Entry { path: Path::Plain(prefix), route, rewrite });
        }
    }

    fn add_expression(&mut self, pattern: &Pattern, route: &'a Route, rewrite: Rewrite) {
        let (start, own) = (pattern.literal_start().to_ascii_lowercase(), from_start(pattern));
        let rivals =
            self.taken.iter().filter(|(it, _)| it.starts_with(&start) || start.starts_with(it));
        let exclusions =
            String::from_iter(rivals.map(|(_, expression)| format!("(?!{expression})")));
        self.all.push(Entry {
            path: Path::Expression(format!("{exclusions}{own}.*")),
            route,
            rewrite,
        });
        self.taken.push((start, own));
    }
}

/// An expression that matches at the start of whatever the pattern matches. Gateway API's must
/// match the whole text, so they end in `.*`.
pub fn from_start(pattern: &Pattern) -> String {
    let skip = if pattern.is_anchored() { "" } else { ".*" };
    format!("{skip}(?{}:{})", if pattern.ignores_case() { "i" } else { "" }, pattern.source())
}

fn replaced_prefix(pattern: &Pattern, target: &str) -> Option<(PathMatch, String)> {
    PREFIX_REWRITES.iter().find_map(|(of_pattern, of_target)| {
        let (prefix, replacement) =
            (pattern.source().strip_suffix(of_pattern)?, target.strip_suffix(of_target)?);
        let is_literal = prefix.bytes().all(|b| b.is_ascii_alphanumeric() || b"/-_.~".contains(&b));
        let prefix: UrlPath = format!("{prefix}/").parse().ok()?;
        let replacement = if replacement.is_empty() { "/" } else { replacement };
        (is_literal && !replacement.contains('$'))
            .then(|| (PathMatch::prefix(prefix), replacement.to_owned()))
    })
}

impl Path {
    pub fn is_everything(&self) -> bool {
        matches!(self, Self::Plain(path) if *path == PathMatch::everything())
    }

    fn is_usable(&self) -> bool {
        let compiles = !matches!(self, Self::Expression(it) if Pattern::whole(it).is_err());
        compiles && self.value().len() <= MAX_BYTES
    }

    pub fn as_match(&self) -> Value {
        let kind = match self {
            Self::Plain(PathMatch::Exact(_)) => "Exact",
            Self::Plain(_) => "PathPrefix",
            Self::Expression(_) => "RegularExpression",
        };
        json!({"type": kind, "value": self.value()})
    }

    /// The CRD takes only these characters in a path as they are.
    fn value(&self) -> String {
        let encode = |byte: u8| match byte.is_ascii_alphanumeric()
            || b"-/._~!$&'()*+,;=:@".contains(&byte)
        {
            true => char::from(byte).to_string(),
            false => format!("%{byte:02X}"),
        };
        match self {
            Self::Plain(path) => path.path().bytes().map(encode).collect(),
            Self::Expression(expression) => expression.clone(),
        }
    }
}
