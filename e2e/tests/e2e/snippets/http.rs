use hawser_e2e::World;
use hawser_e2e::expectation::expect_all;

#[tokio::test]
async fn the_tables_headers_and_ranges_of_the_http_snippet_reach_every_route() {
    let world = World::new().await;
    let _pod = world.app("web").await;
    let http = "map $http_user_agent $is_bot { default 0; ~*bot 1; } geo $zone { default out; 10.0.0.0/8 in; }
        more_set_headers 'X-Http: 1'; add_header X-Default 1; deny 10.9.0.0/16; proxy_cache_path /tmp keys_zone=a:1m;";
    let own =
        [("configuration-snippet", "add_header X-Own $zone;"), ("upstream-vhost", "$zone.test")];
    world.apply(world.ingress("a").prefix("a.test/", "web")).await;
    world.apply(world.ingress("b").prefix("b.test/", "web").annotated_with(&own)).await;
    let settings = [("http-snippet", http), ("server-snippet", "if ($is_bot) { return 429; }")];
    let hawser = world.hawser_with(&settings, &[]).await;
    expect_all(&hawser, &[
        "GET http://a.test/ -> web | < X-Http: 1 | < X-Default: 1",
        "GET http://a.test/ | User-Agent: SomeBot -> 429 | < X-Http: 1",
        "GET http://a.test/ | from 10.9.0.1 -> 403",
        "GET http://b.test/ | from 10.1.2.3 -> web | < X-Own: in | < X-Default: | > Host: in.test",
        "GET http://unknown.test/ -> 404 | < X-Http: 1",
    ]).await;
}
