//! What holds for the whole proxy. A change to most of these settings needs a reload.

use std::time::Duration;

use crate::policy::Access;
use crate::script::Status;
use crate::tracing::{SpanExport, Tracing};
use crate::{Ciphers, HeaderName, IpNet, Pattern, TlsVersion};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Settings {
    /// The largest request body in bytes, where zero is unlimited.
    pub body_limit: u64,
    /// The longest request line or header.
    pub header_limit: u32,
    /// Room for all the headers of one message, which routes may raise up to `max_header_room`.
    pub header_room: u32,
    pub max_header_room: u32,
    pub timeouts: Timeouts,
    pub forwarding: Forwarding,
    /// `Some` if clients must send the PROXY header. It lists the networks that connect without it.
    pub proxy_protocol: Option<Vec<IpNet>>,
    pub tls: Tls,
    pub hsts: Option<Hsts>,
    pub compression: Option<Compression>,
    pub blocked: Blocked,
    pub hidden_headers: Vec<HeaderName>,
    pub keep_server_header: bool,
    pub allow_underscores: bool,
    /// Request headers pass with any name that HTTP allows, such as `X-Doc.Schema`.
    pub allow_odd_header_names: bool,
    /// `Some` if well-known header names have their usual case over HTTP/1. It lists further names.
    pub header_case: Option<Vec<PlainName>>,
    pub add_original_uri: bool,
    pub generate_request_id: bool,
    pub reuse_backend_connections: bool,
    /// A pod that accepts no connection is left out until it does.
    pub eject_failing_pods: bool,
    pub https_redirect: Status,
    pub rate_limited: Status,
    pub connection_limited: Status,
    pub threads: Option<u8>,
    pub access_log: AccessLog,
    pub tracing: Option<Tracing>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timeouts {
    pub connect: Duration,
    pub backend: Duration,
    pub request_headers: Duration,
    pub client: Duration,
    /// Zero closes each connection after one response.
    pub keep_alive: Duration,
    /// An idle connection to a pod is closed within this time.
    pub backend_keep_alive: Duration,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Forwarding {
    /// The proxies in front of us.
    pub trusted: Vec<IpNet>,
    /// The header in which those proxies name the client.
    pub client_header: Option<HeaderName>,
    /// Whether those proxies are believed about the scheme, host and port.
    pub trust_forwarded_headers: bool,
    /// Whether `X-Forwarded-For` is appended to.
    pub append: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tls {
    pub versions: (TlsVersion, TlsVersion),
    pub ciphers: Ciphers,
    pub prefer_server_ciphers: bool,
    pub http2: bool,
    pub reject_unknown_names: bool,
    pub session_tickets: bool,
    /// How long a session can be resumed. The key of session tickets is replaced as often.
    pub session_lifetime: Duration,
    /// `Some` if certificates are served with an OCSP response.
    pub ocsp: Option<Ocsp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ocsp {
    /// Responders may have addresses that [`crate::may_reach`] refuses.
    pub allow_local: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hsts {
    pub max_age: u32,
    pub subdomains: bool,
    pub preload: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Compression {
    pub min_bytes: u32,
    /// The types to compress. An empty list means all types.
    pub types: Vec<MediaType>,
}

/// A media type that is safe in a configuration line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MediaType(Box<str>);

/// The name of a header, cookie or query parameter, in its own case. It is safe in a configuration
/// line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PlainName(Box<str>);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Blocked {
    pub networks: Vec<IpNet>,
    pub user_agents: Vec<Pattern>,
    pub referers: Vec<Pattern>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct AccessLog {
    pub disabled: bool,
    /// Replaces the built-in line.
    pub format: Option<Vec<LogPiece>>,
    /// Values are escaped for JSON, and the built-in line is JSON.
    pub json: bool,
    /// The request headers that `format` shows.
    pub headers: Vec<HeaderName>,
    /// What else `format` shows that HAProxy reports only when asked.
    pub details: Vec<LogDetail>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LogPiece {
    Literal(Box<str>),
    Field(LogField),
    /// A request header, by its position in [`AccessLog::headers`].
    Header(usize),
    /// By its position in [`AccessLog::details`].
    Detail(usize),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LogDetail {
    ServerAddress,
    ServerPort,
    ClientPort,
    /// Whoever connected, before any header was believed.
    PeerAddress,
    ProxyProtocolPort,
    ProxyProtocolServerAddress,
    ProxyProtocolServerPort,
    /// A number that all requests of one connection share.
    Connection,
    ConnectionRequests,
    /// The name that the client gave for basic auth, checked or not.
    User,
    Hostname,
    ProcessId,
    TlsVersion,
    TlsCipher,
    TlsServerName,
    TlsSessionReused,
    ClientSubject,
    ClientIssuer,
    ClientSerial,
    ClientFingerprint,
    ClientVerdict,
    Argument(PlainName),
    Cookie(PlainName),
    /// A response header as the pod sent it.
    PodHeader(PlainName),
    /// A response header as the client got it.
    SentHeader(PlainName),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LogField {
    /// A variable that Hawser has no value for.
    Nothing,
    Client,
    LocalTime,
    IsoTime,
    UnixTime,
    RequestLine,
    Method,
    Target,
    Path,
    Query,
    /// `?` if there is a query.
    QueryMark,
    Protocol,
    Scheme,
    /// `on` over TLS.
    Https,
    Host,
    RequestId,
    UserAgent,
    Referer,
    Status,
    BytesSent,
    BytesReceived,
    Seconds,
    Namespace,
    Ingress,
    Service,
    Port,
    RoutePath,
    Backend,
    Canary,
    Server,
    BackendBytes,
    BackendStatus,
    ConnectSeconds,
    HeaderSeconds,
    BackendSeconds,
    Retries,
    Reason,
    RouteKind,
    RouteName,
    Gateway,
    TraceId,
    SpanId,
    Traceparent,
    Sampled,
}

impl MediaType {
    pub fn new(raw: &str) -> Option<Self> {
        let is_plain = raw.bytes().all(|b| b.is_ascii_alphanumeric() || b"/+-.".contains(&b));
        (is_plain && raw.contains('/') && raw.len() <= 100).then(|| Self(raw.into()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl PlainName {
    pub fn new(raw: &str) -> Option<Self> {
        let is_plain = raw.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_.".contains(&b));
        (is_plain && (1..=100).contains(&raw.len())).then(|| Self(raw.into()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl Settings {
    pub const DEFAULT_HEADER_LIMIT: u32 = 8 << 10;

    /// Whether HAProxy would be configured alike. Hawser writes the access log itself, so only the
    /// values that its format asks for matter to HAProxy. It also sends the spans.
    pub fn same_for_proxy(&self, other: &Self) -> bool {
        let for_proxy = |settings: &Self| {
            let mut settings = settings.clone();
            let log = &mut settings.access_log;
            (log.disabled, log.json, log.format) = (false, false, None);
            if let Some(tracing) = &mut settings.tracing {
                tracing.export = SpanExport::default();
            }
            // Hawser also asks OCSP responders itself.
            settings.tls.ocsp = settings.tls.ocsp.map(|_| Ocsp { allow_local: false });
            settings
        };
        for_proxy(self) == for_proxy(other)
    }
}

/// These are ingress-nginx's defaults.
impl Default for Settings {
    fn default() -> Self {
        let seconds = Duration::from_secs;
        Self {
            body_limit: 1 << 20,
            header_limit: Self::DEFAULT_HEADER_LIMIT,
            header_room: 32 << 10,
            max_header_room: 128 << 10,
            timeouts: Timeouts {
                connect: seconds(5),
                backend: seconds(60),
                request_headers: seconds(60),
                client: seconds(60),
                keep_alive: seconds(75),
                backend_keep_alive: seconds(60),
            },
            forwarding: Forwarding { trusted: Access::everyone().into(), ..Forwarding::default() },
            proxy_protocol: None,
            tls: Tls {
                versions: (TlsVersion::V1_2, TlsVersion::V1_3),
                ciphers: Ciphers::default(),
                prefer_server_ciphers: true,
                http2: true,
                reject_unknown_names: false,
                session_tickets: false,
                session_lifetime: seconds(600),
                ocsp: None,
            },
            hsts: Some(Hsts { max_age: 31_536_000, subdomains: true, preload: false }),
            compression: None,
            blocked: Blocked::default(),
            hidden_headers: Vec::new(),
            keep_server_header: false,
            allow_underscores: false,
            allow_odd_header_names: false,
            header_case: Some(Vec::new()),
            add_original_uri: false,
            generate_request_id: true,
            reuse_backend_connections: true,
            eject_failing_pods: true,
            https_redirect: Status::PERMANENT_REDIRECT,
            rate_limited: Status::UNAVAILABLE,
            connection_limited: Status::UNAVAILABLE,
            threads: None,
            access_log: AccessLog::default(),
            tracing: None,
        }
    }
}
