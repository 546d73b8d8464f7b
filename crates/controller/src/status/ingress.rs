//! The status of an Ingress, which is a list of addresses.

use hawser_k8s::{Failure, within_deadline};

use k8s_openapi::api::networking::v1::{Ingress, IngressClass};
use kube::api::ListParams;
use kube::{Api, Client};
use serde_json::{Value, json};

use super::address::{Address, Addresses};
use super::kind::Kind;
use hawser_translate::LoadBalancerEntries;

impl Kind for Ingress {
    type Status = LoadBalancerEntries;
    type Class = IngressClass;
    const STATUS_FIELD: &str = "status.loadBalancer";

    fn with_addresses(published: &Self::Status, ours: &Addresses) -> Option<Self::Status> {
        // An entry that is no valid address becomes `None`, and so counts as a difference.
        let mut shown: Vec<Option<Address>> = published.iter().map(Address::of).collect();
        shown.sort();
        if shown.iter().map(Option::as_ref).eq(ours.iter().map(Some)) {
            return None;
        }
        Some(ours.iter().map(Address::entry).collect())
    }

    fn without_addresses(published: &Self::Status, ours: &Addresses) -> Option<Self::Status> {
        let mut others = published.clone();
        others.retain(|entry| Address::of(entry).is_none_or(|address| !ours.contains(&address)));
        (others.len() < published.len()).then_some(others)
    }

    fn patch(status: &Self::Status) -> Value {
        json!({"loadBalancer": {"ingress": status}})
    }

    async fn is_claimed(client: &Client, class: Option<&str>) -> Result<bool, Failure> {
        let api = Api::<IngressClass>::all(client.clone());
        let all = within_deadline(api.list(&ListParams::default())).await?;
        Ok(all.iter().any(|object| match class {
            Some(name) => object.metadata.name.as_deref() == Some(name),
            None => hawser_translate::IngressClass::from(object).is_default,
        }))
    }
}
