//! The names of the chart's values. `e2e/tests/e2e/released/chart.rs` tests their effects with Helm.

use std::collections::BTreeSet;

use hawser_e2e::frozen;
use serde_json::Value;

/// Every key at every depth, as in `.controller.image.tag`.
fn keys(parent: &str, values: &Value) -> BTreeSet<String> {
    let mut all = BTreeSet::new();
    for (name, value) in values.as_object().into_iter().flatten() {
        let key = format!("{parent}.{name}");
        all.extend(keys(&key, value));
        all.insert(key);
    }
    all
}

#[test]
fn the_chart_still_has_every_value() {
    let released = keys("", &frozen::data("chart/default-values.yaml"));
    assert!(released.contains(".controller.image.tag"));
    let current = include_str!("../../../../../charts/hawser/values.yaml");
    let current = keys("", &serde_saphyr::from_str(current).unwrap());
    assert_eq!(Vec::from_iter(released.difference(&current)), [""; 0]);
}
