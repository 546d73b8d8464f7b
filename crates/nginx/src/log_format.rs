//! The ConfigMap's `log-format-upstream`, which writes the access log's line in nginx's variables.

use hawser_model::settings::{AccessLog, LogDetail, LogField, LogPiece, PlainName};
use hawser_model::{HeaderName, HeaderValue};

use crate::quoted;
use crate::values::variables::{Token, tokens};

/// HAProxy copies each of these headers into every request's log line, which has a fixed size.
const MAX_HEADERS: usize = 16;
const MAX_DETAILS: usize = 32;
/// A route's name for its spans goes into that line too.
const MAX_SPAN_NAME_BYTES: usize = 128;

pub fn parse(raw: &str) -> Result<AccessLog, String> {
    Ok(pieces(&one_line(raw)))
}

/// A long format may be written on several lines.
pub fn one_line(raw: &str) -> String {
    Vec::from_iter(raw.lines().map(str::trim)).join(" ")
}

/// A variable that is not known prints as unset, so the line keeps its shape.
pub fn pieces(line: &str) -> AccessLog {
    let mut log = AccessLog::default();
    let mut piece = |token| match token {
        Token::Literal(text) => LogPiece::Literal(text.into()),
        Token::Name(name)
            if let Some(detail) = detail(name).filter(|_| log.details.len() < MAX_DETAILS) =>
        {
            log.details.push(detail);
            LogPiece::Detail(log.details.len() - 1)
        }
        Token::Name(name) => match (field(name), header(name)) {
            (None, Some(header)) if log.headers.len() < MAX_HEADERS => {
                log.headers.push(header);
                LogPiece::Header(log.headers.len() - 1)
            }
            (field, _) => LogPiece::Field(field.unwrap_or(LogField::Nothing)),
        },
    };
    let format = Some(tokens(line).into_iter().map(&mut piece).collect());
    AccessLog { format, ..log }
}

pub fn unknown_variables(raw: &str) -> Vec<&str> {
    let names = tokens(raw)
        .into_iter()
        .filter_map(|token| if let Token::Name(name) = token { Some(name) } else { None });
    let is_known = |name| field(name).is_some() || header(name).is_some() || detail(name).is_some();
    names.filter(|name| !is_known(*name)).collect()
}

/// A span's name takes the variables that every request's record has, so that none needs a reload.
pub fn span_name(raw: &str) -> Result<HeaderValue, String> {
    for token in tokens(raw) {
        if let Token::Name(name) = token
            && field(name).is_none()
        {
            return Err(format!(
                "a span's name cannot hold the variable {}; use $request_method, $host, $location_path, $service_name or another that the manual lists",
                quoted(name)
            ));
        }
    }
    let name = raw.parse().ok().filter(|_| raw.len() <= MAX_SPAN_NAME_BYTES);
    name.ok_or(format!("write one line of at most {MAX_SPAN_NAME_BYTES} bytes"))
}

fn header(name: &str) -> Option<HeaderName> {
    let name = match name {
        "proxy_add_x_forwarded_for" | "full_x_forwarded_for" => "x_forwarded_for",
        "content_length" | "content_type" => name,
        _ => name.strip_prefix("http_")?,
    };
    name.replace('_', "-").parse().ok()
}

fn detail(name: &str) -> Option<LogDetail> {
    use LogDetail::*;
    let named = |prefix| PlainName::new(name.strip_prefix(prefix)?);
    let header = |prefix| PlainName::new(&name.strip_prefix(prefix)?.replace('_', "-"));
    Some(match name {
        "server_addr" => ServerAddress,
        "server_port" => ServerPort,
        "remote_port" | "realip_remote_port" => ClientPort,
        "realip_remote_addr" => PeerAddress,
        "proxy_protocol_port" => ProxyProtocolPort,
        "proxy_protocol_server_addr" => ProxyProtocolServerAddress,
        "proxy_protocol_server_port" => ProxyProtocolServerPort,
        "connection" => Connection,
        "connection_requests" => ConnectionRequests,
        "remote_user" => User,
        "hostname" => Hostname,
        "pid" => ProcessId,
        "ssl_protocol" => TlsVersion,
        "ssl_cipher" => TlsCipher,
        "ssl_server_name" => TlsServerName,
        "ssl_session_reused" => TlsSessionReused,
        "ssl_client_s_dn" => ClientSubject,
        "ssl_client_i_dn" => ClientIssuer,
        "ssl_client_serial" => ClientSerial,
        "ssl_client_fingerprint" => ClientFingerprint,
        "ssl_client_verify" => ClientVerdict,
        _ => (named("arg_").map(Argument))
            .or_else(|| named("cookie_").map(Cookie))
            .or_else(|| header("upstream_http_").map(PodHeader))
            .or_else(|| header("sent_http_").map(SentHeader))?,
    })
}

fn field(name: &str) -> Option<LogField> {
    use LogField::*;
    Some(match name {
        // Hawser caches nothing, and nginx leaves this unset where it does not cache.
        "upstream_cache_status" => Nothing,
        "remote_addr" | "the_real_ip" | "proxy_protocol_addr" => Client,
        "time_local" => LocalTime,
        "time_iso8601" => IsoTime,
        "msec" => UnixTime,
        "request" => RequestLine,
        "request_method" => Method,
        "request_uri" => Target,
        "uri" | "document_uri" => Path,
        "is_args" => QueryMark,
        "https" => Https,
        "args" | "query_string" => Query,
        "server_protocol" => Protocol,
        "scheme" => Scheme,
        "host" | "server_name" | "best_http_host" => Host,
        "req_id" | "request_id" | "http_x_request_id" => RequestId,
        "http_user_agent" => UserAgent,
        "http_referer" => Referer,
        "status" => Status,
        "bytes_sent" | "body_bytes_sent" => BytesSent,
        "request_length" => BytesReceived,
        "request_time" => Seconds,
        "namespace" => Namespace,
        "ingress_name" => Ingress,
        "service_name" => Service,
        "service_port" => Port,
        "location_path" => RoutePath,
        "proxy_upstream_name" => Backend,
        "proxy_alternative_upstream_name" => Canary,
        "upstream_addr" => Server,
        "upstream_response_length" | "upstream_bytes_received" => BackendBytes,
        "upstream_status" => BackendStatus,
        "upstream_connect_time" => ConnectSeconds,
        "upstream_header_time" => HeaderSeconds,
        "upstream_response_time" => BackendSeconds,
        "hawser_retries" => Retries,
        "hawser_reason" => Reason,
        "hawser_route_kind" => RouteKind,
        "hawser_route" => RouteName,
        "hawser_gateway" => Gateway,
        "opentelemetry_trace_id" | "otel_trace_id" => TraceId,
        "opentelemetry_span_id" | "otel_span_id" => SpanId,
        "opentelemetry_context_traceparent" => Traceparent,
        "opentelemetry_sampled" => Sampled,
        _ => return None,
    })
}
