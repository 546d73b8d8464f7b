//! What one namespace can and cannot do to another.

use hawser_e2e::World;
use hawser_e2e::expectation::expect_all;
use hawser_e2e::objects::{config_map, secret, service, slice};
use hawser_e2e::{Pod, wait::until_equal};

use crate::annotations::USERS;
use crate::forwarding::plain_site;

#[tokio::test]
async fn a_guest_only_adds_paths_unless_the_operator_allows_more() {
    let owner = World::new().await;
    let guest = owner.neighbour().await;
    let _pods = (owner.apps(["web", "api"]).await, guest.app("guest").await);
    owner
        .apply_as_oldest(owner.ingress("site").prefix("a.test/", "web").prefix("a.test/api", "api"))
        .await;
    let of_guest = |name: &str, path: &str, annotations| {
        owner
            .ingress(name)
            .specific(&format!("a.test{path}"), "guest")
            .annotated_with(annotations)
            .into()
    };
    guest
        .apply_all([
            of_guest("canary", "/", &[("canary", "true"), ("canary-weight", "100")]),
            of_guest(
                "snippet",
                "/own",
                &[("server-snippet", "location /api/private { return 403; }")],
            ),
            of_guest("root", "/other", &[("app-root", "/other"), ("server-alias", "b.test")]),
            of_guest("greedy", "/.*|padding-to-outrank-all", &[("use-regex", "true")]),
            of_guest("deeper", "/api/v2(/|$)(.*)", &[("rewrite-target", "/$2")]),
        ])
        .await;
    let hawser = owner.hawser_with(&[], &[]).await;
    hawser
        .serves(&[
            ("http://a.test/", "web"),
            ("http://a.test/api/private", "api"),
            ("http://a.test/apix", "web"),
            ("http://b.test/", "404"),
        ])
        .await;
    expect_all(
        &hawser,
        &[
            "GET http://a.test/api/v2/x -> guest | path /x",
            "GET http://a.test/other -> guest",
            "GET http://a.test/own -> 503",
        ],
    )
    .await;
    guest
        .warned("snippet", &["RouteClosed", "server-snippet", "allow-cross-namespace-hosts"])
        .await;
    guest.warned("canary", &["gets no traffic"]).await;
    assert_eq!(owner.warnings("site").await, [""; 0]);

    guest.delete(owner.ingress("greedy")).await;
    owner.apply(config_map("settings", &[("allow-cross-namespace-hosts", "true")])).await;
    hawser
        .serves(&[
            ("http://a.test/x", "guest"),
            ("http://a.test/", "302"),
            ("http://b.test/api", "api"),
        ])
        .await;
}

#[tokio::test]
async fn a_secret_of_another_namespace_closes_the_route_unless_the_operator_allows_it() {
    let world = World::new().await;
    let (_web, other) = (world.app("web").await, world.neighbour().await);
    other.apply(secret("users", &[("auth", USERS.as_bytes())])).await;
    let reference = format!("{}/users", other.name);
    world
        .apply(
            world
                .ingress("a")
                .prefix("a.test/", "web")
                .annotated_with(&[("auth-type", "basic"), ("auth-secret", &reference)]),
        )
        .await;
    let hawser = world.hawser_with(&[], &[&format!("--watch-namespace={}", world.name)]).await;
    expect_all(&hawser, &["GET http://a.test/ | as admin:test-only -> 503"]).await;
    world.warned("a", &["auth-secret", "another namespace"]).await;
    world.apply(config_map("settings", &[("allow-cross-namespace-resources", "true")])).await;
    expect_all(&hawser, &["GET http://a.test/ | as admin:test-only -> web"]).await;
    other.delete(secret("users", &[])).await;
    expect_all(&hawser, &["GET http://a.test/ | as admin:test-only -> 503"]).await;
}

#[tokio::test]
async fn asking_for_header_room_causes_one_reload_and_gets_no_more_than_the_cap() {
    let (world, hawser, _) = plain_site(&[]).await;
    let asking =
        |size| world.ingress("b").prefix("b.test/", "web").annotated("proxy-buffer-size", size);
    world.apply(asking("16k")).await;
    expect_all(
        &hawser,
        &[
            "GET http://b.test/ | x-pad-headers: 16000 -> web",
            "GET http://b.test/ | x-pad-headers: 100000 -> 502",
        ],
    )
    .await;
    assert_eq!(hawser.loads().await, 1.0);
    for size in ["1g", "4k", "64k", "128k"] {
        world.apply(asking(size).annotated("upstream-vhost", size)).await;
        expect_all(
            &hawser,
            &[&format!("GET http://b.test/ | x-pad-headers: 100000 -> web | > Host: {size}")],
        )
        .await;
    }
    expect_all(&hawser, &["GET http://b.test/ | x-pad-headers: 200000 -> 502"]).await;
    assert_eq!(hawser.loads().await, 2.0);
}

#[tokio::test]
async fn affinity_and_hashing_agree_across_replicas_and_leak_to_no_other_ingress() {
    let world = World::new().await;
    let pods =
        futures::future::join_all((0..6).map(async |n| Pod::start(&format!("p{n}")).await)).await;
    let site = |name: &str| world.ingress(name).prefix(&format!("{name}.test/"), "web");
    let sites = [
        site("plain"),
        site("sticky").annotated("affinity", "cookie"),
        site("hashed").annotated("upstream-hash-by", "$request_uri"),
    ];
    world
        .apply_all(
            [service("web"), slice("web", &pods[3..])].into_iter().chain(sites.map(Into::into)),
        )
        .await;
    // One learns of the pods in two steps, and the other all at once.
    let first = world.hawser(&[]).await;
    world.apply(slice("web", &pods)).await;
    expect_all(&first, &["GET http://plain.test/ | times 12 -> 6 pods | < Set-Cookie:"]).await;
    let second = world.hawser(&[]).await;
    for n in 0..12 {
        let reply = first.get("http://sticky.test/").send().await;
        let cookie = reply.header("set-cookie").unwrap().split(';').next().unwrap();
        assert_eq!(
            second.get("http://sticky.test/").header("cookie", cookie).outcome().await,
            reply.outcome()
        );
        let url = format!("http://hashed.test/{n}");
        assert_eq!(first.get(&url).outcome().await, second.get(&url).outcome().await);
    }
    let reply = first.get("http://sticky.test/").send().await;
    let returning = first
        .get("http://sticky.test/")
        .header("cookie", reply.header("set-cookie").unwrap().split(';').next().unwrap());
    world
        .apply(slice(
            "web",
            pods.iter()
                .enumerate()
                .filter(|(n, _)| format!("p{n}") != reply.outcome())
                .map(|(_, pod)| pod),
        ))
        .await;
    until_equal("a new cookie being set", true, async || {
        returning.send().await.header("set-cookie").is_some()
    })
    .await;
}

#[tokio::test]
async fn an_acme_challenge_answers_on_a_closed_host_and_a_misspelling_is_pointed_out() {
    let (world, hawser, _) = plain_site(&[]).await;
    let _solver = world.app("cm-acme-http-solver-x").await;
    let challenge = |host: &str| format!("{host}/.well-known/acme-challenge/token");
    world
        .apply(
            world
                .ingress("b")
                .prefix("b.test/", "web")
                .annotated("server-snippet", "proxy_pass http://x;"),
        )
        .await;
    world.apply(world.ingress("solver").exact(&challenge("b.test"), "cm-acme-http-solver-x")).await;
    let in_place = world
        .ingress("c")
        .exact(&challenge("c.test"), "cm-acme-http-solver-x")
        .prefix("c.test/", "web")
        .tls("c.test", "later");
    world
        .apply(in_place.annotated_with(&[
            ("rewrite-target", "/x"),
            ("backend-protocol", "GRPCS"),
            ("whitelist-sorce-range", "10.0.0.0/8"),
        ]))
        .await;
    for host in ["b.test", "c.test"] {
        expect_all(&hawser, &[&format!("GET http://{} -> cm-acme-http-solver-x | path /.well-known/acme-challenge/token | > :tls:", challenge(host))]).await;
    }
    hawser.serves(&[("http://b.test/", "503")]).await;
    world.warned("b", &["server-snippet", "line 1", "proxy_pass", "add a rule"]).await;
    world.warned("c", &["whitelist-sorce-range", "did you mean whitelist-source-range?"]).await;
}
