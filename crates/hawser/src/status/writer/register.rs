//! Each Ingress's live status, and what should be written to it. Every replica keeps this, so a
//! new leader can act at once.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use hawser_model::QualifiedName;
use hawser_translate::objects::{IngressClass, class_of};
use hawser_translate::{ClassRules, Classes, Ownership};
use k8s_openapi::api::networking::v1::{Ingress, IngressLoadBalancerIngress};
use tokio::sync::watch;
use tokio::time::Instant;

use super::Goal;
use crate::status::address::{Address, Addresses};

const REPAIRS_AT_FULL_SPEED: u32 = 2;
const FIRST_PAUSE: Duration = Duration::from_secs(5);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
const PEACE: Duration = Duration::from_secs(300);

/// The watches write to it, and the writer waits on it.
#[derive(Clone)]
pub struct Register(pub(super) watch::Sender<Book>);

pub(super) struct Book {
    pub rules: ClassRules,
    classes: Classes,
    entries: BTreeMap<QualifiedName, Entry>,
    /// Those that may need a write: now, and not before some time.
    dirty: BTreeSet<QualifiedName>,
    delayed: BTreeMap<QualifiedName, Instant>,
}

#[derive(Default)]
struct Entry {
    version: String,
    class: Option<Box<str>>,
    live: Vec<IngressLoadBalancerIngress>,
    /// It was ours, and then its class was edited.
    moved_away: bool,
    /// When we last wrote the present addresses, and how often in a row that was undone.
    written: Option<(Instant, u32)>,
}

pub(super) struct Write {
    pub key: QualifiedName,
    pub version: String,
    pub entries: Vec<IngressLoadBalancerIngress>,
    /// Valid only if a fresh look still finds no IngressClass for this class.
    pub unless_claimed: Option<Option<Box<str>>>,
}

impl Register {
    pub fn new(rules: ClassRules) -> Self {
        let classes = Classes::new(rules.clone());
        Self(watch::Sender::new(Book {
            rules,
            classes,
            entries: BTreeMap::new(),
            dirty: BTreeSet::new(),
            delayed: BTreeMap::new(),
        }))
    }

    pub fn set_class(&self, name: String, class: Option<IngressClass>) {
        self.0.send_modify(|book| {
            if book.classes.set(name, class) {
                book.entries.values_mut().for_each(|entry| entry.note_arrival(&book.classes));
                book.dirty.extend(book.entries.keys().cloned());
            }
        });
    }

    pub fn set_ingress(&self, key: &QualifiedName, ingress: Option<&Ingress>) {
        self.0.send_modify(|book| {
            let Some(ingress) = ingress else {
                book.entries.remove(key);
                book.dirty.remove(key);
                book.delayed.remove(key);
                return;
            };
            let entry = book.entries.entry(key.clone()).or_default();
            let class = class_of(ingress).map(Into::into);
            if !entry.version.is_empty() && entry.class != class {
                entry.moved_away |=
                    book.classes.ownership(entry.class.as_deref()) == Ownership::Ours;
            }
            entry.class = class;
            entry.note_arrival(&book.classes);
            entry.version = ingress.metadata.resource_version.clone().unwrap_or_default();
            entry.live = ingress
                .status
                .as_ref()
                .and_then(|status| status.load_balancer.as_ref()?.ingress.clone())
                .unwrap_or_default();
            book.dirty.insert(key.clone());
        });
    }
}

impl Book {
    /// For new addresses or a new goal, under which a difference is nobody's rivalry.
    pub fn start_over(&mut self) {
        self.delayed.clear();
        self.entries.values_mut().for_each(|entry| entry.written = None);
        self.dirty.extend(self.entries.keys().cloned());
    }

    pub fn has_work(&self) -> bool {
        !self.dirty.is_empty()
    }

    pub fn next_due(&self) -> Option<Instant> {
        self.delayed.values().min().copied()
    }

    pub fn delay(&mut self, key: QualifiedName, until: Instant) {
        if self.entries.contains_key(&key) {
            self.delayed.insert(key, until);
        }
    }

    /// Looks at a bounded number of Ingresses, as the watches wait for this. Also returns one that
    /// a rival keeps changing, if there is any.
    pub fn take(
        &mut self,
        count: usize,
        goal: Goal,
        ours: &Addresses,
        now: Instant,
    ) -> (Vec<Write>, Option<QualifiedName>) {
        // News comes first and retries take turns, so some that always fail hold up no others.
        let mut keys =
            BTreeSet::from_iter(std::iter::from_fn(|| self.dirty.pop_first()).take(count));
        let mut due = Vec::from_iter(self.delayed.iter().filter(|(_, due)| **due <= now));
        due.sort_by_key(|(_, due)| **due);
        keys.extend(due.into_iter().take(count - keys.len()).map(|(key, _)| key.clone()));
        let (mut writes, mut contested) = (Vec::new(), None);
        for key in keys {
            self.delayed.remove(&key);
            let Some(entry) = self.entries.get_mut(&key) else { continue };
            let ownership = self.classes.ownership(entry.class.as_deref());
            let Some(entries) = entry.wanted(ownership, goal, ours) else { continue };
            if let Some(due) = entry.truce_until().filter(|due| now < *due) {
                self.delayed.insert(key.clone(), due);
                contested = Some(key);
                continue;
            }
            let unless_claimed = (ownership != Ownership::Ours).then(|| entry.class.clone());
            writes.push(Write { key, version: entry.version.clone(), entries, unless_claimed });
        }
        (writes, contested)
    }

    pub fn note_written(&mut self, write: Write, now: Instant) {
        self.delayed.remove(&write.key);
        if let Some(entry) = self.entries.get_mut(&write.key) {
            let undone = entry
                .written
                .filter(|(at, _)| now < *at + PEACE)
                .map_or(0, |(_, undone)| undone.saturating_add(1));
            entry.written = Some((now, undone));
            if entry.version == write.version {
                entry.live = write.entries;
            }
        }
    }
}

impl Entry {
    /// Once another controller has it, whatever becomes of that one's class is not our affair.
    fn note_arrival(&mut self, classes: &Classes) {
        self.moved_away &= classes.ownership(self.class.as_deref()) != Ownership::Theirs;
    }

    /// `None` if nothing should be written.
    fn wanted(
        &mut self,
        ownership: Ownership,
        goal: Goal,
        ours: &Addresses,
    ) -> Option<Vec<IngressLoadBalancerIngress>> {
        if ours.is_empty() {
            return None;
        }
        let is_ours = |entry: &IngressLoadBalancerIngress| {
            Address::of(entry).is_some_and(|address| ours.contains(&address))
        };
        let others: Vec<_> = self.live.iter().filter(|entry| !is_ours(entry)).cloned().collect();
        let shows_ours = others.len() < self.live.len();
        self.moved_away &= ownership != Ownership::Ours && shows_ours;
        match (ownership, goal) {
            (Ownership::Ours, Goal::Publish) => {
                let mut live: Vec<_> = self.live.iter().map(Address::of).collect();
                live.sort();
                let same = live.iter().map(Option::as_ref).eq(ours.iter().map(Some));
                (!same).then(|| ours.iter().map(Address::entry).collect())
            }
            (Ownership::Ours, Goal::Clear) => shows_ours.then_some(others),
            // Another controller behind the same load balancer has the same address, so only an
            // Ingress that was seen to leave may lose it.
            (Ownership::Unclaimed, _) => self.moved_away.then_some(others),
            // Its controller will overwrite our address, with no blank in between.
            (Ownership::Theirs, _) => None,
        }
    }

    fn truce_until(&self) -> Option<Instant> {
        let (at, undone) = self.written?;
        let doublings = undone.checked_sub(REPAIRS_AT_FULL_SPEED)?.min(8);
        Some(at + LONGEST_PAUSE.min(FIRST_PAUSE * (1 << doublings)))
    }
}

#[cfg(test)]
mod tests;
