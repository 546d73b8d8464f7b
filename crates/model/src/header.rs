use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

/// The headers that say where a message ends. Whoever could edit them could smuggle a second
/// message inside the first.
const FRAMING: [&str; 7] =
    ["connection", "content-length", "keep-alive", "te", "trailer", "transfer-encoding", "upgrade"];

/// A header that may be edited. In lower case, and safe in a configuration line.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct HeaderName(Arc<str>);

/// A header's value that holds no control character, so it cannot end its line.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct HeaderValue(Arc<str>);

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum InvalidHeader {
    #[error("a header's name has 1 to 128 letters, digits, '-', '_' and '.'")]
    Name,
    #[error("the proxy alone sets the headers that frame a message")]
    Framing,
    #[error("a header's value has at most 8,192 bytes, and no control character")]
    Value,
}

impl HeaderName {
    /// Skips the checks, for names that are written in Hawser's own source.
    pub fn known(name: &'static str) -> Self {
        Self(name.into())
    }

    /// Parses the start of the names to remove, as in `X-Debug-*`. It must not cover a framing
    /// header.
    pub fn prefix(raw: &str) -> Result<Self, InvalidHeader> {
        let name: Self = raw.parse()?;
        let covers_framing = FRAMING.iter().any(|framing| framing.starts_with(name.as_str()));
        if covers_framing { Err(InvalidHeader::Framing) } else { Ok(name) }
    }

    pub fn is_framing(name: &str) -> bool {
        FRAMING.iter().any(|framing| framing.eq_ignore_ascii_case(name))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for HeaderName {
    type Err = InvalidHeader;

    fn from_str(raw: &str) -> Result<Self, InvalidHeader> {
        let allowed = |b: u8| b.is_ascii_alphanumeric() || b"-_.".contains(&b);
        let starts_well = raw.starts_with(|c: char| c.is_ascii_alphanumeric());
        if !starts_well || raw.len() > 128 || !raw.bytes().all(allowed) {
            Err(InvalidHeader::Name)
        } else if Self::is_framing(raw) {
            Err(InvalidHeader::Framing)
        } else {
            Ok(Self(raw.to_ascii_lowercase().into()))
        }
    }
}

impl HeaderValue {
    pub const MAX_BYTES: usize = 8192;

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for HeaderValue {
    type Err = InvalidHeader;

    fn from_str(raw: &str) -> Result<Self, InvalidHeader> {
        if raw.len() > Self::MAX_BYTES || raw.chars().any(char::is_control) {
            return Err(InvalidHeader::Value);
        }
        Ok(Self(raw.into()))
    }
}

impl fmt::Display for HeaderName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl fmt::Display for HeaderValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_name_or_prefix_can_reach_the_headers_that_frame_a_message() {
        assert_eq!("Content-Length".parse::<HeaderName>(), Err(InvalidHeader::Framing));
        assert_eq!(HeaderName::prefix("Content-"), Err(InvalidHeader::Framing));
        assert_eq!(":path".parse::<HeaderName>(), Err(InvalidHeader::Name));
        assert_eq!(HeaderName::prefix("X-Debug-").unwrap().as_str(), "x-debug-");
    }
}
