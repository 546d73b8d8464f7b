use std::time::Duration;

use super::access::Access;
use super::auth::Auth;
use super::cors::Cors;
use super::filters::{CorsFilter, PathEdit, Redirect};
use crate::script::{Script, Status, Text, Variable};
use crate::tracing::RouteTracing;
use crate::{BackendId, Digest, HeaderValue, Shared};

/// The fields are in the order in which the proxy applies them. A field that is unset follows the
/// global settings.
///
/// Code that must consider every feature destructures this without `..`, so that a new field does
/// not compile until each such place has dealt with it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Policy {
    pub client_check: Option<ClientCheck>,
    /// Names a [`crate::RouteTable`], whose scripts choose one of its routes. That one's policy
    /// then replaces this one.
    pub reroute: Option<Digest>,
    pub tracing: Option<Box<RouteTracing>>,
    /// The longest request line or header, in bytes.
    pub header_limit: Option<u32>,
    /// The bytes that all the headers of one message may need together.
    pub header_room: Option<u32>,
    /// The largest request body in bytes, where zero is unlimited.
    pub body_limit: Option<u64>,
    /// A body of unknown length is not held back to be measured.
    pub stream_body: bool,
    pub cors: Option<Shared<Cors>>,
    pub script: Option<Shared<Script>>,
    pub filters: Option<Box<Filters>>,
    /// The redirect to HTTPS names the listening port.
    pub redirect_with_port: bool,
    /// Replaces the route's backend for requests that arrive over TLS.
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
    /// The route's requests are left out of the access log.
    pub unlogged: bool,
}

/// What only a route of Gateway API asks for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Filters {
    pub cors: Option<Shared<CorsFilter>>,
    pub path: Option<PathEdit>,
    pub redirect: Option<Redirect>,
    pub mirrors: Vec<BackendMirror>,
    /// How long all tries together may wait for a response.
    pub deadline: Option<Duration>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct BackendMirror {
    pub backend: BackendId,
    pub per_million: u32,
}

impl Filters {
    /// The share of the requests that at least one mirror gets.
    pub fn mirrored_per_million(&self) -> Option<u32> {
        self.mirrors.iter().map(|mirror| mirror.per_million).max()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ClientCheck {
    /// The authorities that the connection's handshake must have asked for.
    pub ca: Digest,
    pub verification: ClientVerification,
    pub pass_certificate: bool,
    /// Where a client that fails is sent, in place of 400.
    pub error_page: Option<HeaderValue>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ClientVerification {
    /// The client must show a certificate from the host's authorities.
    Required,
    /// The client may show no certificate, but not one from another authority.
    Optional,
    /// Any certificate is passed on, for the backend to judge.
    Any,
}

/// A second backend that takes a share of the requests. The route's script may choose for or
/// against it before the share is drawn.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Canary {
    pub backend: BackendId,
    /// Replaces `backend` for requests that arrive over TLS.
    pub tls_backend: Option<BackendId>,
    pub per_million: u32,
}

/// Limits on each client address, counted over all the routes of one origin.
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
    /// How many requests may arrive at once, beyond the first.
    pub burst: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Mirror {
    pub url: Text,
    pub host: Option<Text>,
    pub with_body: bool,
    pub allow_local: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Affinity {
    /// The cookie's name, of letters, digits, `-`, `_` and `.`.
    pub cookie: HeaderValue,
    /// The cookie's attributes, each of which starts with `; `.
    pub attributes: HeaderValue,
    pub expires: Option<Duration>,
    pub always_secure: bool,
    /// Adds `SameSite=None`, except for the browsers that mistake it.
    pub same_site_none_where_understood: bool,
    /// The cookie also keeps a client with the canary, or away from it.
    pub sticky_canary: bool,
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
    /// The backend that has the pages. Without it, the listed errors become the built-in 404.
    pub backend: Option<BackendId>,
    pub statuses: Vec<Status>,
    /// Whether the application's own errors are replaced too.
    pub intercept: bool,
}

/// Text to replace in a response's headers, each as `(from, to)`.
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
    pub unthrottled_bytes: u64,
}

impl ErrorPages {
    /// Whether an error that comes after the request has been sent on may get a page.
    pub fn watches_responses(&self) -> bool {
        self.intercept || self.statuses.iter().any(|status| [502, 504].contains(&status.code()))
    }
}

impl Policy {
    /// Returns `None` for the empty policy, so that a plain route has none and costs a request
    /// nothing.
    pub fn share(self) -> Option<Shared<Self>> {
        (self != Self::default()).then(|| Shared::new(self))
    }

    /// The variables that any of its text reads.
    pub fn variables(&self) -> impl Iterator<Item = &Variable> {
        let of_script = self.script.iter().flat_map(|script| script.texts());
        let of_auth = self.auth.iter().flat_map(|auth| &auth.external).flat_map(|it| it.texts());
        let of_mirror = self.mirror.iter().flat_map(|it| it.host.iter().chain([&it.url]));
        of_script.chain(of_auth).chain(of_mirror).flat_map(Text::variables)
    }

    /// The backends that a request may reach in place of the route's own.
    pub fn backends(&self) -> impl Iterator<Item = &BackendId> {
        let Self {
            tls_backend,
            canary,
            fallback,
            error_pages,
            filters,
            client_check: _,
            reroute: _,
            header_limit: _,
            header_room: _,
            body_limit: _,
            stream_body: _,
            cors: _,
            script: _,
            redirect_with_port: _,
            limits: _,
            access: _,
            auth: _,
            mirror: _,
            affinity: _,
            hashing: _,
            connect_timeout: _,
            idle_timeout: _,
            resend_any_method: _,
            close_backend_connection: _,
            replacements: _,
            throttle: _,
            unlogged: _,
            tracing: _,
        } = self;
        let tls_canary = canary.as_ref().and_then(|canary| canary.tls_backend.as_ref());
        let canary = canary.as_ref().map(|canary| &canary.backend);
        let pages = error_pages.as_ref().and_then(|pages| pages.backend.as_ref());
        let mirrors = filters.iter().flat_map(|it| &it.mirrors).map(|mirror| &mirror.backend);
        [tls_backend.as_deref(), canary, tls_canary, fallback.as_deref(), pages]
            .into_iter()
            .flatten()
            .chain(mirrors)
    }

    /// Whether the policy may keep a client from the backend on purpose. A request for such a route
    /// must never fall through to another route.
    pub fn protects(&self) -> bool {
        let Self {
            access,
            auth,
            script,
            // This comes from the host, so every route that could take the request has it too.
            client_check: _,
            reroute: _,
            header_limit: _,
            header_room: _,
            body_limit: _,
            stream_body: _,
            cors: _,
            filters: _,
            redirect_with_port: _,
            tls_backend: _,
            canary: _,
            fallback: _,
            limits: _,
            mirror: _,
            affinity: _,
            hashing: _,
            connect_timeout: _,
            idle_timeout: _,
            resend_any_method: _,
            close_backend_connection: _,
            error_pages: _,
            replacements: _,
            throttle: _,
            unlogged: _,
            tracing: _,
        } = self;
        access.is_some() || auth.is_some() || script.is_some()
    }
}
