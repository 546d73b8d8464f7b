use std::fmt;

use super::scope::Scope;
use crate::{Fact, encode_path};

/// Each expansion stops growing here, so that variables made of variables cannot explode.
const MAX_EXPANSION: usize = 32 << 10;

/// Text with variables. Nothing in it is ever read as syntax.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Text(pub Vec<Piece>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Piece {
    Literal(Box<str>),
    Variable(Variable),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Variable {
    Method,
    /// The scheme of the connection itself.
    Scheme,

    Host,
    /// Path and query, as sent.
    Target,
    EscapedTarget,
    /// The normalised path. This and the query follow a rewrite.
    Path,
    Query,
    /// `?` if there is a query.
    QueryMark,
    Client,
    /// What the client sent as `X-Forwarded-For`, and then the client.
    ForwardedChain,
    Fact(Fact),
    /// `1` once a rewrite or an error page has led to another path.
    IsInternal,
    /// `on` over TLS.
    Tls,
    User,
    /// A header as the client sent it.
    Header(Box<str>),
    /// A header as the proxy sets it.
    Forwarded(&'static str),
    Cookie(Box<str>),
    Argument(Box<str>),
    /// A group of the last pattern that matched, counted from 1.
    Group(u8),
    /// A variable that a step has set, a named group, or one that a table defines.
    Own(Box<str>),
    UnixTime,
    /// The date this many seconds from now.
    HttpDate(i64),
    /// The time in UTC, in this format of `strftime`.
    Time(&'static str),
    ResponseStatus,
    ResponseHeader(Box<str>),
    ResponseCookie(Box<str>),
    ResponseSeconds,
    Pod,
}

impl Variable {
    pub fn is_of_connection(&self) -> bool {
        matches!(self, Self::Fact(_))
    }

    pub fn is_of_response(&self) -> bool {
        use Variable::*;
        matches!(
            self,
            ResponseStatus | ResponseHeader(_) | ResponseCookie(_) | ResponseSeconds | Pod
        )
    }
}

impl Text {
    pub fn literal(text: &str) -> Self {
        Self::default().then(text)
    }

    pub fn then(mut self, text: &str) -> Self {
        self.0.extend((!text.is_empty()).then(|| Piece::Literal(text.into())));
        self
    }

    pub fn and(mut self, variable: Variable) -> Self {
        self.0.push(Piece::Variable(variable));
        self
    }

    pub fn variables(&self) -> impl Iterator<Item = &Variable> {
        self.0.iter().filter_map(|piece| match piece {
            Piece::Variable(variable) => Some(variable),
            Piece::Literal(_) => None,
        })
    }

    pub fn is_constant(&self) -> bool {
        self.variables().next().is_none()
    }

    /// The text with `placeholder` for each variable.
    pub fn with_placeholders(&self, placeholder: &str) -> String {
        let parts = self.0.iter().map(|piece| match piece {
            Piece::Literal(text) => text,
            Piece::Variable(_) => placeholder,
        });
        parts.collect()
    }

    pub fn expand(&self, scope: &Scope) -> Vec<u8> {
        self.expand_with(scope, |_, value, _| value)
    }

    /// Expands the text so that it is safe as a header's value, whatever the client sent.
    pub fn header(&self, scope: &Scope) -> Vec<u8> {
        escape(self.expand(scope).trim_ascii(), |byte| byte.is_ascii_control())
    }

    /// Expands the text so that it is safe in a request line. What was decoded for matching is
    /// encoded again.
    pub fn url(&self, scope: &Scope) -> String {
        let expanded = self.expand_with(scope, |variable, value, before| {
            match (scope.is_decoded(variable), before.contains(&b'?')) {
                (false, _) => value,
                (true, false) => encode_path(&value).into(),
                (true, true) => {
                    escape(encode_path(&value).as_bytes(), |byte| b"&+;".contains(&byte))
                }
            }
        });
        String::from_utf8_lossy(&escape(&expanded, |byte| !byte.is_ascii_graphic())).into_owned()
    }

    fn expand_with(
        &self,
        scope: &Scope,
        treat: impl Fn(&Variable, Vec<u8>, &[u8]) -> Vec<u8>,
    ) -> Vec<u8> {
        let mut out = Vec::new();
        for piece in &self.0 {
            match piece {
                Piece::Literal(text) => out.extend(text.as_bytes()),
                Piece::Variable(variable) => {
                    out.extend(treat(variable, scope.read(variable), &out))
                }
            }
            if out.len() > MAX_EXPANSION {
                break;
            }
        }
        out
    }
}

impl From<Variable> for Text {
    fn from(variable: Variable) -> Self {
        Self::default().and(variable)
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|piece| match piece {
            Piece::Literal(text) => write!(f, "{}", text.escape_debug()),
            Piece::Variable(variable) => write!(f, "<{variable:?}>"),
        })
    }
}

fn escape(text: &[u8], is_unsafe: impl Fn(u8) -> bool) -> Vec<u8> {
    let mut out = Vec::with_capacity(text.len());
    for &byte in text {
        if is_unsafe(byte) {
            out.extend(percent_encoding::percent_encode_byte(byte).as_bytes());
        } else {
            out.push(byte);
        }
    }
    out
}
