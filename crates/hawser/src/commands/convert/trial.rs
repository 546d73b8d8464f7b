//! Has the translator read each `ExtensionRef` before it is printed. So a rule is known to have its
//! route's protection, and not only meant to.

use std::collections::{BTreeMap, BTreeSet};

use hawser_model::{Name, Policy, QualifiedName, Route, Target};
use hawser_translate::{Kind, LabelSelector, Options};
use k8s_openapi::api::core::v1::ConfigMap;
use serde_json::json;

use super::extension::{self, Extension};
use super::source::Source;
use crate::flags::InputFlags;
use crate::input::{GatewayObject, Snapshot};

/// Names the objects of the trial, which never leave this process.
const NAME: &str = "hawser-convert-trial";

/// The policy that each ConfigMap gives a rule, or why it closes the rule.
pub struct Trials(BTreeMap<Extension, Result<Policy, String>>);

impl Trials {
    /// Returns `Ok(None)` if the route needs no ConfigMap.
    pub fn extension_for(
        &self,
        source: &Source,
        ingress: &QualifiedName,
        route: &Route,
    ) -> Result<Option<Extension>, String> {
        let mut failure = "its protection could not be tried".to_owned();
        for candidate in extension::candidates(source, ingress, route) {
            let is_needed = !candidate.data.is_empty()
                || route.policy.as_ref().is_some_and(|policy| policy.auth.is_some());
            match self.0.get(&candidate) {
                Some(Ok(policy)) => match extension::mismatch(source, route, policy) {
                    None => return Ok(is_needed.then_some(candidate)),
                    Some(cause) => failure = cause.to_owned(),
                },
                Some(Err(cause)) => failure = format!("as an ExtensionRef, {cause}"),
                None => {}
            }
        }
        Err(failure)
    }
}

/// Replaces the snapshot's objects of Gateway API by one route for each ConfigMap.
pub async fn run(source: &Source<'_>, snapshot: &mut Snapshot, flags: &InputFlags) -> Trials {
    let all =
        source.routes().flat_map(|(ingress, route)| extension::candidates(source, ingress, route));
    let keyed = BTreeSet::from_iter(all).into_iter().enumerate().filter_map(|(at, extension)| {
        let name: Name = format!("{NAME}-{at}").parse().ok()?;
        Some((QualifiedName { namespace: extension.namespace.clone(), name }, extension))
    });
    let keyed = BTreeMap::from_iter(keyed);
    snapshot.gateway_objects.clear();
    for (key, extension) in &keyed {
        let data = extension.data.iter().map(|(name, value)| (name.to_string(), value.clone()));
        let config_map = ConfigMap { data: Some(data.collect()), ..ConfigMap::default() };
        snapshot.config_maps.insert(key.clone(), config_map);
        snapshot.gateway_objects.extend(objects(key));
    }
    let options = Options {
        gateway: flags.with_gateway_api().translator_options(),
        namespace_selector: LabelSelector::default(),
        assume_references: true,
        ..source.translator.options().clone()
    };
    let translator = snapshot.translate(options, false).await;

    let mut causes = BTreeMap::from_iter(translator.problems().into_iter().filter_map(|problem| {
        Some((problem.subject.key_if(Kind::HttpRoute)?, problem.message.clone()))
    }));
    let routes = translator.model().hosts.values().flat_map(|host| host.all_routes());
    let outcomes = routes.filter_map(|route| {
        let key = &route.origin.as_ref().filter(|origin| origin.gateway.is_some())?.name;
        let outcome = match route.target {
            Target::Closed => Err(causes.remove(key).unwrap_or_default()),
            _ => Ok(route.policy.as_deref().cloned().unwrap_or_default()),
        };
        Some((keyed.get(key)?.clone(), outcome))
    });
    Trials(outcomes.collect())
}

/// All routes of a namespace name the same Gateway, whose copies replace each other.
fn objects(key: &QualifiedName) -> Vec<GatewayObject> {
    let name = key.name.as_str();
    let listener = json!({"name": "http", "protocol": "HTTP", "port": 80});
    let gateway = json!({"gatewayClassName": NAME, "listeners": [listener]});
    let filter = json!({"type": "ExtensionRef", "extensionRef": {"group": "", "kind": "ConfigMap", "name": name}});
    let route = json!({"parentRefs": [{"name": NAME}], "hostnames": [name], "rules": [{"filters": [filter]}]});
    let gateway = key.sibling(NAME).map(|key| GatewayObject::new(Kind::Gateway, &key, gateway));
    gateway.into_iter().chain([GatewayObject::new(Kind::HttpRoute, key, route)]).collect()
}
