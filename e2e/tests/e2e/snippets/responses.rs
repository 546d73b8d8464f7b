use hawser_e2e::World;
use hawser_e2e::expectation::expect_all;

#[tokio::test]
async fn only_a_websocket_handshake_skips_the_edits_that_need_the_response() {
    let world = World::new().await;
    let _pod = world.app("web").await;
    let snippet = "proxy_cookie_flags ~ secure; more_clear_headers -s 200 X-Late;
        proxy_hide_header X-Hidden; more_set_headers -s 404 'X-Hidden: ours';
        if ($arg_no) { return 403; } error_page 403 = https://n.test/;";
    let constant = "proxy_hide_header X-Hidden; more_set_headers -s 404 'X-Hidden: ours';";
    for (name, snippet) in [("a", snippet), ("b", constant)] {
        let ingress = world.ingress(name).prefix(&format!("{name}.test/"), "web");
        world.apply(ingress.annotated("configuration-snippet", snippet)).await;
    }
    let hawser = world.hawser(&[]).await;
    let replies = "x-reply: Set-Cookie: a=1 | x-reply: X-Late: 1 | x-reply: X-Hidden: 1";
    let edited = "web | < Set-Cookie: a=1; Secure | < X-Late: | < X-Hidden: | > Upgrade:";
    for claim in [
        "Connection: upgrade | Upgrade: h2c",
        "Connection: upgrade | Upgrade: other",
        "Upgrade: websocket",
    ] {
        let line = format!("GET http://a.test/ | {claim} | {replies} -> {edited}");
        let refused = format!("GET http://a.test/?no=1 | {claim} -> 302");
        expect_all(&hawser, &[&line, &refused]).await;
    }
    let grpc = "GET http://a.test/?no=1 | http2 | Content-Type: application/grpc -> 302";
    expect_all(&hawser, &[grpc]).await;
    for host in ["a.test", "b.test"] {
        assert!(hawser.get(&format!("ws://{host}/")).websocket().await.echoes().await);
        expect_all(
            &hawser,
            &[&format!("GET http://{host}/ | x-status: 404 | {replies} -> 404 | < X-Hidden: ours")],
        )
        .await;
    }
}

#[tokio::test]
async fn a_hidden_header_stays_hidden_where_the_relay_is_skipped() {
    let world = World::new().await;
    let _pod = world.app("web").await;
    // The pod's own answer to a handshake has this header.
    let constant = "proxy_hide_header Date; more_set_headers 'X-Set: plain';
        more_set_headers -s 404 'Date: late' 'X-Set: late';";
    for (name, more) in [("a", ""), ("b", "proxy_set_header X-Path $uri;")] {
        let ingress = world.ingress(name).prefix(&format!("{name}.test/"), "web");
        world.apply(ingress.annotated("configuration-snippet", &format!("{constant}{more}"))).await;
    }
    let hawser = world.hawser(&[]).await;
    let handshake =
        "Connection: upgrade | Upgrade: websocket | Sec-WebSocket-Key: MDEyMzQ1Njc4OWFiY2RlZg==";
    for host in ["a.test", "b.test"] {
        let line = format!("GET http://{host}/ | {handshake} -> 101 | < Date: | < X-Set: plain");
        expect_all(&hawser, &[&line]).await;
    }
}

#[tokio::test]
async fn the_variables_for_the_protocol_and_the_proxy_have_values() {
    let world = World::new().await;
    let _pod = world.app("web").await;
    let snippet = "proxy_set_header X-A a$http2,$ssl_alpn_protocol,$connection;
        if ($hostname = '') { return 500; }";
    let ingress = world.ingress("a").prefix("a.test/", "web");
    world.apply(ingress.annotated("configuration-snippet", snippet)).await;
    let hawser = world.hawser(&[]).await;
    expect_all(
        &hawser,
        &[
            "GET http://a.test/ -> web | > X-A: a,,",
            "GET https://a.test/ | http2 -> web | > X-A: ah2,h2,",
        ],
    )
    .await;
}
