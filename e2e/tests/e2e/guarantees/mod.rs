//! Three promises under stress: protection never fails open, no request is lost, and no tenant
//! stalls another.

mod accounting;
mod bodies;
mod failing_pods;
mod hop_by_hop;
mod hops;
mod lost_requests;
mod neighbours;
mod protection;
mod random_protection;
mod rate_limits;
mod stated_limits;

use hawser_e2e::client::{Connection, Reply, Request, Stream};
use hawser_e2e::objects::config_map;
use hawser_e2e::{Hawser, World, eventually};
use tokio::io::AsyncWriteExt;

/// Changes a setting that needs a reload, and waits for it. It replaces the ConfigMap `settings`.
pub async fn reload(world: &World, hawser: &Hawser) {
    let loads = hawser.loads().await;
    world.apply(config_map("settings", &[("hsts-max-age", &(loads + 100.0).to_string())])).await;
    eventually("HAProxy is reloaded", async || {
        (hawser.loads().await > loads).then_some(()).ok_or(String::new())
    })
    .await;
}

/// A replaced worker sends GOAWAY on its HTTP/2 and HTTP/3 connections. Returns `None` for a request that was
/// not taken because of that, which a client sends again on a new connection.
pub async fn send_unless_told_to_go(
    connection: &mut Connection,
    request: &Request,
) -> Option<Reply> {
    let error = match connection.send(request).await {
        Ok(reply) => return Some(reply),
        Err(error) => format!("{error:?}"),
    };
    let says = |signs: &[&str]| signs.iter().any(|sign| error.contains(sign));
    let was_not_taken = (connection.is_http2() && says(&["Canceled", "GoAway", "REFUSED_STREAM"]))
        || (connection.is_http3()
            && says(&["RemoteClosing", "H3_NO_ERROR", "H3_REQUEST_REJECTED"]));
    assert!(was_not_taken, "no answer to {request:?}: {error}");
    None
}

/// Sends these bytes on a connection of their own, and reads nothing.
async fn send_raw(request: &Request, bytes: &str) -> Box<dyn Stream> {
    let (mut stream, _) = request.open().await.unwrap();
    stream.write_all(bytes.as_bytes()).await.unwrap();
    stream.flush().await.unwrap();
    stream
}

/// `HAWSER_TEST_SEED` tries another sequence.
fn random() -> fastrand::Rng {
    let seed = std::env::var("HAWSER_TEST_SEED").map_or(14, |text| text.parse().unwrap());
    fastrand::Rng::with_seed(seed)
}
