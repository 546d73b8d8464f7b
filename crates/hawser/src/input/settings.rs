//! Which ConfigMap among a set of manifests holds ingress-nginx's settings.

use std::collections::{BTreeMap, BTreeSet};

use hawser_model::QualifiedName;
use hawser_nginx::catalogue::settings;
use k8s_openapi::api::core::v1::ConfigMap;

/// Finds the ConfigMap that is named as ingress-nginx's usually is, or else one that mostly holds
/// its keys. Those of `ExtensionRef` filters have such keys too, and are passed over.
pub fn among(
    all: &BTreeMap<QualifiedName, ConfigMap>,
    extensions: &BTreeSet<QualifiedName>,
) -> Option<QualifiedName> {
    let is_named = |key: &&QualifiedName| {
        ["nginx-controller", "nginx-ingress-controller", "nginx-configuration"]
            .iter()
            .any(|ending| key.name.as_str().ends_with(ending))
    };
    let others = || all.iter().filter(|(key, _)| !extensions.contains(key));
    let by_keys =
        || others().find(|(_, config_map)| holds_settings(config_map)).map(|(key, _)| key);
    all.keys().find(is_named).or_else(by_keys).cloned()
}

/// Whether at least half of the keys are known settings.
fn holds_settings(config_map: &ConfigMap) -> bool {
    let keys = || config_map.data.iter().flat_map(BTreeMap::keys);
    let known = keys()
        .filter(|key| settings::with_annotation_defaults().any(|entry| entry.name == *key))
        .count();
    known > 0 && 2 * known >= keys().count()
}
