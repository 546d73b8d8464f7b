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
    "user_agent":"$http_user_agent", "referer":"$http_referer"}"#;
/// What the lines gain for a route of Gateway API. An Ingress's keep their released shape.
const GATEWAY_TEXT: &str = " kind=$hawser_route_kind route=$hawser_route gateway=$hawser_gateway";
const GATEWAY_JSON: &str =
    r#", "kind":"$hawser_route_kind", "route":"$hawser_route", "gateway":"$hawser_gateway"}"#;

pub struct Formatter {
    text: Vec<LogPiece>,
    json: Vec<LogPiece>,
    gateway_text: Vec<LogPiece>,
    gateway_json: Vec<LogPiece>,
    prefers_json: bool,
    clock: Clock,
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
}

impl Formatter {
    pub fn new(prefers_json: bool) -> Self {
        let pieces = |format: &str| {
            log_format::parse(format).ok().and_then(|log| log.format).unwrap_or_default()
        };
        Self {
            text: pieces(TEXT),
            json: pieces(JSON),
            gateway_text: pieces(&[TEXT, GATEWAY_TEXT].concat()),
            gateway_json: pieces(&[JSON.trim_end_matches('}'), GATEWAY_JSON].concat()),
            prefers_json,
            clock: Clock::default(),
        }
    }

    pub fn write(&mut self, out: &mut String, log: &AccessLog, record: &Record) {
        let is_json = log.json || (self.prefers_json && log.format.is_none());
        self.clock.set(record.unix_ms / 1000);
        let mut line = Line { out, escape: if is_json { Escape::Json } else { Escape::Word } };
        let built_in = match (is_json, record.route.gateway.is_empty()) {
            (false, true) => &self.text,
            (true, true) => &self.json,
            (false, false) => &self.gateway_text,
            (true, false) => &self.gateway_json,
        };
        for piece in log.format.as_ref().unwrap_or(built_in) {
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
        if text.bytes().all(is_plain) {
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
