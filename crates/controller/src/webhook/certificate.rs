//! The webhook's certificate: from files, or made here and shared among the replicas in a Secret.
//!
//! The chart's Secret has no data and its configuration no `caBundle`. Hawser fills in both, so
//! there is nothing for a tool such as Argo CD to set back.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, anyhow};
use hawser_k8s::{Call, Failure, FailureLog, within_deadline};
use hawser_model::{Certificate, HostName};
use http::StatusCode;
use k8s_openapi::ByteString;
use k8s_openapi::api::admissionregistration::v1::ValidatingWebhookConfiguration as Configuration;
use k8s_openapi::api::core::v1::Secret;
use kube::api::{ObjectMeta, PostParams};
use kube::{Api, Client};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio::sync::watch;
use tokio_rustls::TlsAcceptor;
use tracing::{info, warn};

use crate::self_signed;

/// A new certificate is backdated by this much, in case the API server's clock is behind ours.
const BACKDATE: Duration = Duration::from_secs(86_400);
const LIFETIME: Duration = Duration::from_secs(365 * 86_400);
const RENEW_BEFORE: Duration = Duration::from_secs(90 * 86_400);
const CHECK_INTERVAL: Duration = Duration::from_secs(10);
const RETRY: Duration = Duration::from_secs(2);

type Serving = watch::Sender<Option<TlsAcceptor>>;

pub enum CertificateSource {
    /// PEM files, which are read again as they change.
    Files { chain: PathBuf, key: PathBuf },
    /// Hawser makes the certificate. `name` names both the ValidatingWebhookConfiguration and the Secret.
    SelfManaged { name: String },
}

/// Returns a channel that holds the present certificate, once there is one.
pub fn start(client: &Client, source: CertificateSource) -> watch::Receiver<Option<TlsAcceptor>> {
    let (serving, current) = watch::channel(None);
    match source {
        CertificateSource::Files { chain, key } => {
            tokio::spawn(follow_files(chain, key, serving));
        }
        CertificateSource::SelfManaged { name } => {
            let namespace = std::env::var("POD_NAMESPACE")
                .unwrap_or_else(|_| client.default_namespace().to_owned());
            let configurations = Api::all(client.clone());
            let secrets = Api::namespaced(client.clone(), &namespace);
            tokio::spawn(SelfManaged { name, namespace, configurations, secrets }.run(serving));
        }
    }
    current
}

fn acceptor(certificate: &Certificate) -> Result<TlsAcceptor> {
    let chain = CertificateDer::pem_slice_iter(certificate.chain_pem().as_bytes())
        .collect::<Result<_, _>>()?;
    let key = PrivateKeyDer::from_pem_slice(certificate.private_key_pem().as_bytes())?;
    #[expect(deprecated, reason = "ring lacks post-quantum key exchange, and is all that we link")]
    let config =
        rustls::ServerConfig::builder().with_no_client_auth().with_single_cert(chain, key)?;
    Ok(Arc::new(config).into())
}

/// cert-manager may write the files after the pod has started, and replaces them as it renews.
async fn follow_files(chain: PathBuf, key: PathBuf, serving: Serving) {
    let mut last_error = LastError::default();
    loop {
        match read_files(&chain, &key).await {
            Ok(acceptor) => drop(serving.send_replace(Some(acceptor))),
            Err(error) => last_error.warn_if_new(
                "cannot use --validating-webhook-certificate and -key, so edits may pass unchecked",
                &error,
            ),
        }
        tokio::time::sleep(RETRY).await;
    }
}

async fn read_files(chain: &Path, key: &Path) -> Result<TlsAcceptor> {
    let read = async |path: &Path| {
        tokio::fs::read(path).await.with_context(|| format!("cannot read {}", path.display()))
    };
    acceptor(&Certificate::from_pem(&read(chain).await?, &read(key).await?)?)
}

/// Keeps an error that comes up at every try from being logged every time.
#[derive(Default)]
struct LastError(String);

impl LastError {
    fn warn_if_new(&mut self, consequence: &str, error: &anyhow::Error) {
        let text = format!("{error:#}");
        if text != self.0 {
            warn!("{consequence}: {text}");
            self.0 = text;
        }
    }
}

struct SelfManaged {
    name: String,
    namespace: String,
    configurations: Api<Configuration>,
    secrets: Api<Secret>,
}

enum ReconcileError {
    Api(Box<Call>, Failure),
    Other(anyhow::Error),
}

impl SelfManaged {
    async fn run(self, serving: Serving) {
        let (mut failure_log, mut last_error) = (FailureLog::default(), LastError::default());
        loop {
            let outcome = self
                .reconcile()
                .await
                .and_then(|certificate| acceptor(&certificate).map_err(ReconcileError::Other));
            let pause = if outcome.is_ok() { CHECK_INTERVAL } else { RETRY };
            match outcome {
                Ok(acceptor) => drop(serving.send_replace(Some(acceptor))),
                // Another replica was quicker.
                Err(ReconcileError::Api(_, failure)) if failure.is(StatusCode::CONFLICT) => {}
                Err(ReconcileError::Api(call, failure)) => failure_log.log(&call, &failure),
                Err(ReconcileError::Other(error)) => last_error
                    .warn_if_new("the webhook has no certificate, so edits pass unchecked", &error),
            }
            tokio::time::sleep(pause).await;
        }
    }

    /// Returns a certificate only once the API server has been told to trust it.
    async fn reconcile(&self) -> Result<Certificate, ReconcileError> {
        let name = self.name.as_str();
        let of_configuration = |verb| {
            move |failure| {
                ReconcileError::Api(
                    Call::to::<Configuration>(verb, None, Some(name)).into(),
                    failure,
                )
            }
        };
        let configuration = within_deadline(self.configurations.get_opt(name))
            .await
            .map_err(of_configuration("get"))?;
        let mut configuration = configuration.ok_or_else(|| {
            ReconcileError::Other(anyhow!("ValidatingWebhookConfiguration {name} does not exist; create it, or name it with --validating-webhook-name"))
        })?;
        let (certificate, bundle) = self.shared_certificate(host_names(&configuration)).await?;
        let mut was_stale = false;
        for webhook in configuration.webhooks.iter_mut().flatten() {
            was_stale |= webhook.client_config.ca_bundle.as_ref() != Some(&bundle);
            webhook.client_config.ca_bundle = Some(bundle.clone());
        }
        if was_stale {
            within_deadline(self.configurations.replace(name, &write_options(), &configuration))
                .await
                .map_err(of_configuration("update"))?;
        }
        Ok(certificate)
    }

    /// Returns the certificate in the Secret, after making a new one if need be. The CA bundle that
    /// comes with it also trusts the certificate before, which other replicas may still serve.
    async fn shared_certificate(
        &self,
        hosts: Vec<String>,
    ) -> Result<(Certificate, ByteString), ReconcileError> {
        let name = self.name.as_str();
        let of_secret = |verb| {
            move |failure| {
                ReconcileError::Api(
                    Call::to::<Secret>(verb, Some(&self.namespace), Some(name)).into(),
                    failure,
                )
            }
        };
        let found = within_deadline(self.secrets.get_opt(name)).await.map_err(of_secret("get"))?;
        let entry = |key: &str| found.as_ref()?.data.as_ref()?.get(key);
        let stored = entry("tls.crt")
            .zip(entry("tls.key"))
            .and_then(|(chain, key)| Certificate::from_pem(&chain.0, &key.0).ok());
        if let Some(certificate) = &stored
            && let Some(bundle) = entry("ca.crt")
            && is_usable(certificate, &hosts)
        {
            return Ok((certificate.clone(), bundle.clone()));
        }
        let certificate = issue(hosts).map_err(ReconcileError::Other)?;
        let bundle =
            [certificate.chain_pem(), stored.as_ref().map_or("", Certificate::chain_pem)].concat();
        let data = [
            ("tls.crt", certificate.chain_pem()),
            ("tls.key", certificate.private_key_pem()),
            ("ca.crt", &bundle),
        ];
        let data = Some(data.map(|(key, pem)| (key.to_owned(), ByteString(pem.into()))).into());
        match found {
            Some(secret) => within_deadline(self.secrets.replace(
                name,
                &write_options(),
                &Secret { data, ..secret },
            ))
            .await
            .map_err(of_secret("update")),
            None => {
                let secret = Secret {
                    metadata: ObjectMeta { name: Some(name.to_owned()), ..ObjectMeta::default() },
                    data,
                    ..Secret::default()
                };
                within_deadline(self.secrets.create(&write_options(), &secret))
                    .await
                    .map_err(of_secret("create"))
            }
        }?;
        info!(secret = %format_args!("{}/{name}", self.namespace), "made a certificate for the webhook");
        Ok((certificate, ByteString(bundle.into())))
    }
}

fn write_options() -> PostParams {
    PostParams { field_manager: Some("hawser".to_owned()), ..PostParams::default() }
}

/// The host names by which the API server will call us.
fn host_names(configuration: &Configuration) -> Vec<String> {
    let clients = configuration.webhooks.iter().flatten().map(|webhook| &webhook.client_config);
    let names = clients.filter_map(|client| match &client.service {
        Some(service) => Some(format!("{}.{}.svc", service.name, service.namespace)),
        None => {
            let url: http::Uri = client.url.as_ref()?.parse().ok()?;
            Some(url.host()?.trim_matches(['[', ']']).to_owned())
        }
    });
    names.collect()
}

/// Whether the certificate covers every DNS name in `hosts`, and is not yet due for renewal.
fn is_usable(certificate: &Certificate, hosts: &[String]) -> bool {
    let renewal = (SystemTime::now() + RENEW_BEFORE)
        .duration_since(SystemTime::UNIX_EPOCH)
        .unwrap_or_default();
    let mut names = hosts
        .iter()
        .filter(|host| host.parse::<std::net::IpAddr>().is_err())
        .filter_map(|host| host.parse::<HostName>().ok());
    certificate.expires() > renewal.as_secs() as i64 && names.all(|name| certificate.covers(&name))
}

fn issue(hosts: Vec<String>) -> Result<Certificate> {
    let mut params = rcgen::CertificateParams::new(hosts)?;
    params.not_before = (SystemTime::now() - BACKDATE).into();
    params.not_after = (SystemTime::now() + LIFETIME).into();
    self_signed::sign(params, "Hawser webhook")
}
