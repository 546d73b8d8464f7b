//! The life of status in one replica: find the address, join the election, publish, and shut down.

use std::sync::Arc;
use std::time::Duration;

use hawser_k8s::Election;
use hawser_model::QualifiedName;
use k8s_openapi::api::networking::v1::Ingress;
use kube::Client;
use tracing::warn;

use super::address::AddressSource;
use super::pod::OwnPod;
use super::register::{Goal, Register};
use super::shutdown::Shutdown;
use super::writer::Writer;
use crate::gateway;
use crate::lifecycle::Lifecycle;
use crate::telemetry::metrics::Metrics;

pub struct Config {
    pub source: AddressSource,
    pub lease_name: String,
    /// How long a leader that has crashed keeps the Lease.
    pub lease_ttl: Duration,
    /// Whether status is cleared when the last replica stops for good.
    pub clear_on_shutdown: bool,
}

pub struct Status {
    client: Client,
    config: Config,
    pod: OwnPod,
    lease: QualifiedName,
    register: Register<Ingress>,
}

impl Status {
    /// Returns `None`, with a warning, when there is no address to write. Gateways have addresses of
    /// their own, so with `has_gateways` the election is joined all the same.
    pub fn new(
        client: &Client,
        config: Config,
        has_gateways: bool,
    ) -> anyhow::Result<Option<Self>> {
        let pod = OwnPod::from_environment();
        if matches!(config.source, AddressSource::Nodes { .. }) && pod.key().is_none() {
            let or_silence =
                if has_gateways { "" } else { ", or --update-status=false to silence this" };
            warn!(
                "Ingress status is not written, as there is no address to write; pass --publish-service or \
                 --publish-status-address{or_silence}"
            );
            if !has_gateways {
                return Ok(None);
            }
        }
        let namespace = match (&pod.namespace, config.source.service()) {
            (Some(namespace), _) => namespace.clone(),
            (None, Some(service)) => service.namespace.clone(),
            (None, None) => client.default_namespace().parse()?,
        };
        let lease = QualifiedName { namespace, name: config.lease_name.parse()? };
        Ok(Some(Self { client: client.clone(), config, pod, lease, register: Register::default() }))
    }

    pub fn register(&self) -> Register<Ingress> {
        self.register.clone()
    }

    /// Returns once the shutdown decision has been carried out.
    pub async fn run(
        self,
        gateways: Option<gateway::Writers>,
        lifecycle: Lifecycle,
        metrics: Arc<Metrics>,
    ) {
        let Self { client, config, pod, lease, register } = self;
        let Config { source, lease_ttl, clear_on_shutdown, .. } = config;
        let ages = &metrics.watch_ages;
        let needs_details = match source {
            // To tell at shutdown whether our workload still wants replicas.
            AddressSource::Service(_) => clear_on_shutdown,
            // To find our sibling pods.
            AddressSource::Nodes { .. } => true,
            AddressSource::Fixed(_) => false,
        };
        let details = pod.read_details(&client, needs_details);
        let service = source.service().cloned();
        let addresses = source.follow(&client, &pod, details.clone(), ages);
        let shutdown = Shutdown::prepare(&client, clear_on_shutdown, service, pod, details, ages);

        // A replica that cannot serve must not hold the Lease against those that can.
        if lifecycle.stop.run_until_cancelled(lifecycle.started()).await.is_none() {
            return;
        }
        let leader = metrics.leader.clone();
        let report = move |leads: bool| leader.set(leads.into());
        let election = Election::start(&client, lease, lease_ttl, ages, report);
        if let Some(gateways) = gateways {
            // Nothing of Gateway API is cleared at shutdown, so its writers simply stop.
            let writing = gateways.run(election.clone(), addresses.clone());
            tokio::spawn(lifecycle.stop.clone().run_until_cancelled_owned(writing));
        }
        let writer = Writer { client, register, addresses, election: election.clone(), metrics };
        lifecycle.stop.run_until_cancelled(writer.run(Goal::Publish)).await;
        shutdown.run(&election, &writer, lease_ttl).await;
    }
}
