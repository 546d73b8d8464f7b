//! `explain` against a cluster and a running controller.

use fastrand::Rng;
use hawser_e2e::World;
use hawser_e2e::certificates::Pair;
use hawser_e2e::command::hawser;
use hawser_e2e::objects::{service, slice, tls_secret};

use crate::forwarding::plain_site;

#[tokio::test]
async fn in_a_pod_it_answers_from_what_is_applied_and_to_nobody_outside() {
    let (world, running, pod) = plain_site(&[]).await;
    world
        .apply_all([
            tls_secret("tls", &Pair::new("a", &["a.test"])),
            service("idle"),
            slice("idle", []),
        ])
        .await;
    world
        .apply(
            world
                .ingress("a")
                .prefix("a.test/", "web")
                .prefix("a.test/idle", "idle")
                .tls("a.test", "tls"),
        )
        .await;
    running.get("https://a.test/idle").until("503").await;
    let port = format!("--healthz-port={}", running.healthz_port);
    for source in [["--live", &port], ["--ingress-class", &world.name]] {
        let explain = async |url| hawser(&["explain", url, source[0], source[1]], "").await;
        explain("https://a.test/")
            .await
            .says(0, &[&format!("{}:8080", pod.ip), "/tls, for a.test, expires 4096-"]);
        explain("https://a.test/idle").await.says(0, &["503: Service", "has no endpoints"]);
    }
    assert_eq!(running.probe("/explain").from("192.0.2.10").outcome().await, "404");
}

const HOSTS: [&str; 4] = ["a.test", "*.w.test", "x.w.test", ""];
const PATHS: [&str; 9] =
    ["/", "/a", "/a/", "/A/b", "/a(/|$)(.*)", "/([a-c]+)/(.*)", "/a b", "/b$", "/.*c"];
const PARTS: [&str; 14] = [
    "/", "/a", "/A", "/b", "c", "/..", "/.", "%2F", "%20b", "%25", "%0a", "%3F", "?q=/a", "/%c3%a9",
];
const ANNOTATIONS: [(&str, &str); 11] = [
    ("use-regex", "true"),
    ("rewrite-target", "/r/$2"),
    ("rewrite-target", "/?p=$1"),
    ("whitelist-source-range", "10.0.0.0/9"),
    ("denylist-source-range", "10.1.0.0/17"),
    ("force-ssl-redirect", "true"),
    ("permanent-redirect", "/p$request_uri"),
    ("app-root", "/a"),
    ("auth-url", "bad"),
    ("server-snippet", "location ~ b/$ { return 410; } location /a/a { deny all; }"),
    ("server-alias", "b.test"),
];

#[tokio::test]
async fn whatever_it_says_haproxy_does() {
    let world = World::new().await;
    let guest = world.neighbour().await;
    let _pods = (world.apps(["s0", "s1"]).await, guest.apps(["s0", "s2"]).await);
    for seed in 0..8 {
        let mut random = Rng::with_seed(seed);
        for n in 0..6 {
            let mut ingress = world.ingress(&format!("i{n}"));
            for _ in 0..random.u8(1..4) {
                let (place, service) = (
                    [random.choice(HOSTS).unwrap(), random.choice(PATHS).unwrap()].concat(),
                    format!("s{}", random.u8(..3)),
                );
                ingress = if random.u8(..4) == 0 {
                    ingress.exact(&place, &service)
                } else {
                    ingress.specific(&place, &service)
                };
            }
            let annotations =
                Vec::from_iter((0..random.u8(..3)).map(|_| random.choice(ANNOTATIONS).unwrap()));
            if n < 4 { &world } else { &guest }.apply(ingress.annotated_with(&annotations)).await;
        }
        let running = world.hawser(&[]).await;
        let port = format!("--healthz-port={}", running.healthz_port);
        for _ in 0..40 {
            let host =
                random.choice(["a.test", "A.test:81", "x.w.test", "y.w.test", "b.test"]).unwrap();
            let path =
                String::from_iter((0..random.u8(..4)).map(|_| random.choice(PARTS).unwrap()));
            let url = format!(
                "{}://{host}/{}",
                random.choice(["http", "https"]).unwrap(),
                path.strip_prefix('/').unwrap_or(&path)
            );
            let client = random.choice(["10.1.0.1", "10.1.128.1", "10.128.0.1"]).unwrap();
            let said =
                hawser(&["explain", "--live", &port, "--client", client, "-o", "json", &url], "")
                    .await
                    .json();
            let (reply, at) =
                (running.get(&url).from(client).send().await, format!("seed {seed}: {said:#}"));
            assert_eq!(u64::from(reply.status), said["status"].as_u64().unwrap_or(200), "{at}");
            assert_eq!(reply.header("location"), said["location"].as_str(), "{at}");
            if let Some(path) = said["path"].as_str() {
                assert_eq!(reply.echo().target, path, "{at}");
                assert!(
                    said["backend"]
                        .as_str()
                        .unwrap()
                        .ends_with(&format!("/{}:80", reply.echo().pod)),
                    "{at}"
                );
            }
        }
    }
}
