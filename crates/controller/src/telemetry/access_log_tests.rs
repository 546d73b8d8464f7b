use hawser_haproxy::{ProxyError, Record, RouteValue};
use hawser_model::settings::AccessLog;
use hawser_nginx::log_format;
use serde_json::{Value, json};

use super::access_log::Formatter;

/// A request that a pod answered, at 2023-11-14 22:13:20.042 UTC.
fn record() -> Record<'static> {
    let mut record = Record::parse("request\r").unwrap();
    record.unix_ms = 1_700_000_000_042;
    record.client = "192.0.2.7";
    record.status = Some(200);
    record.bytes_sent = 512;
    record.bytes_received = 80;
    record.total_ms = 1034;
    record.connect_ms = Some(1);
    record.header_ms = Some(20);
    record.body_ms = Some(3);
    record.server = Some(("10.1.0.5", 8080));
    record.tls = true;
    record.route = RouteValue {
        namespace: "shop",
        name: "site",
        service: "web",
        port: "80",
        path: "/cart",
        ..RouteValue::default()
    };
    record.host = "shop.test";
    record.protocol = "HTTP/1.1";
    record.method = "GET";
    record.target = "/cart?item=1";
    record.request_id = "abc123";
    record.user_agent = "curl/8 (linux)";
    record.error = None;
    record
}

fn line(prefers_json: bool, log: &AccessLog, record: &Record) -> String {
    let mut out = String::new();
    Formatter::new(prefers_json).write(&mut out, log, record);
    assert_eq!(out.pop(), Some('\n'));
    out
}

fn custom(format: &str, record: &Record) -> String {
    line(false, &log_format::parse(format).unwrap(), record)
}

#[test]
fn the_default_line_starts_as_ingress_nginxs_does() {
    let expected = concat!(
        r#"192.0.2.7 - - [14/Nov/2023:22:13:20 +0000] "GET /cart?item=1 HTTP/1.1" 200 512 "-" "#,
        r#""curl/8 (linux)" 80 1.034 [shop-web-80] [] 10.1.0.5:8080 512 0.024 200 abc123 "#,
        "host=shop.test namespace=shop ingress=site service=web retries=0 reason=-",
    );
    assert_eq!(line(false, &AccessLog::default(), &record()), expected);
}

#[test]
fn the_json_line_has_its_documented_fields_whether_the_flag_or_the_config_map_asks() {
    let expected = json!({
        "time": "2023-11-14T22:13:20+00:00", "client": "192.0.2.7", "scheme": "https",
        "host": "shop.test", "method": "GET", "target": "/cart?item=1", "protocol": "HTTP/1.1",
        "status": 200, "bytes_received": 80, "bytes_sent": 512, "seconds": 1.034,
        "namespace": "shop", "ingress": "site", "service": "web", "port": "80", "canary": "",
        "pod_address": "10.1.0.5:8080", "connect_seconds": "0.001", "header_seconds": "0.020",
        "backend_seconds": "0.024", "retries": 0, "reason": "", "request_id": "abc123",
        "user_agent": "curl/8 (linux)", "referer": "",
    });
    for (by_flag, by_config_map) in [(true, false), (false, true)] {
        let log = AccessLog { json: by_config_map, ..AccessLog::default() };
        let line = line(by_flag, &log, &record());
        assert_eq!(serde_json::from_str::<Value>(&line).unwrap(), expected);
    }
}

#[test]
fn a_clients_text_cannot_end_its_field_or_its_line() {
    let mut record = record();
    record.user_agent = "a \"b\"\\\n\u{7f}é";
    assert_eq!(custom("\"$http_user_agent\"", &record), r#""a \x22b\x22\x5C\x0A\x7F\xC3\xA9""#);
    assert_eq!(
        custom("\"$host\" $http_user_agent", &record),
        r#""shop.test" a\x20\x22b\x22\x5C\x0A\x7F\xC3\xA9"#
    );
    let json = line(true, &AccessLog::default(), &record);
    assert!(!json.contains('\n'));
    assert_eq!(serde_json::from_str::<Value>(&json).unwrap()["user_agent"], record.user_agent);
}

#[test]
fn a_request_that_reached_no_pod_has_dashes_and_a_reason() {
    let mut record = record();
    record.status = Some(503);
    record.error = Some(ProxyError::NoEndpoints);
    (record.server, record.connect_ms, record.header_ms) = (None, None, None);
    let format = "$status $upstream_addr $upstream_status $upstream_response_time $hawser_reason";
    assert_eq!(custom(format, &record), "503 - - - no_endpoints");
}

#[test]
fn a_client_that_left_is_logged_as_499() {
    let mut record = record();
    record.status = None;
    assert_eq!(custom("$status", &record), "499");
}

#[test]
fn an_ipv6_pod_is_in_brackets_and_a_canary_is_named() {
    let mut record = record();
    record.server = Some(("2001:db8::5", 8080));
    record.canary = Some(("next", "http"));
    let format = "$upstream_addr $proxy_alternative_upstream_name";
    assert_eq!(custom(format, &record), "[2001:db8::5]:8080 shop-next-http");
}

#[test]
fn a_custom_format_outranks_the_json_flag_and_keeps_its_shape() {
    let log = log_format::parse("$msec $uri $args $location_path $unheard_of $http_x_absent");
    assert_eq!(line(true, &log.unwrap(), &record()), "1700000000.042 /cart item=1 /cart - -");
}

#[test]
fn the_time_follows_each_record() {
    let log = log_format::parse("$time_iso8601").unwrap();
    let (mut formatter, mut record, mut out) = (Formatter::new(false), record(), String::new());
    formatter.write(&mut out, &log, &record);
    record.unix_ms += 1000;
    formatter.write(&mut out, &log, &record);
    assert_eq!(out, "2023-11-14T22:13:20+00:00\n2023-11-14T22:13:21+00:00\n");
}

#[test]
fn a_route_of_gateway_api_is_named_with_its_kind_and_gateway_and_never_as_an_ingress() {
    let format = "$ingress_name $hawser_route_kind $hawser_route $hawser_gateway";
    let mut record = record();
    assert_eq!(custom(format, &record), "site Ingress site -");
    (record.route.kind, record.route.gateway) = ("HTTPRoute", "edge/front");
    assert_eq!(custom(format, &record), "- HTTPRoute site edge/front");

    let text = line(false, &AccessLog::default(), &record);
    let end =
        "ingress=- service=web retries=0 reason=- kind=HTTPRoute route=site gateway=edge/front";
    assert!(text.ends_with(end), "{text}");
    let json: Value = serde_json::from_str(&line(true, &AccessLog::default(), &record)).unwrap();
    let named = ["ingress", "kind", "route", "gateway"].map(|field| json[field].as_str().unwrap());
    assert_eq!(named, ["", "HTTPRoute", "site", "edge/front"]);
}

#[test]
fn the_traces_variables_are_unset_unless_the_request_is_traced() {
    let format = "$opentelemetry_trace_id $opentelemetry_span_id $opentelemetry_sampled \
        $opentelemetry_context_traceparent";
    let traced = Record::parse("trace\r00-abc-def-02\r-\r-\r1\r2\r-\rrequest\r").unwrap();
    assert_eq!(custom(format, &traced), "abc def 0 00-abc-def-02");
    let untraced = Record::parse("trace\r-\r-\r-\r-\r2\r-\rrequest\r").unwrap();
    assert_eq!(custom(format, &untraced), "- - - -");
}
