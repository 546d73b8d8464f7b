//! The calls to the API server that keep the Gateways' Services.

use std::sync::Arc;

use hawser_k8s::{Call, Decoded, Failure, RawObject, within_deadline};
use hawser_model::{QualifiedName, SocketPools};
use hawser_translate::Kind;
use http::StatusCode;
use k8s_openapi::api::core::v1::Service;
use kube::api::{DeleteParams, ListParams, Patch, PatchParams, Preconditions};
use kube::{Api, Client, ResourceExt};
use tracing::info;

use super::manifest::Manifest;
use super::naming::Naming;
use super::record::{Record, Records};
use crate::gateway::resource::resource;

pub struct ServiceApi {
    pub client: Client,
    pub naming: Naming,
}

pub struct FailedCall {
    pub call: Call,
    pub failure: Failure,
}

type Result<T> = std::result::Result<T, Box<FailedCall>>;

impl FailedCall {
    /// What went wrong and the remedy, for the Gateway's owner.
    pub fn fault(&self) -> String {
        let Self { call, failure } = self;
        if failure.is_missing_right() {
            format!("Hawser may not {call}; have the operator {}", call.remedy())
        } else if failure.is_transient() {
            format!("Hawser cannot {call} ({failure}), and keeps trying")
        } else {
            format!(
                "the API server refuses its Service ({failure}); correct spec.infrastructure or \
                 spec.addresses, or show this to the operator"
            )
        }
    }
}

impl ServiceApi {
    pub async fn list(&self, pools: SocketPools) -> Result<Records> {
        let namespace = self.naming.namespace.as_str();
        let options = ListParams::default().labels(&self.naming.selector());
        let answer = within_deadline(self.services(namespace).list(&options)).await;
        let all = answer.map_err(failed(Call::to::<Service>("list", Some(namespace), None)))?;
        let records = all.iter().filter_map(|service| Record::new(&service.0, &self.naming, pools));
        Ok(records.map(|record| (record.gateway.clone(), Arc::new(record))).collect())
    }

    pub async fn apply(&self, Manifest { service, .. }: &Manifest) -> Result<()> {
        let namespace = service.namespace().unwrap_or_default();
        let (options, patch) = (PatchParams::apply("hawser").force(), Patch::Apply(service));
        let api = self.services(&namespace);
        match within_deadline(api.patch(&service.name_any(), &options, &patch)).await {
            Ok(_) => Ok(()),
            // The Service has changed since it was listed, and is planned afresh.
            Err(failure) if failure.is(StatusCode::CONFLICT) => Ok(()),
            // An apply that finds no object needs the right to create it too.
            Err(failure) => {
                Err(failed(Call::to::<Service>("create, patch", Some(&namespace), None))(failure))
            }
        }
    }

    /// Asks the API server, since our own view may be stale or incomplete. A Gateway whose class does
    /// not exist is not given up, as that class may be about to be created again.
    pub async fn is_given_up(&self, gateway: &QualifiedName) -> Result<bool> {
        let (namespace, name) = (gateway.namespace.as_str(), gateway.name.as_str());
        let Some(found) = self.get(Kind::Gateway, Some(namespace), name).await? else {
            return Ok(true);
        };
        let Some(class) = spec_field(&found, "gatewayClassName") else { return Ok(false) };
        let class = self.get(Kind::GatewayClass, None, &class).await?;
        let controller = class.and_then(|class| spec_field(&class, "controllerName"));
        Ok(controller.is_some_and(|controller| controller != self.naming.controller))
    }

    pub async fn delete(&self, Record { gateway, service, .. }: &Record) -> Result<()> {
        let name = service.name_any();
        self.delete_named(self.naming.namespace.as_str(), &name, service.uid()).await?;
        info!("deleted the Service {name}, as Gateway {gateway} is gone or no longer ours");
        Ok(())
    }

    /// The garbage collector does this too, but not for a Gateway that went to another controller.
    pub async fn delete_infrastructure(&self, gateway: &QualifiedName) -> Result<()> {
        let name = self.naming.infrastructure_service(gateway);
        self.delete_named(gateway.namespace.as_str(), &name, None).await
    }

    async fn delete_named(&self, namespace: &str, name: &str, uid: Option<String>) -> Result<()> {
        let options =
            DeleteParams::default().preconditions(Preconditions { uid, resource_version: None });
        match within_deadline(self.services(namespace).delete(name, &options)).await {
            Err(failure) if !failure.is(StatusCode::NOT_FOUND) => {
                Err(failed(Call::to::<Service>("delete", Some(namespace), None))(failure))
            }
            _ => Ok(()),
        }
    }

    /// This is a list of one name, so that the right to list is enough.
    async fn get(
        &self,
        kind: Kind,
        namespace: Option<&str>,
        name: &str,
    ) -> Result<Option<RawObject>> {
        let resource = resource(kind);
        let api = RawObject::api(self.client.clone(), &resource, namespace);
        let options = ListParams::default().fields(&format!("metadata.name={name}"));
        match within_deadline(api.list(&options)).await {
            Ok(found) => Ok(found.items.into_iter().next()),
            // The CRD was deleted, and all its objects with it.
            Err(failure) if failure.is(StatusCode::NOT_FOUND) => Ok(None),
            Err(failure) => {
                let call = Call::new("list", &resource.group, &resource.plural, namespace, None);
                Err(failed(call)(failure))
            }
        }
    }

    fn services(&self, namespace: &str) -> Api<Decoded<Service>> {
        Api::namespaced(self.client.clone(), namespace)
    }
}

fn failed(call: Call) -> impl FnOnce(Failure) -> Box<FailedCall> {
    |failure| Box::new(FailedCall { call, failure })
}

fn spec_field(object: &RawObject, field: &str) -> Option<String> {
    Some(object.parse_spec().get(field)?.as_str()?.to_owned())
}
