//! The verdict on a BackendTLSPolicy.

use std::collections::BTreeSet;

use hawser_model::QualifiedName;

use crate::engine::Input;
use crate::gateway::api::{self, ParentRef};
use crate::gateway::backend_tls::{self, CheckedPolicy};
use crate::gateway::fault::{Fault, accepted, resolved_refs};
use crate::gateway::objects::target_services;
use crate::gateway::references::Referrer;
use crate::gateway::state::State;
use crate::gateway::verdict::{ParentStatus, Status, Verdict};
use crate::report::{Kind, Reason};

/// The most that the CRD takes.
const MAX_ANCESTORS: usize = 16;

/// Its ancestors are the Gateways whose routes lead to its Services.
pub fn report(referrer: &mut Referrer, state: &State) -> Option<Verdict> {
    let key = referrer.from.name.clone();
    let policy = referrer.objects.tls_policies.get(&key)?;
    let services = target_services(&key, &policy.spec);
    referrer.reader.reads.extend(services.iter().cloned().map(Input::PolicyAncestors));
    let gateways = BTreeSet::from_iter(
        services.iter().filter_map(|it| state.policy_uses.get(it)).flat_map(|it| it.keys()),
    );
    if gateways.is_empty() {
        return Some(Verdict::on(policy, Status::Parents(Vec::new())));
    }

    let CheckedPolicy { tls, unresolved } = backend_tls::check(referrer, policy);
    let targets = policy.spec.target_refs.iter().enumerate();
    let of_targets = targets.filter_map(|(at, it)| {
        Some(target_fault(referrer, it)?.below(format_args!("targetRefs[{at}]")))
    });
    let refusals = Vec::from_iter(of_targets.chain(tls.err()));
    let subject = policy.subject(Kind::BackendTlsPolicy, &key);
    let problems = &mut referrer.reader.problems;
    problems.extend(refusals.iter().map(|fault| fault.problem(&subject, Reason::InvalidRule)));
    problems.extend(
        unresolved.iter().map(|fault| fault.problem(&subject, Reason::UnusableCertificate)),
    );

    let ancestor = |gateway: &QualifiedName| ParentStatus {
        parent: ParentRef {
            group: Some(Kind::GATEWAY_GROUP.to_owned()),
            kind: Some(Kind::Gateway.to_string()),
            namespace: Some(gateway.namespace.to_string()),
            name: gateway.name.to_string(),
            ..ParentRef::default()
        },
        conditions: vec![accepted(&refusals), resolved_refs(&unresolved)],
    };
    let ancestors = gateways.into_iter().take(MAX_ANCESTORS).map(|gateway| ancestor(gateway));
    Some(Verdict::on(policy, Status::Parents(ancestors.collect())))
}

fn target_fault(referrer: &mut Referrer, target: &api::Reference) -> Option<Fault> {
    let (key, port) = (&referrer.from.name, target.section_name.as_deref());
    let service = key.sibling(&target.name).ok().filter(|_| target.is_core("Service"))?;
    let ports = referrer.reader.service_spec(&service).map(|it| &it.ports);
    if ports.zip(port).is_some_and(|(ports, name)| ports.iter().all(|port| *port.name != *name)) {
        let message = format!("Service {service} has no port of this name; name one that it lists");
        return Some(Fault::new("TargetNotFound", "sectionName", message));
    }
    let rivals = referrer.objects.policies_of(referrer.reader, &service);
    let (winner, _) = rivals
        .into_iter()
        .find(|(_, policy)| backend_tls::targets(&policy.spec, &service, port))?;
    (winner != key).then(|| {
        Fault::new(
            "Conflicted",
            "",
            format!("the older policy {winner} has this target; keep only one"),
        )
    })
}
