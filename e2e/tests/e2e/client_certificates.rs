//! The ways around a client certificate that must not work.

use std::process::Stdio;

use hawser_e2e::certificates::{Authority, Pair};
use hawser_e2e::expectation::expect_all;
use hawser_e2e::objects::{secret, tls_secret};
use hawser_e2e::{Hawser, World};
use tokio::io::AsyncWriteExt;

use crate::forwarding::plain_site;

also_over_http3![
    a_new_authority_and_a_revocation_apply_without_a_reload,
    optional_no_ca_forgives_an_unknown_issuer_and_not_an_expired_certificate,
];

pub async fn protect(world: &World, host: &str, entries: &[(&str, &[u8])]) {
    let name = host.replace('*', "any");
    world.apply(secret(&name, entries)).await;
    world
        .apply(
            world
                .ingress(&name)
                .prefix(&format!("{host}/"), "web")
                .tls(host, "tls")
                .annotated("auth-tls-secret", &name),
        )
        .await;
}

#[tokio::test]
async fn a_connection_made_for_another_host_gets_421() {
    let (world, hawser, pod) = plain_site(&[]).await;
    world.apply(tls_secret("tls", &Pair::new("shared", &["*.test"]))).await;
    world.apply(world.ingress("c").prefix("c.test/", "web")).await;
    protect(&world, "b.test", &[("ca.crt", hawser_e2e::pod::AUTHORITY.pem().as_bytes())]).await;
    expect_all(
        &hawser,
        &[
            "GET https://b.test/ | cert good -> web",
            "GET https://c.test/ | sni a.test | http2 -> web",
        ],
    )
    .await;
    let before = pod.requests();
    expect_all(
        &hawser,
        &[
            "GET https://b.test/ | sni a.test | http2 | cert good -> 421",
            "GET https://b.test/ | sni 192.0.2.1 | cert good -> 400",
        ],
    )
    .await;
    assert_eq!(pod.requests(), before);
}

#[tokio::test]
async fn a_new_authority_and_a_revocation_apply_without_a_reload() {
    let (world, hawser, _) = plain_site(&[]).await;
    let (old, new) = (Authority::new("Old"), Authority::new("New"));
    let [first, second, third] =
        [old.issue("first", &[]), new.issue("second", &[]), new.issue("third", &[])];
    let ask = |pair| hawser.get("https://b.test/").identity(pair);
    protect(&world, "b.test", &[("ca.crt", old.pem().as_bytes())]).await;
    ask(&first).until("web").await;
    protect(
        &world,
        "b.test",
        &[("ca.crt", new.pem().as_bytes()), ("ca.crl", new.revoke(&third).as_bytes())],
    )
    .await;
    ask(&second).until("web").await;
    assert_eq!([ask(&first).outcome().await, ask(&third).outcome().await], ["400", "400"]);
    protect(&world, "b.test", &[("ca.crt", b"nonsense")]).await;
    ask(&second).until("503").await;
    world.warned("b.test", &["RouteClosed", "auth-tls-secret", "ca.crt"]).await;
    assert_eq!(hawser.loads().await, 1.0);
}

#[tokio::test]
async fn optional_no_ca_forgives_an_unknown_issuer_and_not_an_expired_certificate() {
    let (world, hawser, pod) = plain_site(&[]).await;
    let (known, unknown) = (Authority::new("Known"), Authority::new("Unknown"));
    world.apply(secret("ca", &[("ca.crt", known.pem().as_bytes())])).await;
    let annotations = [("auth-tls-secret", "ca"), ("auth-tls-verify-client", "optional_no_ca")];
    world.apply(world.ingress("b").prefix("b.test/", "web").annotated_with(&annotations)).await;
    let ask = |pair: &Pair| hawser.get("https://b.test/").identity(pair);
    for (authority, verdict) in [(&known, "SUCCESS"), (&unknown, "FAILED:")] {
        let echo = ask(&authority.issue("current", &[])).until("web").await.echo();
        assert!(echo.header("ssl-client-verify").unwrap().starts_with(verdict), "{echo:?}");
        let before = pod.requests();
        assert_eq!(ask(&authority.issue_expired("expired")).outcome().await, "400", "{verdict}");
        assert_eq!(pod.requests(), before);
    }
    expect_all(&hawser, &["GET https://b.test/ -> web | > ssl-client-verify: NONE"]).await;
}

/// rustls would never offer one name's session to another.
async fn status_by_openssl(hawser: &Hawser, host: &str, more: &[&str]) -> String {
    let mut client = tokio::process::Command::new("openssl");
    client
        .args([
            "s_client",
            "-quiet",
            "-servername",
            host,
            "-connect",
            &format!("127.0.0.1:{}", hawser.https_port),
        ])
        .args(more);
    let mut client =
        client.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    client
        .stdin
        .take()
        .unwrap()
        .write_all(format!("GET / HTTP/1.0\r\nHost: {host}\r\n\r\n").as_bytes())
        .await
        .unwrap();
    String::from_utf8_lossy(&client.wait_with_output().await.unwrap().stdout)
        .split(' ')
        .nth(1)
        .unwrap_or_default()
        .to_owned()
}

#[tokio::test]
async fn a_tenants_own_authority_opens_no_other_host_by_wildcard_or_by_resuming_a_session() {
    let (world, hawser, _) = plain_site(&[]).await;
    let (victim, tenant) = (Authority::new("Victim"), Authority::new("Tenant"));
    world.apply(tls_secret("tls", &Pair::new("shared", &["*.w.test"]))).await;
    protect(&world, "*.w.test", &[("ca.crt", tenant.pem().as_bytes())]).await;
    protect(&world, "bank.w.test", &[("ca.crt", victim.pem().as_bytes())]).await;
    let own = tenant.issue("own", &[]);
    hawser.get("https://bank.w.test/").identity(&victim.issue("customer", &[])).until("web").await;
    hawser.get("https://x.w.test/").identity(&own).until("web").await;
    assert_eq!(hawser.get("https://bank.w.test/").identity(&own).outcome().await, "400");

    let [pem, session] =
        ["pem", "session"].map(|name| world.folder.path().join(name).display().to_string());
    std::fs::write(&pem, own.chain + &own.key).unwrap();
    for version in ["-tls1_2", "-tls1_3"] {
        assert_eq!(
            status_by_openssl(
                &hawser,
                "x.w.test",
                &[version, "-cert", &pem, "-sess_out", &session]
            )
            .await,
            "200"
        );
        assert_eq!(
            status_by_openssl(&hawser, "x.w.test", &[version, "-sess_in", &session]).await,
            "200"
        );
        assert_eq!(
            status_by_openssl(&hawser, "bank.w.test", &[version, "-sess_in", &session]).await,
            "400"
        );
    }
}
