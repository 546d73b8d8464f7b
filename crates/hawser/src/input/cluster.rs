//! Reads a cluster's objects once.

use std::path::Path;

use anyhow::{Result, anyhow};
use hawser_k8s::{Decoded, Watchable, within_deadline};
use hawser_model::Name;
use http::StatusCode;
use k8s_openapi::api::core::v1::Service;
use k8s_openapi::api::discovery::v1::EndpointSlice;
use k8s_openapi::api::networking::v1::Ingress;
use k8s_openapi::api::networking::v1::IngressClass;
use kube::api::ListParams;
use kube::{Api, Client};

use super::snapshot::Snapshot;

/// The same as kubectl's.
const PAGE_SIZE: u32 = 500;

/// No `namespaces` means all.
pub async fn read(kubeconfig: Option<&Path>, namespaces: &[Name]) -> Result<Snapshot> {
    let client = hawser_k8s::connect(kubeconfig).await?;
    let mut snapshot = Snapshot::default();
    // An install that is confined to namespaces may lack this right, and goes by class names.
    for class in list::<IngressClass>(&client, None).await.unwrap_or_default() {
        snapshot.add(&class);
    }
    let scopes = match namespaces {
        [] => vec![None],
        named => named.iter().map(|name| Some(name.as_str())).collect(),
    };
    for namespace in scopes {
        list::<Ingress>(&client, namespace).await?.iter().for_each(|ingress| snapshot.add(ingress));
        list::<Service>(&client, namespace).await?.iter().for_each(|service| snapshot.add(service));
        list::<EndpointSlice>(&client, namespace)
            .await?
            .iter()
            .for_each(|slice| snapshot.add(slice));
    }
    snapshot.client = Some(client);
    Ok(snapshot)
}

pub async fn list<K: Watchable>(client: &Client, namespace: Option<&str>) -> Result<Vec<K>> {
    let api = namespace.map_or_else(
        || Api::<Decoded<K>>::all(client.clone()),
        |name| Api::namespaced(client.clone(), name),
    );
    let (mut all, mut page) = (Vec::new(), ListParams::default().limit(PAGE_SIZE));
    loop {
        let found = within_deadline(api.list(&page)).await.map_err(|failure| {
            let remedy = if failure.is(StatusCode::FORBIDDEN) {
                "grant list on them, or name your namespaces with --watch-namespace"
            } else {
                "check --kubeconfig, or read files with -f"
            };
            anyhow!("cannot list {}: {failure}; {remedy}", K::plural(&()))
        })?;
        all.extend(found.items.into_iter().map(|object| object.0));
        page.continue_token = found.metadata.continue_.filter(|token| !token.is_empty());
        if page.continue_token.is_none() {
            return Ok(all);
        }
    }
}
