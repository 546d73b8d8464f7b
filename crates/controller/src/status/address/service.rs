//! The addresses of the publish Service.

use futures::StreamExt;
use hawser_k8s::{Scope, WatchAges, snapshots};
use hawser_model::QualifiedName;
use k8s_openapi::api::core::v1::Service;
use kube::Client;
use tracing::{info, warn};

use super::entry::{Address, Addresses};

/// The Service has a watch of its own, since it may lie outside the watched namespaces.
pub async fn follow(
    client: Client,
    key: QualifiedName,
    ages: WatchAges,
    publish: impl Fn(Addresses),
) {
    let mut snapshots = snapshots::<Service>(&client, Scope::object(&key), &ages, |_| {});
    let mut last = None;
    while let Some(services) = snapshots.next().await {
        let found = services.first().map(|service| addresses(&service.0));
        if last.as_ref() == Some(&found) {
            continue;
        }
        last = Some(found.clone());
        match &found {
            None => warn!(
                "--publish-service {key} does not exist, so status is left alone; create it or correct the flag"
            ),
            Some(addresses) if addresses.is_empty() => {
                info!("--publish-service {key} has no address yet, so status is left alone")
            }
            Some(_) => {}
        }
        publish(found.unwrap_or_default());
    }
}

/// The same choice as ingress-nginx's, so that DNS records stay as they are.
pub fn addresses(service: &Service) -> Addresses {
    let Some(spec) = &service.spec else { return Addresses::new() };
    let external: Addresses =
        spec.external_ips.iter().flatten().filter_map(|ip| Address::new(Some(ip), None)).collect();
    match spec.type_.as_deref() {
        Some("LoadBalancer") => {
            let entries = service
                .status
                .as_ref()
                .and_then(|status| status.load_balancer.as_ref()?.ingress.as_ref());
            let entries = entries.into_iter().flatten();
            entries
                .filter_map(|entry| Address::new(entry.ip.as_deref(), entry.hostname.as_deref()))
                .chain(external)
                .collect()
        }
        Some("ExternalName") => {
            Address::new(None, spec.external_name.as_deref()).into_iter().collect()
        }
        Some("NodePort") if !external.is_empty() => external,
        _ => Address::new(spec.cluster_ip.as_deref(), None).into_iter().collect(),
    }
}
