//! Chooses between files and the cluster.

use anyhow::Result;

use super::snapshot::Snapshot;
use super::{cluster, files};
use crate::flags::InputFlags;

pub async fn read(flags: &InputFlags) -> Result<Snapshot> {
    let namespaces = flags.cluster.namespaces();
    if flags.files.is_empty() {
        cluster::read(flags.cluster.kubeconfig.as_deref(), &namespaces).await
    } else {
        files::read(&flags.files, &namespaces)
    }
}
