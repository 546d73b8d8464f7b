use crate::HeaderName;

/// What is to be done to one request and its response. Values hold no control character.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Effects {
    pub answer: Option<Answer>,
    /// The path and query that the backend gets.
    pub target: Option<String>,
    pub request: Edits,
    pub response: Edits,
    /// The plain edits of headers that also have an edit which needs the response. The relay makes them all in
    /// order. Where it is skipped, the proxy still removes and sets these.
    pub unrelayed: Edits,
    pub hash_key: Option<Vec<u8>>,
    /// `None` leaves it to the weight.
    pub canary: Option<bool>,
}

/// The proxy answers, and the backend is not asked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Answer {
    pub status: Status,
    pub location: Option<String>,
    pub body: Option<Vec<u8>>,
}

/// Edits to one message's headers, which are applied in the order of the fields.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Edits {
    pub remove: Vec<HeaderName>,
    pub remove_starting: Vec<HeaderName>,
    pub set: Vec<(HeaderName, Vec<u8>)>,
    /// Like `set`, but only on a success or a redirect.
    pub set_unless_failed: Vec<(HeaderName, Vec<u8>)>,
    pub add: Vec<(HeaderName, Vec<u8>)>,
    pub add_unless_failed: Vec<(HeaderName, Vec<u8>)>,
}

impl Answer {
    pub fn bare(status: Status) -> Self {
        Self { status, location: None, body: None }
    }

    pub fn redirect(status: Status, location: String) -> Self {
        Self { location: Some(location), ..Self::bare(status) }
    }
}

impl Edits {
    /// The edits that `other` does not have.
    pub(super) fn without(mut self, other: &Self) -> Self {
        self.remove.retain(|it| !other.remove.contains(it));
        // Removing these again would also remove what `other` has set since.
        self.remove_starting.clear();
        self.set.retain(|it| !other.set.contains(it));
        self.set_unless_failed.clear();
        self.add.retain(|it| !other.add.contains(it));
        self.add_unless_failed.retain(|it| !other.add_unless_failed.contains(it));
        self
    }

    /// Replaces an earlier edit of that header. An empty value removes it.
    pub fn put(&mut self, name: &HeaderName, value: Vec<u8>) {
        self.set.retain(|(other, _)| other != name);
        self.remove.retain(|other| other != name);
        if value.is_empty() {
            self.remove.push(name.clone());
        } else {
            self.set.push((name.clone(), value));
        }
    }
}

impl Effects {
    pub fn answering(status: Status) -> Self {
        Self { answer: Some(Answer::bare(status)), ..Self::default() }
    }
}

/// A status that the proxy can answer with. HAProxy needs a rule for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Status(u16);

impl Status {
    pub const OK: Self = Self(200);
    pub const MOVED: Self = Self(301);
    pub const FOUND: Self = Self(302);
    pub const PERMANENT_REDIRECT: Self = Self(308);
    pub const BAD_REQUEST: Self = Self(400);
    pub const UNAUTHORIZED: Self = Self(401);
    pub const FORBIDDEN: Self = Self(403);
    pub const NO_CONTENT: Self = Self(204);
    pub const NOT_FOUND: Self = Self(404);
    pub const METHOD_NOT_ALLOWED: Self = Self(405);
    pub const BODY_TOO_LARGE: Self = Self(413);
    pub const URI_TOO_LONG: Self = Self(414);
    pub const INTERNAL_ERROR: Self = Self(500);
    pub const BAD_GATEWAY: Self = Self(502);
    pub const UNAVAILABLE: Self = Self(503);

    pub fn new(code: u16) -> Option<Self> {
        (200..600).contains(&code).then_some(Self(code))
    }

    pub fn all() -> impl Iterator<Item = Self> {
        // The rules are tried in turn, so the usual statuses come first.
        const USUAL: [u16; 14] =
            [308, 302, 301, 403, 401, 404, 503, 204, 200, 429, 413, 400, 500, 421];
        USUAL.into_iter().chain((200..600).filter(|code| !USUAL.contains(code))).map(Self)
    }

    pub fn code(self) -> u16 {
        self.0
    }

    pub fn is_redirect(self) -> bool {
        (300..=308).contains(&self.0) && self.0 != 304
    }
}

impl std::fmt::Display for Status {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}
