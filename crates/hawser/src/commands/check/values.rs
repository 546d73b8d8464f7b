//! Which values of ingress-nginx's chart do not carry over. Our chart's schema knows the names.

use std::path::Path;

use anyhow::{Result, bail};
use clap::Args;
use hawser_model::{Case, Pattern, QualifiedName};
use hawser_translate::{Change, Field, Lookup, LookupKind, Options, Translator};
use k8s_openapi::api::core::v1::ConfigMap;
use serde_json::{Map, Value};

use super::findings::judge_settings;
use super::report::{Finding, Place, Verdict};
use crate::flags::inherited::{Treatment, treatment};
use crate::flags::{ControllerFlags, InputFlags};
use crate::input::documents;

const SCHEMA: &str = include_str!("../../../values.schema.json");
const NO_EFFECT: &str = "it has no effect; remove it";
const OWN_IMAGE: &str = "it describes ingress-nginx's image; remove it, and set controller.image.repository to Hawser's";
const SAME_NAME: &str =
    "beside ingress-nginx, both releases would claim the same objects; remove it";
/// The values whose verdict does not follow from the schema.
const SPECIAL: [(&str, Verdict, &str); 15] = [
    ("fullnameOverride", Verdict::Differs, SAME_NAME),
    ("nameOverride", Verdict::Differs, SAME_NAME),
    ("serviceAccount.name", Verdict::Differs, SAME_NAME),
    ("controller.electionID", Verdict::Differs, SAME_NAME),
    (
        "udp",
        Verdict::Refused,
        "HAProxy does not proxy UDP; give those ports a LoadBalancer Service of their own",
    ),
    (
        "controller.scope.namespaceSelector",
        Verdict::Refused,
        "namespaces cannot be chosen by label; list them in controller.scope.namespace",
    ),
    (
        "defaultBackend",
        Verdict::Differs,
        "no such pod is run; deploy it yourself, and name it as default-backend-service in controller.extraArgs",
    ),
    (
        "controller.customTemplate",
        Verdict::Differs,
        "a template for nginx has no effect; see Hawser's --template",
    ),
    ("controller.image.registry", Verdict::Differs, OWN_IMAGE),
    ("controller.image.image", Verdict::Differs, OWN_IMAGE),
    ("controller.image.repository", Verdict::Differs, OWN_IMAGE),
    ("controller.image.tag", Verdict::Differs, OWN_IMAGE),
    ("controller.image.digest", Verdict::Differs, OWN_IMAGE),
    ("controller.image.chroot", Verdict::Differs, OWN_IMAGE),
    (
        "controller.admissionWebhooks.patch",
        Verdict::Differs,
        "the webhook's certificate needs no Job; remove it",
    ),
];

pub fn check(path: &Path, flags: &InputFlags) -> Result<Vec<Finding>> {
    let schema: Value = serde_json::from_str(SCHEMA)?;
    let mut findings = Vec::new();
    for document in documents::read(path)? {
        // A parent chart holds them under the dependency's name, and Flux under `spec.values`.
        let values = ["/ingress-nginx", "/spec/values"]
            .iter()
            .find_map(|path| document.value.pointer(path))
            .unwrap_or(&document.value);
        let Some(mut values) = values.as_object().cloned() else {
            bail!("{}: these are no values; give a map of them", document.place)
        };
        // `helm get values` starts with this heading.
        values.retain(|key, _| !key.ends_with(" VALUES"));
        walk(&schema, &schema, "", &values, &mut findings);
        let of_controller = |name: &str| values.get("controller").and_then(|it| it.get(name));
        let repository = of_controller("image").and_then(|image| image.get("repository"));
        if repository.is_some_and(|name| text(name).contains("hawser")) {
            let ours =
                ["repository", "tag", "digest"].map(|part| format!("controller.image.{part}"));
            findings.retain(|finding| !ours.contains(&finding.field.to_string()));
        }
        if of_controller("lifecycle")
            .is_some_and(|hooks| hooks.to_string().contains("/wait-shutdown"))
        {
            let message = "/wait-shutdown is not in Hawser's image; remove the hook, and set controller.shutdownGracePeriod";
            findings.push(finding(Verdict::Refused, "controller.lifecycle".to_owned(), message));
        }
        let entries = |name| {
            of_controller(name)
                .and_then(Value::as_object)
                .into_iter()
                .flatten()
                .map(|(key, value)| (key.clone(), text(value)))
        };
        findings.extend(
            entries("extraArgs")
                .filter_map(|(name, value)| argument(name.trim_start_matches("--"), &value)),
        );
        findings.extend(settings(entries("config").collect(), flags)?);
    }
    Ok(findings)
}

fn finding(verdict: Verdict, field: String, message: &str) -> Finding {
    Finding::new(verdict, Place::ChartValue(field), "DoesNotCarryOver", message)
}

fn text(value: &Value) -> String {
    value.as_str().map_or_else(
        || if value.is_null() { String::new() } else { value.to_string() },
        str::to_owned,
    )
}

/// Whether a value switches anything on. A copy of the chart's whole values file holds much that
/// does not.
fn asks_for_something(value: &Value) -> bool {
    match value {
        Value::Object(map) => map
            .get("enabled")
            .map_or_else(|| map.values().any(asks_for_something), asks_for_something),
        Value::Array(items) => !items.is_empty(),
        other => !matches!(text(other).as_str(), "" | "false"),
    }
}

/// Checks each value against the part of the schema at the same path. In the schema, `properties`
/// are the values that work, and `patternProperties` those that are accepted and ignored.
fn walk(
    root: &Value,
    schema: &Value,
    prefix: &str,
    values: &Map<String, Value>,
    findings: &mut Vec<Finding>,
) {
    let target = schema.get("$ref").and_then(|it| root.pointer(it.as_str()?.strip_prefix('#')?));
    let schema = target.unwrap_or(schema);
    let patterns = schema.get("patternProperties").and_then(Value::as_object).into_iter().flatten();
    let accepted = Vec::from_iter(
        patterns.filter_map(|(source, _)| Pattern::search(source, Case::Sensitive).ok()),
    );
    for (name, value) in values {
        let path = format!("{prefix}{name}");
        let is_ignored =
            accepted.iter().any(|pattern| matches!(pattern.captures(name.as_bytes()), Ok(Some(_))));
        let outcome = match (
            SPECIAL.iter().find(|(special, ..)| *special == path),
            schema.get("properties").and_then(|it| it.get(name)),
        ) {
            (Some((_, verdict, message)), _) => {
                asks_for_something(value).then_some((*verdict, *message))
            }
            (_, Some(inner)) => {
                if let Some(values) = value.as_object() {
                    walk(root, inner, &format!("{path}."), values, findings);
                }
                None
            }
            _ if is_ignored => asks_for_something(value).then_some((Verdict::Differs, NO_EFFECT)),
            _ if schema.get("additionalProperties") == Some(&Value::Bool(false)) => {
                Some((Verdict::Refused, "the chart has no such value; remove it"))
            }
            _ => None,
        };
        findings.extend(outcome.map(|(verdict, message)| finding(verdict, path, message)));
    }
}

fn argument(name: &str, value: &str) -> Option<Finding> {
    let definition = ControllerFlags::augment_args(clap::Command::new("hawser"));
    let is_ours = definition.get_arguments().any(|arg| {
        arg.get_long() == Some(name) || arg.get_all_aliases().unwrap_or_default().contains(&name)
    });
    let (verdict, message) = match treatment(name, value) {
        _ if is_ours => return None,
        Some(Treatment::Ignored(message)) => (Verdict::Differs, message),
        Some(Treatment::Refused(message)) => (Verdict::Refused, message),
        None => {
            (Verdict::Refused, "Hawser has no such flag, and would not start; remove it".to_owned())
        }
    };
    Some(finding(verdict, format!("controller.extraArgs.{name}"), &message))
}

fn settings(
    data: std::collections::BTreeMap<String, String>,
    flags: &InputFlags,
) -> Result<Vec<Finding>> {
    let key: QualifiedName = "chart/values".parse()?;
    let options = Options {
        config_map: Some(key.clone()),
        tcp_config_map: None,
        ..flags.routing.translator_options(flags.cluster.class_rules())?
    };
    let config_map = ConfigMap { data: Some(data), ..ConfigMap::default() };
    let mut translator = Translator::new(options.clone());
    translator.settle(|lookup| match lookup {
        Lookup::ConfigMap(wanted) if wanted == key => {
            ConfigMap::answer(wanted, Ok(Some(&config_map)))
        }
        other => Change::assumed(other, &options),
    });
    let mut findings = Vec::from_iter(
        judge_settings(&translator, &options).into_values().flat_map(|object| object.findings),
    );
    // The field `data[KEY]` of the ConfigMap is the value `controller.config.KEY`.
    for finding in &mut findings {
        if let Place::Field(Field::Data(key)) = &finding.field {
            finding.field = Place::ChartValue(format!("controller.config.{}", key.escape_debug()));
        }
    }
    Ok(findings)
}
