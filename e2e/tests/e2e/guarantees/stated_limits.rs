//! Where docs/security.md says that protection ends, and what it says is kept out of the state folder.

use std::path::Path;

use hawser_e2e::World;
use hawser_e2e::certificates::{Authority, Pair};
use hawser_e2e::expectation::expect_all;
use hawser_e2e::objects::{secret, slice, tls_secret};
use hawser_e2e::pod::PORT;

use crate::client_certificates::protect;

#[tokio::test]
async fn a_tenant_can_claim_free_names_reach_other_pods_and_replace_the_global_rules() {
    let world = World::new().await;
    let (tenant, pods) = (world.neighbour().await, world.apps(["web", "private"]).await);
    let owner = world.ingress("owner").prefix("*.w.test/", "web").prefix("a.test/", "web");
    world.apply_as_oldest(owner).await;
    tenant.app("guest").await;
    tenant.apply(slice("guest", [&pods[1]])).await;
    let guest = world.ingress("guest").prefix("x.w.test/", "guest").prefix("a.test/more", "guest");
    let own_rules = [("whitelist-source-range", "0.0.0.0/0"), ("enable-global-auth", "false")];
    tenant.apply(guest.annotated_with(&own_rules)).await;
    let auth_url = format!("http://{}:{PORT}/", pods[0].ip);
    let settings = [
        ("whitelist-source-range", "10.1.0.0/16"),
        ("global-auth-url", &auth_url),
        ("block-cidrs", "192.0.2.66"),
    ];
    let lines = [
        "GET http://x.w.test/ -> private",
        "GET http://a.test/more -> private",
        "GET http://a.test/ -> 403",
        "GET http://a.test/ | from 10.1.2.3 -> 401",
        "GET http://x.w.test/ | from 192.0.2.66 -> 403",
    ];
    expect_all(&world.hawser_with(&settings, &[]).await, &lines).await;
}

#[tokio::test]
async fn plain_http_needs_no_client_certificate_and_passthrough_meets_no_rule_of_the_route() {
    let world = World::new().await;
    let _pods = (world.app("web").await, world.at_cluster_ip("web", 80).await);
    world.apply(secret("ca", &[("ca.crt", Authority::new("Clients").pem().as_bytes())])).await;
    let site = |name: &str| world.ingress(name).prefix(&format!("{name}.test/"), "web");
    world.apply(site("a").annotated("auth-tls-secret", "ca")).await;
    let protection = [("whitelist-source-range", "10.1.0.0/16"), ("auth-url", "http://auth.test/")];
    world.apply(site("b").annotated("ssl-passthrough", "true").annotated_with(&protection)).await;
    let lines = [
        "GET https://a.test/ -> 400",
        "GET http://a.test/ -> web",
        "GET https://b.test/ -> web-ip",
    ];
    expect_all(&world.hawser(&["--enable-ssl-passthrough"]).await, &lines).await;
}

#[tokio::test]
async fn a_revoked_client_gets_421_on_the_connection_that_it_holds() {
    let world = World::new().await;
    let (_pod, authority) = (world.app("web").await, Authority::new("Clients"));
    let (pem, ada) = (authority.pem(), authority.issue("ada", &[]));
    protect(&world, "a.test", &[("ca.crt", pem.as_bytes())]).await;
    let hawser = world.hawser(&[]).await;
    let request = hawser.get("https://a.test/").identity(&ada);
    let mut connection = request.connect().await.unwrap();
    assert_eq!(connection.send(&request).await.unwrap().outcome(), "web");
    let revoked = authority.revoke(&ada);
    protect(&world, "a.test", &[("ca.crt", pem.as_bytes()), ("ca.crl", revoked.as_bytes())]).await;
    request.until("400").await;
    assert_eq!(connection.send(&request).await.unwrap().status, 421);
}

fn text_of_files(folder: &Path) -> String {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let texts = paths.map(|path| match path.is_dir() {
        true => text_of_files(&path),
        // Sockets cannot be read.
        false => std::fs::read_to_string(path).unwrap_or_default(),
    });
    texts.collect()
}

#[tokio::test]
async fn the_state_folder_holds_no_private_key_and_no_password() {
    let world = World::new().await;
    let _pod = world.app("web").await;
    world.apply(tls_secret("tls", &Pair::new("a", &["a.test"]))).await;
    world.apply(secret("users", &[("auth", b"ada:{PLAIN}test-only")])).await;
    protect(&world, "a.test", &[("ca.crt", Authority::new("Clients").pem().as_bytes())]).await;
    let basic = [("auth-type", "basic"), ("auth-secret", "users")];
    world.apply(world.ingress("b").prefix("b.test/", "web").annotated_with(&basic)).await;
    let hawser = world.hawser_with(&[("ssl-session-tickets", "true")], &[]).await;
    let text = text_of_files(&hawser.state_dir());
    assert!(text.contains("b.test/"));
    assert!(!text.contains("PRIVATE KEY") && !text.contains("test-only"));
}
