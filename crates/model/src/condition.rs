//! What a request must have, besides its host and path, for a route to take it.

use percent_encoding::percent_decode;

use crate::{Pattern, Request, TooComplex};

/// `templates/gateway.lua` checks those without a pattern in the same way.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    Method(Box<str>),
    /// The name is in lower case. Several lines count as one list, joined by commas.
    Header(Box<str>, Expected),
    /// The parameter's first value, decoded.
    Query(Box<str>, Expected),
    /// The normalised path.
    Path(Pattern),
    /// Whether the connection is TLS.
    Tls(bool),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Expected {
    Exactly(Box<str>),
    Matching(Pattern),
}

impl Condition {
    pub fn all_hold(conditions: &[Self], request: &Request) -> Result<bool, TooComplex> {
        conditions.iter().try_fold(true, |so_far, it| Ok(so_far && it.holds(request)?))
    }

    pub fn has_pattern(&self) -> bool {
        use Expected::Matching;
        matches!(self, Self::Path(_) | Self::Header(_, Matching(_)) | Self::Query(_, Matching(_)))
    }

    fn holds(&self, request: &Request) -> Result<bool, TooComplex> {
        match self {
            Self::Method(method) => Ok(**method == request.method),
            Self::Header(name, expected) => expected.is_met_by(header(request, name)),
            Self::Query(name, expected) => expected.is_met_by(parameter(request.query(), name)),
            Self::Path(pattern) => {
                Ok(pattern.captures(&request.path().unwrap_or_default())?.is_some())
            }
            Self::Tls(tls) => Ok(request.tls == *tls),
        }
    }
}

impl Expected {
    fn is_met_by(&self, value: Option<Vec<u8>>) -> Result<bool, TooComplex> {
        match (self, value) {
            (_, None) => Ok(false),
            (Self::Exactly(expected), Some(value)) => Ok(expected.as_bytes() == value),
            (Self::Matching(pattern), Some(value)) => Ok(pattern.captures(&value)?.is_some()),
        }
    }
}

fn header(request: &Request, name: &str) -> Option<Vec<u8>> {
    let lines = request.headers.iter().filter(|(other, _)| other == name);
    let values = Vec::from_iter(lines.map(|(_, value)| value.as_slice()));
    (!values.is_empty()).then(|| values.join(&b','))
}

fn parameter(query: &[u8], name: &str) -> Option<Vec<u8>> {
    let decode = |text: &[u8]| {
        let spaced = Vec::from_iter(text.iter().map(|&b| if b == b'+' { b' ' } else { b }));
        Vec::from_iter(percent_decode(&spaced))
    };
    query.split(|b| *b == b'&').find_map(|pair| {
        let mut parts = pair.splitn(2, |b| *b == b'=');
        (decode(parts.next()?) == name.as_bytes()).then(|| decode(parts.next().unwrap_or_default()))
    })
}
