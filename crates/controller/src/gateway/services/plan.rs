//! Decides which Services to write, from what the Gateways ask for and the Services that exist.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use hawser_model::{Name, QualifiedName, Socket};
use hawser_translate::gateway::BalancerRequest;

use super::config::ServiceConfig;
use super::manifest::Manifest;
use super::naming::Naming;
use super::record::{Record, Records, owned_sockets};
use super::requests::Gateways;
use super::sockets::{Allocator, Assignment};

#[derive(Default)]
pub struct Plan {
    /// Those for older Gateways come first.
    pub steps: Vec<Step>,
    /// What each Gateway asks for and will not get, with the remedy.
    pub faults: BTreeMap<QualifiedName, Vec<String>>,
}

pub struct Step {
    pub gateway: QualifiedName,
    pub action: Action,
}

pub enum Action {
    /// Creates or changes the Gateway's Service.
    Apply(Manifest),
    /// Creates or changes the ExternalName Service. Those are not watched, so this is always planned.
    ApplyInfrastructure(Manifest),
    /// Deletes the Service, if a fresh read confirms that its Gateway is gone or another controller's.
    Retire(Arc<Record>),
}

pub struct Planner<'a> {
    pub naming: &'a Naming,
    pub config: &'a ServiceConfig,
    pub gateways: &'a Gateways,
    pub recently_used: &'a BTreeSet<Socket>,
}

impl Planner<'_> {
    pub fn plan(&self, records: &Records) -> Plan {
        let Self { naming, config, .. } = *self;
        let mut plan = Plan::default();
        let mut allocator = Allocator::new(config.pools, records, self.recently_used);
        let mut owned = owned_sockets(records);
        let mut counts = BTreeMap::<&Name, usize>::new();
        for gateway in records.keys() {
            *counts.entry(&gateway.namespace).or_default() += 1;
        }
        for (gateway, uid, request) in self.requests_by_age() {
            let record = records.get(gateway);
            let count = counts.entry(&gateway.namespace).or_default();
            if let Some(refusal) = self.refusal(record.is_some(), *count) {
                plan.faults.insert(gateway.clone(), vec![refusal]);
                continue;
            }
            let owned = owned.remove(gateway).unwrap_or_default();
            let Assignment { sockets, fault } =
                allocator.assign(&gateway.namespace, &request.ports, owned);
            let mut faults = Vec::from_iter(fault);
            let mut manifest =
                Manifest::balancer(naming, config, gateway, request, &sockets, &mut faults);
            if !faults.is_empty() {
                plan.faults.insert(gateway.clone(), faults);
            }
            // A Service must have a port. One that exists keeps its last ones, and so its address.
            if sockets.is_empty() {
                continue;
            }
            *count += usize::from(record.is_none());
            let mut add = |action| plan.steps.push(Step { gateway: gateway.clone(), action });
            if !record.is_some_and(|record| manifest.is_applied_to(&record.service)) {
                manifest.service.metadata.resource_version =
                    record.and_then(|record| record.service.metadata.resource_version.clone());
                add(Action::Apply(manifest));
            }
            if config.infrastructure_services {
                add(Action::ApplyInfrastructure(Manifest::infrastructure(
                    naming, gateway, uid, request,
                )));
            }
        }
        for (gateway, record) in records {
            let is_being_deleted = record.service.metadata.deletion_timestamp.is_some();
            if !self.gateways.contains_key(gateway) && !is_being_deleted {
                let action = Action::Retire(record.clone());
                plan.steps.push(Step { gateway: gateway.clone(), action });
            }
        }
        plan
    }

    fn requests_by_age(&self) -> Vec<(&QualifiedName, &str, &BalancerRequest)> {
        let all = self.gateways.iter();
        let mut requests =
            Vec::from_iter(all.filter_map(|(key, gateway)| {
                Some((key, &*gateway.uid, gateway.request.as_ref()?))
            }));
        requests.sort_by_key(|(_, _, request)| request.created);
        requests
    }

    /// Why a Gateway's Service is not written at all. `count` is how many its namespace has.
    fn refusal(&self, has_service: bool, count: usize) -> Option<String> {
        if self.config.pod_selector.is_empty() {
            let fault = "its Service cannot be written, as Hawser does not know its own pods' labels; \
                         have the operator pass --gateway-pod-selector";
            return Some(fault.to_owned());
        }
        let limit =
            self.config.max_per_namespace.filter(|limit| !has_service && count >= *limit)?;
        Some(format!(
            "it gets no Service, as a namespace may have only {limit}; move its listeners to another \
             Gateway, or have the operator raise --gateway-max-balancers-per-namespace"
        ))
    }
}
