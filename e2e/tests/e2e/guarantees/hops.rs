//! A request that takes a hop is treated as one that goes straight to its pod.

use hawser_e2e::expectation::expect_all;
use hawser_e2e::objects::{service, slice};
use hawser_e2e::{Pod, World};

#[tokio::test]
async fn hashing_sends_a_get_a_post_and_a_relayed_body_to_the_same_pod() {
    let world = World::new().await;
    let pods = futures::future::join_all(["a", "b", "c", "d", "e"].map(Pod::start)).await;
    world.apply_all([service("web"), slice("web", &pods)]).await;
    let keys = [("client", "$remote_addr"), ("target", "$request_uri"), ("header", "$http_x_key")];
    for (name, key) in keys {
        let site = world.ingress(name).prefix(&format!("{name}.test/"), "web");
        world.apply(site.annotated("upstream-hash-by", key)).await;
    }
    let hawser = world.hawser(&[]).await;
    for (name, _) in keys {
        for at in 1..10 {
            let get = hawser.get(&format!("http://{name}.test/{at}")).from(&format!("10.9.0.{at}"));
            let get = get.header("x-key", &at.to_string());
            let pod = get.send().await.echo().pod;
            for request in [get.clone().post(5), get.post(5).streamed()] {
                assert_eq!(request.outcome().await, pod, "{request:?}");
            }
        }
    }
}

#[tokio::test]
async fn a_post_keeps_its_routes_settings_and_its_room_for_headers() {
    let world = World::new().await;
    let _pods = world.apps(["web", "pages"]).await;
    let site = |name: &str| world.ingress(name).prefix(&format!("{name}.test/"), "web");
    world.apply(site("close").annotated("connection-proxy-header", "close")).await;
    world.apply(site("hashed").annotated("upstream-hash-by", "$request_uri")).await;
    world.apply(site("grpc").annotated("backend-protocol", "GRPC")).await;
    let pages = [("custom-http-errors", "502"), ("default-backend", "pages")];
    world.apply(site("pages").annotated_with(&pages)).await;
    let hawser = world.hawser(&[]).await;
    let padding = "pad A 7000 | pad B 7000 | pad C 7000";
    let lines = [
        "POST http://close.test/ | body 5 -> web | > Connection: close",
        &format!("POST http://hashed.test/{} | body 5 | {padding} -> web", "a".repeat(7000)),
        "POST http://grpc.test/ | streamed 1100000 | Content-Type: application/grpc-web -> 413",
        "POST http://pages.test/ | body 5 | X-Hang-Up: 1 -> 502",
    ];
    expect_all(&hawser, &lines).await;
    hawser.logs_access(&["host=pages.test", "reason=backend_reset"]).await;
}
