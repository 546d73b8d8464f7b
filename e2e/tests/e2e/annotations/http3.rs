//! The same cases over HTTP/3, apart from the lines that cannot hold there.

use futures::{StreamExt, stream};
use hawser_e2e::World;

use super::{Case, chosen_cases, fixtures};

const LEFT_OUT: [&str; 3] = [
    "ssl-passthrough",
    // Over HTTP/2 and HTTP/3, HAProxy resets the stream in place of a 504.
    "proxy-connect-timeout",
    // On a busy machine, a debug build cannot make QUIC connections fast enough to reach the limit.
    "limit-rps",
];
/// A case expects something else of `http` than of `https` if a name or a value starts like this.
const BY_SCHEME: [&str; 5] =
    ["auth-tls-", "ssl-redirect", "force-ssl-redirect", "use-port-in-redirects", "AUTO_HTTP"];

/// Adds the order `http3`. One for HTTP/2 or TLS 1.2 overrules it, and gRPC ignores it.
fn over_http3(case: &Case, line: &str) -> String {
    let (question, answer) = line.split_once(" -> ").unwrap();
    let mut words = case.test.iter().chain(&case.with).flat_map(|(name, value)| [name, value]);
    // A cookie gains `Secure`, and URLs that the proxy writes change their scheme.
    let shows_scheme = ["http", "Set-Cookie"].iter().any(|it| answer.contains(it))
        || words.any(|word| BY_SCHEME.iter().any(|start| word.starts_with(start)));
    // A length without its body is malformed in HTTP/3, and a debug build sends megabytes slowly.
    let needs_tcp = ["Content-Length: ", "body 3145728"].iter().any(|it| question.contains(it));
    let mut orders = Vec::from_iter(question.split(" | "));
    if needs_tcp || (shows_scheme && orders[0].contains(" http://")) {
        return line.to_owned();
    }
    orders.insert(1, "http3");
    // A snippet may show the client's protocol.
    let answer = answer.replace("CN=Pods HTTP/1.1", "CN=Pods HTTP/3.0");
    format!("{} -> {answer}", orders.join(" | "))
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn every_annotation_has_its_effect_over_http3() {
    let (world, mut cases) = (World::new().await, chosen_cases());
    cases.retain(|case| !LEFT_OUT.iter().any(|name| case.test.contains_key(*name)));
    let _fixtures = fixtures(&world).await;
    for (at, case) in cases.iter_mut().enumerate() {
        case.expect = case.expect.iter().map(|line| over_http3(case, line)).collect();
        for ingress in case.ingresses(&world, &format!("c{at}.test"), false) {
            world.apply(ingress).await;
        }
    }
    let settings = [("global-allowed-response-headers", "X-Extra")];
    let hawser = world.hawser_with(&settings, &["--enable-http3"]).await;

    let outcomes = cases.iter().enumerate().map(async |(at, case)| {
        let outcome = case.run(&world, &hawser, &format!("c{at}.test")).await;
        outcome.err().map(|failure| format!("{:?}: {failure}", case.test))
    });
    let outcomes: Vec<_> = stream::iter(outcomes).buffer_unordered(8).collect().await;
    let failures = Vec::from_iter(outcomes.into_iter().flatten());
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}
