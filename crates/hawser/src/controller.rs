//! Starts the controller's parts and wires them together.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use hawser_haproxy::render::Template;
use hawser_haproxy::{Capacity, Proxy};
use hawser_translate::Translator;

use crate::flags::Flags;
use crate::lifecycle::Lifecycle;
use crate::problems::Reporter;
use crate::status::Status;
use crate::sync::SyncLoop;
use crate::telemetry::metrics::Metrics;
use crate::telemetry::{probes, requests};
use crate::{api, ports, queries, watch, webhook};

pub async fn run(flags: Flags) -> Result<()> {
    let lifecycle = Lifecycle::listen_for_signals()?;
    let metrics = Arc::new(Metrics::new(&flags)?);
    flags.warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
    let client = api::connect(flags.cluster.kubeconfig.as_deref()).await?;
    let probe_listener = ports::claim(&flags.proxy)?;
    let (records, access_log) = requests::start(&flags.log, metrics.clone())?;
    let options = proxy_options(&flags);
    let threads = options.capacity.threads;
    let proxy = Proxy::new(options, template(flags.proxy.template.as_deref())?, records).await?;
    let policies = hawser_auth::start(proxy.agent_sockets(), threads)
        .context("cannot start the auth agent")?;
    let (asker, queries) = queries::channel();
    webhook::start(&client, &flags, asker.clone())?;
    tracing::info!(version = %env!("CARGO_PKG_VERSION"), class = %flags.cluster.first_class(), "starting");
    tokio::spawn(probes::serve(probe_listener, lifecycle.clone(), metrics.clone(), asker));

    let status = Status::new(&client, &flags)?;
    let register = status.as_ref().map(|status| status.register.clone());
    let status = status.map(|status| tokio::spawn(status.run(lifecycle.clone(), metrics.clone())));
    let mut options = flags.routing.translator_options(flags.cluster.class_rules())?;
    options.own_ports =
        vec![flags.proxy.http_port, flags.proxy.https_port, flags.proxy.healthz_port];
    options.own_ports.extend(flags.webhook.validating_webhook.map(|address| address.port()));
    let sync = SyncLoop {
        translator: Translator::new(options),
        policies,
        queries,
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
        passthrough: flags.routing.enable_ssl_passthrough,
        ipv6: ports::has_ipv6(),
        capacity: Capacity::detect(),
        drain_timeout: flags.proxy.drain_timeout,
        dynamic_updates: flags.proxy.dynamic_updates,
        records: flags.log.access_log || flags.log.request_metrics,
    }
}

pub fn template(own: Option<&Path>) -> Result<Template> {
    let Some(path) = own else {
        return Ok(Template::new(None)?);
    };
    let load = || {
        anyhow::Ok(Template::new(Some(fs::read_to_string(path)?.trim_start_matches('\u{feff}')))?)
    };
    load().with_context(|| format!("cannot use --template {}", path.display()))
}
