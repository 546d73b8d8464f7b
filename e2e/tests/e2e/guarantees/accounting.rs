//! Every request that a client sent ends in exactly one line of the access log, or is counted as
//! dropped, whatever the pod and the client do and while HAProxy is reloaded.

use std::collections::BTreeMap;
use std::time::Duration;

use futures::future::join_all;
use hawser_e2e::client::Request;
use hawser_e2e::objects::{service, slice_at};
use hawser_e2e::pod::unused_address;
use hawser_e2e::process::Signal;
use hawser_e2e::wait::until_equal;
use hawser_e2e::{Hawser, World, eventually};
use tokio::io::AsyncWriteExt;
use tokio::task::JoinSet;

use super::{random, reload, send_raw, send_unless_told_to_go};

const CLIENTS: usize = 8;
const REQUESTS: usize = 150;
const RELOADS: usize = 4;

fn random_request(hawser: &Hawser, random: &mut fastrand::Rng, scheme: &str, id: &str) -> Request {
    let host = ["a", "a", "a", "a", "forbidden", "refusing", "unknown"][random.usize(..7)];
    let request = hawser.get(&format!("{scheme}://{host}.test/?id={id}&"));
    let request = match random.u8(..8) {
        0 => request.post(100),
        1 => request.post(100_000),
        2 => request.post(100).streamed(),
        3 => request.post(100).method("PUT"),
        _ => request,
    };
    match random.u8(..10) {
        0 => request.header("x-hang-up", "1"),
        1 | 2 => request.header("x-hang-up-if-reused", "1"),
        3 => request.header("x-delay", "50"),
        _ => request,
    }
}

/// Returns the status that each request got, or `None` where the client left without waiting.
async fn client(
    hawser: &Hawser,
    number: usize,
    mut random: fastrand::Rng,
) -> Vec<(String, Option<u16>)> {
    let is_http2 = number.is_multiple_of(2);
    let scheme = if is_http2 { "https" } else { "http" };
    let opener = hawser.get(&format!("{scheme}://a.test/"));
    let opener = if is_http2 { opener.http2() } else { opener };
    let (mut connection, mut sent) = (opener.connect().await.unwrap(), Vec::new());
    for id in (0..REQUESTS).map(|at| format!("{number}-{at}")) {
        if random.u8(..20) == 0 {
            let unfinished = "content-length: 100\r\n\r\nten bytes.";
            let text = format!("POST /?id={id}& HTTP/1.1\r\nhost: a.test\r\n{unfinished}");
            drop(send_raw(&hawser.get("http://a.test/"), &text).await);
            sent.push((id, None));
            continue;
        }
        let request = random_request(hawser, &mut random, scheme, &id);
        let reply = loop {
            match send_unless_told_to_go(&mut connection, &request).await {
                Some(reply) => break reply,
                None => connection = opener.connect().await.unwrap(),
            }
        };
        if reply.status != 200 || reply.header("connection") == Some("close") {
            connection = opener.connect().await.unwrap();
        }
        sent.push((id, Some(reply.status)));
        tokio::time::sleep(Duration::from_millis(random.u64(..20))).await;
    }
    sent
}

/// The statuses that the access log has for each id.
fn logged(hawser: &Hawser) -> BTreeMap<String, Vec<u16>> {
    let mut all = BTreeMap::<_, Vec<_>>::new();
    for line in hawser.access_log().lines() {
        let Some((id, rest)) = line.split_once("?id=").and_then(|(_, it)| it.split_once('&'))
        else {
            continue;
        };
        let status = rest.split_once("\" ").and_then(|(_, it)| it.get(..3)?.parse::<u16>().ok());
        all.entry(id.to_owned()).or_default().extend(status);
    }
    all
}

#[tokio::test]
async fn every_request_has_one_log_line_with_the_status_that_its_client_got() {
    let (world, mut random) = (World::new().await, random());
    let _pod = world.app("web").await;
    world.apply(service("refusing")).await;
    world.apply(slice_at("refusing", [unused_address()])).await;
    let open = world.ingress("a").prefix("a.test/", "web").prefix("refusing.test/", "refusing");
    world.apply(open.annotated("proxy-next-upstream-tries", "2")).await;
    let forbidden = world.ingress("forbidden").prefix("forbidden.test/", "web");
    world.apply(forbidden.annotated("whitelist-source-range", "192.0.2.0/24")).await;
    let hawser = world.hawser_with(&[], &[]).await;

    let clients = join_all((0..CLIENTS).map(|number| client(&hawser, number, random.fork())));
    let reloads = async {
        for _ in 0..RELOADS {
            reload(&world, &hawser).await;
        }
    };
    let sent = tokio::join!(clients, reloads).0.concat();
    let lines = eventually("every request is logged or counted", async || {
        let (lines, dropped) =
            (logged(&hawser), hawser.metric("hawser_dropped_records_total").await);
        let missing = Vec::from_iter(sent.iter().filter(|(id, _)| !lines.contains_key(id)));
        if missing.len() == dropped as usize {
            Ok(lines)
        } else {
            Err(format!("{dropped} counted as dropped, and these missing: {missing:?}"))
        }
    })
    .await;
    for (id, status) in &sent {
        let Some(statuses) = lines.get(id) else { continue };
        assert_eq!(statuses.len(), 1, "{id}");
        assert!(status.is_none_or(|status| statuses == &[status]), "{id}: {status:?} {statuses:?}");
    }
}

#[tokio::test]
async fn what_a_replaced_worker_cannot_log_is_counted() {
    /// With their long queries, these overfill the pipe of 1 MiB.
    const FLOOD: usize = 1000;
    const HELD: usize = 5;
    let world = World::new().await;
    let pod = world.app("web").await;
    world.apply(world.ingress("a").prefix("a.test/", "web")).await;
    let hawser = world.hawser_with(&[], &[]).await;
    let long = |id: usize| hawser.get(&format!("http://a.test/?id={id}&{}", "x".repeat(1900)));
    let held = (0..HELD).map(|id| long(id).header("x-hold", "1"));
    let held = JoinSet::from_iter(held.map(async |request| request.outcome().await));
    pod.wait_until_holding(HELD).await;
    reload(&world, &hawser).await;

    // While Hawser is stopped, nobody reads the pipe.
    hawser.signal(Signal::STOP);
    for id in HELD..HELD + FLOOD {
        assert_eq!(long(id).outcome().await, "web");
    }
    pod.release();
    assert_eq!(held.join_all().await, ["web"; HELD]);
    hawser.signal(Signal::CONT);

    until_equal("the number of requests that are logged or counted", HELD + FLOOD, async || {
        logged(&hawser).len() + hawser.metric("hawser_dropped_records_total").await as usize
    })
    .await;
    assert!(hawser.metric("hawser_dropped_records_total").await > 0.0, "the pipe was never full");
}

#[tokio::test]
async fn a_client_that_leaves_while_a_replaced_worker_hands_its_request_on_is_logged_once() {
    const LEAVERS: usize = 100;
    let world = World::new().await;
    let _pod = world.app("web").await;
    world.apply(world.ingress("a").prefix("a.test/", "web")).await;
    let hawser = world.hawser_with(&[], &[]).await;
    let mut streams = Vec::new();
    for _ in 0..LEAVERS {
        streams.push(hawser.get("http://a.test/").open().await.unwrap().0);
    }
    reload(&world, &hawser).await;

    for (id, mut stream) in streams.into_iter().enumerate() {
        let body = ["\r\n", "content-length: 100\r\n\r\nten bytes."][id % 2];
        let text = format!("POST /?id={id}& HTTP/1.1\r\nhost: a.test\r\n{body}");
        stream.write_all(text.as_bytes()).await.unwrap();
    }
    until_equal("the number of requests that are logged or counted", LEAVERS, async || {
        logged(&hawser).len() + hawser.metric("hawser_dropped_records_total").await as usize
    })
    .await;
    assert!(logged(&hawser).values().all(|statuses| statuses.len() == 1));
}
