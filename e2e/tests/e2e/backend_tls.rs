//! A server that is added at run time has the same TLS options as one that is loaded from the
//! configuration. HAProxy cannot list these options, so the test compares what a pod sees.

use hawser_e2e::certificates::Pair;
use hawser_e2e::objects::{secret, service, slice};
use hawser_e2e::pod::AUTHORITY;
use hawser_e2e::wait::until_equal;
use hawser_e2e::{Hawser, Pod, World};
use serde_json::Value;

use crate::changes::equals_a_fresh_load;

enum Change {
    Annotate(&'static str, &'static str),
    /// Rewrites the Secret: whether its authority signed the pod's certificate, and the common name
    /// of the client certificate.
    Secret {
        trusts_pod: bool,
        client: &'static str,
    },
}

/// Each change adds to those before it, and comes with a part of the handshake that must follow.
const STEPS: [(Change, &str); 10] = [
    (Change::Annotate("backend-protocol", "HTTPS"), ":tls=TLSv1_3"),
    (Change::Annotate("proxy-ssl-secret", "tls"), ":client=first"),
    (Change::Annotate("proxy-ssl-protocols", "TLSv1.2"), ":tls=TLSv1_2"),
    (Change::Annotate("proxy-ssl-ciphers", "ECDHE+CHACHA20"), "CHACHA20"),
    // The name to check defaults to the Service's, which the pod's certificate lacks.
    (Change::Annotate("proxy-ssl-verify", "on"), "502"),
    (Change::Annotate("proxy-ssl-name", "pod.test"), ":sni=none"),
    (Change::Annotate("proxy-ssl-server-name", "on"), ":sni=pod.test"),
    (Change::Secret { trusts_pod: true, client: "second" }, ":client=second"),
    (Change::Secret { trusts_pod: false, client: "second" }, "502"),
    (Change::Secret { trusts_pod: true, client: "third" }, ":client=third"),
];

fn tls_secret(trusts_pod: bool, client: &str) -> Value {
    let authority = if trusts_pod { AUTHORITY.pem() } else { Pair::new("other", &[]).chain };
    let Pair { chain, key } = AUTHORITY.issue(client, &[]);
    let entries = [("ca.crt", &authority), ("tls.crt", &chain), ("tls.key", &key)];
    secret("tls", &entries.map(|(name, pem)| (name, pem.as_bytes())))
}

/// What the pod saw of the proxy's connection, or the status if the request never reached the pod.
async fn handshake(hawser: &Hawser) -> String {
    let reply = hawser.get("http://a.test/").send().await;
    if reply.status != 200 {
        return reply.status.to_string();
    }
    let echo = reply.echo();
    let fact = |name| format!("{name}={}", echo.header(name).unwrap_or("none".to_owned()));
    [":tls", ":cipher", ":sni", ":client"].map(fact).join(" ")
}

#[tokio::test]
async fn after_each_change_of_tls_options_the_updated_haproxy_connects_as_a_fresh_one_does() {
    let world = World::new().await;
    let _web = world.app("web").await;
    let mut ingress = world.ingress("a").prefix("a.test/", "web");
    world.apply_all([ingress.clone().into(), tls_secret(true, "first")]).await;
    let updated = world.hawser(&[]).await;
    let mut before = handshake(&updated).await;
    for (step, (change, wanted)) in STEPS.into_iter().enumerate() {
        let object = match change {
            Change::Annotate(name, value) => {
                ingress = ingress.annotated(name, value);
                ingress.clone().into()
            }
            Change::Secret { trusts_pod, client } => tls_secret(trusts_pod, client),
        };
        world.apply(object).await;
        let by_load = handshake(&world.hawser(&[]).await).await;
        assert!(by_load.contains(wanted), "step {step}: no {wanted} in {by_load}");
        // Otherwise the wait below could end before the change has arrived.
        assert_ne!(by_load, before, "step {step} changes nothing");
        let what = format!("the handshake after step {step}");
        until_equal(&what, by_load.as_str(), async || handshake(&updated).await).await;
        before = by_load;
    }
    equals_a_fresh_load(&world, &updated, "after all steps").await;
    assert!(updated.runtime().contents().await.iter().any(|line| line.ends_with(" tls")));
    assert_eq!(updated.loads().await, 1.0);
}

#[tokio::test]
async fn an_unknown_backend_protocol_means_http_unless_tls_was_to_be_checked() {
    let world = World::new().await;
    let _pod = world.app("web").await;
    let site = |name: &str, protocol| {
        let ingress = world.ingress(name).prefix(&format!("{name}.test/"), "web");
        ingress.annotated("backend-protocol", protocol)
    };
    world
        .apply_all([
            tls_secret(true, "client"),
            site("plain", "HTPS").into(),
            site("checked", "HTPS").annotated("proxy-ssl-secret", "tls").into(),
            site("fastcgi", "FCGI").into(),
        ])
        .await;
    let hawser = world.hawser(&[]).await;
    let echo = hawser.get("http://plain.test/").until("web").await.echo();
    assert_eq!(echo.header(":tls"), None);
    hawser.serves(&[("http://checked.test/", "503"), ("http://fastcgi.test/", "503")]).await;
    world.warned("plain", &["InvalidAnnotation", "backend-protocol", "default applies"]).await;
    world.warned("checked", &["RouteClosed", "backend-protocol"]).await;
}

#[tokio::test]
async fn a_backend_that_had_no_pods_at_the_load_gets_its_first_without_a_reload() {
    let world = World::new().await;
    let annotations = [
        ("backend-protocol", "HTTPS"),
        ("proxy-ssl-secret", "tls"),
        ("proxy-ssl-verify", "on"),
        ("proxy-ssl-name", "pod.test"),
    ];
    world.apply_all([tls_secret(true, "first"), service("web")]).await;
    world.apply(world.ingress("a").prefix("a.test/", "web").annotated_with(&annotations)).await;
    let (hawser, pod) = (world.hawser(&[]).await, Pod::start("web").await);

    world.apply(slice("web", [&pod])).await;
    hawser.get("http://a.test/").until("web").await;
    assert_eq!(hawser.loads().await, 1.0);
}
