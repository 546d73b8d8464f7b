//! What variables are read from.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use percent_encoding::percent_encode;

use super::definition::{Definition, Key};
use super::text::Variable;
use crate::request::{RESERVED, find_pair};
use crate::{Fact, HeaderName, Pattern, Request, Response, Shared, TooComplex};

#[derive(Clone)]
pub struct Scope {
    pub request: Request,
    /// The path and query after a rewrite.
    pub(super) rewritten: Option<String>,
    /// A rewrite or an error page has led to the present route.
    pub(super) is_internal: bool,
    pub(super) response: Option<Response>,
    /// The changes that have been made to the client's headers.
    pub(super) client_edits: Vec<(HeaderName, Vec<u8>)>,
    groups: Vec<Vec<u8>>,
    /// Whether the groups came from the decoded path.
    groups_are_decoded: bool,
    /// Each value, and whether it is a part of the decoded path.
    own: BTreeMap<Box<str>, (Vec<u8>, bool)>,
    pub(super) definitions: Option<Shared<Vec<Definition>>>,
    /// As in nginx, a table is consulted once for each request. That also ends any circle.
    looked_up: RefCell<BTreeMap<Box<str>, Vec<u8>>>,
    is_too_complex: Cell<bool>,
}

impl Scope {
    pub fn new(request: Request) -> Self {
        Self {
            request,
            rewritten: None,
            is_internal: false,
            response: None,
            client_edits: Vec::new(),
            groups: Vec::new(),
            groups_are_decoded: false,
            own: BTreeMap::new(),
            definitions: None,
            looked_up: RefCell::default(),
            is_too_complex: Cell::new(false),
        }
    }

    /// The path and query as they stand.
    pub fn target(&self) -> &[u8] {
        self.rewritten.as_deref().map_or(&self.request.target, str::as_bytes)
    }

    pub(super) fn path(&self) -> Option<Vec<u8>> {
        Request::get(self.request.client, self.target()).path()
    }

    pub(super) fn query(&self) -> &[u8] {
        self.target().splitn(2, |byte| *byte == b'?').nth(1).unwrap_or_default()
    }

    /// As nginx does, puts scheme and host before a redirect to a path.
    pub fn absolute(&self, location: String) -> String {
        if !location.starts_with('/') {
            return location;
        }
        let scheme = self.request.header("x-forwarded-proto").map(String::from_utf8_lossy);
        format!("{}://{}{location}", scheme.as_deref().unwrap_or("http"), self.request.host())
    }

    pub(super) fn assign(&mut self, name: &str, value: Vec<u8>) {
        self.own.insert(name.into(), (value, false));
    }

    /// Returns whether the pattern matches, and keeps its groups if so.
    pub(super) fn capture(
        &mut self,
        pattern: &Pattern,
        text: &[u8],
        is_decoded: bool,
    ) -> Result<bool, TooComplex> {
        let Some(groups) = pattern.captures(text)? else { return Ok(false) };
        for (number, name) in pattern.group_names() {
            let value = groups.get(number.wrapping_sub(1)).cloned().unwrap_or_default();
            self.own.insert(name.as_str().into(), (value, is_decoded));
        }
        (self.groups, self.groups_are_decoded) = (groups, is_decoded);
        Ok(true)
    }

    /// A copy that has the pattern's groups, if it matches.
    pub(super) fn after_matching(
        &self,
        pattern: &Pattern,
        text: &[u8],
    ) -> Result<Option<Self>, TooComplex> {
        if pattern.captures(text)?.is_none() {
            return Ok(None);
        }
        let mut inner = self.clone();
        Ok(inner.capture(pattern, text, false)?.then_some(inner))
    }

    /// Fails if a table's pattern has reached its limit, since the value that was read is then a guess.
    pub fn checked<T>(&self, value: T) -> Result<T, TooComplex> {
        if self.is_too_complex.get() { Err(TooComplex) } else { Ok(value) }
    }

    /// Whether the variable holds a part of the decoded path.
    pub(super) fn is_decoded(&self, variable: &Variable) -> bool {
        match variable {
            Variable::Path => true,
            Variable::Group(_) => self.groups_are_decoded,
            Variable::Own(name) => self.own.get(name).is_some_and(|(_, is_decoded)| *is_decoded),
            _ => false,
        }
    }

    pub(super) fn read(&self, variable: &Variable) -> Vec<u8> {
        let (request, response) = (&self.request, self.response.as_ref());
        let or_empty = |found: Option<&[u8]>| found.unwrap_or_default().to_vec();
        let fact = |fact| request.facts.get(&fact).cloned().unwrap_or_default();
        let since_1970 = request.time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        match variable {
            Variable::Method => request.method.clone().into(),
            Variable::Scheme => if request.tls { "https" } else { "http" }.into(),
            Variable::Host => request.host().into(),
            Variable::Target => request.target.clone(),
            Variable::EscapedTarget => percent_encode(&request.target, RESERVED).to_string().into(),
            Variable::Path => self.path().unwrap_or_default(),
            Variable::Query => self.query().to_vec(),
            Variable::QueryMark => if self.query().is_empty() { "" } else { "?" }.into(),
            Variable::Argument(name) => {
                or_empty(find_pair(self.query().split(|b| *b == b'&'), name))
            }
            Variable::IsInternal => if self.is_internal { "1" } else { "" }.into(),
            Variable::Client => request.client.to_string().into(),
            Variable::ForwardedChain => {
                let sent = request
                    .joined_header("x-forwarded-for")
                    .map(|sent| [&sent, &b", "[..]].concat());
                [sent.unwrap_or_default(), request.client.to_string().into()].concat()
            }
            Variable::Fact(Fact::Verification) if fact(Fact::Verification).is_empty() => {
                "NONE".into()
            }
            Variable::Fact(Fact::Certificate) => escaped_pem(&fact(Fact::Certificate)),
            Variable::Fact(which) => fact(*which),
            Variable::Tls => if request.tls { "on" } else { "" }.into(),
            Variable::Http2 if !fact(Fact::Protocol).starts_with(b"HTTP/2") => Vec::new(),
            Variable::Http2 => if request.tls { "h2" } else { "h2c" }.into(),
            Variable::User => request.credentials().map(|(user, _)| user).unwrap_or_default(),
            // `explain` may list a second `Host`, which a real request cannot have.
            Variable::Header(name) if &**name == "host" => or_empty(request.header(name)),
            Variable::Header(name) => (request.joined_header(name))
                .or_else(|| request.joined_header(&name.replace('-', "_")))
                .unwrap_or_default(),
            Variable::Forwarded(name) => or_empty(request.header(name)),
            Variable::Cookie(name) => or_empty(request.cookie(name)),
            Variable::Group(at) => {
                self.groups.get(usize::from(at.wrapping_sub(1))).cloned().unwrap_or_default()
            }
            Variable::Own(name) => {
                self.own.get(name).map_or_else(|| self.look_up(name), |(value, _)| value.clone())
            }
            Variable::UnixTime => format!("{:.3}", since_1970.as_secs_f64()).into(),
            Variable::Time(format) => {
                let time = jiff::Timestamp::try_from(request.time).unwrap_or_default();
                time.strftime(format).to_string().into()
            }
            Variable::HttpDate(offset) => {
                // `httpdate` panics on dates that are too far ahead.
                const YEAR_2200: u64 = 7_258_118_400;
                let seconds = since_1970.as_secs().saturating_add_signed(*offset).min(YEAR_2200);
                httpdate::fmt_http_date(SystemTime::UNIX_EPOCH + Duration::from_secs(seconds))
                    .into()
            }
            Variable::ResponseStatus => {
                response.map(|it| it.status.to_string().into()).unwrap_or_default()
            }
            Variable::ResponseHeader(name) => {
                response.map(|it| it.header(name)).unwrap_or_default()
            }
            Variable::ResponseCookie(name) => or_empty(response.and_then(|it| it.cookie(name))),
            Variable::Pod => response.map(|it| it.pod.clone().into()).unwrap_or_default(),
            Variable::ResponseSeconds => response
                .map(|it| format!("{:.3}", it.wait.as_secs_f64()).into())
                .unwrap_or_default(),
        }
    }

    fn look_up(&self, name: &str) -> Vec<u8> {
        if let Some(known) = self.looked_up.borrow().get(name) {
            return known.clone();
        }
        let mut all = self.definitions.iter().flat_map(|all| all.iter());
        let Some(definition) = all.rfind(|it| &*it.name == name) else { return Vec::new() };
        self.looked_up.borrow_mut().insert(name.into(), Vec::new());
        let value = definition.look_up(self).unwrap_or_else(|TooComplex| {
            self.is_too_complex.set(true);
            Vec::new()
        });
        self.looked_up.borrow_mut().insert(name.into(), value.clone());
        value
    }
}

impl Definition {
    fn look_up(&self, scope: &Scope) -> Result<Vec<u8>, TooComplex> {
        let subject = self.subject.expand(scope);
        let address =
            str::from_utf8(&subject).ok().and_then(|it| it.parse::<std::net::IpAddr>().ok());
        for (key, value) in &self.rows {
            let matches = match key {
                Key::Equal(text) => text.as_bytes().eq_ignore_ascii_case(&subject),
                Key::Network(network) => address.is_some_and(|it| network.contains(&it)),
                // As in nginx, an empty subject matches no pattern.
                Key::Pattern(_) if subject.is_empty() => false,
                Key::Pattern(pattern) => match scope.after_matching(pattern, &subject)? {
                    Some(inner) => return inner.checked(value.expand(&inner)),
                    None => false,
                },
            };
            if matches {
                return Ok(value.expand(scope));
            }
        }
        Ok(self.default.expand(scope))
    }
}

fn escaped_pem(base64: &[u8]) -> Vec<u8> {
    if base64.is_empty() {
        return Vec::new();
    }
    let lines = Vec::from_iter(base64.chunks(64)).join(&b'\n');
    let pem =
        [b"-----BEGIN CERTIFICATE-----\n", &lines[..], b"\n-----END CERTIFICATE-----\n"].concat();
    percent_encode(&pem, RESERVED).to_string().into()
}
