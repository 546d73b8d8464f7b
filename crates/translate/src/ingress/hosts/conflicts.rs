//! Which Ingress wins where several ask for the same path of a host.

use std::collections::BTreeMap;

use hawser_model::{PathMatch, Target};

use super::member::Member;
use super::shared_host::SharedHost;
use crate::ingress::object::{Ingress, PathRule};
use crate::report::{Effect, Field, Reason};
use crate::resources::Reader;

/// The oldest rule for each path. The Ingresses of the other rules get a problem.
pub fn winners<'a>(
    reader: &mut Reader,
    shared: &SharedHost<'a>,
) -> Vec<(Member<'a>, &'a PathRule)> {
    let (mut taken, mut winners) = (BTreeMap::<_, (&Ingress, &PathRule)>::new(), Vec::new());
    for (member, rule) in shared
        .members
        .iter()
        .flat_map(|it| it.ingress.paths(shared.name).iter().map(move |rule| (*it, rule)))
    {
        // As patterns, `/a` and `/a/` differ, and an exact path is like any other.
        let place = match shared.use_regex {
            true => (PathMatch::everything(), Some(&rule.written)),
            false => (rule.path.clone(), None),
        };
        // An exact path would outrank the prefix that another namespace has there.
        let as_prefix = || (PathMatch::prefix(rule.written.clone()), None);
        let first = taken.get(&place).or_else(|| {
            taken.get(&as_prefix()).filter(|(holder, _)| {
                member.is_guest && holder.key.namespace != member.ingress.key.namespace
            })
        });
        match first {
            None => {
                taken.insert(place, (member.ingress, rule));
                winners.push((member, rule));
            }
            // Listing both `/a` and `/a/` is a common habit.
            Some((holder, held))
                if holder.key == member.ingress.key && held.target == rule.target => {}
            Some((holder, _)) => {
                let winner = mention(reader, holder, member.ingress);
                let message = format!(
                    "{} of host {} is not served from here, as {winner} had it first; remove one of the two",
                    rule.path, shared.name
                );
                let field = Field::spec(rule.position);
                let effect =
                    Effect::LostPath { host: shared.name.clone(), path: rule.path.clone() };
                let problem = member.ingress.subject.problem(Reason::Conflict, field, message);
                reader.problems.push(problem.with_effect(effect));
            }
        }
    }
    winners
}

/// What takes the paths that no rule matches, and the Ingress whose settings apply there.
pub fn fallback<'a>(reader: &mut Reader, shared: &SharedHost<'a>) -> (Option<Member<'a>>, Target) {
    let mut with_default =
        shared.members.iter().copied().filter(|member| member.ingress.default_backend.is_some());
    // Nobody owns the catch-all host, so a rule there must not displace a `defaultBackend`.
    let owner = if shared.name.is_catch_all() {
        with_default.next()
    } else {
        shared.members.first().copied()
    };
    if let Some(Member { ingress: owner, .. }) = owner {
        for loser in with_default
            .map(|other| other.ingress)
            .filter(|other| other.default_backend != owner.default_backend)
        {
            let message = format!(
                "it is not used for host {}, where {}, which is older, decides what answers unmatched paths; set it \
                 there, or add a rule for the prefix \"/\"",
                shared.name,
                mention(reader, owner, loser)
            );
            reader.problems.push(loser.subject.problem(
                Reason::Conflict,
                Field::spec("defaultBackend"),
                message,
            ));
        }
    }
    let own = owner.and_then(|owner| owner.ingress.default_backend.clone());
    let global = || reader.options.default_backend_id().map(Target::Backend);
    (owner, own.or_else(global).unwrap_or(Target::NotFound))
}

/// How a message for the owner of the Ingress `to` refers to the Ingress `other`.
fn mention(reader: &Reader, other: &Ingress, to: &Ingress) -> String {
    if reader.options.hide_other_namespaces && other.key.namespace != to.key.namespace {
        "an Ingress of another namespace".to_owned()
    } else {
        format!("Ingress {}", other.key)
    }
}
