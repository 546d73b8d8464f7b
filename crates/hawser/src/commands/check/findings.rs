//! What there is to say about each Ingress and ConfigMap of one translation.

use std::collections::BTreeMap;

use hawser_model::{Pattern, QualifiedName, Target};
use hawser_translate::{Field, Flag, Kind, Options, Translator};

use super::report::{Finding, Object};

pub fn judge_ingresses(translator: &Translator) -> BTreeMap<QualifiedName, Object> {
    let mut findings: BTreeMap<_, Vec<_>> =
        translator.ingresses().map(|ingress| (ingress.key(), Vec::new())).collect();
    for problem in translator.problems() {
        if let Some(key) = problem.subject.key_if(Kind::Ingress) {
            findings.entry(key).or_default().push(problem.into());
        }
    }
    for ingress in translator.ingresses() {
        let prefix = &translator.options().annotation_prefix;
        let differing =
            ingress.annotations.differing().map(|(field, entry)| (prefix.as_written(field), entry));
        findings
            .entry(ingress.key())
            .or_default()
            .extend(differing.map(|(field, note)| Finding::difference(field, note)));
    }
    for (key, surprise) in surprises(translator) {
        findings.entry(key).or_default().push(surprise);
    }
    findings.into_iter().map(|(key, findings)| (key.clone(), Object::new(key, findings))).collect()
}

/// Finds the Ingresses that share a host with one that uses regular expressions, which can turn
/// their own paths into patterns too.
fn surprises(translator: &Translator) -> Vec<(&QualifiedName, Finding)> {
    let uses_patterns = |key: &QualifiedName| {
        translator.ingress(key).is_some_and(|ingress| ingress.annotations.asks_for_patterns())
    };
    let mut found = Vec::new();
    for (host, table) in translator
        .model()
        .hosts
        .iter()
        .filter_map(|(name, host)| Some((&name.name, host.patterns.as_ref()?)))
    {
        let routes = table.routes().iter().filter(|entry| entry.route.target != Target::NotFound);
        let mut entries: BTreeMap<_, &Pattern> = routes
            .filter_map(|entry| {
                Some((entry.route.origin.as_ref().map(|origin| &origin.name)?, &entry.pattern))
            })
            .collect();
        let Some(cause) = entries.keys().copied().find(|key| uses_patterns(key)) else { continue };
        entries.retain(|key, _| !uses_patterns(key));
        found.extend(entries.into_iter().map(|(key, pattern)| {
            let message = format!("Ingress {cause} uses regular expressions on host {host}");
            let finding = match pattern.ignores_case() {
                true => Finding::surprise(format!("{message}, so this one's paths are case-insensitive patterns too, and /a also matches /abc; give it a host of its own to avoid that")),
                false => Finding::difference(Field::spec("rules"), &format!("{message}. Under ingress-nginx that made this one's paths patterns too, and here another namespace cannot; set allow-cross-namespace-hosts in the ConfigMap to keep that")),
            };
            (key, finding)
        }));
    }
    found
}

pub fn judge_settings(
    translator: &Translator,
    options: &Options,
) -> BTreeMap<QualifiedName, Object> {
    let named = [&options.config_map, &options.tcp_config_map, &options.udp_config_map]
        .into_iter()
        .flatten();
    let mut findings: BTreeMap<_, Vec<_>> = named.map(|key| (key, Vec::new())).collect();
    for problem in translator.problems() {
        let key = match &problem.field {
            Field::Flag(Flag::ConfigMap) => options.config_map.as_ref(),
            Field::Flag(Flag::TcpServices) => options.tcp_config_map.as_ref(),
            Field::Flag(Flag::UdpServices) => options.udp_config_map.as_ref(),
            _ => problem.subject.key_if(Kind::ConfigMap),
        };
        if let Some(key) = key {
            findings.entry(key).or_default().push(problem.into());
        }
    }
    let differing = translator
        .differing_settings()
        .map(|(key, note)| Finding::difference(Field::Data(key.to_owned()), note));
    if let Some(key) = &options.config_map {
        findings.entry(key).or_default().extend(differing);
    }
    findings.into_iter().map(|(key, findings)| (key.clone(), Object::new(key, findings))).collect()
}
