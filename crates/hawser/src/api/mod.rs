//! Talking to the API server: the client, deadlines, failures and reflectors.

mod backoff;
mod decode;
mod failure;
mod reflector;

use std::env;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Client, Config};

pub use backoff::Backoff;
pub use decode::Decoded;
pub use failure::{Call, Complaint, Failure, causes};
pub use reflector::{Reflected, Scope, reflect};

/// The server ends each watch after this long, which proves the connection alive.
const WATCH_SECONDS: u32 = 25;
/// So one that is silent for longer is dead, and so are those idle in the pool beside it.
const SILENCE: Duration = Duration::from_secs(30);
const CALL_DEADLINE: Duration = Duration::from_secs(10);

pub async fn connect(kubeconfig: Option<&Path>) -> Result<Client> {
    let mut config = configuration(kubeconfig).await?;
    config.connect_timeout = Some(Duration::from_secs(5));
    config.read_timeout = Some(SILENCE);
    config.write_timeout = Some(SILENCE);
    config.reset_reader_on_write = true;
    // The built-in retries can hold one call for minutes.
    config.default_retry = false;
    Client::try_from(config).context("cannot set up the client for the API server")
}

/// A source that is named but broken is an error. Falling back could reach another cluster.
async fn configuration(named: Option<&Path>) -> Result<Config> {
    let is_set = |variable| env::var_os(variable).is_some_and(|value| !value.is_empty());
    let (kubeconfig, source) = match named {
        Some(path) => (Kubeconfig::read_from(path), format!("--kubeconfig {}", path.display())),
        None if is_set("KUBECONFIG") => (Kubeconfig::read(), "the file in KUBECONFIG".to_owned()),
        None if is_set("KUBERNETES_SERVICE_HOST") => {
            return Config::incluster().context("cannot use the pod's ServiceAccount");
        }
        None => {
            (Kubeconfig::read(), "~/.kube/config (name another file with --kubeconfig)".to_owned())
        }
    };
    let config =
        async { Config::from_custom_kubeconfig(kubeconfig?, &KubeConfigOptions::default()).await };
    // A YAML error goes on to quote the file, which holds credentials.
    config.await.map_err(|error| {
        let text = error.to_string();
        anyhow::anyhow!("cannot use {source}: {}", text.lines().next().unwrap_or_default())
    })
}

pub async fn within_deadline<T>(call: impl Future<Output = kube::Result<T>>) -> Result<T, Failure> {
    within(CALL_DEADLINE, call).await
}

pub async fn within<T>(
    deadline: Duration,
    call: impl Future<Output = kube::Result<T>>,
) -> Result<T, Failure> {
    Ok(tokio::time::timeout(deadline, call).await.map_err(|_| Failure::timed_out())??)
}

/// The pod's name, or else the machine's.
pub fn instance_name() -> String {
    let pod = env::var("POD_NAME").ok().filter(|name| !name.is_empty());
    pod.unwrap_or_else(|| rustix::system::uname().nodename().to_string_lossy().into_owned())
}
