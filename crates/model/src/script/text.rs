use std::collections::BTreeMap;
use std::fmt;
use std::time::{Duration, SystemTime};

use percent_encoding::percent_encode;

use crate::request::RESERVED;
use crate::{Request, encode_path};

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
    /// What the client sent as `X-Forwarded-Proto`.
    ClaimedScheme,
    Host,
    /// Path and query, as sent.
    Target,
    EscapedTarget,
    /// The normalised path.
    Path,
    Query,
    /// `?` if there is a query.
    QueryMark,
    Client,
    /// What the client sent as `X-Forwarded-For`, and then the client.
    ForwardedChain,
    ClientSubject,
    /// `SUCCESS`, `NONE` or `FAILED:` and the reason.
    ClientVerification,
    /// `on` over TLS.
    Tls,
    User,
    Header(Box<str>),
    Cookie(Box<str>),
    Argument(Box<str>),
    /// A group of the last pattern that matched, counted from 1.
    Group(u8),
    /// A variable that an earlier step has set.
    Own(Box<str>),
    UnixTime,
    /// The date this many seconds from now.
    HttpDate(i64),
}

/// What variables are read from.
pub struct Scope<'a> {
    pub request: &'a Request,
    pub(super) groups: Vec<Vec<u8>>,
    /// Whether the groups came from the decoded path.
    pub(super) groups_are_decoded: bool,
    pub(super) own: BTreeMap<&'a str, Vec<u8>>,
}

impl<'a> Scope<'a> {
    pub fn new(request: &'a Request) -> Self {
        Self { request, groups: Vec::new(), groups_are_decoded: false, own: BTreeMap::new() }
    }

    fn read(&self, variable: &Variable) -> Vec<u8> {
        let request = self.request;
        let or_empty = |found: Option<&[u8]>| found.unwrap_or_default().to_vec();
        let since_1970 = request.time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        match variable {
            Variable::Method => request.method.clone().into(),
            Variable::Scheme => if request.tls { "https" } else { "http" }.into(),
            Variable::ClaimedScheme => request.claimed_scheme.clone(),
            Variable::Host => request.host().into(),
            Variable::Target => request.target.clone(),
            Variable::EscapedTarget => percent_encode(&request.target, RESERVED).to_string().into(),
            Variable::Path => request.path().unwrap_or_default(),
            Variable::Query => request.query().to_vec(),
            Variable::QueryMark => if request.query().is_empty() { "" } else { "?" }.into(),
            Variable::Client => request.client.to_string().into(),
            Variable::ForwardedChain => {
                let sent =
                    request.header("x-original-forwarded-for").map(|sent| [sent, b", "].concat());
                [sent.unwrap_or_default(), request.client.to_string().into()].concat()
            }
            Variable::ClientSubject => request.subject.clone(),
            Variable::ClientVerification if request.verification.is_empty() => "NONE".into(),
            Variable::ClientVerification => request.verification.clone(),
            Variable::Tls => if request.tls { "on" } else { "" }.into(),
            Variable::User => request.credentials().map(|(user, _)| user).unwrap_or_default(),
            // `explain` may list a second `Host`, which a real request cannot have.
            Variable::Header(name) if &**name == "host" => or_empty(request.header(name)),
            Variable::Header(name) => request.joined_header(name).unwrap_or_default(),
            Variable::Cookie(name) => or_empty(request.cookie(name)),
            Variable::Argument(name) => or_empty(request.argument(name)),
            Variable::Group(at) => {
                self.groups.get(usize::from(at.wrapping_sub(1))).cloned().unwrap_or_default()
            }
            Variable::Own(name) => self.own.get(&**name).cloned().unwrap_or_default(),
            Variable::UnixTime => format!("{:.3}", since_1970.as_secs_f64()).into(),
            Variable::HttpDate(offset) => {
                // `httpdate` panics on dates that are too far ahead.
                const YEAR_2200: u64 = 7_258_118_400;
                let seconds = since_1970.as_secs().saturating_add_signed(*offset).min(YEAR_2200);
                httpdate::fmt_http_date(SystemTime::UNIX_EPOCH + Duration::from_secs(seconds))
                    .into()
            }
        }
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
            let is_decoded = *variable == Variable::Path
                || (matches!(variable, Variable::Group(_)) && scope.groups_are_decoded);
            match (is_decoded, before.contains(&b'?')) {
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
