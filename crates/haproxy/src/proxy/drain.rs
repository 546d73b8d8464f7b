//! Waits until clients have their responses, and no longer.

use std::collections::HashSet;
use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use procfs_core::net::TcpState;
use tokio::time::{Instant, sleep, timeout};
use tracing::warn;

use crate::kernel::tcp_sockets;
use crate::process::Master;
use crate::runtime::Info;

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
        let (mut quiet_at, mut requests_before) = (Instant::now() + QUIET, 0);
        loop {
            let has_exited = timeout(POLL_INTERVAL, master.all_exited()).await.is_ok();
            // A response can lie in its socket long after HAProxy is done with it, and would be
            // lost with the pod's network.
            if sockets.are_sending() {
                quiet_at = Instant::now() + QUIET_AFTER_SLOW_CLIENT;
                sleep(POLL_INTERVAL).await;
                continue;
            } else if has_exited {
                return;
            }
            let Ok(activity) = Activity::of(master).await else {
                quiet_at = quiet_at.max(Instant::now() + QUIET);
                continue;
            };
            let has_new_requests =
                std::mem::replace(&mut requests_before, activity.requests) != activity.requests;
            if activity.has_open_requests || activity.has_quic_streams || has_new_requests {
                quiet_at = quiet_at.max(Instant::now() + QUIET);
            } else if Instant::now() >= quiet_at
                || (activity.has_no_clients && !sockets.are_sending())
            {
                return;
            }
        }
    };
    if timeout(limit, finish).await.is_err() {
        warn!("--drain-timeout has passed, so the connections that are still open are cut");
    }
}

/// What all workers together are doing.
struct Activity {
    /// A worker in this state only waits for a successor to send its rate limits to, and none will come.
    has_no_clients: bool,
    has_open_requests: bool,
    /// How many requests have come so far.
    requests: u64,
    /// A response is still on its way. Over QUIC it waits in HAProxy, and not in a socket.
    has_quic_streams: bool,
}

impl Activity {
    async fn of(master: &Master) -> io::Result<Self> {
        let infos = master.ask_workers("show info").await?;
        let infos = Vec::from_iter(infos.into_iter().map(Info::parse));
        let frontends = master.ask_workers("show stat -1 1 -1").await?;
        let quic_streams = master.ask_workers("show quic stream").await?;
        Ok(Self {
            has_no_clients: !infos.is_empty() && infos.iter().all(Info::is_deserted),
            // Our own runtime command counts as one stream in each worker.
            has_open_requests: infos.iter().any(|info| info.number("CurrStreams") > 1),
            requests: frontends.iter().map(|table| column_sum(table, "req_tot")).sum(),
            // A connection that has streams is listed under its address in memory.
            has_quic_streams: quic_streams.iter().any(|list| list.contains("0x")),
        })
    }
}

/// `table` is an answer to `show stat`, whose first line names the columns.
fn column_sum(table: &str, name: &str) -> u64 {
    let mut rows = table.lines().map(|row| row.split(','));
    let column = rows.next().and_then(|mut names| names.position(|it| it == name));
    rows.filter_map(|mut row| row.nth(column?)?.parse::<u64>().ok()).sum()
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
        let connected =
            ours.filter(|socket| !matches!(socket.state, TcpState::Listen | TcpState::TimeWait));
        let ends = connected.map(|socket| (socket.local_address, socket.remote_address)).collect();
        Self { ends, unsent_bytes: 0, last_progress: Instant::now() }
    }

    /// Whether some client has yet to acknowledge data, and is not stalled.
    fn are_sending(&mut self) -> bool {
        // Listing our sockets is costly, since the kernel walks those of the whole node.
        if self.ends.is_empty() {
            return false;
        }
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
