use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use crate::script::{Script, Text};
use crate::{HeaderName, HeaderValue, Shared};

/// A hash at either limit takes about a second. Beyond them, one login could hold a thread for
/// hours.
const MAX_BCRYPT_COST: u32 = 14;
const MAX_ROUNDS: u32 = 1_000_000;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Auth {
    pub basic: Option<BasicAuth>,
    pub external: Option<ExternalAuth>,
    /// Any one of these is enough: an allowed address, a password, or the auth service's consent.
    pub satisfy_any: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct BasicAuth {
    pub realm: HeaderValue,
    pub users: Shared<Credentials>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ExternalAuth {
    pub url: Text,
    /// Whether the URL may lead to loopback and link-local addresses.
    pub allow_local: bool,
    pub method: &'static str,
    /// Headers for the auth service, set on top of the client's own. An empty value removes the
    /// header.
    pub headers: Vec<(HeaderName, Text)>,
    /// Where a 401 is redirected.
    pub sign_in: Option<Text>,
    /// The headers of the service's answer that go into the backend's request.
    pub forwarded_headers: Vec<HeaderName>,
    /// Runs before the service is asked. It edits that request, or answers in the service's place.
    pub script: Option<Shared<Script>>,
    /// Relay the service's cookies on errors too.
    pub always_set_cookie: bool,
    pub cache: Option<AuthCache>,
}

impl ExternalAuth {
    pub(crate) fn texts(&self) -> impl Iterator<Item = &Text> {
        let headers = self.headers.iter().map(|(_, value)| value);
        let key = self.cache.iter().map(|cache| &cache.key);
        let of_script = self.script.iter().flat_map(|script| script.texts());
        headers.chain([&self.url]).chain(&self.sign_in).chain(key).chain(of_script)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AuthCache {
    pub key: Text,
    /// How long an answer is kept, by the service's status. `None` stands for any status.
    pub lifetimes: Vec<(Option<u16>, Duration)>,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Credentials(pub BTreeMap<Vec<u8>, PasswordHash>);

/// A hash in one of the formats of `htpasswd`, whose cost is within our limits.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct PasswordHash(Box<str>);

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum InvalidHash {
    #[error("is in no known format")]
    Unknown,
    #[error("costs more than bcrypt's 14 or a million rounds")]
    TooSlow,
}

impl PasswordHash {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for PasswordHash {
    type Err = InvalidHash;

    fn from_str(raw: &str) -> Result<Self, InvalidHash> {
        let within = |number: &str, most| match number.parse::<u32>() {
            Ok(number) if number <= most => Ok(()),
            Ok(_) => Err(InvalidHash::TooSlow),
            Err(_) => Err(InvalidHash::Unknown),
        };
        // The traditional crypt has no prefix: it is 13 characters of its own Base64.
        let is_des =
            raw.len() == 13 && raw.bytes().all(|b| b.is_ascii_alphanumeric() || b"./".contains(&b));
        match raw.split('$').collect::<Vec<_>>().as_slice() {
            _ if raw.len() > 512 => Err(InvalidHash::Unknown),
            _ if is_des || ["{SHA}", "{SSHA}", "{PLAIN}"].iter().any(|it| raw.starts_with(it)) => {
                Ok(())
            }
            _ if !raw.is_ascii() => Err(InvalidHash::Unknown),
            // bcrypt has two digits of cost, and then 22 characters of salt and 31 of hash.
            ["", "2a" | "2b" | "2y", cost, rest] if cost.len() == 2 && rest.len() == 53 => {
                within(cost, MAX_BCRYPT_COST)
            }
            ["", "5" | "6", rounds, _, _] => {
                within(rounds.trim_start_matches("rounds="), MAX_ROUNDS)
            }
            ["", "apr1" | "1" | "5" | "6", salt, _] if !salt.starts_with("rounds=") => Ok(()),
            _ => Err(InvalidHash::Unknown),
        }?;
        Ok(Self(raw.into()))
    }
}

/// Leaves the users out, so that no log line can hold them.
impl fmt::Debug for Credentials {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} users", self.0.len())
    }
}
