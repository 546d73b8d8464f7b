//! Answers "can I switch?" before anything is installed.

mod predecessor;
mod report;
mod retirement;
mod values;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use hawser_model::{Pattern, QualifiedName, Target};
use hawser_translate::{ClassRules, Options, Subject, Translator};

use super::{Outcome, Output};
use crate::input::{InputFlags, Snapshot};
use report::{Finding, Object, Report};

pub const EXAMPLES: &str = "\
Examples:
  hawser check                                    ingress-nginx's Ingresses and Hawser's, in the cluster
  helm template shop charts/shop | hawser check -f -
  hawser check -f manifests/ -o json
  hawser check --values ingress-nginx-values.yaml

Exits 0 when nothing is refused, 1 when something is, and 2 when the input cannot be read.";

#[derive(Debug, Args)]
#[group(id = "check")]
pub struct Flags {
    /// Check these values of ingress-nginx's chart, and the cluster only if -f is given too
    #[arg(long, value_name = "FILE")]
    values: Option<PathBuf>,
    /// How to print it
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Output,
    #[command(flatten)]
    pub input: InputFlags,
}

pub async fn run(flags: Flags) -> Result<Outcome> {
    let mut report = Report::default();
    if let Some(path) = &flags.values {
        report.values = Some(values::check(path, &flags.input)?);
    }
    if flags.values.is_none() || !flags.input.files.is_empty() {
        check_objects(&flags.input, &mut report).await?;
    }
    report.sum_up();
    flags.output.of(&report, !report.refuses())
}

async fn check_objects(flags: &InputFlags, report: &mut Report) -> Result<()> {
    let mut snapshot = Snapshot::read(&flags.files, &flags.cluster).await?;
    let (options, names_class) = (snapshot.options(flags)?, flags.cluster.names_class);
    // Ingresses of different classes never meet in one controller.
    let controllers = match &snapshot.client {
        Some(client) => {
            let survey = retirement::survey(client).await;
            let successors = survey.successors(options, names_class);
            (report.traps, report.notes) = (survey.traps, survey.notes);
            successors
        }
        None if names_class || snapshot.ingresses.is_empty() => vec![options],
        None => snapshot.classes().into_iter().map(|class| only(class, &options)).collect(),
    };
    let (mut ingresses, mut config_maps) = (BTreeMap::new(), BTreeMap::new());
    for options in controllers {
        let translator = snapshot.translate(options.clone(), false).await;
        ingresses.extend(judge_ingresses(&translator));
        config_maps.extend(judge_settings(&translator, &options));
    }
    let skipped = snapshot.ingresses.iter().filter(|(key, _)| !ingresses.contains_key(key));
    let skipped =
        BTreeSet::from_iter(skipped.map(|(_, (class, _))| class.as_deref().unwrap_or("(none)")));
    report.notes.extend(snapshot.notes.clone());
    if !skipped.is_empty() {
        report.notes.push(format!(
            "Ingresses of these classes are not checked, unless you name one with --ingress-class: {}",
            Vec::from_iter(skipped).join(", ")
        ));
    }
    report.ingresses = ingresses.into_values().collect();
    report.config_maps = config_maps.into_values().collect();
    Ok(())
}

fn only(class: Option<String>, options: &Options) -> Options {
    let take_classless = class.is_none();
    let names = Vec::from_iter(class);
    Options {
        classes: ClassRules { take_classless, names, controller: String::new() },
        ..options.clone()
    }
}

fn judge_ingresses(translator: &Translator) -> BTreeMap<QualifiedName, Object> {
    let mut findings: BTreeMap<_, Vec<_>> =
        translator.ingresses().map(|ingress| (ingress.key(), Vec::new())).collect();
    for problem in translator.problems() {
        if let Subject::Ingress { key, .. } = &problem.subject {
            findings.entry(key).or_default().push(problem.into());
        }
    }
    for ingress in translator.ingresses() {
        let differing = ingress.annotations.differing();
        findings
            .entry(ingress.key())
            .or_default()
            .extend(differing.map(|(field, entry)| Finding::difference(field, entry.note)));
    }
    for (key, surprise) in surprises(translator) {
        findings.entry(key).or_default().push(surprise);
    }
    findings.into_iter().map(|(key, findings)| (key.clone(), Object::new(key, findings))).collect()
}

/// What one Ingress's patterns do to its neighbours on a host.
fn surprises(translator: &Translator) -> Vec<(&QualifiedName, Finding)> {
    let asks = |key: &QualifiedName| {
        translator.ingress(key).is_some_and(|it| it.annotations.asks_for_patterns())
    };
    let mut found = Vec::new();
    for (host, table) in translator
        .model()
        .hosts
        .iter()
        .filter_map(|(name, host)| Some((name, host.patterns.as_ref()?)))
    {
        let routes = table.routes().iter().filter(|it| it.route.target != Target::NotFound);
        let mut entries: BTreeMap<_, &Pattern> =
            routes.filter_map(|it| Some((it.route.origin.as_ref()?, &it.pattern))).collect();
        let Some(cause) = entries.keys().copied().find(|key| asks(key)) else { continue };
        entries.retain(|key, _| !asks(key));
        found.extend(entries.into_iter().map(|(key, pattern)| {
            let message = format!("Ingress {cause} uses regular expressions on host {host}");
            let finding = match pattern.ignores_case() {
                true => Finding::surprise(format!("{message}, so this one's paths are case-insensitive patterns too, and /a also matches /abc; give it a host of its own to avoid that")),
                false => Finding::difference("spec.rules".to_owned(), &format!("{message}. Under ingress-nginx that made this one's paths patterns too, and here another namespace cannot; set allow-cross-namespace-hosts in the ConfigMap to keep that")),
            };
            (key, finding)
        }));
    }
    found
}

fn judge_settings(translator: &Translator, options: &Options) -> BTreeMap<QualifiedName, Object> {
    let named = [&options.config_map, &options.tcp_config_map].into_iter().flatten();
    let mut findings: BTreeMap<_, Vec<_>> = named.map(|key| (key, Vec::new())).collect();
    for problem in translator.problems() {
        let key = match &problem.subject {
            Subject::ConfigMap { key, .. } => Some(key),
            Subject::CommandLine if problem.field == "--configmap" => options.config_map.as_ref(),
            Subject::CommandLine if problem.field == "--tcp-services-configmap" => {
                options.tcp_config_map.as_ref()
            }
            _ => None,
        };
        key.into_iter().for_each(|key| findings.entry(key).or_default().push(problem.into()));
    }
    let differing = translator
        .differing_settings()
        .map(|entry| Finding::difference(format!("data[{}]", entry.name), entry.note));
    if let Some(key) = &options.config_map {
        findings.entry(key).or_default().extend(differing);
    }
    findings.into_iter().map(|(key, findings)| (key.clone(), Object::new(key, findings))).collect()
}
