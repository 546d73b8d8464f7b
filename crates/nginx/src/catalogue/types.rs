//! The types of annotations and settings. Each accepts the ways in which people really write such a
//! value, and each `Err` says what to write instead.

use std::collections::BTreeSet;
use std::time::Duration;

use hawser_model::policy::{ClientVerification, CorsOrigin};
use hawser_model::script::{Status, Text};
use hawser_model::settings::{AccessLog, MediaType};
use hawser_model::{
    Balance, Case, Ciphers, HeaderName, HeaderValue, HostName, IpNet, Name, Pattern, Protocol,
    TlsVersion,
};

use crate::snippet;
use crate::values::lists::{self, Retries};
use crate::values::scalars::{self, choice, only};
use crate::values::{tracing, variables};

pub trait Type {
    type Value;
    const NAME: &str;
    fn parse(raw: &str) -> Result<Self::Value, String>;
}

const MAX_TEXT_BYTES: usize = 4096;

/// A second limit follows the name where a type takes more than `MAX_TEXT_BYTES`.
macro_rules! types {
    ($($kind:ident($name:literal $(, $limit:expr)?) -> $value:ty = $parse:expr;)*) => {$(
        pub struct $kind;

        impl Type for $kind {
            type Value = $value;
            const NAME: &str = $name;

            fn parse(raw: &str) -> Result<$value, String> {
                let limit = MAX_TEXT_BYTES $(.max($limit))?;
                if raw.len() > limit {
                    return Err(format!("it is over the limit of {} KiB; shorten it", limit >> 10));
                }
                let parse: fn(&str) -> Result<$value, String> = $parse;
                // A snippet keeps its leading lines, since its errors name line numbers.
                parse(if $name == "snippet" { raw } else { raw.trim() })
            }
        }
    )*};
}

/// The most that Kubernetes allows for all of an object's annotations.
const LONG: usize = 256 << 10;

/// How pods are spoken to. `tls` is `None` where it follows the client.
pub struct PodProtocol {
    pub protocol: Protocol,
    pub tls: Option<bool>,
}

/// The ratio is a setting of its own.
#[derive(Clone, Copy)]
pub enum SamplerKind {
    AlwaysOn,
    AlwaysOff,
    Ratio,
}

types! {
    Anything("text", LONG) -> () = |_| Ok(());
    Source("snippet", snippet::MAX_BYTES) -> String = |raw| Ok(raw.to_owned());
    HttpBlock("snippet", LONG) -> String = |raw| Ok(raw.to_owned());
    FirewallRules("text", LONG) -> () = scalars::firewall_rules;
    LogFormat("text") -> AccessLog = crate::log_format::parse;

    Bool("boolean") -> bool = scalars::boolean;
    Count("number") -> u32 = |raw| raw.parse().map_err(|_| "write a whole number, such as 10".to_owned());
    Threads("number") -> Option<u8> = scalars::threads;
    Size("size") -> u64 = scalars::size;
    Buffers("count and size") -> (u32, u32) = scalars::buffers;
    Seconds("duration") -> Duration = scalars::timeout;
    SecondsOrZero("duration") -> Duration = scalars::duration;
    RedirectStatus("status") -> Status = |raw| scalars::status(raw, "a redirect, from 300 to 308", Status::is_redirect);
    HttpsRedirectStatus("status") -> Status = |raw| scalars::status(raw, "301, 302, 307 or 308", |it| [301, 302, 307, 308].contains(&it.code()));
    ErrorStatus("status") -> Status = scalars::error_status;

    Line("text") -> HeaderValue = |raw| raw.parse().map_err(|error| format!("{error}; remove it"));
    Word("word") -> HeaderValue = |raw| only(raw, "-_.", 128);
    Attribute("text") -> HeaderValue = |raw| only(raw, "-_./~%:@+=", 1024);
    Prefix("text with variables") -> Option<Text> = |raw| (!["off", "default"].contains(&raw)).then(|| variables::without_spaces(raw)).transpose();
    FromTo("from to") -> Option<(HeaderValue, HeaderValue)> = scalars::from_to;
    Header("header") -> HeaderName = scalars::header_name;
    ServiceName("Service") -> Name = |raw| raw.parse().map_err(|_| "write the name of a Service in this namespace".to_owned());
    ServerName("host") -> HostName = scalars::server_name;
    Reference("[namespace/]name") -> (Option<Name>, Name) = scalars::reference;
    Regex("pattern") -> Pattern = |raw| Pattern::search(raw, Case::Sensitive).map_err(|error| error.to_string());
    CipherList("ciphers") -> Ciphers = |raw| Ciphers::select(raw).ok_or("it selects no cipher; name one such as ECDHE-RSA-AES128-GCM-SHA256".to_owned());

    SpanName("span name") -> HeaderValue = crate::log_format::span_name;
    CollectorHost("host") -> String = tracing::collector_host;
    CollectorPort("port") -> u16 = tracing::port;
    Ratio("ratio") -> u32 = tracing::ratio;
    SpanCount("number") -> usize = tracing::span_count;
    SamplerName("choice") -> SamplerKind = |raw| choice(raw, &[("AlwaysOn", SamplerKind::AlwaysOn), ("AlwaysOff", SamplerKind::AlwaysOff), ("TraceIdRatioBased", SamplerKind::Ratio)]);

    PlainText("text with variables") -> Text = variables::line;

    Url("URL with variables") -> Text = variables::url;
    Location("URL with variables") -> Text = variables::location;
    FixedLocation("URL") -> HeaderValue = |raw| variables::location(raw).and_then(|_| only(raw, "-_.~/:?&=%#+@,", 2048));
    Target("path or URL with variables") -> Text = variables::without_spaces;
    AbsolutePath("path with variables") -> Text = |raw| variables::location(raw).ok().filter(|_| raw.starts_with('/') && raw != "/").ok_or("write a path such as /app".to_owned());

    Networks("networks", LONG) -> Vec<IpNet> = lists::networks;
    HostNames("hosts", 16 << 10) -> Vec<HostName> = lists::host_names;
    HeaderNames("headers") -> Vec<HeaderName> = |raw| lists::items(raw).map(scalars::header_name).collect();
    HeaderCase("headers") -> Option<Vec<hawser_model::settings::PlainName>> = super::header_case::parse;
    Listing("list") -> HeaderValue = lists::listing;
    Paths("paths") -> Vec<String> = |raw| Ok(lists::items(raw).map(str::to_owned).collect());
    Origins("origins", 64 << 10) -> Option<BTreeSet<CorsOrigin>> = lists::origins;
    Matchers("list", 64 << 10) -> Vec<Pattern> = lists::matchers;
    MediaTypes("media types") -> Vec<MediaType> = lists::media_types;
    ErrorStatuses("statuses") -> Vec<Status> = |raw| lists::items(raw).map(scalars::error_status).collect();
    Lifetimes("list") -> Vec<(Option<u16>, Duration)> = lists::lifetimes;
    RetryCauses("causes") -> Retries = lists::retries;
    TlsVersions("versions") -> (TlsVersion, TlsVersion) = lists::tls_versions;

    BackendProtocol("choice") -> PodProtocol = |raw| {
        if raw.eq_ignore_ascii_case("FCGI") {
            return Err("FastCGI is not supported; put an HTTP server in the pod, and remove this".to_owned());
        }
        let (one, two) = (Protocol::Http1, Protocol::Http2);
        let all = [("HTTP", (one, Some(false))), ("HTTPS", (one, Some(true))), ("GRPC", (two, Some(false))), ("GRPCS", (two, Some(true))), ("AUTO_HTTP", (one, None))];
        choice(raw, &all).map(|(protocol, tls)| PodProtocol { protocol, tls })
    };
    Connection("choice") -> bool = |raw| choice(raw, &[("close", true), ("keep-alive", false), ("upgrade", false)]);
    LoadBalance("choice") -> Balance = |raw| choice(raw, &[("round_robin", Balance::RoundRobin), ("ewma", Balance::LeastBusy), ("least_conn", Balance::LeastBusy)]);
    AffinityKind("choice") -> bool = |raw| choice(raw, &[("cookie", true), ("none", false)]);
    CanaryAffinity("choice") -> bool = |raw| choice(raw, &[("sticky", true), ("legacy", false)]);
    SameSite("choice") -> &'static str = |raw| choice(raw, &["None", "Lax", "Strict"].map(|it| (it, it)));
    Satisfy("choice") -> bool = |raw| choice(raw, &[("all", false), ("any", true)]);
    AuthType("choice") -> () = |raw| choice(raw, &[("basic", ())]);
    SecretLayout("choice") -> bool = |raw| choice(raw, &[("auth-file", false), ("auth-map", true)]);
    Method("choice") -> &'static str = |raw| choice(raw, &["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"].map(|it| (it, it)));
    VerifyClient("choice") -> Option<ClientVerification> = |raw| {
        let all = [("on", Some(ClientVerification::Required)), ("off", None), ("optional", Some(ClientVerification::Optional)), ("optional_no_ca", Some(ClientVerification::Any))];
        scalars::boolean(raw).map(|on| on.then_some(ClientVerification::Required)).or_else(|_| choice(raw, &all))
    };
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_mean_what_their_author_meant() {
        for (raw, bytes) in [
            ("0", 0),
            ("8m", 8 << 20),
            ("100Mi", 100 << 20),
            ("10MB\n", 10 << 20),
            ("1.5g", 3 << 29),
            ("4 k", 4096),
        ] {
            assert_eq!(Size::parse(raw), Ok(bytes), "{raw}");
        }
        for (raw, milliseconds) in [
            ("60", 60_000),
            ("60s", 60_000),
            ("5m", 300_000),
            ("1.5", 1500),
            ("1h30m", 5_400_000),
            ("250ms", 250),
        ] {
            assert_eq!(Seconds::parse(raw), Ok(Duration::from_millis(milliseconds)), "{raw}");
        }
        assert_eq!(
            ["yes", "On", " true\n", "1", "Off", "no"].map(|raw| Bool::parse(raw).unwrap()),
            [true, true, true, true, false, false]
        );
        let networks = Networks::parse("10.0.0.1/8, # office\n  192.0.2.7\n::1,\n").unwrap();
        assert_eq!(format!("{networks:?}"), "[10.0.0.0/8, 192.0.2.7/32, ::1/128]");
    }

    #[test]
    fn nonsense_is_refused_and_never_guessed_at() {
        assert!(
            ["unlimited", "-1", "1e9", "m", "99999999999g", "1.2.3k"]
                .iter()
                .all(|raw| Size::parse(raw).is_err())
        );
        assert!(
            ["soon", "0", "-5", "inf", "1y1y1y1y1y1y1y1y1y1y1y1y99y"]
                .iter()
                .all(|raw| Seconds::parse(raw).is_err())
        );
        assert!(
            [",", "10.0.0.0/33", "10.0.0", "# nobody"]
                .iter()
                .all(|raw| Networks::parse(raw).is_err())
        );
        assert!(
            ["https://a.test/path", "a.test", ","].iter().all(|raw| Origins::parse(raw).is_err())
        );
        assert!(
            ["auth/check", "http://", "http://a b", "ftp://a"]
                .iter()
                .all(|raw| Url::parse(raw).is_err())
        );
    }
}
