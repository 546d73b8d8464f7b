//! The flags of `hawser convert`, and the order of its work.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use clap::Args;
use hawser_model::{Name, QualifiedName};
use hawser_translate::{Options, Translator};

use super::gateway::Gateway;
use super::hosts::Converter;
use super::remarks::Remarks;
use super::source::Source;
use super::trial;
use crate::commands::output::Outcome;
use crate::flags::InputFlags;
use crate::input;

pub const EXAMPLES: &str = "\
Examples:
  hawser convert -f manifests/ > gateway.yaml
  hawser convert --ingress-class nginx --configmap ingress/settings --gateway-shared-class shared

What is left out or differs is listed on standard error. Exits 0 when every route is converted,
1 when one is left out, and 2 when some input cannot be read.";

#[derive(Debug, Args)]
#[group(id = "convert")]
pub struct Flags {
    /// The Gateway to print [default: hawser, in the Ingresses' one namespace or else in default]
    #[arg(long, value_name = "NAMESPACE/NAME")]
    gateway: Option<QualifiedName>,
    /// Its class [default: --gateway-shared-class, or else hawser]
    #[arg(long, value_name = "NAME")]
    gateway_class: Option<Name>,
    #[command(flatten)]
    pub input: InputFlags,
}

pub async fn run(flags: Flags) -> Result<Outcome> {
    let mut snapshot = input::read(&flags.input).await?;
    let options = Options { gateway: None, ..snapshot.options(&flags.input)? };
    let translator = snapshot.translate_as_one(&flags.input, options.clone()).await;
    if translator.ingresses().next().is_none() {
        bail!(
            "no Ingress is of this class, so there is nothing to convert; name theirs with --ingress-class"
        );
    }
    if !translator.is_complete() {
        bail!(
            "the ConfigMap is missing, or asks for protection that cannot be applied; `hawser check` has the remedy"
        );
    }
    let source = Source::new(&translator, &snapshot);
    let gateway = flags.gateway.clone().map_or_else(|| default_gateway(&translator), Ok)?;
    let shared_class = flags.input.gateway.gateway_shared_class.as_ref();
    let class = flags.gateway_class.as_ref().or(shared_class);
    let is_shared = class.is_some() && class == shared_class;
    let gateway = Gateway::new(gateway, class.map_or("hawser", Name::as_str), is_shared);

    let trials = trial::run(&source, &mut snapshot, &flags.input).await;
    let mut remarks = Remarks::of_input(&translator, snapshot.client.is_some(), is_shared);
    let objects = Converter::new(&source, &trials, gateway, &mut remarks).convert();
    let mut text = String::new();
    for object in objects {
        text += "---\n";
        text += &serde_saphyr::to_string(&object)?;
    }
    eprint!("{remarks}");
    // An Ingress that could not be read may be the one that protects a path.
    let is_partial = !snapshot.unreadable.is_empty();
    Ok(Outcome { text, succeeded: remarks.is_complete(), is_partial })
}

fn default_gateway(translator: &Translator) -> Result<QualifiedName> {
    let all = BTreeSet::from_iter(translator.ingresses().map(|it| it.key().namespace.as_str()));
    let only = all.first().filter(|_| all.len() == 1);
    Ok(QualifiedName::new(only.copied().unwrap_or("default"), "hawser")?)
}
