//! Reads a cluster's objects once.

use std::path::Path;

use anyhow::Result;
use hawser_model::Name;

use super::list::list;
use super::snapshot::Snapshot;

/// No `namespaces` means all.
pub async fn read(kubeconfig: Option<&Path>, namespaces: &[Name]) -> Result<Snapshot> {
    let client = hawser_k8s::connect(kubeconfig).await?;
    let mut snapshot = Snapshot::default();
    // An install that is confined to namespaces may lack this right, and goes by class names.
    snapshot.classes = list(&client, None).await.unwrap_or_default();
    let scopes = match namespaces {
        [] => vec![None],
        named => named.iter().map(|name| Some(name.as_str())).collect(),
    };
    for namespace in scopes {
        list(&client, namespace).await?.into_iter().for_each(|it| snapshot.add_ingress(it));
        snapshot.services.extend(list(&client, namespace).await?);
        snapshot.slices.extend(list(&client, namespace).await?);
    }
    snapshot.client = Some(client);
    Ok(snapshot)
}
