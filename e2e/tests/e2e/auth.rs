//! The agent: what it relays, and that one route's trouble stays there.

use hawser_e2e::expectation::{basic, expect_all};
use hawser_e2e::load::Load;
use hawser_e2e::objects::{Ingress, config_map, secret};
use hawser_e2e::process::{self, Signal};
use hawser_e2e::{Hawser, Pod, World, dns};
use tokio::task::JoinSet;

use crate::annotations::USERS;
use crate::forwarding::plain_site;

fn behind_service(world: &World, host: &str, service: &Pod) -> Ingress {
    world
        .ingress(host)
        .prefix(&format!("{host}/"), "web")
        .annotated("auth-url", &format!("http://{}:8080/", service.ip))
}

fn behind_password(world: &World, host: &str, secret: &str) -> Ingress {
    world
        .ingress(host)
        .prefix(&format!("{host}/"), "web")
        .annotated_with(&[("auth-type", "basic"), ("auth-secret", secret)])
}

#[tokio::test]
async fn a_session_of_12_kb_in_several_cookies_goes_both_ways() {
    let (world, hawser, _) = plain_site(&[]).await;
    let service = Pod::start("auth").await;
    world.apply(behind_service(&world, "b.test", &service)).await;
    let allowed = hawser.get("http://b.test/").header("x-auth-status", "200");
    allowed.until("web").await;
    // A large response fills the buffer that the cookies are added to.
    let reply = allowed
        .clone()
        .header("x-auth-pad-headers", "12000")
        .header("x-pad", "200000")
        .send()
        .await;
    let cookies =
        Vec::from_iter(reply.headers.get_all("set-cookie").iter().map(|it| it.to_str().unwrap()));
    assert_eq!((reply.status, cookies.len()), (200, 3));
    let session = cookies.join("; ");
    let echo = allowed.header("cookie", &session).post(500_000).send().await.echo();
    assert_eq!(echo.header("cookie"), Some(session));
}

/// `b.test/a`, `b.test/b` and `c.test/a` of one Ingress, and `b.test/other` of another that is alike.
async fn cached_site() -> (World, Hawser) {
    let world = World::new().await;
    let (_web, service) = (world.app("web").await, Pod::start("auth").await);
    let url = format!("http://{}:8080/", service.ip);
    let annotations = [("auth-url", url.as_str()), ("auth-cache-key", "$http_x_key")];
    let ingress = |name| world.ingress(name).annotated_with(&annotations);
    let first = ingress("a").prefix("b.test/a", "web").prefix("b.test/b", "web");
    let second = ingress("b").prefix("b.test/other", "web");
    world.apply_all([first.prefix("c.test/a", "web").into(), second.into()]).await;
    let hawser = world.hawser(&[]).await;
    hawser.serves(&[("http://b.test/a", "401")]).await;
    (world, hawser)
}

#[tokio::test]
async fn a_cached_answer_counts_only_for_its_own_route() {
    let (_world, hawser) = cached_site().await;
    let lines = [
        "GET http://b.test/a | X-Key: 1 | x-auth-status: 200 -> web",
        "GET http://b.test/a/x | X-Key: 1 | x-auth-status: 403 -> web | at auth: times 0",
        "GET http://b.test/b | X-Key: 1 | x-auth-status: 403 -> 403",
        "GET http://c.test/a | X-Key: 1 | x-auth-status: 403 -> 403",
        "GET http://b.test/other | X-Key: 1 | x-auth-status: 403 -> 403",
    ];
    expect_all(&hawser, &lines).await;
}

#[tokio::test]
async fn an_answer_that_forbids_caching_or_sets_a_cookie_is_asked_for_again() {
    let (_world, hawser) = cached_site().await;
    for (header, next) in [
        ("Cache-Control: max-age=600", "web | at auth: times 0"),
        ("Cache-Control: max-age=0", "403"),
        ("Cache-Control: no-store", "403"),
        ("Cache-Control: no-cache", "403"),
        ("Cache-Control: private, max-age=600", "403"),
        ("Set-Cookie: session=1", "403 | < Set-Cookie:"),
    ] {
        let request = format!("GET http://b.test/a | X-Key: {header}");
        let allowed = format!("{request} | x-auth-status: 200 | x-auth-reply: {header} -> web");
        expect_all(&hawser, &[&allowed, &format!("{request} | x-auth-status: 403 -> {next}")])
            .await;
    }
}

#[tokio::test]
async fn a_hanging_service_and_slow_hashes_delay_no_other_route_and_no_change() {
    let (world, hawser, _) = plain_site(&[]).await;
    let (hanging, sound) = (Pod::start("auth").await, Pod::start("auth").await);
    let slow = format!("admin:$2y$14${}", "abcdefghijklmnopqrstuu".repeat(3).split_at(53).0);
    world
        .apply_all([
            secret("slow", &[("auth", slow.as_bytes())]),
            secret("quick", &[("auth", USERS.as_bytes())]),
        ])
        .await;
    let all = [
        behind_service(&world, "hanging.test", &hanging),
        behind_service(&world, "sound.test", &sound),
    ];
    let all = all.into_iter().chain([
        behind_password(&world, "slow.test", "slow"),
        behind_password(&world, "quick.test", "quick"),
    ]);
    world.apply_all(all.map(Into::into)).await;
    hawser
        .serves(
            &["hanging", "sound", "slow", "quick"]
                .map(|name| format!("http://{name}.test/"))
                .each_ref()
                .map(|url| (url.as_str(), "401")),
        )
        .await;

    let (mut held, mut guesses) = (JoinSet::new(), JoinSet::new());
    for n in 0..300 {
        let request = hawser
            .get("http://hanging.test/")
            .header("x-auth-hold", "1")
            .header("x-auth-status", "200");
        held.spawn(async move { request.outcome().await });
        let request = hawser
            .get("http://slow.test/")
            .header("authorization", &basic(&format!("admin:guess{n}")));
        guesses.spawn(async move { request.outcome().await });
    }
    // The others wait in the agent, and never reach the service.
    hanging.wait_until_holding(256).await;
    world.apply(world.ingress("c").prefix("c.test/", "web")).await;
    expect_all(
        &hawser,
        &[
            "GET http://c.test/ -> web",
            "GET http://sound.test/ | x-auth-status: 200 -> web",
            "GET http://quick.test/ | as admin:test-only -> web",
        ],
    )
    .await;
    hanging.release();
    assert!(held.join_all().await.iter().filter(|outcome| *outcome == "web").count() >= 256);
    assert!(
        std::iter::from_fn(|| guesses.try_join_next()).all(|outcome| outcome.unwrap() != "web")
    );
}

#[tokio::test]
async fn an_auth_url_leads_to_loopback_only_if_the_operator_allows_it() {
    let world = World::new().await;
    let (_web, port) = (world.app("web").await, hawser_e2e::free_ports(1));
    let service = Pod::at("auth", [127, 0, 0, 1].into(), port).await;
    let name = format!("{}.auth.test", world.name);
    dns::publish(&name, &[service.ip]);
    for (host, target) in
        [("a.test", "127.0.0.1"), ("b.test", &name), ("c.test", "[::ffff:127.0.0.1]")]
    {
        world
            .apply(
                world
                    .ingress(host)
                    .prefix(&format!("{host}/"), "web")
                    .annotated("auth-url", &format!("http://{target}:{port}/")),
            )
            .await;
    }
    let hawser = world.hawser_with(&[], &[]).await;
    hawser
        .serves(&[("http://a.test/", "500"), ("http://b.test/", "500"), ("http://c.test/", "500")])
        .await;
    hawser.logs(&["auth-url", "127.0.0.1", "allow-local-urls"]).await;
    assert_eq!(service.requests(), 0);
    world.apply(config_map("settings", &[("allow-local-urls", "true")])).await;
    hawser.serves(&[("http://a.test/", "401"), ("http://b.test/", "401")]).await;
}

#[tokio::test]
async fn an_auth_url_may_come_back_through_the_proxy_over_tls() {
    let (world, hawser, _) = plain_site(&[]).await;
    let host = format!("{}.site.test", world.name);
    dns::publish(&host, &[[10, 0, 0, 1].into()]);
    let url = format!("https://$host:{}/oauth2/auth", hawser.https_port);
    world
        .apply(world.ingress("b").prefix(&format!("{host}/"), "web").annotated("auth-url", &url))
        .await;
    world.apply(world.ingress("c").prefix(&format!("{host}/oauth2"), "web")).await;
    expect_all(
        &hawser,
        &[
            &format!("GET http://{host}/ -> 401"),
            &format!("GET http://{host}/ | x-auth-status: 200 -> web"),
        ],
    )
    .await;
}

#[tokio::test]
async fn a_changed_password_applies_at_once_and_is_never_logged() {
    let (world, hawser, _) = plain_site(&["--log-level=debug"]).await;
    world
        .apply_all([
            secret("users", &[("auth", USERS.as_bytes())]),
            behind_password(&world, "b.test", "users").into(),
        ])
        .await;
    expect_all(&hawser, &["GET http://b.test/ | as admin:test-only -> web"]).await;
    world.apply(secret("users", &[("auth", b"admin:{PLAIN}hunter2\r\nbob:clear-text\n")])).await;
    let lines = [
        "GET http://b.test/ | as admin:hunter2 -> web",
        "GET http://b.test/ | as admin:test-only -> 401",
        "GET http://b.test/ | as bob:clear-text -> 401",
    ];
    expect_all(&hawser, &lines).await;
    world.warned("b.test", &["auth-secret", "user number 2"]).await;
    assert!(["hunter2", "clear-text", "testsalt"].iter().all(|word| !hawser.log().contains(word)));
}

#[tokio::test]
async fn without_the_agent_nobody_gets_in() {
    let (world, hawser, _) = plain_site(&[]).await;
    world
        .apply_all([
            secret("users", &[("auth", USERS.as_bytes())]),
            behind_password(&world, "b.test", "users").into(),
        ])
        .await;
    hawser.serves(&[("http://b.test/", "401")]).await;
    // A socket that is only deleted is made again within a second, so a file takes its place.
    let stand_in = hawser.state_dir().join("no-socket");
    std::fs::write(&stand_in, "").unwrap();
    std::fs::rename(stand_in, hawser.state_dir().join("agent.sock")).unwrap();
    // The next worker has no connection to it yet.
    process::signal(hawser.worker_pid().await, Signal::KILL);
    expect_all(
        &hawser,
        &["GET http://b.test/ | as admin:test-only -> 503", "GET http://a.test/ -> web"],
    )
    .await;
    hawser.logs_access(&["host=b.test", "reason=agent_failed"]).await;
}

both_ways![while_a_protected_route_is_edited_under_load_no_request_gets_through];

async fn while_a_protected_route_is_edited_under_load_no_request_gets_through(mode: &str) {
    let world = World::new().await;
    let (_pods, service) = (world.apps(["web", "admin"]).await, Pod::start("auth").await);
    let url = format!("http://{}:8080/", service.ip);
    world
        .apply_all([
            secret("users", &[("auth", USERS.as_bytes())]),
            world.ingress("a").prefix("a.test/", "web").into(),
        ])
        .await;
    let versions: [&[(&str, &str)]; 6] = [
        &[("whitelist-source-range", "10.1.0.0/16")],
        &[("auth-type", "basic"), ("auth-secret", "users")],
        &[("whitelist-source-range", "10.2.0.0/16"), ("rewrite-target", "/")],
        &[("auth-url", &url), ("use-regex", "true")],
        &[("whitelist-source-range", "nonsense")],
        &[("configuration-snippet", "if ($uri ~ admin) { return 403; }")],
    ];
    let admin = |round: usize| {
        world
            .ingress("admin")
            .prefix("a.test/admin", "admin")
            .annotated_with(versions[round % versions.len()])
    };
    world.apply(admin(0)).await;
    let hawser = world.hawser(&[mode]).await;
    let load = Load::start(
        ["/admin", "//admin/x", "/x/../admin"]
            .map(|path| hawser.get(&format!("http://a.test{path}"))),
    )
    .await;
    let healthy = Load::start([hawser.get("http://a.test/")]).await;
    for round in 1..if mode.ends_with("true") { 120 } else { 24 } {
        world.apply(admin(round)).await;
        load.run_for(12).await;
    }
    load.finish_with_only(&["401", "403", "503"]).await;
    healthy.finish_with_only(&["web"]).await;
}
