//! The chart's values, object names and selectors.

use hawser_e2e::command::run;
use hawser_e2e::frozen;
use serde_json::{Map, Value};
use tokio::process::Command;

const CHART: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../charts/hawser");

/// The objects that these frozen values give, by `KIND NAMESPACE/NAME` or `KIND NAME`.
async fn objects(values: &[&str]) -> Value {
    let mut helm = Command::new("helm");
    helm.args(["template", "prod", CHART, "--namespace=edge"]);
    for name in values {
        helm.args(["-f", &frozen::path(&format!("chart/{name}-values.yaml"))]);
    }
    let ran = run(&mut helm, "").await;
    ran.says(0, &[]);
    let mut all = Map::new();
    for object in serde_saphyr::from_str_multiple::<Value, Vec<_>>(&ran.out).unwrap() {
        let (kind, metadata) = (object["kind"].as_str().unwrap(), &object["metadata"]);
        let name = metadata["name"].as_str().unwrap();
        let key = match metadata["namespace"].as_str() {
            Some(namespace) => format!("{kind} {namespace}/{name}"),
            None => format!("{kind} {name}"),
        };
        all.insert(key, object);
    }
    all.into()
}

#[tokio::test]
async fn values_keep_their_effects_and_objects_keep_their_names_and_selectors() {
    for name in ["named", "deployment", "daemon-set", "minimal"] {
        let released: Value = frozen::data(&format!("chart/{name}-objects.yaml"));
        let current = objects(&[name]).await;
        frozen::assert_kept(name, &released, &current);
        // Not even adding is fine here. The API server refuses to change a workload's selector,
        // and a Service with a longer one would drop the old pods during an upgrade.
        for (key, object) in released.as_object().unwrap() {
            assert_eq!(current[key]["spec"]["selector"], object["spec"]["selector"], "{key}");
        }
    }
}

#[tokio::test]
async fn a_full_copy_of_the_released_default_values_is_accepted() {
    let current = objects(&["default", "named"]).await;
    frozen::assert_kept("named", &frozen::data("chart/named-objects.yaml"), &current);
}

#[tokio::test]
async fn values_that_leave_objects_out_still_do() {
    for (name, kinds) in [
        ("minimal", ["ClusterRole", "Role", "IngressClass", "Service"]),
        ("daemon-set", ["ClusterRole", "ServiceAccount", "IngressClass", "Deployment"]),
    ] {
        for object in objects(&[name]).await.as_object().unwrap().values() {
            let kind = object["kind"].as_str().unwrap();
            assert!(!kinds.contains(&kind), "the {name} values give a {kind}");
            assert_ne!(kind, "ValidatingWebhookConfiguration", "{name}");
        }
    }
}
