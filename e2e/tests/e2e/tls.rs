use hawser_e2e::World;
use hawser_e2e::certificates::{Authority, DEFAULT, Pair};
use hawser_e2e::objects::{Ingress, secret, tls_secret};
use serde_json::json;

both_ways![
    sni_picks_the_exact_then_the_wildcard_then_the_default_certificate,
    a_late_renewed_or_deleted_secret_is_followed,
    a_secret_shared_by_hosts_survives_the_loss_of_one,
    the_default_certificate_follows_its_secret,
];

async fn sni_picks_the_exact_then_the_wildcard_then_the_default_certificate(mode: &str) {
    let world = World::new().await;
    let hawser = world.hawser(&[mode]).await;
    world.app("web").await;
    // Left alone, HAProxy prefers an ECDSA wildcard to an exact RSA certificate.
    world.apply(tls_secret("own", &Pair::with_key("own", "own.a.test", "genrsa 2048"))).await;
    world.apply(tls_secret("wild", &Pair::new("wild", &["*.a.test"]))).await;
    let site = |name: &str, host: &str| world.ingress(name).prefix(&format!("{host}/"), "web");
    world.apply(site("wild", "*.a.test").tls("*.a.test", "wild")).await;
    world
        .apply(site("own", "own.a.test").tls("own.a.test", "own").tls("unruled.test", "own"))
        .await;
    world.apply(site("broken", "broken.a.test").tls("broken.a.test", "missing")).await;
    world.apply(site("other", "other.test").tls("other.test", "own")).await;
    world.apply(site("bare", "bare.a.test")).await;
    hawser.get("http://bare.a.test/").until("308").await;
    for (host, name) in [
        ("x.a.test", "wild"),
        ("own.a.test", "own"),
        ("bare.a.test", "wild"),
        ("broken.a.test", DEFAULT),
        ("x.y.a.test", DEFAULT),
        ("unruled.test", DEFAULT),
        ("other.test", DEFAULT),
        ("127.0.0.1", DEFAULT),
    ] {
        hawser.get(&format!("https://{host}/")).until_certificate(name).await;
    }
    assert_eq!(hawser.get("https://bare.a.test/").sni("own.a.test").http2().outcome().await, "web");
    world.warned("other", &["UnusableCertificate", "spec.tls[0].secretName", "other names"]).await;
    world.delete(world.ingress("own")).await;
    hawser.get("https://own.a.test/").until_certificate("wild").await;
    assert_eq!(hawser.loads().await == 1.0, mode.ends_with("true"));
}

async fn a_late_renewed_or_deleted_secret_is_followed(mode: &str) {
    let world = World::new().await;
    let hawser = world.hawser(&[mode]).await;
    world.app("web").await;
    world.apply(world.ingress("a").prefix("a.test/", "web").tls("a.test", "tls")).await;
    let request = hawser.get("https://a.test/");
    assert_eq!(request.chain_after("web").await, [DEFAULT]);
    world.warned("a", &["UnusableCertificate", "/tls does not exist"]).await;
    for name in ["first", "renewed"] {
        world.apply(tls_secret("tls", &Pair::new(name, &["a.test"]))).await;
        request.until_certificate(name).await;
    }
    world.delete(secret("tls", &[])).await;
    request.until_certificate(DEFAULT).await;
    hawser.serves(&[("https://a.test/", "web"), ("http://a.test/", "308")]).await;
    assert_eq!(hawser.loads().await == 1.0, mode.ends_with("true"));
}

async fn a_secret_shared_by_hosts_survives_the_loss_of_one(mode: &str) {
    let world = World::new().await;
    let hawser = world.hawser(&[mode]).await;
    let long_name = format!("{0}.{0}.{0}.{0}", "s".repeat(62));
    world.apply(tls_secret(&long_name, &Pair::new("shared", &["*.a.test"]))).await;
    for name in ["x", "y", "z"] {
        world
            .apply(
                world
                    .ingress(name)
                    .prefix(&format!("{name}.a.test/"), "web")
                    .tls("*.a.test", &long_name),
            )
            .await;
        hawser.get(&format!("https://{name}.a.test/")).until_certificate("shared").await;
    }
    world.delete(world.ingress("y")).await;
    hawser.get("https://y.a.test/").until_certificate(DEFAULT).await;
    world.apply(tls_secret(&long_name, &Pair::new("renewed", &["*.a.test"]))).await;
    for url in ["https://x.a.test/", "https://z.a.test/"] {
        hawser.get(url).until_certificate("renewed").await;
    }
    assert_eq!(hawser.loads().await == 1.0, mode.ends_with("true"));
}

async fn the_default_certificate_follows_its_secret(mode: &str) {
    let world = World::new().await;
    let platform = world.neighbour().await;
    let flags = [
        format!("--watch-namespace={}", world.name),
        format!("--default-ssl-certificate={}/tls", platform.name),
    ];
    let hawser = world.hawser(&[mode, &flags[0], &flags[1]]).await;
    hawser.logs(&["--default-ssl-certificate", "does not exist"]).await;
    world.app("web").await;
    world.apply(world.ingress("a").prefix("a.test/", "web")).await;
    for name in ["first", "renewed"] {
        platform.apply(tls_secret("tls", &Pair::new(name, &["elsewhere.test"]))).await;
        hawser.get("https://a.test/").until_certificate(name).await;
    }
    hawser.get("http://a.test/").until("web").await;
}

#[tokio::test]
async fn tls_on_an_ingress_without_a_host_redirects_only_if_that_is_forced() {
    let world = World::new().await;
    let _pod = world.app("web").await;
    let with_tls = |mut ingress: Ingress| {
        ingress.0["spec"]["tls"] = json!([{"secretName": "tls"}]);
        ingress
    };
    let forced = world.ingress("b").prefix("/b", "web").annotated("force-ssl-redirect", "true");
    world
        .apply_all([
            tls_secret("tls", &Pair::new("any", &["a.test"])),
            with_tls(world.ingress("a").prefix("/a", "web")).into(),
            with_tls(forced).into(),
        ])
        .await;
    let hawser = world.hawser(&[]).await;
    let answers =
        [("http://a.test/a", "web"), ("https://a.test/a", "web"), ("http://a.test/b", "308")];
    hawser.serves(&answers).await;
}

#[tokio::test]
async fn every_key_format_and_pasted_pem_is_served_by_update_and_by_load() {
    let world = World::new().await;
    let running = world.hawser(&[]).await;
    let keys = [
        ("pkcs1", "genrsa -traditional 2048"),
        ("pkcs8", "genpkey -algorithm RSA"),
        ("sec1", "ecparam -genkey -name prime256v1"),
        ("p384", "ecparam -genkey -noout -name secp384r1"),
        ("p521", "genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-521"),
        ("ed25519", "genpkey -algorithm ed25519"),
    ];
    let mut pairs: Vec<_> = keys
        .iter()
        .map(|(name, key)| (*name, Pair::with_key(name, &format!("{name}.test"), key)))
        .collect();
    let authority = Authority::new("authority");
    let clean = authority.issue("pasted", &["pasted.test"]);
    let chain =
        format!("issuer first\n{}\n\nthen the leaf\n{}", authority.pem(), clean.chain.trim_end());
    pairs.push((
        "pasted",
        Pair {
            chain: chain.replace('\n', "\r\n"),
            key: clean.key.trim_end().replace('\n', "\r\n"),
        },
    ));
    for (name, pair) in &pairs {
        world.apply(tls_secret(name, pair)).await;
        world
            .apply(
                world
                    .ingress(name)
                    .prefix(&format!("{name}.test/"), "web")
                    .tls(&format!("{name}.test"), name),
            )
            .await;
    }
    for hawser in [running, world.hawser(&[]).await] {
        for (name, _) in &pairs {
            hawser.get(&format!("https://{name}.test/")).until_certificate(name).await;
        }
        assert_eq!(hawser.get("https://pasted.test/").send().await.chain, ["pasted", "authority"]);
        assert_eq!(hawser.loads().await, 1.0);
        assert!(!hawser.state_dir().join("certs").exists(), "keys stayed on disk");
    }
}

#[tokio::test]
async fn a_host_that_moves_to_another_secret_never_shows_the_default_certificate() {
    let world = World::new().await;
    let site = |secret: &str| world.ingress("a").prefix("a.test/", "web").tls("a.test", secret);
    for name in ["one", "two"] {
        world.apply(tls_secret(name, &Pair::new(name, &["a.test"]))).await;
    }
    world.apply(site("one")).await;
    let hawser = world.hawser(&[]).await;
    for name in ["two", "one"].repeat(10) {
        let handshakes = hawser_e2e::eventually("the certificate changes", async || {
            let (_, chain) = hawser.get("https://a.test/").open().await.unwrap();
            assert_ne!(chain, [DEFAULT]);
            (chain == [name]).then_some(()).ok_or(chain.concat())
        });
        tokio::join!(world.apply(site(name)), handshakes);
    }
}
