//! Renews the client certificate that an exec plugin or a file supplies. kube renews tokens itself,
//! but it reads a certificate only when a client is built.

use std::sync::Arc;
use std::time::Duration;

use kube::{Client, Config};
use tokio::runtime::Handle;
use tokio::sync::{Notify, Semaphore, oneshot, watch};
use tokio::time::{sleep, timeout};
use tracing::{debug, warn};

use crate::backoff::Backoff;

const PLUGIN_DEADLINE: Duration = Duration::from_secs(30);
/// A plugin that hangs cannot be stopped, and keeps its thread.
const MAX_PLUGINS_AT_ONCE: usize = 4;

/// The client with the newest credentials.
pub struct Credentials {
    current: watch::Receiver<Client>,
    refused: Arc<Notify>,
}

impl Credentials {
    pub fn start(config: Config) -> kube::Result<Self> {
        let (sender, current) = watch::channel(Client::try_from(config.clone())?);
        let refused = Arc::new(Notify::new());
        if config.auth_info.exec.is_some() || config.auth_info.client_certificate.is_some() {
            tokio::spawn(renew(config, sender, refused.clone()));
        }
        Ok(Self { current, refused })
    }

    pub fn client(&self) -> Client {
        self.current.borrow().clone()
    }

    /// A 401 is the only sign that a certificate without a stated end has expired.
    pub fn note_refusal(&self) {
        self.refused.notify_one();
    }
}

async fn renew(config: Config, current: watch::Sender<Client>, refused: Arc<Notify>) {
    let threads = Arc::new(Semaphore::new(MAX_PLUGINS_AT_ONCE));
    let mut backoff = Backoff::default();
    let mut has_warned = false;
    loop {
        let left = time_left(&current.borrow());
        tokio::select! {
            // Half of the time leaves room for more tries, if the plugin fails or has it cached.
            () = sleep(left.unwrap_or_default() / 2), if left.is_some() => {}
            () = refused.notified() => {}
            () = current.closed() => return,
        }
        backoff.pause().await;
        // kube runs the plugin several times, and one failed run gives a client with no certificate.
        let is_valid = time_left(&current.borrow()).is_some_and(|left| !left.is_zero());
        let built = build(config.clone(), &threads).await;
        match built.filter(|client| !is_valid || client.valid_until().is_some()) {
            Some(client) => {
                debug!("renewed the credentials for the API server");
                current.send_replace(client);
                has_warned = false;
            }
            None if has_warned => {}
            // The error is left out, as it can quote what the plugin printed.
            None => {
                warn!(
                    "cannot renew the credentials for the API server, and will keep trying; \
                     check the exec plugin or the client-certificate in the kubeconfig"
                );
                has_warned = true;
            }
        }
    }
}

fn time_left(client: &Client) -> Option<Duration> {
    let left = client.valid_until().as_ref()?.duration_since(jiff::Timestamp::now());
    Some(left.try_into().unwrap_or_default())
}

/// Uses a thread of its own, because tokio's would make the process wait for a plugin at its exit.
async fn build(config: Config, threads: &Arc<Semaphore>) -> Option<Client> {
    let permit = threads.clone().try_acquire_owned().ok()?;
    let (runtime, (sender, built)) = (Handle::current(), oneshot::channel());
    let work = move || {
        let _held = (permit, runtime.enter());
        let _ = sender.send(Client::try_from(config).ok());
    };
    std::thread::Builder::new().spawn(work).ok()?;
    timeout(PLUGIN_DEADLINE, built).await.ok()?.ok()?
}
