use hawser_e2e::World;
use hawser_e2e::expectation::expect_all;
use hawser_e2e::objects::{secret, service, slice_at};
use hawser_e2e::pod::unused_address;

use crate::annotations::USERS;

#[tokio::test]
async fn an_error_page_is_a_url_a_name_or_another_route_that_admits_the_client() {
    let world = World::new().await;
    let _pods = world.apps(["web", "pages"]).await;
    let server = "location @gone { return 200 'gone from $uri'; }";
    let snippet = "proxy_intercept_errors on; error_page 401 https://sso.test$request_uri; error_page 410 = @gone;
        error_page 503 /pages/down; error_page 402 =200 /pages/pay; error_page 409 /private/page;
        if ($arg_down) { return 503; } if ($arg_text) { return 503 own; }";
    let web = world.ingress("web").prefix("a.test/", "web");
    let private = world.ingress("private").prefix("a.test/private", "pages");
    world
        .apply_all([
            web.annotated_with(&[("server-snippet", server), ("configuration-snippet", snippet)])
                .into(),
            private.annotated("allowlist-source-range", "10.0.0.0/8").into(),
            world.ingress("pages").prefix("a.test/pages", "pages").into(),
        ])
        .await;
    let hawser = world.hawser(&[]).await;
    expect_all(&hawser, &[
        "GET http://a.test/a -> web",
        "GET http://a.test/a?b | x-status: 401 -> 302 | < Location: https://sso.test/a?b",
        "GET http://a.test/a | x-status: 410 -> 200 | text gone from /a",
        "POST http://a.test/a?down=1 | body 9 -> 503 | pod pages | path /pages/down | at pages: method GET | at web: times 0",
        "GET http://a.test/a?text=1 -> 503 | text own",
        "GET http://a.test/a | from 10.1.2.3 | x-status: 409 -> 409 | pod pages",
        "GET http://a.test/a | x-status: 409 -> 409 | pod web | at pages: times 0",
    ]).await;
}

#[tokio::test]
async fn the_service_with_the_pages_gets_the_whole_request_and_may_answer_at_any_length() {
    let world = World::new().await;
    let _pods = world.apps(["web", "errors"]).await;
    world
        .apply_all([service("dead"), slice_at("dead", [unused_address()]), service("empty")])
        .await;
    let ingress = world
        .ingress("a")
        .prefix("a.test/a", "web")
        .prefix("a.test/dead", "dead")
        .prefix("a.test/empty", "empty");
    world
        .apply(
            ingress.annotated_with(&[
                ("custom-http-errors", "401,502"),
                ("default-backend", "errors"),
            ]),
        )
        .await;
    let hawser = world.hawser(&[]).await;
    expect_all(&hawser, &[
        "POST http://a.test/a?b | body 9 | Cookie: c=1 | x-status: 401 -> 401 | pod errors | path /?b | body 9 | > Cookie: c=1 | > X-Code: 401",
        "GET http://a.test/dead | x-page-pad: 300000 -> 502 | pod errors | > X-Code: 502 | > X-Service-Name: dead",
        "POST http://a.test/a | body 500000 -> web | body 500000",
        "GET http://a.test/empty/x -> 503 | pod errors | path /empty/x | > X-Code: 503 | > X-Service-Name: empty",
        "GET http://a.test/unmatched -> 404",
    ]).await;
    hawser.logs_access(&["GET /dead ", "reason=connection_refused"]).await;
}

#[tokio::test]
async fn the_page_for_a_401_keeps_the_challenge_of_whoever_refused() {
    let world = World::new().await;
    let (_pods, auth) = (world.apps(["web", "errors"]).await, world.app("auth").await);
    let site = |name: &str| {
        let pages = [("custom-http-errors", "401"), ("default-backend", "errors")];
        world.ingress(name).prefix(&format!("{name}.test/"), "web").annotated_with(&pages)
    };
    let basic = [("auth-type", "basic"), ("auth-secret", "users"), ("auth-realm", "Staff")];
    world
        .apply_all([
            secret("users", &[("auth", USERS.as_bytes())]),
            site("pod").into(),
            site("basic").annotated_with(&basic).into(),
            site("external").annotated("auth-url", &format!("http://{}:8080/", auth.ip)).into(),
        ])
        .await;
    let hawser = world.hawser(&[]).await;
    expect_all(&hawser, &[
        "GET http://pod.test/ | x-status: 401 | x-reply: WWW-Authenticate: A | x-reply: WWW-Authenticate: B -> 401 | pod errors | < WWW-Authenticate: A + B",
        "GET http://basic.test/ -> 401 | pod errors | < WWW-Authenticate: Basic realm=\"Staff\"",
        "GET http://external.test/ | x-auth-reply: WWW-Authenticate: Bearer -> 401 | pod errors | < WWW-Authenticate: Bearer",
    ]).await;
}
