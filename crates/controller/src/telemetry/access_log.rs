//! Formats the access log's line for each request.

use std::fmt::Write;

use hawser_haproxy::Record;
use hawser_model::settings::{AccessLog, LogField, LogPiece};
use hawser_nginx::log_format;

/// nginx's status for a request whose client left before any answer.
pub const CLIENT_CLOSED_REQUEST: u16 = 499;

/// ingress-nginx's default line, so that its parsers go on working, and then what it lacks.
const TEXT: &str = r#"$remote_addr - - [$time_local] "$request" $status $body_bytes_sent "$http_referer"
    "$http_user_agent" $request_length $request_time [$proxy_upstream_name] [$proxy_alternative_upstream_name] $upstream_addr
    $upstream_response_length $upstream_response_time $upstream_status $req_id host=$host namespace=$namespace
    ingress=$ingress_name service=$service_name retries=$hawser_retries reason=$hawser_reason"#;
const JSON: &str = r#"{"time":"$time_iso8601", "client":"$remote_addr", "scheme":"$scheme", "host":"$host",
    "method":"$request_method", "target":"$request_uri", "protocol":"$server_protocol", "status":$status,
    "bytes_received":$request_length, "bytes_sent":$bytes_sent, "seconds":$request_time, "namespace":"$namespace",
    "ingress":"$ingress_name", "service":"$service_name", "port":"$service_port", "canary":"$proxy_alternative_upstream_name",
    "pod_address":"$upstream_addr", "connect_seconds":"$upstream_connect_time", "header_seconds":"$upstream_header_time",
    "backend_seconds":"$upstream_response_time", "retries":$hawser_retries, "reason":"$hawser_reason", "request_id":"$req_id",
    "user_agent":"$http_user_agent", "referer":"$http_referer""#;
/// What the lines gain for a route of Gateway API. An Ingress's keep their released shape.
const GATEWAY_TEXT: &str = " kind=$hawser_route_kind route=$hawser_route gateway=$hawser_gateway";
const GATEWAY_JSON: &str =
    r#", "kind":"$hawser_route_kind", "route":"$hawser_route", "gateway":"$hawser_gateway""#;
/// What they gain for a request that is traced.
const TRACE_TEXT: &str = " trace_id=$opentelemetry_trace_id";
const TRACE_JSON: &str = r#", "trace_id":"$opentelemetry_trace_id""#;

pub struct Formatter {
    text: BuiltIn,
    json: BuiltIn,
    prefers_json: bool,
    clock: Clock,
}

/// The parts of a built-in line.
struct BuiltIn {
    start: Vec<LogPiece>,
    gateway: Vec<LogPiece>,
    trace: Vec<LogPiece>,
    end: Vec<LogPiece>,
}

/// The last second that was formatted, which thousands of lines may share.
#[derive(Default)]
struct Clock {
    second: i64,
    local: String,
    iso: String,
}

/// How a client's text is kept from ending its field.
#[derive(Clone, Copy, PartialEq)]
enum Escape {
    /// Outside quotes a space would end the field, so spaces are escaped too.
    Word,
    Quoted,
    Json,
    Nothing,
}

fn pieces(format: &str) -> Vec<LogPiece> {
    log_format::pieces(format).format.unwrap_or_default()
}

impl BuiltIn {
    fn new(formats: [&str; 4]) -> Self {
        let [start, gateway, trace, end] = formats.map(pieces);
        Self { start, gateway, trace, end }
    }

    fn parts_for(&self, record: &Record) -> [&[LogPiece]; 4] {
        [
            &self.start,
            if record.route.gateway.is_empty() { &[] } else { &self.gateway },
            if record.trace.is_none() { &[] } else { &self.trace },
            &self.end,
        ]
    }
}

impl Formatter {
    pub fn new(prefers_json: bool) -> Self {
        Self {
            text: BuiltIn::new([&log_format::one_line(TEXT), GATEWAY_TEXT, TRACE_TEXT, ""]),
            json: BuiltIn::new([&log_format::one_line(JSON), GATEWAY_JSON, TRACE_JSON, "}"]),
            prefers_json,
            clock: Clock::default(),
        }
    }

    pub fn write(&mut self, out: &mut String, log: &AccessLog, record: &Record) {
        let is_json = log.json || (self.prefers_json && log.format.is_none());
        self.clock.set(record.unix_ms / 1000);
        let mut line = Line { out, escape: if is_json { Escape::Json } else { Escape::Word } };
        let parts = match &log.format {
            Some(format) => [format.as_slice(), &[], &[], &[]],
            None if is_json => self.json.parts_for(record),
            None => self.text.parts_for(record),
        };
        for piece in parts.into_iter().flatten() {
            match piece {
                LogPiece::Literal(text) => line.literal(text),
                LogPiece::Header(at) => line.text(record.saved(*at)),
                LogPiece::Detail(at) => line.text(record.saved(log.headers.len() + at)),
                LogPiece::Field(field) => line.field(*field, record, &self.clock),
            }
        }
        out.push('\n');
    }
}

/// Fills in the variables of a span's name. Nothing is escaped, as the name is a value by itself.
pub fn span_name(format: &str, record: &Record) -> String {
    let (mut name, mut clock) = (String::new(), Clock::default());
    clock.set(record.unix_ms / 1000);
    let mut line = Line { out: &mut name, escape: Escape::Nothing };
    for piece in pieces(format) {
        match piece {
            LogPiece::Literal(text) => line.literal(&text),
            LogPiece::Field(field) => line.field(field, record, &clock),
            // The name's check lets neither in.
            LogPiece::Header(_) | LogPiece::Detail(_) => {}
        }
    }
    name
}

impl Clock {
    fn set(&mut self, second: i64) {
        if second != self.second {
            let time = jiff::Timestamp::from_second(second).unwrap_or_default();
            let [local, iso] = ["%d/%b/%Y:%H:%M:%S +0000", "%Y-%m-%dT%H:%M:%S+00:00"]
                .map(|format| time.strftime(format).to_string());
            *self = Self { second, local, iso };
        }
    }
}

struct Line<'a> {
    out: &'a mut String,
    escape: Escape,
}

impl Line<'_> {
    /// Copies the format's own text, and follows whether that opens or closes quotes.
    fn literal(&mut self, text: &str) {
        self.out.push_str(text);
        let toggles_quotes = text.bytes().filter(|byte| *byte == b'"').count() % 2 == 1;
        self.escape = match self.escape {
            Escape::Word if toggles_quotes => Escape::Quoted,
            Escape::Quoted if toggles_quotes => Escape::Word,
            unchanged => unchanged,
        };
    }

    fn field(&mut self, field: LogField, record: &Record, clock: &Clock) {
        use LogField::*;
        let (route, status) =
            (&record.route, u64::from(record.status.unwrap_or(CLIENT_CLOSED_REQUEST)));
        let (path, query) = record.target.split_once('?').unwrap_or((record.target, ""));
        match field {
            Nothing => self.text(""),
            Client => self.text(record.client),
            LocalTime => self.out.push_str(&clock.local),
            IsoTime => self.out.push_str(&clock.iso),
            UnixTime => self.seconds(u64::try_from(record.unix_ms).ok()),
            RequestLine => {
                for (before, part) in
                    [("", record.method), (" ", record.target), (" ", record.protocol)]
                {
                    self.out.push_str(before);
                    self.text(part);
                }
            }
            Method => self.text(record.method),
            Target => self.text(record.target),
            Path => self.text(path),
            Query => self.text(query),
            QueryMark => self.out.push_str(if query.is_empty() { "" } else { "?" }),
            Https => self.out.push_str(if record.tls { "on" } else { "" }),
            Protocol => self.text(record.protocol),
            Scheme => self.text(if record.tls { "https" } else { "http" }),
            Host => self.text(record.host),
            RequestId => self.text(record.request_id),
            UserAgent => self.text(record.user_agent),
            Referer => self.text(record.referer),
            Status => self.number(Some(status)),
            BytesSent => self.number(Some(record.bytes_sent)),
            BytesReceived => self.number(Some(record.bytes_received)),
            Seconds => self.seconds(Some(record.total_ms)),
            Namespace => self.text(route.namespace),
            Ingress => self.text(if route.gateway.is_empty() { route.name } else { "" }),
            RouteKind if route.kind.is_empty() && !route.name.is_empty() => self.text("Ingress"),
            RouteKind => self.text(route.kind),
            RouteName => self.text(route.name),
            Gateway => self.text(route.gateway),
            Service => self.text(route.service),
            Port => self.text(route.port),
            RoutePath => self.text(route.path),
            Backend if !route.service.is_empty() => {
                self.out.extend([route.namespace, "-", route.service, "-", route.port])
            }
            Canary if let Some((service, port)) = record.canary => {
                self.out.extend([route.namespace, "-", service, "-", port])
            }
            Backend | Canary => {}
            Server => match record.server {
                Some((ip, port)) => {
                    self.out.extend(if ip.contains(':') { ["[", ip, "]:"] } else { ["", ip, ":"] });
                    self.number(Some(port.into()));
                }
                None => self.text(""),
            },
            BackendBytes => self.number(record.header_ms.map(|_| record.bytes_sent)),
            BackendStatus => self.number(record.header_ms.map(|_| status)),
            ConnectSeconds => self.seconds(record.connect_ms),
            HeaderSeconds => self.seconds(record.header_ms),
            BackendSeconds => self.seconds(record.backend_ms()),
            Retries => self.number(Some(record.retries.into())),
            Reason => self.text(record.error.map_or("", |error| error.label())),
            TraceId => self.text(record.trace.map_or("", |trace| trace.trace_id)),
            SpanId => self.text(record.trace.map_or("", |trace| trace.span_id)),
            Traceparent => self.text(record.trace.map_or("", |trace| trace.traceparent)),
            Sampled => self.number(record.trace.map(|trace| trace.is_sampled().into())),
        }
    }

    fn number(&mut self, number: Option<u64>) {
        match number {
            Some(number) => drop(write!(self.out, "{number}")),
            None => self.text(""),
        }
    }

    fn seconds(&mut self, milliseconds: Option<u64>) {
        match milliseconds {
            Some(all) => drop(write!(self.out, "{}.{:03}", all / 1000, all % 1000)),
            None => self.text(""),
        }
    }

    /// Escapes as nginx does: `\xNN` for an unsafe byte and `-` for an empty value, or else by
    /// JSON's rules.
    fn text(&mut self, text: &str) {
        let lowest = if self.escape == Escape::Word { b'!' } else { b' ' };
        let is_plain = |byte: u8| (lowest..=b'~').contains(&byte) && byte != b'"' && byte != b'\\';
        if self.escape == Escape::Nothing {
            self.out.push_str(text);
        } else if text.bytes().all(is_plain) {
            self.out.push_str(if text.is_empty() && self.escape != Escape::Json {
                "-"
            } else {
                text
            });
        } else if self.escape == Escape::Json {
            let quoted = serde_json::to_string(text).unwrap_or_default();
            // The format has the quotes around the value.
            self.out.push_str(quoted.get(1..quoted.len().saturating_sub(1)).unwrap_or_default());
        } else {
            for byte in text.bytes() {
                let _ = if is_plain(byte) {
                    self.out.write_char(byte.into())
                } else {
                    write!(self.out, "\\x{byte:02X}")
                };
            }
        }
    }
}
