//! Lists every object of a kind, page by page.

use anyhow::{Result, anyhow};
use hawser_k8s::{Decoded, Failure, Watchable, within_deadline};
use http::StatusCode;
use kube::api::ListParams;
use kube::{Api, Client};
use serde::de::DeserializeOwned;

/// The same as kubectl's.
const PAGE_SIZE: u32 = 500;

pub async fn list<K: Watchable>(client: &Client, namespace: Option<&str>) -> Result<Vec<K>> {
    let api = namespace.map_or_else(
        || Api::<Decoded<K>>::all(client.clone()),
        |name| Api::namespaced(client.clone(), name),
    );
    let all = list_from(&api).await.map_err(|failure| {
        let remedy = if failure.is(StatusCode::FORBIDDEN) {
            "grant list on them, or name your namespaces with --watch-namespace"
        } else {
            "check --kubeconfig, or read files with -f"
        };
        anyhow!("cannot list {}: {failure}; {remedy}", K::plural(&()))
    })?;
    Ok(all.into_iter().map(|object| object.0).collect())
}

pub async fn list_from<K>(api: &Api<K>) -> Result<Vec<K>, Failure>
where
    K: Clone + DeserializeOwned + std::fmt::Debug,
{
    let (mut all, mut page) = (Vec::new(), ListParams::default().limit(PAGE_SIZE));
    loop {
        let found = within_deadline(api.list(&page)).await?;
        all.extend(found.items);
        page.continue_token = found.metadata.continue_.filter(|token| !token.is_empty());
        if page.continue_token.is_none() {
            return Ok(all);
        }
    }
}
