//! Writes our address to each Ingress, as the elected leader.
//!
//! All of it runs on tasks of its own. The sync loop never waits for anything in here.

mod address;
mod election;
mod pod;
mod shutdown;
mod writer;

use std::sync::Arc;

use hawser_model::{Name, QualifiedName};
use kube::Client;
use tracing::warn;

use crate::flags::Flags;
use crate::lifecycle::Lifecycle;
use crate::telemetry::metrics::Metrics;
pub use address::Address;
use address::Source;
use election::Election;
use pod::OwnPod;
use shutdown::Shutdown;
pub use writer::Register;
use writer::{Goal, Writer};

pub struct Status {
    client: Client,
    source: Source,
    pod: OwnPod,
    lease: QualifiedName,
    ttl: std::time::Duration,
    clear_on_shutdown: bool,
    pub register: Register,
}

impl Status {
    /// `None` when status is off, or when there is no address to write.
    pub fn new(client: &Client, flags: &Flags) -> anyhow::Result<Option<Self>> {
        if !flags.status.update_status {
            return Ok(None);
        }
        let pod = OwnPod::from_environment();
        let Some(source) = Source::choose(&flags.status, &pod) else {
            warn!(
                "Ingress status is not written, as there is no address to write; pass --publish-service or \
                 --publish-status-address, or --update-status=false to silence this"
            );
            return Ok(None);
        };
        let of_service =
            || flags.status.publish_service.as_ref().map(|service| service.namespace.clone());
        let namespace: Name = match pod.namespace.clone().or_else(of_service) {
            Some(namespace) => namespace,
            None => client.default_namespace().parse()?,
        };
        let name = flags.lease_name().parse()?;
        Ok(Some(Self {
            client: client.clone(),
            source,
            pod,
            lease: QualifiedName { namespace, name },
            ttl: flags.status.election_ttl,
            clear_on_shutdown: flags.status.update_status_on_shutdown,
            register: Register::new(flags.cluster.class_rules()),
        }))
    }

    /// Returns once the shutdown decision has been carried out.
    pub async fn run(self, lifecycle: Lifecycle, metrics: Arc<Metrics>) {
        let Self { client, source, pod, .. } = self;
        let service = source.service().cloned();
        let needs_owner = service.is_none() || self.clear_on_shutdown;
        let lineage = pod.trace(&client, needs_owner && !matches!(source, Source::Fixed(_)));
        let addresses = source.follow(&client, lineage.clone(), &metrics);
        let shutdown =
            Shutdown::prepare(&client, self.clear_on_shutdown, service, pod, lineage, &metrics);

        // A replica that cannot serve must not hold the Lease against those that can.
        if lifecycle.stop.run_until_cancelled(lifecycle.started()).await.is_none() {
            return;
        }
        let election = Election::start(&client, self.lease, self.ttl, &metrics);
        let writer = Writer::new(client, self.register, addresses, election.clone(), metrics);
        lifecycle.stop.run_until_cancelled(writer.pursue(Goal::Publish)).await;
        shutdown.run(&election, &writer, self.ttl).await;
    }
}
