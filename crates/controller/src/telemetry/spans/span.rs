//! A request's record as a server span, by OpenTelemetry's semantic conventions for HTTP.

use hawser_haproxy::{Record, Trace};
use hawser_model::HeaderValue;
use hawser_model::tracing::SpanExport;
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::tonic::common::v1::any_value::Value;
use opentelemetry_proto::tonic::common::v1::{AnyValue, InstrumentationScope, KeyValue};
use opentelemetry_proto::tonic::resource::v1::Resource;
use opentelemetry_proto::tonic::trace::v1::span::SpanKind;
use opentelemetry_proto::tonic::trace::v1::status::StatusCode;
use opentelemetry_proto::tonic::trace::v1::{ResourceSpans, ScopeSpans, Span, SpanFlags, Status};

use crate::telemetry::access_log;

/// A client can make up any method, so the conventions let only these into names.
const KNOWN_METHODS: [&str; 10] =
    ["CONNECT", "DELETE", "GET", "HEAD", "OPTIONS", "PATCH", "POST", "PUT", "QUERY", "TRACE"];
/// The parameters that sign a URL, whose values the conventions leave out.
const SIGNING_PARAMETERS: [&str; 7] = [
    "AWSAccessKeyId",
    "Signature",
    "sig",
    "X-Amz-Credential",
    "X-Amz-Security-Token",
    "X-Amz-Signature",
    "X-Goog-Signature",
];
/// A name's variables can repeat what a client sent, and collectors limit a batch's size.
const MAX_NAME_CHARS: usize = 256;

pub fn batch<'a>(
    records: impl Iterator<Item = Record<'a>>,
    settings: &SpanExport,
) -> ExportTraceServiceRequest {
    let version = env!("CARGO_PKG_VERSION");
    let mut attributes = Attributes::default();
    attributes.text("service.name", &settings.service_name);
    attributes.text("service.version", version);
    attributes.text("host.name", &rustix::system::uname().nodename().to_string_lossy());
    let resource = Some(Resource { attributes: attributes.0, ..Resource::default() });
    let scope = Some(InstrumentationScope {
        name: "hawser".to_owned(),
        version: version.to_owned(),
        ..InstrumentationScope::default()
    });
    let spans =
        records.filter_map(|record| Some(span(&record, &record.trace?, settings))).collect();
    let scope_spans = vec![ScopeSpans { scope, spans, ..ScopeSpans::default() }];
    let resource_spans = vec![ResourceSpans { resource, scope_spans, ..ResourceSpans::default() }];
    ExportTraceServiceRequest { resource_spans }
}

fn span(record: &Record, trace: &Trace, settings: &SpanExport) -> Span {
    let parent = u64::from_str_radix(trace.parent_id, 16).ok();
    let is_remote = parent.map_or(0, |_| SpanFlags::ContextIsRemoteMask as u32);
    let error = error_type(record);
    let mut attributes = Attributes::default();
    attributes.of_request(record);
    attributes.of_route(record);
    attributes.text("error.type", error.as_deref().unwrap_or_default());
    Span {
        trace_id: u128::from_str_radix(trace.trace_id, 16).unwrap_or_default().to_be_bytes().into(),
        span_id: u64::from_str_radix(trace.span_id, 16).unwrap_or_default().to_be_bytes().into(),
        parent_span_id: parent.map(|id| id.to_be_bytes().into()).unwrap_or_default(),
        trace_state: trace.state.to_owned(),
        flags: u32::from(trace.flags) | SpanFlags::ContextHasIsRemoteMask as u32 | is_remote,
        name: name(record, trace, settings),
        kind: SpanKind::Server.into(),
        start_time_unix_nano: trace.start_unix_us.saturating_mul(1000),
        // The clock may have been set back meanwhile.
        end_time_unix_nano: trace.end_unix_us.max(trace.start_unix_us).saturating_mul(1000),
        attributes: attributes.0,
        status: error.map(|_| Status { code: StatusCode::Error.into(), ..Status::default() }),
        ..Span::default()
    }
}

fn name(record: &Record, trace: &Trace, settings: &SpanExport) -> String {
    let own = trace.span_name();
    let format = own.as_deref().or(settings.span_name.as_ref().map(HeaderValue::as_str));
    let written = format.map(|format| access_log::span_name(format, record)).unwrap_or_default();
    if !written.trim().is_empty() {
        return written.trim().chars().take(MAX_NAME_CHARS).collect();
    }
    let method = if KNOWN_METHODS.contains(&record.method) { record.method } else { "HTTP" };
    format!("{method} {}", route_path(record)).trim_end().to_owned()
}

/// Empty for a request that no object's rule took.
fn route_path<'a>(record: &Record<'a>) -> &'a str {
    if record.route.name.is_empty() { "" } else { record.route.path }
}

/// A server's span fails with a 5xx, or with a response that broke off. A 4xx is the client's fault.
fn error_type(record: &Record) -> Option<String> {
    match (record.status?, record.error) {
        (400..500, _) | (..400, None) => None,
        (_, Some(error)) => Some(error.label().to_owned()),
        (status, None) => Some(status.to_string()),
    }
}

fn without_signatures(query: &str) -> String {
    let parameters = query.split('&').map(|parameter| match parameter.split_once('=') {
        Some((name, _)) if SIGNING_PARAMETERS.contains(&name) => format!("{name}=REDACTED"),
        _ => parameter.to_owned(),
    });
    Vec::from_iter(parameters).join("&")
}

/// What is empty or unknown is left out.
#[derive(Default)]
struct Attributes(Vec<KeyValue>);

impl Attributes {
    fn of_request(&mut self, record: &Record) {
        let is_known = KNOWN_METHODS.contains(&record.method);
        self.text("http.request.method", if is_known { record.method } else { "_OTHER" });
        self.text("http.request.method_original", if is_known { "" } else { record.method });
        let (path, query) = record.target.split_once('?').unwrap_or((record.target, ""));
        self.text("url.scheme", if record.tls { "https" } else { "http" });
        self.text("url.path", path);
        self.text("url.query", &without_signatures(query));
        self.text("server.address", record.host);
        self.text("client.address", record.client);
        let version = match record.protocol.trim_start_matches("HTTP/") {
            "2.0" => "2",
            "3.0" => "3",
            other => other,
        };
        self.text("network.protocol.version", version);
        self.text("user_agent.original", record.user_agent);
        self.number("http.response.status_code", record.status.map(u64::from));
        self.number("http.request.size", Some(record.bytes_received));
        self.number("http.response.size", Some(record.bytes_sent));
        self.text("hawser.request_id", record.request_id);
    }

    fn of_route(&mut self, record: &Record) {
        let route = &record.route;
        let is_ingress = route.kind.is_empty() && !route.name.is_empty();
        let (service, port) = record.canary.unwrap_or((route.service, route.port));
        self.text("http.route", route_path(record));
        self.text("hawser.route.kind", if is_ingress { "Ingress" } else { route.kind });
        self.text("hawser.route.namespace", route.namespace);
        self.text("hawser.route.name", route.name);
        self.text("hawser.gateway", route.gateway);
        self.text("hawser.backend.service", service);
        self.text("hawser.backend.port", port);
        self.text("hawser.backend.address", record.server.map_or("", |(address, _)| address));
        self.number("hawser.retries", Some(record.retries.into()).filter(|count| *count > 0));
        self.text("hawser.reason", record.error.map_or("", |error| error.label()));
    }

    fn text(&mut self, key: &str, text: &str) {
        if !text.is_empty() {
            self.add(key, Value::StringValue(text.to_owned()));
        }
    }

    fn number(&mut self, key: &str, number: Option<u64>) {
        if let Some(number) = number.and_then(|number| number.try_into().ok()) {
            self.add(key, Value::IntValue(number));
        }
    }

    fn add(&mut self, key: &str, value: Value) {
        let value = Some(AnyValue { value: Some(value) });
        self.0.push(KeyValue { key: key.to_owned(), value, ..KeyValue::default() });
    }
}

#[cfg(test)]
mod tests {
    use hawser_haproxy::ProxyError::{BackendReset, NoEndpoints, SourceRange};

    use super::*;

    #[test]
    fn only_a_fault_of_the_proxy_or_the_pod_fails_a_span() {
        for (status, error, wanted) in [
            (Some(200), None, None),
            (Some(404), None, None),
            (Some(403), Some(SourceRange), None),
            (None, None, None),
            (Some(500), None, Some("500")),
            (Some(503), Some(NoEndpoints), Some("no_endpoints")),
            (Some(200), Some(BackendReset), Some("backend_reset")),
        ] {
            let mut record = Record::parse("request\r").unwrap();
            (record.status, record.error) = (status, error);
            assert_eq!(error_type(&record).as_deref(), wanted, "{status:?} {error:?}");
        }
    }
}
