//! The webhook's certificate: from files, or made here and shared among the replicas in a Secret.
//!
//! The chart's Secret has no data and its configuration no `caBundle`. Hawser fills in both, so
//! there is nothing for a tool such as Argo CD to set back.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, anyhow};
use hawser_model::{Certificate, HostName};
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

use crate::api::{self, Call, Complaint, Failure};
use crate::flags::Flags;
use crate::self_signed;

const DAY: Duration = Duration::from_secs(86_400);
const LIFETIME: Duration = Duration::from_secs(365 * 86_400);
const RENEW_BEFORE: Duration = Duration::from_secs(90 * 86_400);
const CHECK_INTERVAL: Duration = Duration::from_secs(10);
const RETRY: Duration = Duration::from_secs(2);

type Serving = watch::Sender<Option<TlsAcceptor>>;

pub fn start(client: &Client, flags: &Flags) -> watch::Receiver<Option<TlsAcceptor>> {
    let (serving, current) = watch::channel(None);
    let webhook = &flags.webhook;
    if let Some(files) =
        webhook.validating_webhook_certificate.clone().zip(webhook.validating_webhook_key.clone())
    {
        tokio::spawn(follow_files(files, serving));
        return current;
    }
    let usual = || format!("hawser-{}-admission", flags.cluster.first_class());
    let namespace =
        std::env::var("POD_NAMESPACE").unwrap_or_else(|_| client.default_namespace().to_owned());
    let keeper = Keeper {
        name: webhook.validating_webhook_name.as_ref().map_or_else(usual, ToString::to_string),
        configurations: Api::all(client.clone()),
        secrets: Api::namespaced(client.clone(), &namespace),
        namespace,
    };
    tokio::spawn(keeper.run(serving));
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
async fn follow_files((chain, key): (PathBuf, PathBuf), serving: Serving) {
    let mut last_error = String::new();
    loop {
        let read = async |path: &PathBuf| {
            tokio::fs::read(path).await.with_context(|| format!("cannot read {}", path.display()))
        };
        match async { acceptor(&Certificate::from_pem(&read(&chain).await?, &read(&key).await?)?) }
            .await
        {
            Ok(acceptor) => drop(serving.send_replace(Some(acceptor))),
            Err(error)
                if std::mem::replace(&mut last_error, format!("{error:#}")) != last_error =>
            {
                warn!(
                    "cannot use --validating-webhook-certificate and -key, so edits may pass unchecked: {last_error}"
                );
            }
            Err(_) => {}
        }
        tokio::time::sleep(RETRY).await;
    }
}

struct Keeper {
    name: String,
    namespace: String,
    configurations: Api<Configuration>,
    secrets: Api<Secret>,
}

enum Trouble {
    Api(Box<Call>, Failure),
    Other(anyhow::Error),
}

impl Keeper {
    async fn run(self, serving: Serving) {
        let (mut complaint, mut last_error) = (Complaint::default(), String::new());
        loop {
            let outcome = self
                .reconcile()
                .await
                .and_then(|certificate| acceptor(&certificate).map_err(Trouble::Other));
            let pause = if outcome.is_ok() { CHECK_INTERVAL } else { RETRY };
            match outcome {
                Ok(acceptor) => drop(serving.send_replace(Some(acceptor))),
                // Another replica was quicker.
                Err(Trouble::Api(_, failure)) if failure.is(409) => {}
                Err(Trouble::Api(call, failure)) => complaint.log(&call, &failure),
                Err(Trouble::Other(error))
                    if std::mem::replace(&mut last_error, format!("{error:#}")) != last_error =>
                {
                    warn!("the webhook has no certificate, so edits pass unchecked: {last_error}");
                }
                Err(Trouble::Other(_)) => {}
            }
            tokio::time::sleep(pause).await;
        }
    }

    /// Returns a certificate only once the API server has been told to trust it.
    async fn reconcile(&self) -> Result<Certificate, Trouble> {
        let name = self.name.as_str();
        let of_configuration = |verb| {
            move |failure| {
                Trouble::Api(Call::to::<Configuration>(verb, None, Some(name)).into(), failure)
            }
        };
        let configuration = api::within_deadline(self.configurations.get_opt(name))
            .await
            .map_err(of_configuration("get"))?;
        let mut configuration = configuration.ok_or_else(|| {
            Trouble::Other(anyhow!("ValidatingWebhookConfiguration {name} does not exist; create it, or name it with --validating-webhook-name"))
        })?;
        let (certificate, bundle) = self.shared_certificate(host_names(&configuration)).await?;
        let webhooks = configuration.webhooks.iter_mut().flatten();
        let stale = webhooks.filter_map(|it| {
            (it.client_config.ca_bundle.replace(bundle.clone()).as_ref() != Some(&bundle))
                .then_some(())
        });
        if stale.count() > 0 {
            api::within_deadline(self.configurations.replace(
                name,
                &write_options(),
                &configuration,
            ))
            .await
            .map_err(of_configuration("update"))?;
        }
        Ok(certificate)
    }

    /// With the bundle that trusts it and the one before it, which other replicas may still serve.
    async fn shared_certificate(
        &self,
        hosts: Vec<String>,
    ) -> Result<(Certificate, ByteString), Trouble> {
        let name = self.name.as_str();
        let of_secret = |verb| {
            move |failure| {
                Trouble::Api(
                    Call::to::<Secret>(verb, Some(&self.namespace), Some(name)).into(),
                    failure,
                )
            }
        };
        let found =
            api::within_deadline(self.secrets.get_opt(name)).await.map_err(of_secret("get"))?;
        let entry = |key: &str| found.as_ref()?.data.as_ref()?.get(key);
        let held = entry("tls.crt")
            .zip(entry("tls.key"))
            .and_then(|(chain, key)| Certificate::from_pem(&chain.0, &key.0).ok());
        if let Some((certificate, bundle)) =
            held.clone().zip(entry("ca.crt")).filter(|(it, _)| is_fit(it, &hosts))
        {
            return Ok((certificate, bundle.clone()));
        }
        let certificate = issue(hosts).map_err(Trouble::Other)?;
        let bundle =
            [certificate.chain_pem(), held.as_ref().map_or("", Certificate::chain_pem)].concat();
        let data = [
            ("tls.crt", certificate.chain_pem()),
            ("tls.key", certificate.private_key_pem()),
            ("ca.crt", &bundle),
        ];
        let data = Some(data.map(|(key, pem)| (key.to_owned(), ByteString(pem.into()))).into());
        match found {
            Some(secret) => api::within_deadline(self.secrets.replace(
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
                api::within_deadline(self.secrets.create(&write_options(), &secret))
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

/// As the API server will call us.
fn host_names(configuration: &Configuration) -> Vec<String> {
    let clients = configuration.webhooks.iter().flatten().map(|webhook| &webhook.client_config);
    let names = clients.filter_map(|client| match &client.service {
        Some(service) => Some(format!("{}.{}.svc", service.name, service.namespace)),
        None => Some(
            client
                .url
                .as_ref()?
                .parse::<http::Uri>()
                .ok()?
                .host()?
                .trim_matches(['[', ']'])
                .to_owned(),
        ),
    });
    names.collect()
}

fn is_fit(certificate: &Certificate, hosts: &[String]) -> bool {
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
    (params.not_before, params.not_after) =
        ((SystemTime::now() - DAY).into(), (SystemTime::now() + LIFETIME).into());
    self_signed::sign(params, "Hawser webhook")
}
