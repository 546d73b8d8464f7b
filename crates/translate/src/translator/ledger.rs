//! What each unit read and reported when it was last translated.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use super::{Translation, store};
use crate::cluster::Input;
use crate::index::Index;
use crate::units::Unit;
use crate::{Lookup, Problem};

#[derive(Default)]
pub struct Ledger {
    reads: BTreeMap<Unit, Box<[Input]>>,
    readers: Index<Input, Unit>,
    problems: BTreeMap<Unit, BTreeSet<Problem>>,
    /// Since the last `settle`: whether each lookup was in use before, and each problem's balance.
    lookups_before: BTreeMap<Lookup, bool>,
    balance: BTreeMap<Problem, i32>,
}

impl Ledger {
    pub fn readers<'a>(&'a self, input: &Input) -> impl Iterator<Item = &'a Unit> + use<'a> {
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
    pub fn settle(&mut self) -> Translation {
        let mut translation = Translation::default();
        for (problem, balance) in mem::take(&mut self.balance) {
            match balance {
                1.. => translation.raised.push(problem),
                ..0 => translation.resolved.push(problem),
                0 => {}
            }
        }
        for (lookup, before) in mem::take(&mut self.lookups_before) {
            match (before, self.is_read(&Input::Lookup(lookup.clone()))) {
                (false, true) => translation.wanted.push(lookup),
                (true, false) => translation.released.push(lookup),
                _ => {}
            }
        }
        translation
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
