//! A script's or an auth service's effects, as the variables that the rules act on. They reach the rules
//! from the agent, or from the map of policies if they are the same for every request.

use hawser_model::HeaderName;
use hawser_model::script::Effects;

use super::binary::{header_list, name_list};
use super::contract::EffectVariable::{self, *};

/// The variables that a script without conditions or variables can give.
pub const CONSTANT_EFFECTS: [EffectVariable; 14] = [
    Answer,
    Location,
    Body,
    Host,
    RequestRemove,
    RequestSet,
    RequestAdd,
    ResponseRemove,
    ResponseRemoveStarting,
    ResponseSet,
    ResponseAdd,
    SuccessAdd,
    UnrelayedRemove,
    UnrelayedSet,
];

pub type Variables = Vec<(EffectVariable, Vec<u8>)>;

/// One bit for each of [`CONSTANT_EFFECTS`] that is among these, so that the rules look up no other.
pub fn bits(variables: &Variables) -> u32 {
    let is_set = |effect: EffectVariable| variables.iter().any(|(variable, _)| *variable == effect);
    let positions = (0..).zip(CONSTANT_EFFECTS).filter(|(_, effect)| is_set(*effect));
    positions.map(|(position, _)| 1 << position).sum()
}

/// `reason` labels an answer in the request's log line.
pub fn variables(effects: &Effects, reason: &str) -> Variables {
    let mut all = Vec::new();
    if let Some(answer) = &effects.answer {
        all.push((Answer, format!("{} {reason}", answer.status).into()));
        all.extend(answer.location.clone().map(|location| (Location, location.into())));
        all.extend(answer.body.as_ref().map(|body| (Body, [b"=", body.as_slice()].concat())));
    }
    all.extend(effects.target.clone().map(|target| (Target, target.into())));
    all.extend(effects.hash_key.clone().map(|key| (Hash, key)));
    all.extend(effects.canary.map(|chosen| (Canary, if chosen { "yes" } else { "no" }.into())));

    // HAProxy keeps the URL's authority in step with `Host` only when that is set by name.
    let (request, response) = (&effects.request, &effects.response);
    let (host, request_set): (Vec<_>, Vec<_>) =
        request.set.iter().cloned().partition(|(name, _)| name.as_str() == "host");
    all.extend(host.into_iter().map(|(_, value)| (Host, value)));
    for (variable, headers) in [
        (RequestSet, &request_set),
        (RequestAdd, &request.add),
        (ResponseSet, &response.set),
        (UnrelayedSet, &effects.unrelayed.set),
        (SuccessSet, &response.set_unless_failed),
        (ResponseAdd, &response.add),
        (SuccessAdd, &response.add_unless_failed),
    ] {
        let block = header_block(headers.iter().map(|(name, value)| (name, value.as_slice())));
        all.extend((!headers.is_empty()).then_some((variable, block)));
    }
    for (variable, names) in [
        (RequestRemove, &request.remove),
        (ResponseRemove, &response.remove),
        (UnrelayedRemove, &effects.unrelayed.remove),
        (ResponseRemoveStarting, &response.remove_starting),
    ] {
        let block = name_list(names.iter().map(HeaderName::as_str));
        all.extend((!names.is_empty()).then_some((variable, block)));
    }
    all
}

/// Headers in the form that `set-headers-bin` takes. HAProxy does not check them, so a value that
/// could end its line is left out.
pub fn header_block<'a>(headers: impl Iterator<Item = (&'a HeaderName, &'a [u8])>) -> Vec<u8> {
    let safe = headers.filter(|(_, value)| !value.iter().any(|b| b"\0\r\n".contains(b)));
    header_list(safe.map(|(name, value)| (name.as_str(), value)))
}
