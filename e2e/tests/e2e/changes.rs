//! Many changes in a row.

use fastrand::Rng;
use hawser_e2e::certificates::Pair;
use hawser_e2e::load::Load;
use hawser_e2e::objects::{secret, service, slice, slice_at, tls_secret};
use hawser_e2e::pod::unused_address;
use hawser_e2e::{Hawser, Pod, World, eventually};

use crate::forwarding::plain_site;

both_ways![a_hundred_mixed_changes_under_load_lose_no_request];

async fn a_hundred_mixed_changes_under_load_lose_no_request(mode: &str) {
    let (world, hawser, _) = plain_site(&[mode]).await;
    let worker = hawser.worker_pid().await;
    let mut websocket = hawser.get("ws://a.test/").websocket().await;
    let load =
        Load::start([hawser.get("http://a.test/"), hawser.get("https://a.test/").post(1000)]).await;
    for round in 0..10 {
        let (name, host) = (format!("v{round}"), format!("v{round}.test"));
        let pods = [Pod::start("web").await, Pod::start("web").await];
        world.apply(service(&name)).await;
        world.apply(slice(&name, &pods[..1])).await;
        world.apply(tls_secret(&name, &Pair::new("first", &[&host, "a.test"]))).await;
        world
            .apply(world.ingress(&name).prefix(&format!("{host}/"), &name).tls(&host, &name))
            .await;
        hawser.get(&format!("https://{host}/")).until("web").await;
        world.apply(world.ingress("a").prefix("a.test/", &name)).await;
        world.apply(slice(&name, &pods)).await;
        world.apply(slice(&name, &pods[1..])).await;
        world.apply(tls_secret(&name, &Pair::new("second", &[&host]))).await;
        hawser.get(&format!("https://{host}/")).until_certificate("second").await;
        world.delete(world.ingress(&name)).await;
        world.delete(secret(&name, &[])).await;
        hawser.get(&format!("http://{host}/")).until("404").await;
        load.run_for(50).await;
        if mode.ends_with("true") || round == 0 {
            assert!(websocket.echoes().await, "round {round}");
        }
    }
    load.finish_with_only(&["web"]).await;
    assert_eq!(hawser.worker_pid().await == worker, mode.ends_with("true"));
}

const HOSTS: [&str; 6] = ["a.test", "b.test", "x.w.test", "y.w.test", "*.w.test", ""];
const PATHS: [&str; 7] = ["/", "/a", "/a/", "/a/b", "/a;b", "/sp ace", "/back\\slash"];
const NAMES: [&str; 4] = ["n0", "n1", "n2", "n3"];
const ANNOTATIONS: [(&str, &str); 12] = [
    ("rewrite-target", "/$1"),
    ("use-regex", "true"),
    ("whitelist-source-range", "10.0.0.0/9"),
    ("enable-cors", "true"),
    ("canary", "true"),
    ("affinity", "cookie"),
    ("backend-protocol", "GRPCS"),
    ("proxy-ssl-secret", "n1"),
    ("auth-tls-secret", "n0"),
    ("ssl-ciphers", "AESGCM"),
    ("server-alias", "c.test"),
    ("server-snippet", "location ~ /x(y|z) { return 403; }"),
];

fn pick<'a>(random: &mut Rng, from: &[&'a str]) -> &'a str {
    from[random.usize(..from.len())]
}

async fn random_change(world: &World, random: &mut Rng, addresses: &[std::net::IpAddr]) {
    let name = pick(random, &NAMES);
    let object = match random.u8(..7) {
        0..3 => {
            let mut ingress = world.ingress(name);
            for _ in 0..random.u8(1..5) {
                let (host, service) = (pick(random, &HOSTS), pick(random, &NAMES));
                let place = format!("{host}{}", pick(random, &PATHS));
                ingress = if random.bool() {
                    ingress.prefix(&place, service)
                } else {
                    ingress.exact(&place, service)
                };
                if !host.is_empty() && random.bool() {
                    ingress = ingress.tls(host, pick(random, &NAMES));
                }
            }
            for _ in 0..random.u8(..3) {
                let (name, value) = random.choice(ANNOTATIONS).unwrap();
                ingress = ingress.annotated(name, value);
            }
            if random.u8(..4) == 0 {
                ingress.default_backend(pick(random, &NAMES))
            } else {
                ingress
            }
            .into()
        }
        3 => service(name),
        4 => slice_at(name, addresses.iter().copied().filter(|_| random.bool())),
        _ if random.u8(..5) == 0 => secret(name, &[("tls.crt", b"broken")]),
        _ => {
            let hosts = &["a.test", "b.test", "*.w.test"][random.usize(..2)..];
            let Pair { chain, key } = Pair::new(&format!("c{}", random.u32(..)), hosts);
            secret(
                name,
                &[
                    ("tls.crt", chain.as_bytes()),
                    ("tls.key", key.as_bytes()),
                    ("ca.crt", chain.as_bytes()),
                ],
            )
        }
    };
    if random.u8(..6) == 0 {
        world.delete(object).await;
    } else {
        world.apply(object).await;
    }
}

/// Waits until this HAProxy holds just what one does that was loaded from nothing.
pub async fn equals_a_fresh_load(world: &World, hawser: &Hawser, context: &str) {
    equals(hawser, &world.hawser(&[]).await, context).await
}

pub async fn equals(hawser: &Hawser, fresh: &Hawser, context: &str) {
    eventually(&format!("HAProxy equals a fresh load ({context})"), async || {
        let (updated, loaded) = (hawser.runtime(), fresh.runtime());
        let (mut ours, mut theirs) = (updated.routing().await, loaded.routing().await);
        // Reading certificates is safe only after Hawser has stored them, and equal routes show that.
        if ours == theirs {
            (ours, theirs) = (updated.contents().await, loaded.contents().await);
        }
        let only = |a: &[String], b: &[String]| {
            a.iter().filter(|line| !b.contains(line)).cloned().collect::<Vec<_>>()
        };
        (ours == theirs).then_some(()).ok_or(format!(
            "extra {:#?}, missing {:#?}",
            only(&ours, &theirs),
            only(&theirs, &ours)
        ))
    })
    .await
}

#[tokio::test]
async fn after_any_changes_the_updated_haproxy_equals_a_freshly_loaded_one() {
    let run = async |seed: u64| {
        let (world, mut random) = (World::new().await, Rng::with_seed(seed));
        let hawser = world.hawser(&[]).await;
        let addresses = [(); 5].map(|()| unused_address());
        let mut compared = String::new();
        for round in 0..5 {
            for _ in 0..40 {
                random_change(&world, &mut random, &addresses).await;
            }
            equals_a_fresh_load(&world, &hawser, &format!("seed {seed}, round {round}")).await;
            compared += &hawser.runtime().contents().await.join("\n");
        }
        let contents = hawser.runtime().contents().await.join("\n");
        assert!(
            contents.contains("routes.map") && contents.contains("certs/default.pem"),
            "{contents}"
        );
        assert_eq!(hawser.loads().await, 1.0, "seed {seed}");
        compared
    };
    let compared = futures::future::join_all((0..3).map(run)).await.concat();
    assert!(compared.contains("(pattern 3)"), "no table was long enough to be out of order");
}
