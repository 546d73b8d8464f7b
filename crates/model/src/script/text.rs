use std::fmt;

use crate::Fact;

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
    /// `h2` or `h2c` over HTTP/2.
    Http2,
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
        matches!(self, Self::Fact(_) | Self::Http2)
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
