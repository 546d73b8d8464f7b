use std::fmt;
use std::str::FromStr;
use std::sync::{Arc, LazyLock};

/// A decoded, normalised path, as requests are compared with it. It holds no control character.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct UrlPath(Arc<str>);

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum InvalidPath {
    #[error("it does not start with '/'; add one")]
    Relative,
    #[error("it is longer than the limit of {} bytes; shorten it", UrlPath::MAX_BYTES)]
    TooLong,
    #[error("it holds a control character, such as a newline; remove it")]
    Control,
    #[error("no request can match '//', '/./' or '/../', as requests are normalised; remove it")]
    NotNormal,
}

impl UrlPath {
    pub const MAX_BYTES: usize = 4096;

    pub fn root() -> Self {
        static ROOT: LazyLock<UrlPath> = LazyLock::new(|| UrlPath("/".into()));
        ROOT.clone()
    }

    /// For a regular expression, in which `//` and `/../` can match a normalised path.
    pub fn of_pattern(raw: &str) -> Result<Self, InvalidPath> {
        match raw.parse() {
            Err(InvalidPath::NotNormal) => Ok(Self(raw.into())),
            parsed => parsed,
        }
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for UrlPath {
    type Err = InvalidPath;

    fn from_str(raw: &str) -> Result<Self, InvalidPath> {
        if raw.len() > Self::MAX_BYTES {
            Err(InvalidPath::TooLong)
        } else if !raw.starts_with('/') {
            Err(InvalidPath::Relative)
        } else if raw.chars().any(char::is_control) {
            Err(InvalidPath::Control)
        } else if raw.contains("//") || raw.split('/').any(|part| part == "." || part == "..") {
            Err(InvalidPath::NotNormal)
        } else if raw == "/" {
            Ok(Self::root())
        } else {
            Ok(Self(raw.into()))
        }
    }
}

/// An exact match beats every prefix, and a longer prefix beats a shorter one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum PathMatch {
    Exact(UrlPath),
    /// Matches whole segments. Build it with [`PathMatch::prefix`], so that `/a` and `/a/` are
    /// equal.
    #[non_exhaustive]
    Prefix {
        path: UrlPath,
    },
}

impl PathMatch {
    pub fn prefix(path: UrlPath) -> Self {
        match path.0.strip_suffix('/') {
            Some(bare) if !bare.is_empty() => Self::Prefix { path: UrlPath(bare.into()) },
            _ => Self::Prefix { path },
        }
    }

    pub fn everything() -> Self {
        Self::Prefix { path: UrlPath::root() }
    }

    pub fn matches(&self, path: &[u8]) -> bool {
        match self {
            Self::Exact(exact) => exact.0.as_bytes() == path,
            Self::Prefix { path: prefix } => path
                .strip_prefix(prefix.0.trim_end_matches('/').as_bytes())
                .is_some_and(|rest| rest.first().is_none_or(|next| *next == b'/')),
        }
    }

    pub fn path(&self) -> &str {
        match self {
            Self::Exact(path) | Self::Prefix { path } => path.as_str(),
        }
    }
}

impl fmt::Display for PathMatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self {
            Self::Exact(_) => "exact path",
            Self::Prefix { .. } => "prefix",
        };
        write!(f, "{kind} {:?}", self.path())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_that_no_request_could_match_is_refused_with_its_cause() {
        let long = format!("/{}", "a".repeat(UrlPath::MAX_BYTES));
        for (raw, cause) in [
            ("a", InvalidPath::Relative),
            ("/a\nb", InvalidPath::Control),
            ("/a\0", InvalidPath::Control),
            ("/a//b", InvalidPath::NotNormal),
            ("/a/..", InvalidPath::NotNormal),
            (&long, InvalidPath::TooLong),
        ] {
            assert_eq!(raw.parse::<UrlPath>(), Err(cause), "{raw:?}");
        }
    }

    #[test]
    fn a_prefix_ignores_its_final_slash() {
        let prefix = |raw: &str| PathMatch::prefix(raw.parse().unwrap());
        assert_eq!(prefix("/a/"), prefix("/a"));
        assert_eq!(prefix("/"), PathMatch::everything());
    }
}
