//! Serves the Unix socket that stands for one pod.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tokio::io::{AsyncWriteExt, Interest, copy, split};
use tokio::net::{TcpStream, UnixStream};
use tokio::sync::Notify;
use tokio::time::sleep;
use tokio_rustls::client::TlsStream;

use super::connector::{Connector, describe};
use crate::limiter::Limiter;
use crate::socket::Socket;

const PROBE_INTERVAL: Duration = Duration::from_secs(1);
const HANG_UP_INTERVAL: Duration = Duration::from_secs(1);

pub struct Pod {
    pub address: SocketAddr,
    pub path: PathBuf,
    pub connector: Arc<Connector>,
    pub connections: Arc<Limiter>,
    /// HAProxy ejects the pod's server while it refuses connections.
    pub is_watched: AtomicBool,
}

impl Pod {
    /// Runs until it is aborted, which leaves open connections alone.
    ///
    /// To HAProxy, a connection has succeeded once it is accepted here. So the socket of a watched
    /// pod closes after a failure, and opens again when a handshake succeeds.
    pub async fn serve(self: Arc<Self>, mut socket: Option<Socket>) {
        loop {
            if let Some(socket) = socket {
                self.accept_until_failure(socket).await;
            }
            while self.is_watched.load(Ordering::Relaxed) && !self.probe().await {
                sleep(PROBE_INTERVAL).await;
            }
            socket = self.listen();
            if socket.is_none() {
                sleep(PROBE_INTERVAL).await;
            }
        }
    }

    /// Must be called within the runtime.
    pub fn listen(&self) -> Option<Socket> {
        let socket = Socket::bind(self.path.clone());
        socket.map_err(|error| self.log(&format!("cannot make its Unix socket: {error}"))).ok()
    }

    async fn accept_until_failure(self: &Arc<Self>, mut socket: Socket) {
        let failed = Arc::new(Notify::new());
        loop {
            let haproxy = tokio::select! {
                haproxy = socket.accept() => haproxy,
                () = failed.notified() => return,
            };
            let namespace = self.connector.backend.service.namespace.as_str();
            let Some(permit) = self.connections.try_acquire(namespace) else {
                self.log("the namespace has used up its share of such connections");
                continue;
            };
            let (pod, failed) = (self.clone(), failed.clone());
            tokio::spawn(async move {
                let _permit = permit;
                match pod.connector.connect(pod.address).await {
                    Ok(stream) => pod.relay(haproxy, stream).await,
                    Err(cause) => {
                        pod.log(&cause);
                        if pod.is_watched.load(Ordering::Relaxed) {
                            failed.notify_one();
                        }
                    }
                }
            });
        }
    }

    /// A probe takes the descriptor that the closed socket has freed.
    async fn probe(&self) -> bool {
        self.connector.connect(self.address).await.map_err(|cause| self.log(&cause)).is_ok()
    }

    /// Copies both ways until HAProxy closes its end, so HAProxy's timeouts bound this too.
    async fn relay(&self, mut haproxy: UnixStream, pod: TlsStream<TcpStream>) {
        let ((mut from_haproxy, mut to_haproxy), (mut from_pod, mut to_pod)) =
            (haproxy.split(), split(pod));
        let upload = async {
            let _ = copy(&mut from_haproxy, &mut to_pod).await;
            let _ = to_pod.shutdown().await;
            // A TCP client may have closed only its own direction, and still wait for the answer.
            let is_open = |state: tokio::io::Ready| !state.is_write_closed();
            while from_haproxy.ready(Interest::WRITABLE).await.is_ok_and(is_open) {
                sleep(HANG_UP_INTERVAL).await;
            }
        };
        let download = async {
            // In TLS 1.3, a pod refuses our certificate only after the handshake has ended for us.
            if let Err(error) = copy(&mut from_pod, &mut to_haproxy).await
                && error.kind() == std::io::ErrorKind::InvalidData
            {
                self.log(&describe(&error));
            }
            let _ = to_haproxy.shutdown().await;
        };
        let mut upload = std::pin::pin!(upload);
        tokio::select! {
            () = &mut upload => {}
            () = download => upload.await,
        }
    }

    fn log(&self, cause: &str) {
        self.connector.log_failure(self.address, cause);
    }
}
