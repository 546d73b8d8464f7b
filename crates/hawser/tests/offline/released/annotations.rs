//! The names of annotations and of the ConfigMap's keys.

use std::collections::BTreeMap;

use hawser_e2e::command::{Ran, hawser};
use hawser_e2e::frozen;
use hawser_e2e::objects::{Ingress, config_map};
use serde::Deserialize;
use serde_json::Value;

use crate::snapshots::masking::without_certificates;

const NGINX_PREFIX: &str = "nginx.ingress.kubernetes.io/";
const OWN_PREFIX: &str = "hawser.dev/";
/// A bad value of these closed the route in the release. It exposes nothing, so now the route is
/// served, with a Warning.
const NO_LONGER_CLOSING: [&str; 3] =
    ["backend-protocol", "cors-allow-origin", "cors-allow-credentials"];

type Texts = BTreeMap<String, String>;

/// `e2e/frozen/README.md` explains the fields.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    name: String,
    value: String,
    #[serde(default)]
    annotations: Texts,
    #[serde(default)]
    settings: Texts,
    main: Option<Texts>,
    warning: Option<String>,
    #[serde(default)]
    rendered: bool,
    bad: Option<BadValue>,
}

#[derive(Deserialize)]
struct BadValue {
    value: String,
    reason: String,
}

fn annotations() -> Vec<Entry> {
    let entries: Vec<Entry> = frozen::data("annotations.yaml");
    assert_eq!(entries.len(), 138);
    entries
}

fn config_map_keys() -> Vec<Entry> {
    let entries: Vec<Entry> = frozen::data("config-map.yaml");
    assert_eq!(entries.len(), 101);
    entries
}

fn pairs(texts: &Texts) -> Vec<(&str, &str)> {
    texts.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect()
}

impl Entry {
    /// The value to check, with the reason of the problem that it had in the release.
    fn sample(&self, is_bad: bool) -> Option<(&str, Option<&str>)> {
        if is_bad {
            self.bad.as_ref().map(|bad| (bad.value.as_str(), Some(bad.reason.as_str())))
        } else {
            Some((&self.value, self.warning.as_deref()))
        }
    }

    /// An Ingress that is named after this entry and has a host of its own. `annotation` is a
    /// prefix and a value for the entry's name. A canary comes with its main Ingress.
    fn ingresses(&self, annotation: Option<(&str, &str)>) -> Vec<Value> {
        let host = format!("{}.test", self.name);
        let ingress = |name: &str, service, annotations| {
            let ingress = Ingress::new(name, "nginx").specific(&format!("{host}/app"), service);
            ingress.tls(&host, "tls").annotated_with(&pairs(annotations))
        };
        let main =
            self.main.as_ref().map(|all| ingress(&format!("main-{}", self.name), "web", all));
        let service = if main.is_some() { "next" } else { "web" };
        let mut own = ingress(&self.name, service, &self.annotations);
        if let Some((prefix, value)) = annotation {
            own = own.annotated(&format!("{prefix}{}", self.name), value);
        }
        main.into_iter().chain([own]).map(Value::from).collect()
    }
}

async fn run(command: &[&str], settings: &Texts, ingresses: Vec<Value>) -> Ran {
    let objects = [config_map("settings", &pairs(settings))].into_iter().chain(ingresses);
    let input = Vec::from_iter(objects.map(|object| object.to_string())).join("\n---\n");
    let site = frozen::path("site.yaml");
    let flags = ["-f", &site, "-f", "-", "--configmap=default/settings"];
    hawser(&[command, &flags].concat(), input).await
}

/// Digests stay in, because many values show only in the digest of their route's policy.
async fn render(settings: &Texts, ingresses: Vec<Value>) -> String {
    let ran = run(&["render"], settings, ingresses).await;
    ran.says(0, &[]);
    without_certificates(&ran.out)
}

/// Compares what `check` found in one field of an object with what the release found there.
fn assert_same_problem(object: &Value, field: &str, released: Option<&str>, is_bad: bool) {
    let findings = object["findings"].as_array().unwrap().iter();
    let mut reasons = findings
        .filter(|finding| finding["field"] == field)
        .map(|finding| finding["reason"].as_str())
        // `Differs` only notes a documented difference from ingress-nginx.
        .filter(|reason| *reason != Some("Differs"));
    // A bad value must still be reported, which shows that the name is known. A warning about a good
    // value may go away, as when an unsupported annotation gains support.
    let is_same = if is_bad {
        reasons.any(|reason| reason == released)
    } else {
        reasons.all(|reason| reason == released)
    };
    assert!(is_same, "{field} had the problem {released:?}, and now: {object:#}");
}

async fn check_annotations(entries: &[Entry], settings: &Texts, prefix: &str, is_bad: bool) {
    let samples = || entries.iter().filter_map(|entry| Some((entry, entry.sample(is_bad)?)));
    let ingresses =
        samples().flat_map(|(entry, (value, _))| entry.ingresses(Some((prefix, value))));
    let report = run(&["check", "-o=json"], settings, ingresses.collect()).await.json();
    let checked = report["ingresses"].as_array().unwrap();
    for (entry, (_, reason)) in samples() {
        let ingress = checked.iter().find(|ingress| ingress["name"] == entry.name).unwrap();
        let field = format!("metadata.annotations[{prefix}{}]", entry.name);
        let is_excepted = is_bad && NO_LONGER_CLOSING.contains(&entry.name.as_str());
        let reason = if is_excepted { Some("InvalidAnnotation") } else { reason };
        assert_same_problem(ingress, &field, reason, is_bad);
    }
}

#[tokio::test]
async fn every_annotation_is_understood_under_both_prefixes() {
    // To save time, all entries that need the same settings are checked in one run.
    let mut groups = BTreeMap::<Texts, Vec<Entry>>::new();
    for entry in annotations() {
        groups.entry(entry.settings.clone()).or_default().push(entry);
    }
    for (settings, entries) in groups {
        for prefix in [NGINX_PREFIX, OWN_PREFIX] {
            for is_bad in [false, true] {
                check_annotations(&entries, &settings, prefix, is_bad).await;
            }
        }
    }
}

#[tokio::test]
async fn every_key_of_the_config_map_is_understood() {
    let entries = config_map_keys();
    for is_bad in [false, true] {
        let samples = || entries.iter().filter_map(|entry| Some((entry, entry.sample(is_bad)?)));
        let settings = samples().map(|(entry, (value, _))| (entry.name.clone(), value.to_owned()));
        let report = run(&["check", "-o=json"], &settings.collect(), Vec::new()).await.json();
        for (entry, (_, reason)) in samples() {
            let field = format!("data[{}]", entry.name);
            assert_same_problem(&report["config_maps"][0], &field, reason, is_bad);
        }
    }
}

#[tokio::test]
async fn annotations_still_change_what_is_rendered_and_alike_under_both_prefixes() {
    for entry in annotations().iter().filter(|entry| entry.rendered) {
        let render = |annotation| render(&entry.settings, entry.ingresses(annotation));
        let (without, with, with_own_prefix) = tokio::join!(
            render(None),
            render(Some((NGINX_PREFIX, &entry.value))),
            render(Some((OWN_PREFIX, &entry.value))),
        );
        assert!(with != without, "{} has no effect", entry.name);
        assert!(with == with_own_prefix, "{} depends on its prefix", entry.name);
    }
}

#[tokio::test]
async fn keys_of_the_config_map_still_change_what_is_rendered() {
    for entry in config_map_keys().iter().filter(|entry| entry.rendered) {
        let mut with_key = entry.settings.clone();
        with_key.insert(entry.name.clone(), entry.value.clone());
        let (without, with) = tokio::join!(
            render(&entry.settings, entry.ingresses(None)),
            render(&with_key, entry.ingresses(None)),
        );
        assert!(with != without, "{} has no effect", entry.name);
    }
}
