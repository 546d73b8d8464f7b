//! What each unit read and reported when it was last translated.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use super::index::Index;
use super::input::{Input, Lookup};
use super::maps::store;
use crate::report::Problem;

/// The net changes to problems and lookups.
#[derive(Debug, Default)]
pub struct Settlement {
    pub raised: Vec<Problem>,
    pub resolved: Vec<Problem>,
    pub wanted: Vec<Lookup>,
    pub released: Vec<Lookup>,
}

pub struct Ledger<Unit> {
    reads: BTreeMap<Unit, Box<[Input]>>,
    readers: Index<Input, Unit>,
    problems: BTreeMap<Unit, BTreeSet<Problem>>,
    /// For each lookup that was touched since the last `settle`, whether it was in use before.
    lookups_before: BTreeMap<Lookup, bool>,
    /// For each problem, how many more units report it than at the last `settle`.
    balance: BTreeMap<Problem, i32>,
}

impl<Unit: Ord + Clone> Ledger<Unit> {
    pub fn new() -> Self {
        Self {
            reads: BTreeMap::new(),
            readers: Index::default(),
            problems: BTreeMap::new(),
            lookups_before: BTreeMap::new(),
            balance: BTreeMap::new(),
        }
    }

    pub fn readers<'a>(&'a self, input: &Input) -> impl Iterator<Item = &'a Unit> + use<'a, Unit> {
        self.readers.get(input)
    }

    pub fn reads_of(&self, unit: &Unit) -> &[Input] {
        self.reads.get(unit).map_or(&[], |reads| reads)
    }

    pub fn is_read(&self, input: &Input) -> bool {
        self.readers.contains(input)
    }

    pub fn problems(&self) -> impl Iterator<Item = &Problem> {
        self.problems.values().flatten()
    }

    pub fn replace(&mut self, unit: &Unit, reads: Vec<Input>, problems: Vec<Problem>) {
        self.set_reads(unit, reads);
        let now = BTreeSet::from_iter(problems);
        let before = self.problems.remove(unit).unwrap_or_default();
        for problem in before.symmetric_difference(&now) {
            *self.balance.entry(problem.clone()).or_default() +=
                if now.contains(problem) { 1 } else { -1 };
        }
        store(&mut self.problems, unit, Some(now).filter(|now| !now.is_empty()));
    }

    /// For a unit that keeps its last result, and so still needs what that was made from.
    pub fn add_reads(&mut self, unit: &Unit, mut reads: Vec<Input>) {
        reads.extend(self.reads.get(unit).into_iter().flatten().cloned());
        self.set_reads(unit, reads);
    }

    /// The net changes to problems and lookups since the last call.
    pub fn settle(&mut self) -> Settlement {
        let mut settlement = Settlement::default();
        for (problem, balance) in mem::take(&mut self.balance) {
            match balance {
                1.. => settlement.raised.push(problem),
                ..0 => settlement.resolved.push(problem),
                0 => {}
            }
        }
        for (lookup, before) in mem::take(&mut self.lookups_before) {
            match (before, self.is_read(&Input::Lookup(lookup.clone()))) {
                (false, true) => settlement.wanted.push(lookup),
                (true, false) => settlement.released.push(lookup),
                _ => {}
            }
        }
        settlement
    }

    fn set_reads(&mut self, unit: &Unit, mut reads: Vec<Input>) {
        reads.sort_unstable();
        reads.dedup();
        if self.reads.get(unit).map_or(&[][..], |before| before) == reads {
            return;
        }
        let before = self.reads.remove(unit).unwrap_or_default();
        for input in before.iter().chain(&reads) {
            if let Input::Lookup(lookup) = input {
                self.lookups_before
                    .entry(lookup.clone())
                    .or_insert_with(|| self.readers.contains(input));
            }
        }
        before.iter().for_each(|input| self.readers.remove(input, unit));
        reads.iter().for_each(|input| self.readers.insert(input, unit));
        if !reads.is_empty() {
            self.reads.insert(unit.clone(), reads.into());
        }
    }
}
