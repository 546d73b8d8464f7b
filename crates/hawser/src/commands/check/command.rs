//! The flags of `hawser check`, and which classes it looks at.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use hawser_translate::{ClassRules, Options, Ownership};

use super::findings::{judge_ingresses, judge_settings};
use super::report::Report;
use super::{gateways, retirement, values};
use crate::commands::output::{Outcome, Output};
use crate::flags::InputFlags;
use crate::input;

pub const EXAMPLES: &str = "\
Examples:
  hawser check                                    ingress-nginx's Ingresses and Hawser's, in the cluster
  helm template shop charts/shop | hawser check -f -
  hawser check -f manifests/ -o json
  hawser check --values ingress-nginx-values.yaml

Exits 0 when nothing is refused, 1 when something is, and 2 when some input cannot be read.";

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
    let outcome = flags.output.render(&report, !report.refuses())?;
    Ok(Outcome { is_partial: !report.unreadable.is_empty(), ..outcome })
}

async fn check_objects(flags: &InputFlags, report: &mut Report) -> Result<()> {
    let mut snapshot = input::read(flags).await?;
    let (options, is_class_given) = (snapshot.options(flags)?, flags.cluster.is_class_given);
    if options.gateway.is_some() {
        let translator = snapshot.translate(options.clone(), false).await;
        gateways::judge(&translator, &snapshot.gateway_objects, report);
    }
    let options = Options { gateway: None, ..options };
    // Ingresses of different classes never meet in one controller.
    let controllers = match &snapshot.client {
        Some(client) => {
            let survey = retirement::survey(client).await;
            let successors = survey.successors(options, is_class_given);
            report.traps = survey.traps;
            report.notes.extend(survey.notes);
            successors
        }
        None if is_class_given || snapshot.ingresses.is_empty() => vec![options],
        None => snapshot.classes().into_iter().map(|class| only_class(class, &options)).collect(),
    };
    let (mut ingresses, mut config_maps) = (BTreeMap::new(), BTreeMap::new());
    let mut unwatched = BTreeSet::new();
    for options in controllers {
        let translator = snapshot.translate(options.clone(), false).await;
        ingresses.extend(judge_ingresses(&translator));
        let others = translator.other_ingresses().filter(|(_, why)| *why == Ownership::Unwatched);
        unwatched.extend(others.map(|(ingress, _)| ingress.key().clone()));
        config_maps.extend(judge_settings(&translator, &options));
    }
    unwatched.retain(|key| !ingresses.contains_key(key));
    if !unwatched.is_empty() {
        let namespaces = BTreeSet::from_iter(unwatched.iter().map(|key| key.namespace.as_str()));
        report.notes.push(format!(
            "Ingresses in these namespaces are not checked, as --watch-namespace-selector leaves them out: {}",
            Vec::from_iter(namespaces).join(", ")
        ));
    }
    let skipped = snapshot
        .ingresses
        .iter()
        .filter(|(key, _)| !ingresses.contains_key(key) && !unwatched.contains(key));
    let skipped =
        BTreeSet::from_iter(skipped.map(|(_, ingress)| ingress.class().unwrap_or("(none)")));
    report.notes.extend(snapshot.notes.clone());
    if !skipped.is_empty() {
        report.notes.push(format!(
            "Ingresses of these classes are not checked, unless you name one with --ingress-class: {}",
            Vec::from_iter(skipped).join(", ")
        ));
    }
    report.unreadable = snapshot.unreadable;
    report.ingresses = ingresses.into_values().collect();
    report.config_maps = config_maps.into_values().collect();
    Ok(())
}

fn only_class(class: Option<String>, options: &Options) -> Options {
    let take_classless = class.is_none();
    let names = Vec::from_iter(class);
    Options {
        classes: ClassRules { take_classless, names, controller: String::new() },
        ..options.clone()
    }
}
