//! A Unix socket that only HAProxy connects to.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tokio::net::{UnixListener, UnixStream};
use tokio::time::{sleep, timeout};

const CHECK_INTERVAL: Duration = Duration::from_secs(1);

pub struct Socket {
    path: PathBuf,
    listener: UnixListener,
}

impl Socket {
    pub fn bind(path: PathBuf) -> io::Result<Self> {
        Ok(Self { listener: listen(&path)?, path })
    }

    /// Makes the socket again if someone deletes it, once its folder is there.
    pub async fn accept(&mut self) -> UnixStream {
        loop {
            match timeout(CHECK_INTERVAL, self.listener.accept()).await {
                Ok(Ok((stream, _))) => return stream,
                // Out of descriptors, most likely.
                Ok(Err(_)) => sleep(CHECK_INTERVAL / 10).await,
                Err(_) if self.path.exists() => {}
                Err(_) => {
                    if let Ok(listener) = listen(&self.path) {
                        self.listener = listener;
                    }
                }
            }
        }
    }
}

fn listen(path: &Path) -> io::Result<UnixListener> {
    let _ = fs::remove_file(path);
    let listener = UnixListener::bind(path)?;
    fs::set_permissions(path, Permissions::from_mode(0o600))?;
    Ok(listener)
}
