//! Chooses between files and the cluster.

use anyhow::Result;

use super::snapshot::Snapshot;
use super::{cluster, files};
use crate::flags::InputFlags;

pub async fn read(flags: &InputFlags) -> Result<Snapshot> {
    let namespaces = flags.cluster.namespaces();
    let mut snapshot = if flags.files.is_empty() {
        let kubeconfig = flags.cluster.kubeconfig.as_deref();
        cluster::read(kubeconfig, &namespaces, flags.gateway.enable_gateway_api).await?
    } else {
        files::read(&flags.files, &namespaces)?
    };
    snapshot.pools = Some(flags.gateway.gateway_ports);
    Ok(snapshot)
}
