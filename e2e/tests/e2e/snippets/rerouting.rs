use hawser_e2e::World;
use hawser_e2e::expectation::expect_all;
use hawser_e2e::objects::secret;

use crate::annotations::USERS;
use crate::changes::equals_a_fresh_load;

#[tokio::test]
async fn a_rewrite_leads_to_another_route_whose_protection_applies_in_full() {
    let world = World::new().await;
    let _pods = world.apps(["web", "admin"]).await;
    let hawser = world.hawser(&[]).await;
    let snippet = "add_header X-First 1 always; set $from $uri; rewrite ^/old/(.*) /admin/$1 last;
        rewrite ^/a$ /b; rewrite ^/b$ /api/c; rewrite ^/loop /loop/x last; rewrite ^/stay$ /admin break;";
    let admin = world.ingress("admin").prefix("a.test/admin", "admin").annotated_with(&[
        ("auth-type", "basic"),
        ("auth-secret", "users"),
        ("denylist-source-range", "10.9.0.0/16"),
    ]);
    let api = world
        .ingress("api")
        .specific("a.test/api/(.*)", "admin")
        .annotated("rewrite-target", "/v2/$1");
    world.apply(secret("users", &[("auth", USERS.as_bytes())])).await;
    world.apply_all([admin.into(), api.into()]).await;
    world
        .apply(
            world
                .ingress("web")
                .prefix("a.test/", "web")
                .annotated("configuration-snippet", snippet),
        )
        .await;
    equals_a_fresh_load(&world, &hawser, "with rewrites").await;
    expect_all(
        &hawser,
        &[
            "GET http://a.test/old/x -> 401 | < X-First:",
            "GET http://a.test/old/x | from 10.9.0.1 | as admin:test-only -> 403",
            "GET http://a.test/old/x?q=1 | as admin:test-only -> admin | path /admin/x?q=1",
            "GET http://a.test/a?q=1 -> admin | path /v2/c?q=1",
            "POST http://a.test/other | body 9 -> web | path /other | < X-First: 1",
            "GET http://a.test/stay -> web | path /admin",
            "GET http://a.test/loop -> 500",
        ],
    )
    .await;
    hawser.logs_access(&["GET /old/x?q=1 ", "ingress=admin"]).await;
    assert_eq!(hawser.loads().await, 1.0);
}

#[tokio::test]
async fn a_guests_rewrite_does_not_lead_into_the_owners_routes() {
    let world = World::new().await;
    let guest = world.neighbour().await;
    let _pods = (world.app("web").await, guest.app("guest").await);
    // Within one second, the last name counts as oldest, and the neighbour's namespace is the later.
    guest.apply(guest.ingress("owner").class(Some(&world.name)).prefix("a.test/", "guest")).await;
    let snippet = "rewrite ^/g/out /secret last; rewrite ^/g/in /g/x last;";
    world
        .apply(
            world
                .ingress("g")
                .prefix("a.test/g", "web")
                .annotated("configuration-snippet", snippet),
        )
        .await;
    let hawser = world.hawser(&[]).await;
    expect_all(
        &hawser,
        &["GET http://a.test/g/in -> web | path /g/x", "GET http://a.test/g/out -> 403"],
    )
    .await;
}

#[tokio::test]
async fn all_server_snippets_of_the_owner_apply() {
    let world = World::new().await;
    let _pods = world.apps(["web", "next"]).await;
    let first =
        "server_tokens off; allow 192.0.2.0/24; allow 10.0.0.0/8; deny all; ssl_protocols TLSv1.3;
        rewrite ^/.well-known/webfinger /b/index.php/webfinger last;
        rewrite ^/meta /public.php?service=meta; rewrite ^/hidden /inner break;
        location = /robots.txt { allow all; log_not_found off; access_log off; }
        location = /inner { internal; return 200 inside; }";
    let second = "deny 10.9.0.0/16; allow all; location = /y { return 419; } more_set_headers 'X-Second: 1';";
    for (name, place, service, snippet) in
        [("a", "a.test/", "web", first), ("b", "a.test/b", "next", second)]
    {
        world
            .apply(world.ingress(name).prefix(place, service).annotated("server-snippet", snippet))
            .await;
    }
    let hawser = world.hawser(&[]).await;
    expect_all(
        &hawser,
        &[
            "GET http://a.test/ -> web | < X-Second: 1",
            "GET http://a.test/.well-known/webfinger?r=1 -> next | path /b/index.php/webfinger?r=1",
            "GET http://a.test/meta?r=1 -> web | path /public.php?service=meta&r=1",
            "GET http://a.test/y -> 419",
            "GET http://a.test/hidden -> 200 | text inside",
            "GET http://a.test/inner -> 404",
            "GET http://a.test/b | from 10.1.0.1 -> next",
            "GET http://a.test/b | from 10.9.0.1 -> 403",
            "GET http://a.test/b | from 2001:db8::1 -> 403",
            "GET https://a.test/ -> web",
            "GET https://a.test/ | tls12 -> error",
        ],
    )
    .await;
    world.warned("a", &["line 1", "server_tokens", "not needed"]).await;
}
