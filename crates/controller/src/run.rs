//! Starts the controller's parts and wires them together.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use hawser_agent::OcspFetcher;
use hawser_haproxy::Proxy;
use hawser_translate::{Options, Translator};

use crate::lifecycle::Lifecycle;
use crate::ports::{self, Ports};
use crate::problems::Reporter;
use crate::status::{self, OwnPod, Status};
use crate::sync::SyncLoop;
use crate::telemetry::metrics::Metrics;
use crate::telemetry::{ingress_nginx, requests};
use crate::{admin, gateway, queries, template, watch, webhook};

pub struct Config {
    pub kubeconfig: Option<PathBuf>,
    pub watch: watch::Config,
    pub translator: hawser_translate::Options,
    pub proxy: hawser_haproxy::Options,
    /// `None` is the built-in template.
    pub template: Option<PathBuf>,
    /// Where probes and metrics are served.
    pub admin_port: u16,
    /// How long connections are still accepted after SIGTERM.
    pub shutdown_grace_period: Duration,
    pub requests: requests::Config,
    /// `None` turns status off, and the election with it.
    pub status: Option<status::Config>,
    /// `None` turns Gateway API off.
    pub gateway: Option<gateway::Config>,
    pub webhook: Option<webhook::Config>,
    /// Set to export ingress-nginx's metrics beside our own.
    pub ingress_nginx_metrics: Option<ingress_nginx::Config>,
}

/// Returns once a signal has stopped the controller, or with the reason why it cannot start.
pub async fn run(config: Config) -> Result<()> {
    let lifecycle = Lifecycle::listen_for_signals()?;
    let metrics = Arc::new(Metrics::new(config.ingress_nginx_metrics)?);
    let client = hawser_k8s::connect(config.kubeconfig.as_deref()).await?;
    let admin_listener = ports::claim(Ports {
        http: config.translator.http_port,
        https: config.translator.https_port,
        admin: config.admin_port,
        http3: config.proxy.http3,
    })?;

    let (records, access_log) = requests::start(config.requests, metrics.clone())?;
    let agent_options = hawser_agent::Options {
        capacity: config.proxy.capacity,
        has_ipv6: config.proxy.ipv6,
        relays_flows: config.proxy.gateway.is_some() || config.translator.udp_config_map.is_some(),
    };
    let template = template::load(config.template.as_deref())?;
    let proxy = Proxy::new(config.proxy, template, records).await?;
    let agent = hawser_agent::start(proxy.agent_sockets(), &agent_options, metrics.udp.clone())
        .context("cannot start the auth agent")?;

    let (query_sender, queries) = queries::channel();
    if let Some(webhook) = config.webhook {
        webhook::start(
            &client,
            webhook,
            config.translator.annotation_prefix.clone(),
            query_sender.clone(),
        )?;
    }
    let class = config.translator.classes.names.first().map_or("", String::as_str);
    tracing::info!(version = %env!("CARGO_PKG_VERSION"), %class, "starting");
    tokio::spawn(admin::serve(admin_listener, lifecycle.clone(), metrics.clone(), query_sender));

    let status = match config.status {
        Some(status) => Status::new(&client, status, config.gateway.is_some())?,
        None => None,
    };
    let register = status.as_ref().map(Status::register);

    let namespaces = config.watch.namespaces.clone();
    let (mut feed, lookups) =
        watch::start(&client, config.watch, &config.translator, &lifecycle, &metrics.watch_ages);
    if config.translator.topology_aware_routing {
        let pod = OwnPod::from_environment().key();
        tokio::spawn(watch::location::find(client.clone(), pod, feed.add_source()));
    }
    let gateway_writers = match config.gateway {
        Some(gateway) => {
            gateway::start(&client, gateway, namespaces, status.is_some(), &mut feed, &metrics)?
        }
        None => None,
    };
    let verdicts = gateway_writers.as_ref().map(gateway::Writers::verdicts);
    let status_task = status.map(|status| {
        tokio::spawn(status.run(gateway_writers, lifecycle.clone(), metrics.clone()))
    });

    let sync = SyncLoop {
        translator: Translator::new(Options {
            track_status: register.is_some(),
            ..config.translator
        }),
        agent,
        ocsp: OcspFetcher::new(metrics.ocsp.clone()).context("cannot make the OCSP client")?,
        queries,
        feed,
        register,
        verdicts,
        lookups,
        reporter: Reporter::start(client, metrics.clone()),
        proxy,
        lifecycle: lifecycle.clone(),
        metrics,
    };
    let outcome = sync.run(config.shutdown_grace_period).await;
    if let (Ok(()), Some(status_task)) = (&outcome, status_task) {
        lifecycle.abort.run_until_cancelled(status_task).await;
    }
    access_log.finish();
    outcome
}
