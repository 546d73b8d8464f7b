//! Which values of ingress-nginx's chart do not carry over.

use std::path::Path;

use anyhow::{Result, bail};
use clap::Args;
use hawser_model::QualifiedName;
use hawser_translate::{Change, Field, Lookup, LookupKind, Options, Translator};
use k8s_openapi::api::core::v1::ConfigMap;
use serde_json::{Map, Value};

use super::chart::{ChartValues, asks_for_something};
use super::combinations;
use super::schema::{self, Remark};
use crate::commands::check::findings::judge_settings;
use crate::commands::check::report::{Finding, Place, Verdict};
use crate::flags::inherited::{Treatment, treatment};
use crate::flags::{ControllerFlags, InputFlags};
use crate::input::documents;

const OWN_IMAGE: &str =
    "it describes ingress-nginx's image; remove it, since a released chart names Hawser's";
/// Of the values that have no effect here, those whose loss a user could notice.
const MISSED: [&str; 10] = [
    "controller.configMapNamespace",
    "controller.extraModules",
    "controller.hostname",
    "controller.service.external.labels",
    "controller.metrics.service.externalIPs",
    "controller.metrics.service.loadBalancerIP",
    "controller.metrics.service.nodePort",
    "controller.tcp.configMapNamespace",
    "controller.udp.configMapNamespace",
    "dhParam",
];
/// The values that name objects, which ingress-nginx's release already owns.
const NAMES: [&str; 6] = [
    "fullnameOverride",
    "nameOverride",
    "serviceAccount.name",
    "controller.electionID",
    "defaultBackend.serviceAccount.name",
    "defaultBackend.extraConfigMaps",
];

pub fn check(path: &Path, flags: &InputFlags) -> Result<Vec<Finding>> {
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
        findings.extend(judge(&values, flags)?);
    }
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.verdict));
    Ok(findings)
}

fn judge(given: &Map<String, Value>, flags: &InputFlags) -> Result<Vec<Finding>> {
    let values = ChartValues::new(given)?;
    let remarks = schema::check(given)?.into_iter();
    let mut findings = Vec::from_iter(remarks.map(|(path, remark)| of_remark(&path, &remark)));
    for (verdict, objections) in [
        (Verdict::Refused, combinations::refused(&values)),
        (Verdict::Works, combinations::overruled(&values)),
    ] {
        findings.extend(
            objections.iter().map(|(path, message)| Finding::of_value(verdict, path, message)),
        );
    }
    let mut differs = |path: &str, message| {
        if asks_for_something(values.get(path)) {
            findings.push(Finding::of_value(Verdict::Differs, path, message));
        }
    };
    for path in NAMES {
        differs(
            path,
            "beside ingress-nginx, both releases would claim the same objects; remove or rename it",
        );
    }
    if !values.text("controller.image.repository").contains("hawser") {
        for part in ["repository", "tag", "digest"] {
            differs(&format!("controller.image.{part}"), OWN_IMAGE);
        }
    }
    if values.text("controller.lifecycle").contains("/wait-shutdown") {
        differs(
            "controller.lifecycle",
            "/wait-shutdown is not in Hawser's image, so the hook fails; remove it, and set controller.shutdownGracePeriod",
        );
    }
    let arguments = values.entries("controller.extraArgs");
    findings.extend(
        arguments.filter_map(|(name, value)| argument(name.trim_start_matches("--"), &value)),
    );
    findings.extend(selector(&values));
    findings.extend(settings(values.entries("controller.config").collect(), flags)?);
    Ok(findings)
}

fn of_remark(path: &str, remark: &Remark) -> Finding {
    let (verdict, message) = match (remark, path) {
        (Remark::Invalid(message), _) => (Verdict::Refused, message.as_str()),
        (Remark::Unknown, _) => (
            Verdict::Works,
            "there is no such value, so it has no effect; check its spelling and its place, or remove it",
        ),
        (_, "controller.customTemplate") => {
            (Verdict::Differs, "a template for nginx has no effect; see Hawser's --template")
        }
        (_, "controller.image.registry" | "controller.image.image") => {
            (Verdict::Differs, OWN_IMAGE)
        }
        (_, "controller.admissionWebhooks.patch") => {
            (Verdict::Works, "the webhook's certificate needs no Job; remove it")
        }
        (_, "controller.maxmindLicenseKey") => {
            (Verdict::Differs, "GeoIP is not supported, so it has no effect; remove it")
        }
        (_, "controller.opentelemetry") => (
            Verdict::Works,
            "tracing is built in, and controller.config turns it on as before; remove it",
        ),
        _ if MISSED.contains(&path) => (Verdict::Differs, "it has no effect; remove it"),
        _ => (Verdict::Works, "Hawser has no need of it; remove it"),
    };
    Finding::of_value(verdict, path, message)
}

/// The chart passes the selector on unread, and Hawser would not start with a bad one.
fn selector(values: &ChartValues) -> Option<Finding> {
    let path = "controller.scope.namespaceSelector";
    let text = values.get(path).as_str().filter(|_| !values.is_on("controller.scope.enabled"))?;
    let error = text.parse::<hawser_translate::LabelSelector>().err()?;
    Some(Finding::of_value(Verdict::Refused, path, &error))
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
    Some(Finding::of_value(verdict, &format!("controller.extraArgs.{name}"), &message))
}

fn settings(
    data: std::collections::BTreeMap<String, String>,
    flags: &InputFlags,
) -> Result<Vec<Finding>> {
    let key: QualifiedName = "chart/values".parse()?;
    let options = Options {
        config_map: Some(key.clone()),
        tcp_config_map: None,
        udp_config_map: None,
        ..flags.routing.translator_options(&flags.cluster)?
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
