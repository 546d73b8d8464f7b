//! What there is to say about each object of Gateway API.

use std::collections::{BTreeMap, BTreeSet};

use hawser_model::QualifiedName;
use hawser_translate::gateway::Status;
use hawser_translate::{Kind, ObjectRef, Translator, key_of};

use super::report::{Object, OfGatewayApi, Report};
use crate::input::GatewayObject;

/// Reports the objects that are ours, and names the Gateways and routes that are passed over.
pub fn judge(translator: &Translator, all: &[GatewayObject], report: &mut Report) {
    let mut findings = BTreeMap::<_, Vec<_>>::new();
    for (id, verdict) in translator.gateways().verdicts() {
        let is_ours = !matches!(&verdict.status, Status::Parents(parents) if parents.is_empty());
        if let Some(namespace) = id.namespace.clone().filter(|_| is_ours) {
            findings
                .entry((id.kind, QualifiedName { namespace, name: id.name.clone() }))
                .or_default();
        }
    }
    for problem in translator.problems() {
        if let Some(ObjectRef { kind, key, .. }) = problem.subject.object()
            && Kind::OF_GATEWAY_API.contains(kind)
        {
            findings.entry((*kind, key.clone())).or_default().push(problem.into());
        }
    }

    let judged =
        all.iter().filter(|it| ![Kind::GatewayClass, Kind::ReferenceGrant].contains(&it.kind));
    let mut others =
        BTreeSet::from_iter(judged.filter_map(|it| Some((it.kind, key_of(&it.metadata)?))));
    others.retain(|id| !findings.contains_key(id));
    if !others.is_empty() {
        const MAX_NAMED: usize = 5;
        let named = others.iter().take(MAX_NAMED).map(|(kind, key)| format!("{kind} {key}"));
        let more = (others.len() > MAX_NAMED).then(|| format!("{} more", others.len() - MAX_NAMED));
        report.notes.push(format!(
            "These are not checked, as they belong to no Gateway of --gateway-controller-name: {}",
            Vec::from_iter(named.chain(more)).join(", ")
        ));
    }
    report.gateway_api = Vec::from_iter(findings.into_iter().map(|((kind, key), findings)| {
        OfGatewayApi { kind: kind.name(), object: Object::new(&key, findings) }
    }));
}
