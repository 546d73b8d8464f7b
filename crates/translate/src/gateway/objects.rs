//! Every object of Gateway API, ours or not, and who refers to whom.

use std::collections::BTreeMap;
use std::sync::Arc;

use hawser_model::{Name, QualifiedName};

use super::api;
use super::input::{Address, Balancer, GatewayChange, Object, ObjectKey};
use super::work::{Stale, Unit};
use crate::engine::{Index, Input, store};
use crate::label_selector::LabelSelector;
use crate::report::Kind;
use crate::resources::Reader;

type Stored<Key, Spec> = BTreeMap<Key, Arc<Object<Spec>>>;

#[derive(Default)]
pub struct Objects {
    pub classes: Stored<Name, api::Class>,
    pub gateways: Stored<QualifiedName, api::Gateway>,
    pub listener_sets: Stored<QualifiedName, api::ListenerSet>,
    pub routes: Stored<ObjectKey, api::Route>,
    pub tls_policies: Stored<QualifiedName, api::BackendTlsPolicy>,
    pub balancers: BTreeMap<QualifiedName, Balancer>,
    pub shared_addresses: Vec<Address>,
    grants: BTreeMap<Name, Stored<Name, api::Grant>>,
    labels: BTreeMap<Name, BTreeMap<String, String>>,
    sets_of_gateway: Index<QualifiedName, QualifiedName>,
    policies_of_service: Index<QualifiedName, QualifiedName>,
}

impl Objects {
    pub fn apply(&mut self, change: GatewayChange) -> Stale {
        let mut stale = Stale::default();
        let Stale { units, inputs, .. } = &mut stale;
        match change {
            GatewayChange::Class(name, class) => {
                if store(&mut self.classes, &name, class) {
                    let of_class = self.gateways.iter();
                    let of_class =
                        of_class.filter(|(_, it)| it.spec.gateway_class_name == name.as_str());
                    units.extend(of_class.map(|(key, _)| Unit::Gateway(key.clone())));
                    units.push(Unit::Class(name));
                }
            }
            GatewayChange::Gateway(key, gateway) => {
                units
                    .extend(store(&mut self.gateways, &key, gateway).then_some(Unit::Gateway(key)));
            }
            GatewayChange::ListenerSet(key, set) => {
                let parent = |set: &Arc<Object<api::ListenerSet>>| {
                    parent_key(&set.spec.parent_ref, &key).filter(|it| it.kind == Kind::Gateway)
                };
                let [before, after] = [self.listener_sets.get(&key), set.as_ref()]
                    .map(|set| Vec::from_iter(set.and_then(parent).map(|parent| parent.name)));
                if store(&mut self.listener_sets, &key, set) {
                    self.sets_of_gateway.reindex(&key, &before, &after);
                    units.extend(before.into_iter().chain(after).map(Unit::Gateway));
                    units.push(Unit::Report(ObjectKey { kind: Kind::ListenerSet, name: key }));
                }
            }
            GatewayChange::Route(key, route) => {
                units.extend(store(&mut self.routes, &key, route).then_some(Unit::Route(key)));
            }
            GatewayChange::Grant(QualifiedName { namespace, name }, grant) => {
                let grants = self.grants.entry(namespace.clone()).or_default();
                inputs
                    .extend(store(grants, &name, grant).then(|| Input::Grants(namespace.clone())));
                if grants.is_empty() {
                    self.grants.remove(&namespace);
                }
            }
            GatewayChange::BackendTls(key, policy) => {
                let [before, after] =
                    [self.tls_policies.get(&key), policy.as_ref()].map(|policy| {
                        policy.map(|it| target_services(&key, &it.spec)).unwrap_or_default()
                    });
                if store(&mut self.tls_policies, &key, policy) {
                    self.policies_of_service.reindex(&key, &before, &after);
                    inputs.extend(before.into_iter().chain(after).map(Input::ServicePolicies));
                    units.push(Unit::Report(ObjectKey { kind: Kind::BackendTlsPolicy, name: key }));
                }
            }
            GatewayChange::NamespaceLabels(name, labels) => {
                inputs.extend(
                    store(&mut self.labels, &name, labels).then_some(Input::NamespaceLabels(name)),
                );
            }
            GatewayChange::Balancer(key, balancer) => {
                units.extend(
                    store(&mut self.balancers, &key, balancer).then_some(Unit::Gateway(key)),
                );
            }
            GatewayChange::SharedAddresses(addresses) => {
                if addresses != self.shared_addresses {
                    self.shared_addresses = addresses;
                    units.extend(self.gateways.keys().cloned().map(Unit::Gateway));
                }
            }
        }
        stale
    }

    /// The ListenerSets that name this Gateway, oldest first.
    pub fn sets_of(
        &self,
        gateway: &QualifiedName,
    ) -> Vec<(&QualifiedName, &Arc<Object<api::ListenerSet>>)> {
        by_age(&self.listener_sets, self.sets_of_gateway.get(gateway))
    }

    /// The BackendTLSPolicies that name this Service, oldest first.
    pub fn policies_of(
        &self,
        reader: &mut Reader,
        service: &QualifiedName,
    ) -> Vec<(&QualifiedName, &Arc<Object<api::BackendTlsPolicy>>)> {
        reader.reads.push(Input::ServicePolicies(service.clone()));
        by_age(&self.tls_policies, self.policies_of_service.get(service))
    }

    pub fn grants_in(
        &self,
        reader: &mut Reader,
        namespace: &Name,
    ) -> impl Iterator<Item = &api::Grant> + use<'_> {
        reader.reads.push(Input::Grants(namespace.clone()));
        self.grants.get(namespace).into_iter().flat_map(BTreeMap::values).map(|grant| &grant.spec)
    }

    /// Whether `--watch-namespace-selector` lets the namespace be served.
    pub fn is_watched(&self, reader: &mut Reader, namespace: &Name) -> bool {
        let selector = &reader.options.namespace_selector;
        selector.is_empty() || self.is_selected(reader, selector, namespace)
    }

    /// A namespace whose labels are not known is not selected, since a selector may ask for a
    /// label's absence.
    pub fn is_selected(
        &self,
        reader: &mut Reader,
        selector: &LabelSelector,
        namespace: &Name,
    ) -> bool {
        reader.reads.push(Input::NamespaceLabels(namespace.clone()));
        let labels = self.labels.get(namespace);
        labels.map_or(reader.options.assume_references, |labels| selector.matches(Some(labels)))
    }
}

/// The Gateway or ListenerSet that the object `from` names. `None` if it names another kind.
pub fn parent_key(reference: &api::ParentRef, from: &QualifiedName) -> Option<ObjectKey> {
    let kind = match reference.kind.as_deref() {
        None | Some("Gateway") => Kind::Gateway,
        Some("ListenerSet") => Kind::ListenerSet,
        Some(_) => return None,
    };
    let namespace = reference.namespace.as_deref().unwrap_or(from.namespace.as_str());
    let name = QualifiedName::new(namespace, &reference.name).ok()?;
    let is_of_api = reference.group.as_deref().is_none_or(|group| group == Kind::GATEWAY_GROUP);
    is_of_api.then_some(ObjectKey { kind, name })
}

pub fn target_services(key: &QualifiedName, policy: &api::BackendTlsPolicy) -> Vec<QualifiedName> {
    let services = policy.target_refs.iter().filter(|target| target.is_core("Service"));
    services.filter_map(|target| key.sibling(&target.name).ok()).collect()
}

fn by_age<'a, Spec>(
    all: &'a Stored<QualifiedName, Spec>,
    keys: impl Iterator<Item = &'a QualifiedName>,
) -> Vec<(&'a QualifiedName, &'a Arc<Object<Spec>>)> {
    let mut found = Vec::from_iter(keys.filter_map(|key| all.get_key_value(key)));
    found.sort_by_key(|(key, object)| (object.created, *key));
    found
}
