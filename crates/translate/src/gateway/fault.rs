//! Something wrong with an object, which becomes both a condition and a problem.

use std::collections::BTreeSet;
use std::fmt::Display;

use super::verdict::{Condition, ConditionKind};
use crate::report::{Field, Problem, Reason, Subject};

/// The API server takes 32 KiB, and nobody reads that much.
const MAX_FAULTS_IN_A_MESSAGE: usize = 5;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fault {
    /// The path below `spec`.
    pub field: String,
    /// As Gateway API names it.
    pub reason: &'static str,
    /// What is wrong, and the remedy.
    pub message: String,
}

impl Fault {
    pub fn new(reason: &'static str, field: impl Display, message: impl Into<String>) -> Self {
        Self { field: field.to_string(), reason, message: message.into() }
    }

    pub fn unsupported(field: impl Display, message: impl Into<String>) -> Self {
        Self::new("UnsupportedValue", field, message)
    }

    /// The same fault, of a field that lies below this one.
    pub fn below(self, parent: impl Display) -> Self {
        let dot = if self.field.is_empty() { "" } else { "." };
        Self { field: format!("{parent}{dot}{}", self.field), ..self }
    }

    pub fn problem(&self, subject: &Subject, reason: Reason) -> Problem {
        subject.problem(reason, Field::spec(&self.field), &self.message)
    }

    /// A condition with the first fault's reason, or `None` if there is no fault.
    pub fn condition<'a>(
        kind: ConditionKind,
        holds: bool,
        faults: impl IntoIterator<Item = &'a Self>,
    ) -> Option<Condition> {
        let faults = BTreeSet::from_iter(faults);
        let shown = faults.iter().take(MAX_FAULTS_IN_A_MESSAGE);
        let sentences = shown.map(|fault| format!("spec.{}: {}.", fault.field, fault.message));
        Some(kind.is(holds, faults.first()?.reason, Vec::from_iter(sentences).join(" ")))
    }
}

pub fn accepted<'a>(refusals: impl IntoIterator<Item = &'a Fault>) -> Condition {
    let kind = ConditionKind::Accepted;
    Fault::condition(kind, false, refusals).unwrap_or_else(|| kind.is(true, "Accepted", ""))
}

pub fn resolved_refs<'a>(unresolved: impl IntoIterator<Item = &'a Fault>) -> Condition {
    let kind = ConditionKind::ResolvedRefs;
    Fault::condition(kind, false, unresolved).unwrap_or_else(|| kind.is(true, "ResolvedRefs", ""))
}
