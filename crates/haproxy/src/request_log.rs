//! The one line that HAProxy sends about each request. The access log, metrics and spans come from it.

use hawser_model::{HeaderName, Settings};

use crate::encoding::backends;
use crate::encoding::routes::RouteValue;
use crate::encoding::servers::Server;
use crate::trace_record::{self, Trace};

/// No URL or header can hold a carriage return, so a client cannot shift the fields.
const SEPARATOR: char = '\r';
const MARKER: &str = "request";
/// The value of `txn.upstream` when a replaced worker hands a request to its successor. The successor
/// writes its own record, so we use the replaced worker's only if that worker never connected to it.
pub(crate) const HANDED_OVER: &str = "successor";

/// HAProxy's log variables, in the order of [`Record::parse`]. What a client can make long comes
/// last, where HAProxy cuts a line that is too long.
const FIELDS: [&str; 22] = [
    MARKER,
    "%[request_date(ms)]",
    "%ci",
    "%ST",
    "%B",
    "%U",
    "%Ta",
    "%Tc",
    "%Tr",
    "%Td",
    "%rc",
    "%ts",
    "%[bc_err_name]%[ssl_bc_err_str]",
    "%si",
    "%sp",
    "%[var(txn.upstream)]",
    "%[ssl_fc]",
    "%[var(txn.answer)]",
    "%[var(txn.canary)]",
    "%[var(txn.route)]",
    "%[var(txn.host),bytes(0,255)]",
    "%[var(txn.client)]",
];

/// The `details` that the access log's format asks for follow the request's headers. They are saved
/// only where `txn.client` is, so they cannot take the place of its fields.
pub(crate) fn format(settings: &Settings) -> String {
    let trace = settings.tracing.as_ref().map(|_| trace_record::format()).unwrap_or_default();
    let details = settings.access_log.details.len();
    let details = (0..details).map(|at| format!("\\r%[var({})]", detail_variable(at)));
    trace + &FIELDS.join("\\r") + &String::from_iter(details)
}

pub(crate) fn detail_variable(at: usize) -> String {
    format!("txn.log_{at}")
}

/// How a request that took a hop went on the far side of it: the pod, HAProxy's termination state and
/// the number of retries, with `|` between them. Then comes a reason, where the relay itself
/// answers, and the error of the connection to the pod. A `:` precedes that, because the rules look
/// for `|S` to find a termination state.
pub(crate) const UPSTREAM_FORMAT: &str =
    "%[srv_name]|%[txn.sess_term_state]|%[txn.conn_retries]||:%[bc_err_name]%[ssl_bc_err_str]";

/// The request is gone by the time of logging, so this much of it is saved when it arrives.
pub(crate) fn client_format(more: &[HeaderName]) -> String {
    let line = ["HTTP/%[req.ver]", "%[method]", "%[pathq,bytes(0,2048)]"].map(str::to_owned);
    let names = ["x-request-id", "user-agent", "referer"]
        .into_iter()
        .chain(more.iter().map(HeaderName::as_str));
    Vec::from_iter(line.into_iter().chain(names.map(|name| format!("%[req.fhdr({name})]"))))
        .join("\\r")
}

/// What the far side of a hop reported.
struct Upstream<'a> {
    server: Option<(&'a str, u16)>,
    ending: &'a str,
    retries: u32,
    reason: &'a str,
    connection_error: &'a str,
}

impl<'a> Upstream<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let mut fields = text.split('|');
        let (server, ending, retries) = (fields.next()?, fields.next()?, fields.next()?);
        let server = Server::address_in(server);
        Some(Self {
            server,
            ending,
            retries: retries.parse().unwrap_or_default(),
            reason: fields.next().unwrap_or_default(),
            connection_error: fields.next().unwrap_or_default().trim_start_matches(':'),
        })
    }
}

/// One request. Text fields are empty when unknown, and hold whatever the client sent.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record<'a> {
    pub unix_ms: i64,
    pub client: &'a str,
    /// `None` when the client left before any answer.
    pub status: Option<u16>,
    pub bytes_sent: u64,
    pub bytes_received: u64,
    pub total_ms: u64,
    pub connect_ms: Option<u64>,
    /// The time until the backend's response headers. It is `None` if there were none.
    pub header_ms: Option<u64>,
    /// The time from those headers until the response's end.
    pub body_ms: Option<u64>,
    pub retries: u32,
    pub server: Option<(&'a str, u16)>,
    pub tls: bool,
    /// The Service and port, if the request went to a canary.
    pub canary: Option<(&'a str, &'a str)>,
    pub route: RouteValue<'a>,
    pub host: &'a str,
    pub protocol: &'a str,
    pub method: &'a str,
    pub target: &'a str,
    pub request_id: &'a str,
    pub user_agent: &'a str,
    pub referer: &'a str,
    saved: &'a str,
    pub error: Option<ProxyError>,
    pub trace: Option<Trace<'a>>,
}

macro_rules! proxy_errors {
    ($($variant:ident = $label:literal,)*) => {
        /// Why the proxy, and not the application, failed a request.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum ProxyError { $($variant),* }

        impl ProxyError {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// Appears in logs and metrics, so it never changes.
            pub fn label(self) -> &'static str {
                match self { $(Self::$variant => $label),* }
            }
        }
    };
}

proxy_errors! {
    NoRoute = "no_route",
    RouteClosed = "route_closed",
    NoEndpoints = "no_endpoints",
    InvalidBackend = "invalid_backend",
    ConnectionRefused = "connection_refused",
    ConnectTimeout = "connect_timeout",
    BackendTlsHandshake = "backend_tls_handshake",
    BackendTlsCertificate = "backend_tls_certificate",
    BackendReset = "backend_reset",
    BackendTimeout = "backend_timeout",
    BadResponse = "bad_response",
    BadRequest = "bad_request",
    MethodNotAllowed = "method_not_allowed",
    BodyTooLarge = "body_too_large",
    UriTooLong = "uri_too_long",
    ClientTimeout = "client_timeout",
    ShuttingDown = "shutting_down",
    Internal = "internal",
    Blocked = "blocked",
    SourceRange = "source_range",
    ClientCertificate = "client_certificate",
    Misdirected = "misdirected",
    RateLimited = "rate_limited",
    ConnectionLimited = "connection_limited",
    Unauthorized = "unauthorized",
    AuthFailed = "auth_failed",
    AgentFailed = "agent_failed",
    Overloaded = "overloaded",
}

impl<'a> Record<'a> {
    /// `None` for HAProxy's other messages, which arrive the same way, and for a request that a
    /// replaced worker has handed to its successor.
    pub fn parse(line: &'a str) -> Option<Self> {
        let (trace, line) = Trace::split(line);
        // The last of `FIELDS` is seven fields itself, and the marker has been taken off.
        let mut fields =
            line.strip_prefix(MARKER)?.strip_prefix(SEPARATOR)?.splitn(FIELDS.len() + 5, SEPARATOR);
        let mut next = || fields.next().filter(|field| *field != "-").unwrap_or_default();
        let (unix_ms, client, status) =
            (next().parse().unwrap_or_default(), next(), next().parse().ok());
        let [bytes_sent, bytes_received, total_ms] =
            [(); 3].map(|()| next().parse().unwrap_or_default());
        let [connect_ms, header_ms, body_ms] = [(); 3].map(|()| next().parse().ok());
        // HAProxy puts a `+` before the count if a retry went to another server.
        let (mut retries, mut ending) = (next().parse().unwrap_or_default(), next());
        let mut connection_error = next();
        let mut server = Some(next()).zip(next().parse().ok());
        let upstream = next();
        if upstream == HANDED_OVER && connect_ms.is_some() {
            return None;
        }
        let upstream = Upstream::parse(upstream);
        if let Some(upstream) = &upstream {
            (server, retries) = (upstream.server, upstream.retries);
            if upstream.ending != "--" {
                (ending, connection_error) = (upstream.ending, upstream.connection_error);
            }
        }
        // A pod closed a reused connection, and HAProxy passed that on by resetting the client's stream.
        let status = if status == Some(0) && ending.starts_with('S') { Some(502) } else { status };
        let (tls, answer, canary) = (next() == "1", next(), backends::service_and_port(next()));
        let route = RouteValue::parse(next());
        let of_relay = upstream.map(|upstream| upstream.reason).filter(|reason| !reason.is_empty());
        let error = match of_relay.or(answer.split_once(' ').map(|(_, reason)| reason)) {
            Some(reason) => ProxyError::ALL.iter().copied().find(|error| error.label() == reason),
            None => tls_error(ending, connection_error)
                .or_else(|| error(ending, status, route.backend, server.is_some())),
        };
        Some(Self {
            unix_ms,
            client,
            // HAProxy logs 400 for a client that hung up, though it sent nothing.
            status: status.filter(|_| bytes_sent > 0 || !ending.starts_with('C')),
            bytes_sent,
            bytes_received,
            total_ms,
            connect_ms,
            header_ms,
            body_ms,
            retries,
            // A hop that has not reported is no pod.
            server: server.filter(|(address, _)| *address != "unix"),
            tls,
            canary,
            route,
            host: next(),
            protocol: next(),
            method: next(),
            target: next(),
            request_id: next(),
            user_agent: next(),
            referer: next(),
            saved: next(),
            error,
            // A load balancer's probes would crowd out the traces that people look for.
            trace: trace.filter(|_| route.backend != backends::HEALTH),
        })
    }

    /// From connecting to the pod until its response's end.
    pub fn backend_ms(&self) -> Option<u64> {
        Some(self.connect_ms? + self.header_ms? + self.body_ms.unwrap_or_default())
    }

    /// One of the values that the access log's format asks for: its headers, and then its details.
    pub fn saved(&self, at: usize) -> &'a str {
        self.saved.split(SEPARATOR).nth(at).filter(|value| *value != "-").unwrap_or_default()
    }
}

/// Whether this message of HAProxy's says that a client's TLS handshake failed. A client that leaves
/// without a word, as a balancer's probe does, has another message.
pub fn is_failed_handshake(line: &str) -> bool {
    let message = line.split_once(": ").map(|(_, message)| message).unwrap_or_default();
    !line.contains(SEPARATOR)
        && ["SSL handshake failure", "Timeout during SSL handshake"]
            .iter()
            .any(|start| message.starts_with(start))
}

/// `connection_error` is HAProxy's name for what went wrong on the last try to reach a pod, followed
/// by OpenSSL's words. Only those tell a certificate of an unknown authority from other failures.
fn tls_error(ending: &str, connection_error: &str) -> Option<ProxyError> {
    let cause = connection_error.strip_prefix("SSL_").filter(|_| ending == "SC")?;
    Some(if cause.starts_with("MISMATCH") || cause.contains("certificate verify failed") {
        ProxyError::BackendTlsCertificate
    } else {
        ProxyError::BackendTlsHandshake
    })
}

/// `ending` is HAProxy's termination state. Its first letter says who ended the stream: the Client,
/// the Server, the Proxy, a Local rule or a Kill, in lower case for a timeout. The second says
/// when: in the Queue, while Connecting, or while waiting for Headers.
fn error(ending: &str, status: Option<u16>, backend: &str, had_server: bool) -> Option<ProxyError> {
    use ProxyError::*;
    Some(match (ending.as_bytes(), status.unwrap_or_default()) {
        ([b'-' | b'C', _], _) | ([b'L', _], ..400) => return None,
        (b"SC", _) if had_server => ConnectionRefused,
        (b"SC", _) => NoEndpoints,
        (b"sC" | b"sQ", _) => ConnectTimeout,
        ([b'S', _], _) => BackendReset,
        ([b's', _], _) => BackendTimeout,
        ([b'c', _], _) => ClientTimeout,
        (b"PH", 502) => BadResponse,
        ([b'K', _], _) => ShuttingDown,
        (_, 403) => Blocked,
        (_, 404) => NoRoute,
        (_, 405) => MethodNotAllowed,
        (_, 413) => BodyTooLarge,
        (_, 414) => UriTooLong,
        (_, 400..500) => BadRequest,
        (_, 503) if backend == backends::HEALTH => ShuttingDown,
        (_, 503) => RouteClosed,
        _ => Internal,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_that_was_cut_short_keeps_its_first_fields() {
        let line = "request\r1000\r10.0.0.1\r502\r90\r40\r7\r-1\r-1\r-1\r2\rSC\r-\r10.1.0.1\r80\r-\r0\r-\r-\r0|shop_web_http|-||shop/site|a.test|/\ra.test";
        let record = Record::parse(line).unwrap();
        assert_eq!(
            (record.route.namespace, record.route.name, record.route.service),
            ("shop", "site", "web")
        );
        assert_eq!((record.status, record.connect_ms, record.user_agent), (Some(502), None, ""));
        assert_eq!(record.error, Some(ProxyError::ConnectionRefused));
    }

    #[test]
    fn other_messages_are_no_records() {
        assert_eq!(Record::parse("Proxy ingress stopped (cumulated conns: FE: 1, BE: 0)."), None);
    }

    #[test]
    fn an_applications_own_error_is_not_the_proxys() {
        assert_eq!(error("--", Some(503), "a_b_80", true), None);
        assert_eq!(error("LR", Some(308), "a_b_80", false), None);
        assert_eq!(error("SC", Some(503), "a_b_80", false), Some(ProxyError::NoEndpoints));
        assert_eq!(error("sH", Some(504), "a_b_80", true), Some(ProxyError::BackendTimeout));
    }
}
