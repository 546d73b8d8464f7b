//! What RFC 9110 and the Fetch standard expect of a proxy's headers.

use hawser_e2e::World;
use hawser_e2e::expectation::expect_all;

use crate::forwarding::plain_site;

#[tokio::test]
async fn fields_that_are_meant_for_one_hop_do_not_reach_the_pod() {
    let (_world, hawser, _pod) = plain_site(&[]).await;
    let lines = [
        "GET http://a.test/ | Keep-Alive: timeout=5 | Proxy-Connection: keep-alive -> web | > Keep-Alive: | > Proxy-Connection:",
        "GET http://a.test/ | Connection: keep-alive, X-One | Connection: x-two | X-One: 1 | X-Two: 2 | X-Three: 3 -> web | > X-One: | > X-Two: | > X-Three: 3",
        "POST http://a.test/ | body 5 | Connection: content-length, host, x-real-ip -> web | > Content-Length: 5 | > Host: a.test | > X-Real-IP: 192.0.2.10",
        "GET http://a.test/ | Connection: a, b, c, d, e, f, g -> 400",
    ];
    expect_all(&hawser, &lines).await;
}

#[tokio::test]
async fn a_repeated_header_is_one_list() {
    let world = World::new().await;
    let _pods = world.apps(["web", "next"]).await;
    world.apply_as_oldest(world.ingress("a").prefix("a.test/", "web")).await;
    let canary = world.ingress("canary").prefix("a.test/", "next");
    world.apply(canary.annotated_with(&[("canary", "true"), ("canary-by-cookie", "beta")])).await;
    let settings =
        [("use-forwarded-headers", "true"), ("proxy-real-ip-cidr", "192.0.2.10,10.0.0.0/8")];
    let lines = [
        "GET http://a.test/ | X-Forwarded-For: 192.0.2.7 | X-Forwarded-For: 10.1.1.1 -> web | > X-Real-IP: 192.0.2.7 | > X-Original-Forwarded-For: 192.0.2.7, 10.1.1.1",
        "GET http://a.test/ | Cookie: beta=always | Cookie: other=1 -> next",
    ];
    expect_all(&world.hawser_with(&settings, &[]).await, &lines).await;
}

#[tokio::test]
async fn an_answer_that_depends_on_the_origin_says_so() {
    let world = World::new().await;
    let _pod = world.app("web").await;
    let cors = |name: &str| {
        world.ingress(name).prefix(&format!("{name}.test/"), "web").annotated("enable-cors", "true")
    };
    world.apply(cors("any")).await;
    world
        .apply(cors("some").annotated("cors-allow-origin", "https://x.test, https://y.test"))
        .await;
    let lines = [
        "GET http://some.test/ | Origin: https://x.test -> web | < Vary: Origin",
        "OPTIONS http://some.test/ | Origin: https://x.test -> 204 | < Vary: Origin",
        "GET http://some.test/ -> web | < Vary: Origin",
        "GET http://any.test/ | Origin: https://x.test -> web | < Vary:",
    ];
    expect_all(&world.hawser(&[]).await, &lines).await;
}
