//! Body limits hold at every size, in every protocol and for every method.

use hawser_e2e::expectation::expect_all;
use hawser_e2e::{Hawser, Pod, World};

use super::send_raw;

const MIB: usize = 1 << 20;

also_over_http3![a_body_of_unknown_length_passes_up_to_its_limit_and_not_a_byte_further,];

/// `default.test` has the limit of 1 MiB, and the other hosts what their names say.
async fn sites() -> (World, Hawser, Pod) {
    let world = World::new().await;
    let pod = world.app("web").await;
    let site = |name: &str| world.ingress(name).prefix(&format!("{name}.test/"), "web");
    let limited = |name, limit| site(name).annotated("proxy-body-size", limit);
    let unbuffered = limited("unbuffered-2m", "2m").annotated("proxy-request-buffering", "off");
    let all = [site("default"), limited("1k", "1k"), limited("2m", "2m"), limited("6g", "6g")];
    world.apply_all(all.into_iter().chain([unbuffered]).map(Into::into)).await;
    let hawser = world.hawser(&[]).await;
    (world, hawser, pod)
}

#[tokio::test]
async fn a_body_of_unknown_length_passes_up_to_its_limit_and_not_a_byte_further() {
    let (_world, hawser, _pod) = sites().await;
    for (host, limit) in
        [("1k", 1024), ("default", MIB), ("2m", 2 * MIB), ("unbuffered-2m", 2 * MIB)]
    {
        let secure = hawser.get(&format!("https://{host}.test/a%20b?c=|"));
        // hyper sends no such body with a GET in HTTP/1.1.
        for (request, method) in [
            (secure.clone(), "POST"),
            (secure.clone(), "DELETE"),
            (secure.clone().http2(), "PUT"),
            (secure.http2(), "GET"),
        ] {
            let of = |bytes| request.clone().post(bytes).streamed().method(method);
            let echo = of(limit).send().await.echo();
            assert_eq!((echo.body_bytes, &*echo.method), (limit, method), "{host}");
            assert_eq!(echo.target, "/a%20b?c=|");
            assert_eq!(of(limit + 1).send().await.status, 413, "{method} {host}");
        }
    }
    hawser.logs_access(&[" 413 "]).await;
}

#[tokio::test]
async fn a_short_body_of_unknown_length_reaches_the_pod_with_a_content_length() {
    let (_world, hawser, _pod) = sites().await;
    let lines = [
        "POST http://default.test/ | streamed 100000 -> web | > Content-Length: 100000 | > Transfer-Encoding:",
        "POST https://6g.test/ | http2 | streamed 7 -> web | > Content-Length: 7 | > X-Hawser-Hop: | < X-Hawser-Upstream:",
        "POST http://unbuffered-2m.test/ | streamed 7 -> web | > Transfer-Encoding: chunked",
    ];
    expect_all(&hawser, &lines).await;
}

#[tokio::test]
async fn another_tenants_idle_uploads_neither_lift_a_limit_nor_hold_up_a_body() {
    let (world, hawser, _pod) = sites().await;
    let other = world.neighbour().await;
    let _other_pod = other.app("slow").await;
    other.apply(world.ingress("slow").prefix("slow.test/", "slow")).await;
    let slow = hawser.get("http://slow.test/");
    slow.until("slow").await;
    let start = "POST / HTTP/1.1\r\nhost: slow.test\r\ntransfer-encoding: chunked\r\n\r\n10000\r\n";
    let mut idle = Vec::new();
    for _ in 0..300 {
        idle.push(send_raw(&slow, &(start.to_owned() + &"x".repeat(50_000))).await);
    }
    let upload = hawser.get("https://default.test/").http2().post(MIB);
    assert_eq!(upload.clone().repeated(50).send().await.status, 413);
    let echo = upload.streamed().send().await.echo();
    assert_eq!(echo.header("content-length"), Some(MIB.to_string()));
}

#[tokio::test]
async fn a_chunked_upload_of_5_gib_passes_in_constant_memory() {
    let (_world, hawser, _pod) = sites().await;
    let upload = hawser.get("http://6g.test/").post(MIB);
    assert_eq!(upload.clone().repeated(16).send().await.echo().body_bytes, 16 * MIB);
    let before = hawser.peak_megabytes().await;
    // A debug build that shares two cores with other tests needs minutes.
    let upload = upload.repeated(5 << 10).with_more_patience(5);
    assert_eq!(upload.send().await.echo().body_bytes, 5 << 30);
    assert!(hawser.peak_megabytes().await < before + 32.0);
}
