//! One route of each kind, for the parts that compare what a request costs.

use hawser_e2e::gateway::Gateways;
use hawser_e2e::objects::secret;
use serde_json::json;

use crate::fleet::{Fleet, certificate, pods};
use crate::gateway::{front, route};
use crate::subject::Subject;
use crate::throughput::Contender;

const USERS: &[u8] = b"admin:$2y$04$abcdefghijklmnopqrstuuZKHeKGIn97mgsO8VdzozyHfl2exlHDO";
/// `admin:test-only`.
const CREDENTIALS: &str = "Basic YWRtaW46dGVzdC1vbmx5";
const NAMES_USER: (&str, &str) = ("auth-response-headers", "content-type");
const REWRITES: usize = 1000;

/// Applies the Ingresses. The plain route comes first.
pub async fn ingresses<'a>(fleet: &Fleet, hawser: &'a Subject) -> Vec<Contender<'a>> {
    let site = |name, annotations: &[(&str, &str)]| {
        fleet.ingress(name, "r3").annotated_with(annotations).into()
    };
    let auth_url = ("auth-url", &*format!("http://{}:8080/", pods(0)[0]));
    let headers = "more_set_headers \"X-Frame-Options: DENY\"; proxy_set_header X-Tier web;";
    let canary = fleet.world.ingress("canary-new").prefix("canary.test/", "r4");
    let rewrite = |number: usize| {
        let ingress = fleet.world.ingress(&format!("strip{number}"));
        let ingress = ingress.specific(&format!("strip{number}.test/api(/|$)(.*)"), "r3");
        ingress.annotated("rewrite-target", "/$2").into()
    };
    let objects = [
        secret("users", &[("auth", USERS)]),
        certificate("secure"),
        fleet.ingress("secure", "r3").tls("secure.test", "secure").into(),
        site("ranges", &[("whitelist-source-range", "127.0.0.0/8")]),
        site("headers", &[("configuration-snippet", headers)]),
        site("cors", &[("enable-cors", "true"), ("cors-allow-origin", "https://app.test")]),
        site("sticky", &[("affinity", "cookie")]),
        site("canary", &[]),
        canary.annotated_with(&[("canary", "true"), ("canary-weight", "20")]).into(),
        site("limited", &[("limit-rps", "100000")]),
        site("snippet", &[("configuration-snippet", "if ($uri ~* \\.css$) { expires 1d; }")]),
        site("password", &[("auth-type", "basic"), ("auth-secret", "users")]),
        site("cached", &[auth_url, ("auth-cache-key", "$remote_user$http_authorization")]),
        site("named", &[auth_url, ("auth-cache-key", "$http_authorization"), NAMES_USER]),
        site("external", &[auth_url]),
        site("hashed", &[("upstream-hash-by", "$request_uri")]),
    ];
    fleet.world.apply_all((0..REWRITES).map(rewrite)).await;
    fleet.world.apply_all(objects).await;

    let body = fleet.world.folder.path().join("body");
    std::fs::write(&body, [b'x'; 200]).unwrap();
    let of = |name, url| Contender::new(name, hawser, url);
    let signed_in = |name, url| of(name, url).with_header("authorization", CREDENTIALS);
    vec![
        of("a plain route", "http://r3.test/"),
        of("source ranges", "http://ranges.test/"),
        of("constant headers", "http://headers.test/"),
        of("CORS", "http://cors.test/").with_header("origin", "https://app.test"),
        of("cookie affinity, for a new client", "http://sticky.test/"),
        of("a weighted canary", "http://canary.test/"),
        of("a rate limit", "http://limited.test/"),
        of("a rewrite that strips a prefix, among 1,000", "http://strip999.test/api/a"),
        signed_in("basic auth", "http://password.test/"),
        signed_in("external auth from its cache", "http://cached.test/"),
        signed_in("the same with a header for the pod", "http://named.test/"),
        of("a snippet with a condition", "http://snippet.test/"),
        of("external auth", "http://external.test/"),
        of("hashing, which takes the full pass", "http://hashed.test/"),
        Contender { body: Some(body), ..of("a POST of 200 bytes", "http://r3.test/") },
        of("TLS", "https://secure.test/"),
        Contender { http2: true, ..of("HTTP/2", "https://secure.test/") },
    ]
}

/// Applies a Gateway with two HTTPRoutes, and starts a Hawser whose HTTP port is that Gateway's.
pub async fn gateway(fleet: &Fleet, flags: &[&str]) -> Subject {
    let gateways = Gateways::new(&fleet.world).await;
    let mut matching = route(fleet, "matching", "r3");
    matching["spec"]["rules"][0]["matches"] = json!([{"headers": [{"name": "x-v", "value": "2"}]}]);
    let objects = [front(&fleet.world.name, 80), route(fleet, "plain", "r3"), matching];
    fleet.world.apply_all(objects).await;
    let mut hawser = Subject::launched(gateways.launch(flags)).await;
    hawser.ports.0 = gateways.port("front", 80).await;
    hawser
}

pub fn http_routes(hawser: &Subject) -> Vec<Contender<'_>> {
    vec![
        Contender::new("a plain HTTPRoute", hawser, "http://plain.test/"),
        Contender::new("one that matches on a header", hawser, "http://matching.test/")
            .with_header("x-v", "2"),
    ]
}
