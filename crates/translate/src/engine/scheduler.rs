//! Which units must be translated again.

use std::collections::BTreeSet;

use super::input::Input;
use super::ledger::{Ledger, Settlement};
use crate::report::Problem;

/// Units are handed out in their own order, so a unit should sort after those that it reads.
pub struct Scheduler<Unit> {
    ledger: Ledger<Unit>,
    dirty: BTreeSet<Unit>,
    /// The units that wait for a lookup's first answer.
    waiting: BTreeSet<Unit>,
}

impl<Unit: Ord + Clone> Scheduler<Unit> {
    pub fn new() -> Self {
        Self { ledger: Ledger::new(), dirty: BTreeSet::new(), waiting: BTreeSet::new() }
    }

    pub fn mark(&mut self, units: impl IntoIterator<Item = Unit>) {
        self.dirty.extend(units);
    }

    /// Marks every unit that read this input.
    pub fn invalidate(&mut self, input: &Input) {
        self.dirty.extend(self.ledger.readers(input).cloned());
    }

    /// Takes the first dirty unit, unless `may_run` holds it back.
    pub fn next(&mut self, may_run: impl FnOnce(&Unit) -> bool) -> Option<Unit> {
        if may_run(self.dirty.first()?) { self.dirty.pop_first() } else { None }
    }

    pub fn finished(&mut self, unit: &Unit, reads: Vec<Input>, problems: Vec<Problem>) {
        self.ledger.replace(unit, reads, problems);
        self.waiting.remove(unit);
    }

    pub fn waits(&mut self, unit: Unit, reads: Vec<Input>) {
        self.ledger.add_reads(&unit, reads);
        self.waiting.insert(unit);
    }

    /// The net changes since the last call.
    pub fn settle(&mut self) -> Settlement {
        self.ledger.settle()
    }

    pub fn has_work(&self) -> bool {
        !self.dirty.is_empty()
    }

    pub fn is_waiting(&self) -> bool {
        !self.waiting.is_empty()
    }

    pub fn is_read(&self, input: &Input) -> bool {
        self.ledger.is_read(input)
    }

    pub fn reads_of(&self, unit: &Unit) -> &[Input] {
        self.ledger.reads_of(unit)
    }

    pub fn problems(&self) -> impl Iterator<Item = &Problem> {
        self.ledger.problems()
    }
}
