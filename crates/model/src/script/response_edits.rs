//! The edits that need the response.

use super::effects::Status;
use super::text::Text;
use crate::Pattern;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ResponseEdit {
    /// Of these, the first that matches a value replaces it.
    Replace {
        place: Place,
        from: Matcher,
        to: Text,
    },
    /// Of these, the first that matches a cookie's name applies.
    CookieFlags {
        name: Matcher,
        flags: Vec<CookieFlag>,
    },
    /// Replaces text in the body, whatever its case.
    Substitute {
        from: Text,
        to: Text,
    },
    /// Each text is replaced wherever it stands, and not only the first time.
    SubstituteAll,
    /// Besides HTML. `*` stands for all.
    SubstituteIn(Vec<Box<str>>),
    ErrorPage(ErrorPage),
    /// The pod's errors get error pages too, and not only the proxy's.
    InterceptErrors,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    /// `Location`, and the URL in `Refresh`.
    Redirect,
    CookiePath,
    CookieDomain,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Matcher {
    /// The start of a URL or a path, or else a whole name.
    Text(Text),
    Pattern(Pattern),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum CookieFlag {
    /// An attribute such as `Secure` or `SameSite=Lax`.
    Set(&'static str),
    Remove(&'static str),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ErrorPage {
    pub statuses: Vec<Status>,
    pub status: PageStatus,
    /// A URL to redirect to, a path of the same host, or a name that starts with `@`.
    pub target: Text,
}

/// The status that the client gets with a page.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PageStatus {
    OfError,
    OfPage,
    Fixed(Status),
}

/// The replacements to make in one body.
#[derive(Debug, PartialEq, Eq)]
pub struct Substitution {
    pub pairs: Vec<(Vec<u8>, Vec<u8>)>,
    pub everywhere: bool,
}

impl ResponseEdit {
    pub(super) fn texts(&self) -> Vec<&Text> {
        match self {
            Self::Replace { from: Matcher::Text(from), to, .. } | Self::Substitute { from, to } => {
                vec![from, to]
            }
            Self::Replace { to: text, .. }
            | Self::CookieFlags { name: Matcher::Text(text), .. } => vec![text],
            Self::ErrorPage(page) => vec![&page.target],
            Self::CookieFlags { .. }
            | Self::SubstituteAll
            | Self::SubstituteIn(_)
            | Self::InterceptErrors => Vec::new(),
        }
    }

    pub(super) fn pattern(&self) -> Option<&Pattern> {
        match self {
            Self::Replace { from: Matcher::Pattern(pattern), .. }
            | Self::CookieFlags { name: Matcher::Pattern(pattern), .. } => Some(pattern),
            _ => None,
        }
    }
}

impl PageStatus {
    /// The status of a page that is a URL.
    pub fn of_redirect(self) -> Status {
        match self {
            Self::Fixed(status) if status.is_redirect() => status,
            _ => Status::FOUND,
        }
    }
}
