//! The verdict on a route.

use hawser_model::HostTable;

use crate::gateway::api::ParentRef;
use crate::gateway::fault::{Fault, accepted, resolved_refs};
use crate::gateway::references::Referrer;
use crate::gateway::state::State;
use crate::gateway::verdict::{Condition, ConditionKind, ParentStatus, Status, Verdict};
use crate::report::{Effect, Kind, Reason};

pub fn report(referrer: &mut Referrer, state: &State) -> Option<Verdict> {
    let (key, problems) = (&referrer.from, &mut referrer.reader.problems);
    let object = referrer.objects.routes.get(key)?;
    let Some(route) = state.routes.get(key) else {
        return Some(Verdict::on(object, Status::Parents(Vec::new())));
    };
    let (findings, subject, left_out) =
        (&route.findings, object.subject(key.kind, &key.name), state.leaving_out(key));

    let refusals = route.parents.iter().filter_map(|(.., refusal)| refusal.as_ref());
    problems.extend(
        refusals.chain(&findings.invalid).map(|fault| fault.problem(&subject, Reason::InvalidRule)),
    );
    problems.extend(findings.unresolved.iter().map(|fault| {
        let closes = fault.field.contains(".extensionRef");
        fault.problem(&subject, if closes { Reason::RouteClosed } else { Reason::UnusableBackend })
    }));
    problems.extend(left_out.iter().take(MAX_HOSTS_REPORTED).map(
        |(_, fault)| match fault.reason {
            "ServedByIngress" => fault.problem(&subject, Reason::Conflict),
            "HostnameConflict" => {
                fault.problem(&subject, Reason::Conflict).with_effect(Effect::NotServed)
            }
            _ => fault.problem(&subject, Reason::LimitExceeded).with_effect(Effect::NotServed),
        },
    ));

    let mut parents = Vec::with_capacity(route.parents.len());
    for (at, gateway, refusal) in &route.parents {
        let is_through_gateway = |table: &HostTable| match state.tables.get(table) {
            Some(table) => table.gateway == *gateway,
            None => state
                .gateways
                .get(gateway)
                .is_some_and(|it| it.tables.values().any(|table| table.is_shared)),
        };
        let left_out =
            left_out.iter().filter(|(table, _)| refusal.is_none() && is_through_gateway(table));
        let (over_limit, conflicts): (Vec<_>, Vec<_>) =
            left_out.map(|(_, fault)| *fault).partition(|fault| fault.reason == "UnsupportedValue");
        let all_invalid =
            findings.invalid.iter().filter(|_| refusal.is_none() && !findings.has_valid_rule);
        let is_accepted = refusal.is_none() && findings.has_valid_rule;
        let dropped = findings.invalid.iter().chain(over_limit).filter(|_| is_accepted);
        // Gateway API prescribes how this message starts.
        let partly = Fault::condition(ConditionKind::PartiallyInvalid, true, dropped)
            .map(|it| Condition { message: format!("Dropped Rule: {}", it.message), ..it });
        let mut conditions =
            vec![accepted(refusal.iter().chain(all_invalid)), resolved_refs(&findings.unresolved)];
        conditions.extend(partly.into_iter().chain(Fault::condition(
            ConditionKind::Conflicted,
            true,
            conflicts,
        )));

        let Some(written) = object.spec.parent_refs.get(*at).cloned() else { continue };
        let group = Some(Kind::GATEWAY_GROUP.to_owned());
        let kind = written.kind.clone().or(Some(Kind::Gateway.to_string()));
        parents.push(ParentStatus { parent: ParentRef { group, kind, ..written }, conditions });
    }
    Some(Verdict::on(object, Status::Parents(parents)))
}

/// A route without host names can be left out of thousands of hosts.
const MAX_HOSTS_REPORTED: usize = 5;
