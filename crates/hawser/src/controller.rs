//! Starts the controller's parts and wires them together.

use std::fs;
use std::sync::Arc;

use anyhow::{Context, Result};
use hawser_haproxy::render::Template;
use hawser_haproxy::{Capacity, Proxy};
use hawser_model::Certificate;
use hawser_translate::Translator;

use crate::flags::Flags;
use crate::lifecycle::Lifecycle;
use crate::problems::Reporter;
use crate::status::Status;
use crate::sync::SyncLoop;
use crate::telemetry::metrics::Metrics;
use crate::telemetry::{ports, probes, requests};
use crate::{api, watch};

pub async fn run(flags: Flags) -> Result<()> {
    let lifecycle = Lifecycle::listen_for_signals()?;
    let metrics = Arc::new(Metrics::new()?);
    let client = api::connect(flags.cluster.kubeconfig.as_deref()).await?;
    let probe_listener = ports::claim(&flags.proxy)?;
    let (records, access_log) = requests::start(&flags.log, metrics.clone())?;
    let proxy = Proxy::new(proxy_options(&flags), template(&flags)?, records).await?;
    tracing::info!(version = %env!("CARGO_PKG_VERSION"), class = %flags.cluster.first_class(), "starting");
    tokio::spawn(probes::serve(probe_listener, lifecycle.clone(), metrics.clone()));

    let status = Status::new(&client, &flags)?;
    let register = status.as_ref().map(|status| status.register.clone());
    let status = status.map(|status| tokio::spawn(status.run(lifecycle.clone(), metrics.clone())));
    let sync = SyncLoop {
        translator: Translator::new(translator_options(&flags)?),
        feed: watch::start(&client, &flags, register, &lifecycle, &metrics),
        reporter: Reporter::start(client.clone(), metrics.clone()),
        proxy,
        lifecycle: lifecycle.clone(),
        metrics,
    };
    let outcome = sync.run(flags.proxy.shutdown_grace_period).await;
    if let (Ok(()), Some(status)) = (&outcome, status) {
        lifecycle.abort.run_until_cancelled(status).await;
    }
    access_log.finish();
    outcome
}

fn proxy_options(flags: &Flags) -> hawser_haproxy::Options {
    hawser_haproxy::Options {
        binary: flags.proxy.haproxy.clone(),
        state_dir: flags.proxy.state_dir.clone(),
        http_port: flags.proxy.http_port,
        https_port: flags.proxy.https_port,
        ipv6: ports::has_ipv6(),
        capacity: Capacity::detect(),
        drain_timeout: flags.proxy.drain_timeout,
        dynamic_updates: flags.proxy.dynamic_updates,
        records: flags.log.access_log || flags.log.request_metrics,
    }
}

fn template(flags: &Flags) -> Result<Template> {
    let Some(path) = &flags.proxy.template else {
        return Ok(Template::new(None)?);
    };
    let load = || {
        anyhow::Ok(Template::new(Some(fs::read_to_string(path)?.trim_start_matches('\u{feff}')))?)
    };
    load().with_context(|| format!("cannot use --template {}", path.display()))
}

fn translator_options(flags: &Flags) -> Result<hawser_translate::Options> {
    Ok(hawser_translate::Options {
        classes: flags.cluster.class_rules(),
        default_backend: flags.routing.default_backend_service.clone(),
        default_certificate: flags.routing.default_ssl_certificate.clone(),
        self_signed: Arc::new(self_signed().context("cannot make the default certificate")?),
        allow_external_names: !flags.routing.disable_svc_external_name,
    })
}

fn self_signed() -> Result<Certificate> {
    let key = rcgen::KeyPair::generate()?;
    let mut params = rcgen::CertificateParams::new(["ingress.local".to_owned()])?;
    params.distinguished_name.push(rcgen::DnType::CommonName, "Hawser default certificate");
    Ok(Certificate::from_pem(
        params.self_signed(&key)?.pem().as_bytes(),
        key.serialize_pem().as_bytes(),
    )?)
}
