//! The values of the settings for tracing.

use std::net::Ipv6Addr;

use super::scalars::only;

const MAX_SPANS: u32 = 100_000;

/// Returns the host as it stands in a URL.
pub fn collector_host(raw: &str) -> Result<String, String> {
    let host = raw.strip_prefix("http://").unwrap_or(raw);
    if let Ok(address) = host.trim_matches(['[', ']']).parse::<Ipv6Addr>() {
        return Ok(format!("[{address}]"));
    }
    only(host, "-_.", 254).map(|host| host.to_string()).map_err(|_| {
        "write a DNS name or an address that takes OTLP over gRPC without TLS, and put its port in otlp-collector-port".to_owned()
    })
}

pub fn port(raw: &str) -> Result<u16, String> {
    let port = raw.parse().ok().filter(|port| *port > 0);
    port.ok_or("write a port from 1 to 65535, such as 4317".to_owned())
}

/// Returns parts per billion.
pub fn ratio(raw: &str) -> Result<u32, String> {
    let ratio = raw.parse::<f64>().ok().filter(|ratio| (0.0..=1.0).contains(ratio));
    let parts = ratio.map(|ratio| (ratio * 1e9).round() as u32);
    parts.ok_or("write a number from 0 to 1, such as 0.01".to_owned())
}

pub fn span_count(raw: &str) -> Result<usize, String> {
    let count = raw.parse().ok().filter(|count| (1..=MAX_SPANS).contains(count));
    count.map(|count| count as usize).ok_or(format!("write a whole number from 1 to {MAX_SPANS}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_collector_is_a_name_or_an_address_and_nothing_more() {
        for (raw, wanted) in [
            ("otel.monitoring.svc", Some("otel.monitoring.svc")),
            ("http://otel.monitoring.svc.", Some("otel.monitoring.svc.")),
            ("10.0.0.7", Some("10.0.0.7")),
            ("fd00::7", Some("[fd00::7]")),
            ("[fd00::7]", Some("[fd00::7]")),
            ("otel:4317", None),
            ("https://otel", None),
            ("otel/v1/traces", None),
            ("$HOST_IP", None),
        ] {
            assert_eq!(collector_host(raw).ok().as_deref(), wanted, "{raw}");
        }
    }

    #[test]
    fn a_ratio_lies_between_none_and_all() {
        for (raw, wanted) in [
            ("0", Some(0)),
            ("1.0", Some(1_000_000_000)),
            ("0.01", Some(10_000_000)),
            ("1e-05", Some(10_000)),
            ("10", None),
            ("-0.1", None),
            ("NaN", None),
            ("5%", None),
        ] {
            assert_eq!(ratio(raw).ok(), wanted, "{raw}");
        }
    }
}
