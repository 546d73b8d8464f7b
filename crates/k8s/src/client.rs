//! The client for the API server, and the deadlines of its calls.

use std::env;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use http::StatusCode;
use kube::config::{InClusterError, KubeConfigOptions, Kubeconfig};
use kube::{Client, Config};

use crate::credentials::Credentials;
use crate::failure::Failure;
use crate::throttling::Throttling;

/// We ask the server to end each watch after this long, which proves the connection alive.
pub(crate) const WATCH_SECONDS: u32 = 25;
/// A connection that is silent for longer than a watch lasts is dead. So, most likely, are the
/// idle connections in the pool beside it.
const MAX_SILENCE: Duration = Duration::from_secs(30);
const CONNECT_DEADLINE: Duration = Duration::from_secs(5);
const CALL_DEADLINE: Duration = Duration::from_secs(10);

#[derive(Debug, thiserror::Error)]
pub enum ConnectError {
    #[error("cannot use {file}: {cause}")]
    Kubeconfig { file: String, cause: String },
    #[error("cannot use the pod's ServiceAccount")]
    ServiceAccount(#[source] InClusterError),
    #[error("cannot set up the client for the API server")]
    Client(#[source] Box<kube::Error>),
}

pub async fn connect(kubeconfig: Option<&Path>) -> Result<Client, ConnectError> {
    let mut config = configuration(kubeconfig).await?;
    config.connect_timeout = Some(CONNECT_DEADLINE);
    config.read_timeout = Some(MAX_SILENCE);
    config.write_timeout = Some(MAX_SILENCE);
    config.reset_reader_on_write = true;
    // The built-in retries can hold one call for minutes.
    config.default_retry = false;
    let namespace = config.default_namespace.clone();
    let credentials =
        Credentials::start(config).map_err(|error| ConnectError::Client(Box::new(error)))?;
    let shared = Arc::new((credentials, Throttling::default()));
    let service = tower::service_fn(move |request| {
        let shared = shared.clone();
        async move {
            let (credentials, throttling) = &*shared;
            let response = throttling.send(|| credentials.client(), request).await?;
            if response.status() == StatusCode::UNAUTHORIZED {
                credentials.note_refusal();
            }
            Ok::<_, kube::Error>(response)
        }
    });
    Ok(Client::new(service, namespace))
}

/// A source that is named but broken is an error. Falling back could reach another cluster.
async fn configuration(named: Option<&Path>) -> Result<Config, ConnectError> {
    let is_set = |variable| env::var_os(variable).is_some_and(|value| !value.is_empty());
    let (kubeconfig, file) = match named {
        Some(path) => (Kubeconfig::read_from(path), format!("--kubeconfig {}", path.display())),
        None if is_set("KUBECONFIG") => (Kubeconfig::read(), "the file in KUBECONFIG".to_owned()),
        None if is_set("KUBERNETES_SERVICE_HOST") => {
            return Config::incluster().map_err(ConnectError::ServiceAccount);
        }
        None => {
            (Kubeconfig::read(), "~/.kube/config (name another file with --kubeconfig)".to_owned())
        }
    };
    let config =
        async { Config::from_custom_kubeconfig(kubeconfig?, &KubeConfigOptions::default()).await };
    // Only the first line is kept: a YAML error goes on to quote the file, which holds credentials.
    config.await.map_err(|error| {
        let text = error.to_string();
        let cause = text.lines().next().unwrap_or_default().to_owned();
        ConnectError::Kubeconfig { file, cause }
    })
}

pub async fn within_deadline<T>(call: impl Future<Output = kube::Result<T>>) -> Result<T, Failure> {
    within(CALL_DEADLINE, call).await
}

pub async fn within<T>(
    deadline: Duration,
    call: impl Future<Output = kube::Result<T>>,
) -> Result<T, Failure> {
    match tokio::time::timeout(deadline, call).await {
        Ok(answer) => answer.map_err(Failure::from),
        Err(_) => Err(Failure::timed_out()),
    }
}

/// The pod's name, or else the machine's.
pub fn instance_name() -> String {
    let pod = env::var("POD_NAME").ok().filter(|name| !name.is_empty());
    pod.unwrap_or_else(|| rustix::system::uname().nodename().to_string_lossy().into_owned())
}
