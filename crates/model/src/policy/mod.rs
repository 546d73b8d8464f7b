//! All that a route does besides forwarding.

mod access;
mod auth;
mod cors;

use std::time::Duration;

use crate::script::{Script, Status, Text};
use crate::{BackendId, HeaderValue, Shared};
pub use access::{Access, Verdict};
pub use auth::{
    Auth, AuthCache, BasicAuth, Credentials, ExternalAuth, InvalidHash, PassedOn, PasswordHash,
};
pub use cors::{Cors, Origin};

/// The fields are in the order that the proxy applies them. What is unset follows the settings.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Policy {
    pub client_check: Option<ClientCheck>,
    /// The longest request line or header.
    pub header_limit: Option<u32>,
    /// Room that all the headers of one message need.
    pub header_room: Option<u32>,
    /// Zero is unlimited.
    pub body_limit: Option<u64>,
    /// A body of unknown length is not held back to be measured.
    pub stream_body: bool,
    pub cors: Option<Shared<Cors>>,
    pub script: Option<Shared<Script>>,
    /// The redirect to HTTPS names the listening port.
    pub redirect_with_port: bool,
    /// Takes the requests that arrive over TLS.
    pub tls_backend: Option<Box<BackendId>>,
    pub canary: Option<Box<Canary>>,
    /// Serves while the route's backend has no server.
    pub fallback: Option<Box<BackendId>>,
    pub limits: Option<Box<Limits>>,
    pub access: Option<Shared<Access>>,
    pub auth: Option<Shared<Auth>>,
    pub mirror: Option<Shared<Mirror>>,
    pub affinity: Option<Box<Affinity>>,
    pub hashing: Option<Hashing>,
    pub connect_timeout: Option<Duration>,
    pub idle_timeout: Option<Duration>,
    /// Retries apply to POST, PATCH and LOCK too.
    pub resend_any_method: bool,
    /// The connection to the backend ends with the response.
    pub close_backend_connection: bool,
    pub error_pages: Option<Box<ErrorPages>>,
    pub replacements: Option<Box<Replacements>>,
    pub throttle: Option<Throttle>,
    /// Left out of the access log.
    pub unlogged: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ClientCheck {
    pub demand: Demand,
    pub pass_certificate: bool,
    /// Where a client that fails is sent, in place of 400.
    pub error_page: Option<HeaderValue>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Demand {
    Trusted,
    TrustedOrNone,
    /// The backend judges.
    Any,
}

/// The route's script may choose for or against it first.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Canary {
    pub backend: BackendId,
    pub per_million: u32,
}

/// For each client address, over all routes of one origin.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Limits {
    pub per_second: Option<Rate>,
    pub per_minute: Option<Rate>,
    pub connections: Option<u32>,
    pub exempt: Option<Shared<Access>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Rate {
    pub requests: u32,
    /// How many more than one may come at once.
    pub burst: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Mirror {
    pub url: Text,
    pub host: Option<Text>,
    pub with_body: bool,
    pub may_be_local: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Affinity {
    /// Letters, digits, `-`, `_` and `.`.
    pub cookie: HeaderValue,
    /// Each starts with `; `.
    pub attributes: HeaderValue,
    pub expires: Option<Duration>,
    pub always_secure: bool,
    /// Adds `SameSite=None`, except for the browsers that mistake it.
    pub same_site_none_where_understood: bool,
    /// The cookie also keeps a client with the canary, or away from it.
    pub pins_canary: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Hashing {
    pub key: HashKey,
    /// Each key goes at random to one of at most this many servers.
    pub spread: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum HashKey {
    Target,
    Client,
    FromScript,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ErrorPages {
    /// Without one, the listed errors become the built-in 404.
    pub backend: Option<BackendId>,
    pub statuses: Vec<Status>,
    /// Whether the application's own errors are replaced too.
    pub intercept: bool,
}

/// In a response's headers, each as `(from, to)`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Replacements {
    pub location: Option<(HeaderValue, HeaderValue)>,
    pub cookie_domain: Option<(HeaderValue, HeaderValue)>,
    pub cookie_path: Option<(HeaderValue, HeaderValue)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Throttle {
    pub bytes_per_second: u32,
    /// A response known to be no longer than this is not slowed.
    pub spare_up_to: u64,
}

impl Policy {
    /// `None` for one that says nothing.
    pub fn share(self) -> Option<Shared<Self>> {
        (self != Self::default()).then(|| Shared::new(self))
    }

    pub fn backends(&self) -> impl Iterator<Item = &BackendId> {
        let canary = self.canary.as_ref().map(|canary| &canary.backend);
        let errors = self.error_pages.as_ref().and_then(|pages| pages.backend.as_ref());
        [self.tls_backend.as_deref(), canary, self.fallback.as_deref(), errors]
            .into_iter()
            .flatten()
    }
}
