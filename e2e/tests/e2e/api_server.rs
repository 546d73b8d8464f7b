//! What the API server expects of its clients: patience, fresh credentials and few Events.

use std::time::{Duration, Instant, SystemTime};

use hawser_e2e::World;
use hawser_e2e::api_proxy::{ApiProxy, Fault};
use hawser_e2e::certificates::Pair;
use hawser_e2e::objects::{read_rules, secret, tls_secret};
use hawser_e2e::wait::until_equal;
use k8s_openapi::jiff::Timestamp;
use rcgen::{CertificateParams, DistinguishedName, DnType, Issuer, KeyPair};
use serde_json::json;

use crate::forwarding::plain_site;

const SECRETS_AGE: &str = "hawser_watch_age_seconds{resource=\"secrets\"";

#[tokio::test]
async fn a_throttled_page_is_asked_for_again_after_the_time_that_the_server_names() {
    let world = World::new().await;
    world.apply_all((0..30).map(|n| secret(&format!("s{n}"), &[]))).await;
    let api = ApiProxy::start(&world).await;
    let second_page = ["/secrets", "continue="];
    api.inject(&second_page, Fault::Throttle(2));
    let started = Instant::now();
    let hawser = world.hawser(&[&api.flag(), "--watch-namespace", &world.name]).await;
    until_equal("three tries", true, async || api.calls(&second_page).len() >= 3).await;
    assert!(started.elapsed() >= Duration::from_secs(4));
    assert!(hawser.metric(SECRETS_AGE).await >= 4.0);
    hawser.logs(&["WARN", "429", "FlowSchema"]).await;
    api.heal();
    until_equal("the watch", false, async || api.calls(&["/secrets", "watch=true"]).is_empty())
        .await;
    assert_eq!(api.calls(&["/secrets", "limit="]).len(), api.calls(&second_page).len() + 1);
}

#[tokio::test]
async fn a_watch_that_never_runs_grows_old_though_its_lists_succeed() {
    let world = World::new().await;
    let api = ApiProxy::start(&world).await;
    api.inject(&["/secrets", "watch=true"], Fault::Expire);
    let hawser = world.hawser(&[&api.flag(), "--watch-namespace", &world.name]).await;
    // The longest pause between two lists is 5 s.
    until_equal("an age above 8 s", true, async || hawser.metric(SECRETS_AGE).await > 8.0).await;
}

#[tokio::test]
async fn replicas_share_one_event_for_a_problem() {
    let world = World::new().await;
    world.apply(world.ingress("bad").prefix("bad.test/", "missing")).await;
    let api = ApiProxy::start(&world).await;
    let flag = api.flag();
    let _replicas =
        futures::future::join_all([(); 3].map(|()| world.launch(&[&flag]).ready())).await;
    // Each replica creates one Event at a time, so its second call shows that its first has ended.
    let events = format!("/{}/events", world.name);
    let calls = async || api.calls(&["POST", &events]).len();
    until_equal("a call from each", true, async || calls().await >= 3).await;
    world.apply(world.ingress("last").prefix("last.test/", "missing")).await;
    until_equal("another from each", true, async || calls().await >= 6).await;
    // There are two if the warning's half hour has just ended.
    assert!(matches!(world.warnings("bad").await.len(), 1 | 2));
}

#[tokio::test]
async fn a_403_that_is_not_about_rights_shows_the_servers_reason() {
    let (world, hawser, _) = plain_site(&[]).await;
    // No controller empties the namespace, so it stays terminating.
    world
        .delete(json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": world.name}}))
        .await;
    until_equal("creation being refused", true, async || {
        world.try_apply(secret(&format!("s{}", fastrand::u32(..)), &[])).await.is_err()
    })
    .await;
    world.apply(world.ingress("a").prefix("a.test/", "missing")).await;
    let line = hawser.logs(&["cannot create events"]).await;
    assert!(line.contains("being terminated") && !line.contains("add the rule"), "{line}");
}

/// What an exec plugin prints: a certificate for this world's user, from the sandbox's authority.
fn credential(world: &World, lifetime: Duration) -> String {
    let named = |name: &str| {
        let mut params = CertificateParams::default();
        params.distinguished_name = DistinguishedName::new();
        params.distinguished_name.push(DnType::CommonName, name);
        params
    };
    let authority = std::fs::read_to_string(world.kubeconfig.with_file_name("ca.key")).unwrap();
    let issuer = Issuer::new(named("sandbox-ca"), KeyPair::from_pem(&authority).unwrap());
    let (key, mut params) = (KeyPair::generate().unwrap(), named(&world.name));
    params.not_after = (SystemTime::now() + lifetime).into();
    let status = json!({
        "expirationTimestamp": Timestamp::from_second(params.not_after.unix_timestamp()).unwrap().to_string(),
        "clientCertificateData": params.signed_by(&key, &issuer).unwrap().pem(),
        "clientKeyData": key.serialize_pem(),
    });
    json!({"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": status})
        .to_string()
}

#[tokio::test]
async fn a_client_certificate_from_an_exec_plugin_is_renewed_before_it_ends() {
    const LIFETIME: Duration = Duration::from_secs(12);
    let world = World::new().await;
    world.app("web").await;
    world.grant("Role", read_rules()).await;
    let [printed, next, kubeconfig] =
        ["printed", "next", "kubeconfig"].map(|name| world.folder.path().join(name));
    let admin = std::fs::read_to_string(&world.kubeconfig).unwrap();
    let (shared, _) = admin.split_once("users:").unwrap();
    let exec = json!({"apiVersion": "client.authentication.k8s.io/v1", "command": "cat", "args": [printed], "interactiveMode": "Never"});
    let users = json!([{"name": "admin", "user": {"exec": exec}}]);
    std::fs::write(&kubeconfig, format!("{shared}users: {users}\n")).unwrap();
    let end = Instant::now() + LIFETIME;
    std::fs::write(&printed, credential(&world, LIFETIME)).unwrap();
    let flag = format!("--kubeconfig={}", kubeconfig.display());
    let mut hawser = world.launch(&[&flag, "--watch-namespace", &world.name]).spawn();
    hawser.logs(&["starting"]).await;
    std::fs::write(&next, credential(&world, Duration::from_secs(3600))).unwrap();
    std::fs::rename(next, printed).unwrap();
    hawser.wait_until_ready().await;

    until_equal("the first certificate's end", true, async || Instant::now() > end).await;
    world.apply(tls_secret("tls", &Pair::new("own", &["a.test"]))).await;
    world.apply(world.ingress("a").prefix("a.test/", "web").tls("a.test", "tls")).await;
    hawser.get("https://a.test/").until_certificate("own").await;
    assert!(!hawser.log().contains("401 Unauthorized"), "{}", hawser.log());
}
