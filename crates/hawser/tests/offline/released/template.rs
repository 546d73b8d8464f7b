//! What an operator's own template relies on.

use std::collections::BTreeMap;

use hawser_e2e::command::{MANIFESTS, hawser};
use hawser_e2e::frozen;
use serde_json::json;

use crate::snapshots::masking::masked;

#[tokio::test]
async fn every_variable_prints_what_it_did() {
    let released: BTreeMap<String, String> = frozen::data("template-variables.yaml");
    let lines =
        released.keys().map(|expression| format!("{expression} = {{{{ {expression} }}}}\n"));
    let template = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&template, String::from_iter(lines)).unwrap();
    let (site, input) = (frozen::path("site.yaml"), frozen::path("template-input.yaml"));
    let arguments = [
        "render",
        "-f",
        &site,
        "-f",
        &input,
        "--configmap=default/settings",
        "--tcp-services-configmap=default/tcp",
        "--template",
        template.path().to_str().unwrap(),
    ];
    let ran = hawser(&arguments, "").await;
    ran.says(0, &[]);
    let printed = BTreeMap::from_iter(ran.out.lines().filter_map(|line| line.split_once(" = ")));
    frozen::assert_kept("variables", &json!(released), &json!(printed));
}

/// A new part that only the built-in main template includes would be missing for these operators.
#[tokio::test]
async fn a_copy_of_the_released_template_renders_every_rule_that_the_built_in_one_does() {
    let template = frozen::path("haproxy.cfg.tera");
    let built_in = hawser(&["render", "-f", MANIFESTS], "").await;
    let copied = hawser(&["render", "-f", MANIFESTS, "--template", &template], "").await;
    copied.says(0, &["frontend ingress"]);
    assert_eq!(crate::snapshots::difference(&masked(&built_in.out), &masked(&copied.out)), "");
}
