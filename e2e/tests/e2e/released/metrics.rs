//! The names, types and labels of metrics, which dashboards and alerts query.

use std::collections::{BTreeMap, BTreeSet};

use hawser_e2e::certificates::Pair;
use hawser_e2e::objects::tls_secret;
use hawser_e2e::{World, eventually, frozen};
use serde::Serialize;
use serde_json::{Value, json};

#[derive(Serialize)]
struct Family {
    r#type: String,
    /// The values that each label takes in any series.
    labels: BTreeMap<String, BTreeSet<String>>,
}

/// Reads Prometheus's text format, and leaves out families that have no series.
fn families(text: &str) -> BTreeMap<&str, Family> {
    let mut all = BTreeMap::new();
    let (mut name, mut kind) = ("", "");
    for line in text.lines() {
        if let Some(declaration) = line.strip_prefix("# TYPE ") {
            (name, kind) = declaration.split_once(' ').unwrap();
        } else if !line.starts_with('#') && !line.is_empty() {
            assert!(line.starts_with(name), "{line} is not of the family {name}");
            let new = Family { r#type: kind.to_owned(), labels: BTreeMap::new() };
            let family = all.entry(name).or_insert(new);
            let labels = line.split(['{', '}']).nth(1).unwrap_or_default();
            for (label, value) in labels.split(',').filter_map(|pair| pair.split_once('=')) {
                let values = family.labels.entry(label.to_owned()).or_default();
                values.insert(value.trim_matches('"').to_owned());
            }
        }
    }
    all
}

#[tokio::test]
async fn every_metric_keeps_its_name_type_and_labels() {
    let world = World::new().await;
    let _web = world.app("web").await;
    world.apply(tls_secret("tls", &Pair::new("a", &["a.test"]))).await;
    let site = world.ingress("a").prefix("a.test/", "web").tls("a.test", "tls");
    world.apply(site.annotated("denylist-source-range", "10.9.0.0/16")).await;
    let flags =
        ["--ingress-nginx-metrics", "--update-status=true", "--publish-status-address=192.0.2.80"];
    let hawser = world.launch(&flags).env("POD_NAMESPACE", &world.name).ready().await;
    // Some series appear only after a change, a problem, a request or a refusal.
    let faulty = world.ingress("b").prefix("b.test/", "web").annotated("proxy-body-size", "huge");
    world.apply(faulty).await;
    hawser.get("http://b.test/").until("web").await;
    hawser.get("https://a.test/").until("web").await;
    hawser.get("https://a.test/").from("10.9.0.1").until("403").await;

    let released: Value = frozen::data("metrics.yaml");
    eventually("every released metric is exported", async || {
        let text = hawser.probe("/metrics").send().await.text();
        let lost = frozen::losses("metrics", &released, &json!(families(&text)));
        if lost.is_empty() { Ok(()) } else { Err(lost.join("\n")) }
    })
    .await;
}
