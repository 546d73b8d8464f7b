//! Whether the process is starting, serving or stopping.

use std::io;
use std::time::{Duration, Instant};

use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

/// The liveness probe fails once HAProxy has not been seen serving for this long, which is longer
/// than the slowest load that HAProxy is allowed.
const STUCK_AFTER: Duration = Duration::from_secs(660);

#[derive(Clone)]
pub struct Lifecycle {
    /// Cancelled by the first SIGTERM or SIGINT.
    pub stop: CancellationToken,
    /// Cancelled by a second signal, from someone who will not wait for the drain.
    pub abort: CancellationToken,
    proxy: watch::Sender<ProxyState>,
}

#[derive(Clone, Copy)]
enum ProxyState {
    Starting,
    Serving { seen: Instant },
    Down { since: Instant },
}

impl Lifecycle {
    pub fn listen_for_signals() -> io::Result<Self> {
        let (stop, abort) = (CancellationToken::new(), CancellationToken::new());
        let mut terminate = signal(SignalKind::terminate())?;
        let mut interrupt = signal(SignalKind::interrupt())?;
        let lifecycle = Self {
            stop: stop.clone(),
            abort: abort.clone(),
            proxy: watch::Sender::new(ProxyState::Starting),
        };
        tokio::spawn(async move {
            tokio::select! {
                _ = terminate.recv() => {}
                _ = interrupt.recv() => {}
            }
            stop.cancel();
            // The kubelet may repeat SIGTERM, so only Ctrl-C counts twice.
            interrupt.recv().await;
            abort.cancel();
        });
        Ok(lifecycle)
    }

    pub fn set_serving(&self, serving: bool) {
        self.proxy.send_if_modified(|state| {
            let before = *state;
            *state = match (serving, before) {
                (true, _) => ProxyState::Serving { seen: Instant::now() },
                (false, ProxyState::Serving { seen }) => ProxyState::Down { since: seen },
                (false, unchanged) => unchanged,
            };
            // Only `started` waits on this, so only the first load wakes anyone.
            serving && matches!(before, ProxyState::Starting)
        });
    }

    pub fn has_started(&self) -> bool {
        !matches!(*self.proxy.borrow(), ProxyState::Starting)
    }

    pub async fn started(&self) {
        let _ =
            self.proxy.subscribe().wait_for(|state| !matches!(state, ProxyState::Starting)).await;
    }

    /// Readiness does not depend on the API server, since the last known routes are better than
    /// none.
    pub fn is_ready(&self) -> bool {
        matches!(*self.proxy.borrow(), ProxyState::Serving { .. }) && !self.stop.is_cancelled()
    }

    pub fn is_alive(&self) -> bool {
        match *self.proxy.borrow() {
            ProxyState::Starting => true,
            ProxyState::Serving { seen: last } | ProxyState::Down { since: last } => {
                self.stop.is_cancelled() || last.elapsed() < STUCK_AFTER
            }
        }
    }
}
