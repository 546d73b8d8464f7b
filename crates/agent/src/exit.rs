//! The way back into HAProxy.

use std::path::Path;
use std::time::Duration;

use bytes::Bytes;
use hawser_haproxy::ProxyError;
use http_body_util::{Channel, Either, Full};
use hyper::client::conn::http1::{Builder, SendRequest};
use hyper_util::rt::TokioIo;
use tokio::net::UnixStream;
use tokio::time::timeout;

const CONNECT_DEADLINE: Duration = Duration::from_secs(10);
/// Bounds both a message's headers and what a stalled connection holds.
pub const BUFFER_BYTES: usize = 160 << 10;
/// Above `tune.http.maxhdr` in `templates/parts/global.tera`.
pub const MAX_HEADERS: usize = 320;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BodyError {
    #[error("the body is over its limit")]
    TooLarge,
    #[error("the client left")]
    Broken,
}

pub type Upload = Either<Full<Bytes>, Channel<Bytes, BodyError>>;

pub async fn connect(socket: &Path) -> Result<SendRequest<Upload>, ProxyError> {
    let connect = async {
        let stream = TokioIo::new(UnixStream::connect(socket).await.ok()?);
        let mut builder = Builder::new();
        builder.max_buf_size(BUFFER_BYTES).max_headers(MAX_HEADERS);
        let (sender, connection) = builder.handshake(stream).await.ok()?;
        tokio::spawn(connection);
        Some(sender)
    };
    timeout(CONNECT_DEADLINE, connect).await.ok().flatten().ok_or(ProxyError::ShuttingDown)
}
