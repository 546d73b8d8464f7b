//! What a rule matches.

use hawser_model::{Condition, Expected, PathMatch, Pattern, UrlPath};
use hawser_nginx::quoted;
use percent_encoding::percent_decode_str;

use crate::gateway::api;
use crate::gateway::fault::Fault;

/// All the names and values of one match, which must fit a runtime command when they are encoded.
const MAX_CONDITION_BYTES: usize = 8 << 10;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Match {
    /// For a pattern, the prefix that all its paths have.
    pub path: PathMatch,
    pub conditions: Vec<Condition>,
    pub precedence: Precedence,
    /// The path as it was written.
    pub label: UrlPath,
}

/// The greater wins. The fields are in the order in which Gateway API compares them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Precedence {
    is_exact: bool,
    is_pattern: bool,
    path_length: usize,
    has_method: bool,
    headers: usize,
    query_parameters: usize,
}

impl Precedence {
    /// Above that of any match.
    pub const HIGHEST: Self = Self {
        is_exact: true,
        is_pattern: true,
        path_length: 0,
        has_method: false,
        headers: 0,
        query_parameters: 0,
    };
}

impl Match {
    pub fn everything() -> Self {
        Self::of_path(PathMatch::everything(), UrlPath::root())
    }

    pub fn new(written: &api::Match) -> Result<Self, Fault> {
        if let Some(field) = written.unknown.keys().next() {
            return Err(Fault::unsupported(
                "",
                format!("the field {} is not supported; remove it", quoted(field)),
            ));
        }
        let mut found = match (&written.path, &written.method) {
            (_, Some(api::Method::Grpc(method))) => {
                Self::grpc(method).map_err(|it| it.below("method"))?
            }
            (Some(path), _) => Self::http(path).map_err(|it| it.below("path"))?,
            (None, _) => Self::everything(),
        };
        let values = written.headers.iter().chain(&written.query_params);
        if values.map(|it| it.name.len() + it.value.len()).sum::<usize>() > MAX_CONDITION_BYTES {
            return Err(Fault::unsupported(
                "",
                "its headers and parameters are over the limit of 8 KiB; shorten them",
            ));
        }
        let headers = first_of_each_name(&written.headers, "headers", str::to_ascii_lowercase)?;
        let parameters = first_of_each_name(&written.query_params, "queryParams", str::to_owned)?;
        (found.precedence.headers, found.precedence.query_parameters) =
            (headers.len(), parameters.len());
        if let Some(api::Method::Http(method)) = &written.method {
            found.precedence.has_method = true;
            found.conditions.push(Condition::Method(method.as_str().into()));
        }
        found
            .conditions
            .extend(headers.into_iter().map(|(name, it)| Condition::Header(name.into(), it)));
        found
            .conditions
            .extend(parameters.into_iter().map(|(name, it)| Condition::Query(name.into(), it)));
        // What is cheap to check comes first.
        found.conditions.sort_by_key(Condition::has_pattern);
        Ok(found)
    }

    /// At least all that a match which cannot be used would have taken.
    pub fn around(written: &api::Match) -> Self {
        let path = written.path.clone().unwrap_or_default();
        Self::http(&path).unwrap_or_else(|_| {
            let start = Pattern::literal_start_of(
                path.value.as_deref().unwrap_or_default().trim_start_matches('^'),
            );
            Self::of_path(segments_of(&start), UrlPath::root())
        })
    }

    pub fn has_pattern(&self) -> bool {
        self.conditions.iter().any(Condition::has_pattern)
    }

    /// The prefix that a filter may replace.
    pub fn prefix(&self) -> Option<&str> {
        let is_prefix =
            matches!(self.path, PathMatch::Prefix { .. }) && !self.precedence.is_pattern;
        is_prefix.then(|| self.path.path().trim_end_matches('/'))
    }

    fn of_path(path: PathMatch, label: UrlPath) -> Self {
        let (is_exact, path_length) = (matches!(path, PathMatch::Exact(_)), path.path().len());
        let precedence = Precedence { is_exact, path_length, ..Precedence::default() };
        Self { path, conditions: Vec::new(), precedence, label }
    }

    fn of_pattern(source: &str) -> Result<Self, Fault> {
        let pattern = pattern(source)?;
        Ok(Self {
            path: segments_of(&Pattern::literal_start_of(source.trim_start_matches('^'))),
            conditions: vec![Condition::Path(pattern)],
            precedence: Precedence {
                is_pattern: true,
                path_length: source.len(),
                ..Precedence::default()
            },
            label: UrlPath::of_pattern(source.trim_start_matches('^')).unwrap_or(UrlPath::root()),
        })
    }

    fn http(written: &api::PathMatch) -> Result<Self, Fault> {
        let value = written.value.as_deref().unwrap_or("/");
        let path = || {
            let decoded = percent_decode_str(value).decode_utf8();
            url_path(&decoded.map_err(|_| {
                Fault::unsupported("value", "it is not UTF-8 when decoded; correct its escapes")
            })?)
        };
        match written.r#type.as_deref().unwrap_or("PathPrefix") {
            "PathPrefix" => path().map(|path| Self::of_path(PathMatch::prefix(path.clone()), path)),
            "Exact" => path().map(|path| Self::of_path(PathMatch::Exact(path.clone()), path)),
            "RegularExpression" => Self::of_pattern(value),
            other => Err(unknown_type(other)),
        }
    }

    /// gRPC asks for the path `/SERVICE/METHOD`.
    fn grpc(written: &api::GrpcMethod) -> Result<Self, Fault> {
        const ANY: &str = "[^/]+";
        let [service, method] =
            [&written.service, &written.method].map(|it| it.as_deref().filter(|it| !it.is_empty()));
        match (written.r#type.as_deref().unwrap_or("Exact"), service, method) {
            (_, None, None) => Ok(Self::everything()),
            ("Exact", Some(service), Some(method)) => url_path(&format!("/{service}/{method}"))
                .map(|it| Self::of_path(PathMatch::Exact(it.clone()), it)),
            ("Exact", Some(service), None) => url_path(&format!("/{service}"))
                .map(|it| Self::of_path(PathMatch::prefix(it.clone()), it)),
            ("Exact", None, Some(method))
                if method.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_') =>
            {
                // It ranks below every match that names a service, and above one that names nothing.
                let precedence = Precedence { has_method: true, ..Self::everything().precedence };
                Ok(Self { precedence, ..Self::of_pattern(&format!("/{ANY}/{method}"))? })
            }
            ("Exact", ..) => {
                Err(Fault::unsupported("method", "write a name of letters, digits and '_'"))
            }
            ("RegularExpression", ..) => {
                let [service, method] = [service, method].map(|part| {
                    let part = part.unwrap_or(ANY);
                    pattern(part).map(|_| part.trim_start_matches('^').trim_end_matches('$'))
                });
                Self::of_pattern(&format!("/(?:{})/(?:{})", service?, method?))
            }
            (other, ..) => Err(unknown_type(other)),
        }
    }
}

/// The prefix of whole segments that this text starts with.
fn segments_of(start: &str) -> PathMatch {
    let path = start.rsplit_once('/').and_then(|(segments, _)| segments.parse().ok());
    path.map_or(PathMatch::everything(), PathMatch::prefix)
}

/// Of several entries with one name, Gateway API counts only the first.
fn first_of_each_name(
    written: &[api::ValueMatch],
    field: &str,
    spelling: fn(&str) -> String,
) -> Result<Vec<(String, Expected)>, Fault> {
    let mut found: Vec<(String, Expected)> = Vec::new();
    for (at, entry) in written.iter().enumerate() {
        let name = spelling(&entry.name);
        let expected = match entry.r#type.as_deref().unwrap_or("Exact") {
            _ if found.iter().any(|(other, _)| *other == name) => continue,
            _ if name.is_empty() || !name.bytes().all(|b| b.is_ascii_graphic()) => {
                Err(Fault::unsupported("name", "write a name of visible ASCII characters"))
            }
            "Exact" => Ok(Expected::Exactly(entry.value.as_str().into())),
            "RegularExpression" => pattern(&entry.value).map(Expected::Matching),
            other => Err(unknown_type(other)),
        };
        found.push((name, expected.map_err(|fault| fault.below(format_args!("{field}[{at}]")))?));
    }
    Ok(found)
}

fn url_path(text: &str) -> Result<UrlPath, Fault> {
    text.parse().map_err(|error| {
        Fault::unsupported("value", format!("{} cannot be used: {error}", quoted(text)))
    })
}

fn pattern(source: &str) -> Result<Pattern, Fault> {
    Pattern::whole(source).map_err(|error| Fault::unsupported("value", error.to_string()))
}

fn unknown_type(name: &str) -> Fault {
    Fault::unsupported(
        "type",
        format!("{} is not supported; use a type of the standard channel", quoted(name)),
    )
}
