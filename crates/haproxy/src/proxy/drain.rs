//! Waits until clients have their responses, and no longer.

use std::collections::HashSet;
use std::net::SocketAddr;
use std::time::Duration;

use tokio::time::{Instant, sleep, timeout};
use tracing::warn;

use crate::kernel::tcp_sockets;
use crate::process::Master;

/// A client that was about to reuse its connection gets this long to do so, and an answer.
const QUIET: Duration = Duration::from_secs(1);
/// A slow client may still be reading what its own kernel holds, and an HTTP/2 client writes as it
/// reads. If its connection were closed by then, it would take the reset for a failed response.
const QUIET_AFTER_SLOW_CLIENT: Duration = Duration::from_secs(5);
/// A client that takes nothing for this long is given up, as HAProxy does by default.
const STALLED: Duration = Duration::from_secs(60);
const POLL_INTERVAL: Duration = Duration::from_millis(100);

/// HAProxy would wait for idle keep-alive connections to time out. We wait only for requests in progress.
/// `ports` are those that clients connect to.
pub async fn drain(master: &mut Master, ports: &[u16], limit: Duration) {
    let mut sockets = ClientSockets::on(ports);
    master.stop_gracefully();
    let finish = async {
        let (mut quiet_at, mut streams_before) = (Instant::now() + QUIET, 0);
        loop {
            let has_exited = timeout(POLL_INTERVAL, master.all_exited()).await.is_ok();
            // A response can lie in its socket long after HAProxy is done with it, and would be
            // lost with the pod's network.
            if sockets.are_sending() {
                quiet_at = Instant::now() + QUIET_AFTER_SLOW_CLIENT;
                sleep(POLL_INTERVAL).await;
            } else if has_exited {
                return;
            } else if has_requests(master, &mut streams_before).await {
                quiet_at = quiet_at.max(Instant::now() + QUIET);
            } else if Instant::now() >= quiet_at {
                return;
            }
        }
    };
    if timeout(limit, finish).await.is_err() {
        warn!("--drain-timeout has passed, so the connections that are still open are cut");
    }
}

/// Whether a request is open, or one has come and gone since the last call.
async fn has_requests(master: &Master, streams_before: &mut u64) -> bool {
    let Ok(workers) = master.workers().await else { return true };
    // Our own runtime command counts as one stream in each worker.
    let is_busy = workers.iter().any(|info| info.number("CurrStreams") > 1);
    let streams: u64 = workers.iter().map(|info| info.number("CumStreams")).sum();
    let before = std::mem::replace(streams_before, streams);
    is_busy || streams != before + workers.len() as u64
}

/// The connections that were open when the drain began. Later ones on the same ports are another
/// process's.
struct ClientSockets {
    ends: HashSet<(SocketAddr, SocketAddr)>,
    unsent_bytes: u64,
    last_progress: Instant,
}

impl ClientSockets {
    fn on(ports: &[u16]) -> Self {
        let ours = tcp_sockets().filter(|socket| ports.contains(&socket.local_address.port()));
        let connected = ours.filter(|socket| socket.remote_address.port() != 0);
        let ends = connected.map(|socket| (socket.local_address, socket.remote_address)).collect();
        Self { ends, unsent_bytes: 0, last_progress: Instant::now() }
    }

    /// Whether some client has yet to acknowledge data, and is not stalled.
    fn are_sending(&mut self) -> bool {
        let ours = tcp_sockets()
            .filter(|socket| self.ends.contains(&(socket.local_address, socket.remote_address)));
        // A FIN that is not acknowledged counts as one byte.
        let unsent_bytes =
            ours.map(|socket| u64::from(socket.tx_queue)).filter(|bytes| *bytes > 1).sum();
        if std::mem::replace(&mut self.unsent_bytes, unsent_bytes) != unsent_bytes {
            self.last_progress = Instant::now();
        }
        unsent_bytes > 0 && self.last_progress.elapsed() < STALLED
    }
}
