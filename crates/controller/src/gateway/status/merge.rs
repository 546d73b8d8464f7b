//! Merges a verdict into the status that an object has, keeping all that is someone else's.
//!
//! The published status stays a JSON tree, so that others' fields survive even if we do not know them.

use hawser_translate::Kind;
use hawser_translate::gateway::api::ParentRef;
use hawser_translate::gateway::{
    Address, Condition, ConditionKind, ListenerStatus, ParentStatus, Status, Verdict,
};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::gateway::features::FEATURES;

// The CRDs refuse a whole status that exceeds one of these.
const MAX_CONDITIONS: usize = 8;
const MAX_ADDRESSES: usize = 16;
const MAX_PARENTS: usize = 32;
const MAX_ANCESTORS: usize = 16;
const MAX_MESSAGE_BYTES: usize = 32_768;

pub struct Merge<'a> {
    pub kind: Kind,
    pub verdict: &'a Verdict,
    pub controller: &'a str,
    /// The present time, in RFC 3339.
    pub now: &'a str,
    /// Whether we would know this parent if it were ours. If not, our entry for it may still be true.
    pub can_see: &'a dyn Fn(&ParentRef) -> bool,
}

impl Merge<'_> {
    /// The fields of `status` for a merge patch, or `None` if `published` needs no change.
    pub fn patch(&self, published: &Value) -> Option<Map<String, Value>> {
        let fields = self.fields(published);
        let differs = |(name, wanted): &(&str, Value)| match published.get(name) {
            Some(found) => found != wanted,
            // Older CRDs drop a count, and a route that was never ours has no list.
            None => *wanted != json!(0) && *wanted != json!([]),
        };
        fields
            .iter()
            .any(differs)
            .then(|| fields.into_iter().map(|(name, value)| (name.to_owned(), value)).collect())
    }

    fn fields(&self, published: &Value) -> Vec<(&'static str, Value)> {
        match &self.verdict.status {
            Status::Class(conditions) => vec![
                ("conditions", self.conditions(published, conditions)),
                (
                    "supportedFeatures",
                    FEATURES.iter().map(|(name, _)| json!({"name": name})).collect(),
                ),
            ],
            Status::Gateway(gateway) => {
                let mut fields = vec![
                    ("conditions", self.conditions(published, &gateway.conditions)),
                    ("listeners", self.listeners(published, &gateway.listeners)),
                    ("attachedListenerSets", gateway.attached_listener_sets.into()),
                ];
                // No address means that it is unknown, and external-dns would delete the records.
                if !gateway.addresses.is_empty() {
                    let addresses = gateway.addresses.iter().take(MAX_ADDRESSES).map(address);
                    fields.push(("addresses", addresses.collect()));
                }
                fields
            }
            Status::ListenerSet { conditions, listeners } => vec![
                ("conditions", self.conditions(published, conditions)),
                ("listeners", self.listeners(published, listeners)),
            ],
            Status::Parents(parents) => {
                let (field, reference, limit) = match self.kind {
                    Kind::BackendTlsPolicy => ("ancestors", "ancestorRef", MAX_ANCESTORS),
                    _ => ("parents", "parentRef", MAX_PARENTS),
                };
                vec![(field, self.parents(list(published, field), parents, reference, limit))]
            }
        }
    }

    /// The `conditions` of `owner`, with ours replaced in place and new ones at the end.
    fn conditions(&self, owner: &Value, ours: &[Condition]) -> Value {
        let mut unplaced = Vec::from_iter(ours);
        let mut merged = Vec::new();
        for old in list(owner, "conditions") {
            let is_it = |kind: &ConditionKind| text(old, "type") == format!("{kind:?}");
            match ConditionKind::ALL.into_iter().find(is_it) {
                None => merged.push(old.clone()),
                Some(kind) => {
                    let new = unplaced.extract_if(.., |new| new.kind == kind).next();
                    merged.extend(new.map(|new| self.condition(old, new)));
                }
            }
        }
        let room = MAX_CONDITIONS.saturating_sub(merged.len());
        merged.extend(unplaced.into_iter().take(room).map(|new| self.condition(&Value::Null, new)));
        merged.into()
    }

    fn condition(&self, old: &Value, new: &Condition) -> Value {
        let status = if new.holds { "True" } else { "False" };
        let since = old.get("lastTransitionTime").filter(|_| text(old, "status") == status);
        json!({
            "type": format!("{:?}", new.kind),
            "status": status,
            "reason": new.reason,
            "message": new.message.get(..new.message.floor_char_boundary(MAX_MESSAGE_BYTES)),
            "observedGeneration": self.verdict.generation,
            "lastTransitionTime": since.and_then(Value::as_str).unwrap_or(self.now),
        })
    }

    fn listeners(&self, published: &Value, ours: &[ListenerStatus]) -> Value {
        let merge = |new: &ListenerStatus| {
            let old = list(published, "listeners").iter().find(|old| text(old, "name") == new.name);
            let old = old.unwrap_or(&Value::Null);
            let kinds = new.supported_kinds.iter();
            let kinds =
                kinds.map(|kind| json!({"group": Kind::GATEWAY_GROUP, "kind": kind.name()}));
            let fields = [
                ("name", new.name.as_str().into()),
                ("supportedKinds", kinds.collect()),
                ("attachedRoutes", new.attached_routes.into()),
                ("conditions", self.conditions(old, &new.conditions)),
            ];
            overlay(old, fields)
        };
        ours.iter().map(merge).collect()
    }

    /// Every entry keeps its place. Otherwise two controllers would reorder the list without end.
    fn parents(
        &self,
        published: &[Value],
        ours: &[ParentStatus],
        reference: &str,
        limit: usize,
    ) -> Value {
        let entry = |old: &Value, new: &ParentStatus| {
            let fields = [
                (reference, json!(with_defaults(&new.parent))),
                ("controllerName", self.controller.into()),
                ("conditions", self.conditions(old, &new.conditions)),
            ];
            overlay(old, fields)
        };
        let mut unplaced = Vec::from_iter(ours);
        let mut merged = Vec::new();
        for old in published {
            if text(old, "controllerName") != self.controller {
                merged.push(old.clone());
                continue;
            }
            let parent = old.get(reference).and_then(|parent| ParentRef::deserialize(parent).ok());
            let parent = with_defaults(&parent.unwrap_or_default());
            match unplaced.extract_if(.., |new| with_defaults(&new.parent) == parent).next() {
                Some(new) => merged.push(entry(old, new)),
                None if (self.can_see)(&parent) => {}
                None => merged.push(old.clone()),
            }
        }
        let room = limit.saturating_sub(merged.len());
        merged.extend(unplaced.into_iter().take(room).map(|new| entry(&Value::Null, new)));
        merged.into()
    }
}

/// The reference as the API server stores it.
fn with_defaults(parent: &ParentRef) -> ParentRef {
    let mut parent = parent.clone();
    parent.group.get_or_insert_with(|| Kind::GATEWAY_GROUP.to_owned());
    parent.kind.get_or_insert_with(|| Kind::Gateway.name().to_owned());
    parent
}

fn address(address: &Address) -> Value {
    match address {
        Address::Ip(ip) => json!({"type": "IPAddress", "value": ip}),
        Address::Hostname(name) => json!({"type": "Hostname", "value": name}),
    }
}

fn overlay<const N: usize>(old: &Value, fields: [(&str, Value); N]) -> Value {
    let mut merged = old.as_object().cloned().unwrap_or_default();
    merged.extend(fields.map(|(name, value)| (name.to_owned(), value)));
    merged.into()
}

fn list<'a>(owner: &'a Value, field: &str) -> &'a [Value] {
    owner.get(field).and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

fn text<'a>(owner: &'a Value, field: &str) -> &'a str {
    owner.get(field).and_then(Value::as_str).unwrap_or_default()
}
