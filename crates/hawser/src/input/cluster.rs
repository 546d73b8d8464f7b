//! Reads a cluster's objects once.

use std::path::Path;

use anyhow::Result;
use hawser_controller::gateway::resource;
use hawser_k8s::RawObject;
use hawser_model::Name;
use hawser_translate::Kind;
use http::StatusCode;
use kube::Client;

use super::gateway_objects::GatewayObject;
use super::list::{list, list_from};
use super::snapshot::Snapshot;

/// No `namespaces` means all. With `expects_gateways`, a note says so if they cannot be listed.
pub async fn read(
    kubeconfig: Option<&Path>,
    namespaces: &[Name],
    expects_gateways: bool,
) -> Result<Snapshot> {
    let client = hawser_k8s::connect(kubeconfig).await?;
    let mut snapshot = Snapshot::default();
    // An install that is confined to namespaces may lack this right, and goes by class names.
    snapshot.classes.extend(list(&client, None).await.unwrap_or_default());
    let scopes = match namespaces {
        [] => vec![None],
        named => named.iter().map(|name| Some(name.as_str())).collect(),
    };
    for &namespace in &scopes {
        list(&client, namespace).await?.into_iter().for_each(|it| snapshot.add_ingress(it));
        snapshot.services.extend(list(&client, namespace).await?);
        snapshot.slices.extend(list(&client, namespace).await?);
    }
    // Many users may list Ingresses alone, and need not hear of Gateways that they do not have.
    let refusals = add_kind(&mut snapshot, &client, Kind::Gateway, &scopes).await;
    snapshot.notes.extend(refusals.filter(|_| expects_gateways));
    if !snapshot.gateway_objects.is_empty() {
        add_rest_of_gateway_api(&mut snapshot, &client, &scopes).await;
    }
    snapshot.client = Some(client);
    Ok(snapshot)
}

async fn add_rest_of_gateway_api(
    snapshot: &mut Snapshot,
    client: &Client,
    scopes: &[Option<&str>],
) {
    for kind in Kind::OF_GATEWAY_API.into_iter().filter(|kind| *kind != Kind::Gateway) {
        let scopes = if kind == Kind::GatewayClass { &[None] } else { scopes };
        let refusal = add_kind(snapshot, client, kind, scopes).await;
        snapshot.notes.extend(refusal);
    }
    match list(client, None).await {
        Ok(namespaces) => snapshot.namespaces = namespaces,
        Err(_) => {
            let note = "namespaces cannot be listed, so no Gateway's selector matches one";
            snapshot.notes.insert(note.to_owned());
        }
    }
}

/// Returns a note if some could not be listed. A kind whose CRD is absent has no objects.
async fn add_kind(
    snapshot: &mut Snapshot,
    client: &Client,
    kind: Kind,
    scopes: &[Option<&str>],
) -> Option<String> {
    let (resource, mut note) = (resource(kind), None);
    for &namespace in scopes {
        match list_from(&RawObject::api(client.clone(), &resource, namespace)).await {
            Ok(found) => snapshot.gateway_objects.extend(found.into_iter().map(|object| {
                GatewayObject { kind, spec: object.parse_spec(), metadata: object.metadata }
            })),
            Err(failure) if failure.is(StatusCode::NOT_FOUND) => {}
            Err(failure) => {
                let plural = &resource.plural;
                note = Some(format!("{plural} cannot be listed, so they are left out: {failure}"));
            }
        }
    }
    note
}
