//! What each annotation becomes.

use std::collections::BTreeSet;

use hawser_nginx::catalogue::{Support, annotations};

use super::*;

const AUTH: &str = "auth-url=http://auth.test/";
const BASIC: &str = "auth-type=basic & auth-secret=users";
const CANARY: &str = "canary=true";
const CLIENTS: &str = "auth-tls-secret=tls";
const COOKIE: &str = "affinity=cookie";
const CORS: &str = "enable-cors=true";
const POD_TLS: &str = "backend-protocol=HTTPS & proxy-ssl-secret=tls";

/// Each row is an annotation, those that it needs beside it, and a piece of the model as `Debug`
/// prints it. The piece must appear with the annotation, and must not without it.
#[rustfmt::skip]
const ROWS: &[(&str, &str, &str)] = &[
    ("proxy-body-size=2k", "", "body_limit: Some(2048)"),
    ("proxy-request-buffering=off", "", "stream_body: true"),
    ("proxy-connect-timeout=2", "", "connect_timeout: Some(2s)"),
    ("proxy-read-timeout=7", "", "idle_timeout: Some(7s)"),
    ("proxy-send-timeout=90", "", "idle_timeout: Some(90s)"),
    ("proxy-buffer-size=64k", "", "header_room: Some(65536)"),
    ("limit-rate=4", "", "bytes_per_second: 4096"),
    ("limit-rate-after=2", "limit-rate=4", "unthrottled_bytes: 2048"),
    ("backend-protocol=GRPC", "", "protocol: Http2"),
    ("service-upstream=true", "", "via_service_address: true"),
    ("upstream-vhost=in.test", "", r#"SetRequestHeader(HeaderName("host"), Text([Literal("in.test")]))"#),
    ("connection-proxy-header=close", "", "close_backend_connection: true"),
    ("default-backend=next", "", "fallback: Some(BackendId"),
    ("custom-http-errors=404", "", "statuses: [Status(404)], intercept: true"),
    ("disable-proxy-intercept-errors=true", "custom-http-errors=404", "intercept: false"),
    ("proxy-next-upstream=http_500", "", "on: ServerError"),
    ("proxy-next-upstream-tries=2", "", "tries: 2"),
    ("proxy-next-upstream-timeout=5", "", "tries: 1"),
    ("proxy-ssl-secret=tls", "backend-protocol=HTTPS", "client_certificate: Some("),
    ("proxy-ssl-verify=on", POD_TLS, "BackendTls { ca: Some("),
    ("proxy-ssl-name=pod.test", POD_TLS, r#"name: Some(HostName("pod.test"))"#),
    ("proxy-ssl-server-name=on", POD_TLS, "send_name: true"),
    ("proxy-ssl-protocols=TLSv1.3", POD_TLS, "versions: Some((V1_3, V1_3))"),
    ("proxy-ssl-ciphers=AES128-SHA", POD_TLS, r#"Ciphers(["AES128-SHA"])"#),
    ("load-balance=ewma", "", "balance: LeastBusy"),
    ("upstream-hash-by=$request_uri", "", "Hashing { key: Target, spread: 1 }"),
    ("upstream-hash-by-subset=true", "upstream-hash-by=$remote_addr", "key: Client, spread: 3"),
    ("upstream-hash-by-subset-size=2", "upstream-hash-by=$host & upstream-hash-by-subset=true", "key: FromScript, spread: 2"),
    ("affinity=cookie", "", r#"cookie: HeaderValue("INGRESSCOOKIE")"#),
    ("affinity-canary-behavior=legacy", COOKIE, "sticky_canary: false"),
    ("session-cookie-name=pod", COOKIE, r#"cookie: HeaderValue("pod")"#),
    ("session-cookie-path=/app", COOKIE, "; Path=/app;"),
    ("session-cookie-domain=a.test", COOKIE, "; Domain=a.test"),
    ("session-cookie-max-age=60", COOKIE, "; Max-Age=60"),
    ("session-cookie-expires=60", COOKIE, "expires: Some(60s)"),
    ("session-cookie-secure=true", COOKIE, "always_secure: true"),
    ("session-cookie-samesite=Lax", COOKIE, "; SameSite=Lax"),
    ("session-cookie-conditional-samesite-none=true", "affinity=cookie & session-cookie-samesite=None", "where_understood: true"),
    ("canary=true", "canary-weight=0", "canary: Some(Canary"),
    ("canary-weight=25", CANARY, "per_million: 250000"),
    ("canary-weight-total=1000", "canary=true & canary-weight=25", "per_million: 25000 "),
    ("canary-by-header=X-Try", CANARY, r#"Header("x-try"))]), test: Equals(Text([Literal("always")]))"#),
    ("canary-by-header-value=yes", "canary=true & canary-by-header=X-Try", r#"Equals(Text([Literal("yes")]))"#),
    ("canary-by-header-pattern=^y", "canary=true & canary-by-header=X-Try", r#"Matches(("y", Sensitive, true))"#),
    ("canary-by-cookie=try", CANARY, r#"Cookie("try")"#),
    ("use-regex=true", "", r#"pattern: ("/x", Ignored, true)"#),
    ("rewrite-target=/y", "", r#"rewrite: Some(Rewrite("/y"))"#),
    ("x-forwarded-prefix=/x", "rewrite-target=/y", r#"HeaderName("x-forwarded-prefix")"#),
    ("app-root=/app", "", r#"Literal("/app")"#),
    ("relative-redirects=true", "app-root=/app", r#"Some(Text([Literal("/app")]))"#),
    ("permanent-redirect=https://b.test", "", "Answer(Status(301)"),
    ("permanent-redirect-code=308", "permanent-redirect=https://b.test", "Answer(Status(308)"),
    ("temporal-redirect=https://b.test", "", "Answer(Status(302)"),
    ("temporal-redirect-code=307", "temporal-redirect=https://b.test", "Answer(Status(307)"),
    ("ssl-redirect=false", "", r#"mode: None }), https_only: false"#),
    ("force-ssl-redirect=true", "ssl-redirect=false", "https_only: true"),
    ("use-port-in-redirects=true", "", "redirect_with_port: true"),
    ("from-to-www-redirect=true", "", r#"HostName("www.a.test")"#),
    ("server-alias=b.test", "", r#"HostName("b.test")"#),
    ("proxy-redirect-from=/a", "proxy-redirect-to=/b", r#"location: Some((HeaderValue("/a"), HeaderValue("/b")))"#),
    ("proxy-redirect-to=/b", "proxy-redirect-from=/a", "location: Some("),
    ("proxy-cookie-domain=in.test a.test", "", r#"cookie_domain: Some((HeaderValue("in.test")"#),
    ("proxy-cookie-path=/a /b", "", r#"cookie_path: Some((HeaderValue("/a")"#),
    ("custom-headers=headers", "", r#"SetResponseHeader(HeaderName("x-a")"#),
    ("enable-cors=true", "", "Cors { origins: None"),
    ("cors-allow-origin=https://b.test", CORS, r#"CorsOrigin("https://b.test")"#),
    ("cors-allow-methods=GET", CORS, r#"-methods"), HeaderValue("GET")"#),
    ("cors-allow-headers=X-A", CORS, r#"-allow-headers"), HeaderValue("X-A")"#),
    ("cors-expose-headers=X-A", CORS, r#"-expose-headers"), HeaderValue("X-A")"#),
    ("cors-allow-credentials=false", CORS, r#"headers: [(HeaderName("access-control-allow-methods")"#),
    ("cors-max-age=5", CORS, r#"-max-age"), HeaderValue("5")"#),
    ("allowlist-source-range=10.0.0.0/8", "", "0.0.0.0/0: Deny, 10.0.0.0/8: Allow"),
    ("whitelist-source-range=10.0.0.0/8", "", "0.0.0.0/0: Deny, 10.0.0.0/8: Allow"),
    ("denylist-source-range=10.0.0.0/8", "", "Access({10.0.0.0/8: Deny})"),
    ("satisfy=any", BASIC, "satisfy_any: true"),
    ("limit-rps=2", "", "per_second: Some(Rate { requests: 2, burst: 10 })"),
    ("limit-rpm=2", "", "per_minute: Some(Rate { requests: 2, burst: 10 })"),
    ("limit-burst-multiplier=3", "limit-rps=2", "burst: 6"),
    ("limit-connections=2", "", "connections: Some(2)"),
    ("limit-allowlist=10.0.0.0/8", "limit-rps=2", "exempt: Some(Access({10.0.0.0/8: Allow}))"),
    ("limit-whitelist=10.0.0.0/8", "limit-rps=2", "exempt: Some(Access({10.0.0.0/8: Allow}))"),
    ("auth-type=basic", "auth-secret=users", "basic: Some("),
    ("auth-secret=users", "auth-type=basic", "users: 1 users"),
    ("auth-secret-type=auth-map", BASIC, "users: 2 users"),
    ("auth-realm=Shop", BASIC, r#"realm: HeaderValue("Shop")"#),
    ("auth-url=http://auth.test/", "", r#"url: Text([Literal("http://auth.test/")]), allow_local: false"#),
    ("auth-method=POST", AUTH, r#"method: "POST""#),
    ("auth-signin=https://in.test/", AUTH, r#"Literal("https://in.test/"), Literal("?rd=")"#),
    ("auth-signin-redirect-param=to", "auth-url=http://auth.test/ & auth-signin=/in", r#"Literal("?to=")"#),
    ("auth-response-headers=X-User", AUTH, r#"forwarded_headers: [HeaderName("x-user")]"#),
    ("auth-proxy-set-headers=headers", AUTH, r#"(HeaderName("x-a"), Text([Literal("1")]))"#),
    ("auth-request-redirect=/back", AUTH, r#"-redirect"), Text([Literal("/back")])"#),
    ("auth-always-set-cookie=true", AUTH, "always_set_cookie: true"),
    ("auth-cache-key=$remote_user", AUTH, "AuthCache { key: Text([Variable(User)])"),
    ("auth-cache-duration=200 9s", "auth-url=http://auth.test/ & auth-cache-key=k", "lifetimes: [(Some(200), 9s)]"),
    ("auth-snippet=proxy_set_header X-B 2;", AUTH, r#"(HeaderName("x-b"), Text([Literal("2")]))"#),
    ("auth-tls-secret=tls", "", "verification: Required"),
    ("auth-tls-verify-client=optional", CLIENTS, "verification: Optional"),
    ("auth-tls-error-page=/denied", CLIENTS, r#"error_page: Some(HeaderValue("/denied"))"#),
    ("auth-tls-pass-certificate-to-upstream=true", CLIENTS, "pass_certificate: true"),
    ("auth-tls-match-cn=CN=a", CLIENTS, "Fact(Subject)"),
    ("ssl-ciphers=AES128-SHA", "", r#"ciphers: Some(Ciphers(["AES128-SHA"]))"#),
    ("ssl-passthrough=true", "", "passthrough: Some("),
    ("mirror-target=http://copy.test/", "", r#"Mirror { url: Text([Literal("http://copy.test/")])"#),
    ("mirror-host=m.test", "mirror-target=http://copy.test/", r#"host: Some(Text([Literal("m.test")]))"#),
    ("mirror-request-body=off", "mirror-target=http://copy.test/", "with_body: false"),
    ("configuration-snippet=return 418;", "", "Answer(Status(418), None)"),
    ("server-snippet=location = /a { return 418; }", "", r#"(Exact(UrlPath("/a"))"#),
    ("enable-access-log=false", "", "unlogged: true"),
    ("enable-opentelemetry=true", "", "mode: Continue"),
    ("opentelemetry-trust-incoming-span=false", "enable-opentelemetry=true", "mode: Restart"),
    ("opentelemetry-operation-name=cart $host", "enable-opentelemetry=true", "cart $host"),
];

/// The hosts that an Ingress for `a.test/x` gives with these annotations.
fn hosts(settings: Value, annotations: &[&str]) -> String {
    let pairs =
        annotations.iter().flat_map(|all| all.split(" & ")).filter_map(|pair| pair.split_once('='));
    let pairs =
        BTreeMap::from_iter(pairs.map(|(name, value)| (format!("hawser.dev/{name}"), value)));
    let is_canary = pairs.keys().any(|name| name.starts_with("hawser.dev/canary"));
    let tls = json!([{"hosts": ["a.test"], "secretName": "tls"}]);
    let spec = json!({"rules": [rule("a.test/x", "web")], "tls": tls, "annotations": pairs});
    // Read as a file it has one user, and read as a map two.
    let users = json!({"stringData": {"auth": "a:{PLAIN}1", "b": "{PLAIN}2", "c": "{PLAIN}3"}});
    static TLS: LazyLock<Box<Secret>> = LazyLock::new(|| tls_secret(&["a.test"]));
    let mut harness = Harness::new([
        config_map("ops/settings", settings),
        config_map("a/headers", json!({"X-A": "1"})),
        Change::Secret(key("a/tls"), TLS.clone()),
        Change::Secret(key("a/users"), Box::new((&parse::<core::Secret>(users)).into())),
        ingress("a/x", 2, spec),
    ]);
    if is_canary {
        harness.apply([ingress("a/main", 1, json!({"rules": [rule("a.test/x", "main")]}))]);
    }
    format!("{:?}", harness.model().hosts)
}

#[test]
fn each_annotation_becomes_its_part_of_the_policy() {
    let hosts = |annotations: &[&str]| {
        let settings =
            json!({"global-allowed-response-headers": "X-A", "otlp-collector-host": "otel"});
        hosts(settings, annotations)
    };
    let is_wrong = |(annotation, beside, piece): &&(&str, &str, &str)| {
        !hosts(&[annotation, beside]).contains(piece) || hosts(&[beside]).contains(piece)
    };
    let wrong = Vec::from_iter(ROWS.iter().filter(is_wrong));
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn an_ingress_has_the_global_auth_unless_it_opts_out() {
    let has_auth = |annotation| {
        hosts(json!({"global-auth-url": "http://sso.test/"}), &[annotation])
            .split("Prefix { path: UrlPath(\"/x\") }")
            .nth(1)
            .is_some_and(|route| route.contains("sso.test"))
    };
    assert_eq!(["", "enable-global-auth=false"].map(has_auth), [true, false]);
}

#[test]
fn every_annotation_that_has_an_effect_has_a_row() {
    let effective = annotations::entries()
        .filter(|entry| matches!(entry.support, Support::Works | Support::Differs));
    let mut names = BTreeSet::from_iter(effective.map(|entry| entry.name));
    names.retain(|name| !ROWS.iter().any(|(row, _, _)| row.split('=').next() == Some(name)));
    assert_eq!(names, ["enable-global-auth"].into());
}
