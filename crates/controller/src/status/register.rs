//! The published status of each object that we may write to, and which writes follow from it. Every
//! replica keeps a register, so that a new leader can act at once.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use hawser_model::QualifiedName;
use hawser_translate::{Abandoned, ObjectState, Observed, StatusChange};
use tokio::sync::watch;
use tokio::time::Instant;

use super::address::Addresses;

use super::kind::Kind;
use super::repairs::LastWrite;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    Publish,
    /// Take our addresses off, and leave anybody else's.
    Clear,
}

/// The sync loop fills it and the writer takes from it. Clones share one register.
#[derive(Clone)]
pub struct Register<K: Kind>(watch::Sender<State<K>>);

struct State<K: Kind> {
    entries: BTreeMap<QualifiedName, Entry<K>>,
    /// The objects that may need a write now.
    changed: BTreeSet<QualifiedName>,
    /// The objects that may need a write, but not before the given time.
    delayed: BTreeMap<QualifiedName, Instant>,
}

struct Entry<K: Kind> {
    observed: Arc<Observed<K::Status>>,
    duty: Duty,
    /// Our last write of the present addresses.
    last_write: Option<LastWrite>,
}

/// What we owe to an object's status.
enum Duty {
    /// We serve the object.
    Publish,
    /// The object was abandoned to this class, and our address is to be taken off.
    Withdraw { class: Option<Box<str>> },
    /// The abandoned object was seen without our address. If that address appears again, another
    /// controller behind the same load balancer wrote it.
    Nothing,
}

pub struct Write<K: Kind> {
    pub key: QualifiedName,
    pub resource_version: Box<str>,
    pub status: K::Status,
    pub condition: Condition,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Condition {
    Always,
    /// The write is valid only if a fresh read shows that no controller claims this class.
    UnlessClaimed(Option<Box<str>>),
}

pub struct Batch<K: Kind> {
    pub writes: Vec<Write<K>>,
    /// An object whose write was put off, because someone else keeps overwriting its status.
    pub contested: Option<QualifiedName>,
}

impl<K: Kind> Default for Register<K> {
    fn default() -> Self {
        Self(watch::Sender::new(State {
            entries: BTreeMap::new(),
            changed: BTreeSet::new(),
            delayed: BTreeMap::new(),
        }))
    }
}

impl<K: Kind> Register<K> {
    pub fn apply(&self, changes: Vec<StatusChange<K::Status>>) {
        // Most batches hold only endpoints, and need not wake the writer.
        if changes.is_empty() {
            return;
        }
        self.0.send_modify(|register| {
            for StatusChange { object, state } in changes {
                match state {
                    ObjectState::Served(observed) => register.set(object, observed, Duty::Publish),
                    ObjectState::NotOurs(Some(Abandoned { observed, class })) => {
                        register.set(object, observed, Duty::Withdraw { class })
                    }
                    ObjectState::NotOurs(None) | ObjectState::Gone => register.remove(&object),
                }
            }
        });
    }

    /// Has every object looked at again, for new addresses or a new goal. The differences that
    /// follow from those are not another writer's doing, so the counts of repairs are reset.
    pub fn start_over(&self) {
        self.0.send_modify(|state| {
            state.delayed.clear();
            state.entries.values_mut().for_each(|entry| entry.last_write = None);
            state.changed.extend(state.entries.keys().cloned());
        });
    }

    pub fn has_work(&self) -> bool {
        !self.0.borrow().changed.is_empty()
    }

    pub async fn wait_for_work(&self) {
        let _ = self.0.subscribe().wait_for(|state| !state.changed.is_empty()).await;
    }

    /// When the first delayed object is to be looked at again.
    pub fn next_due(&self) -> Option<Instant> {
        self.0.borrow().delayed.values().min().copied()
    }

    pub fn delay(&self, key: QualifiedName, until: Instant) {
        self.0.send_modify(|state| {
            if state.entries.contains_key(&key) {
                state.delayed.insert(key, until);
            }
        });
    }

    /// Looks at no more than `count` objects, since the sync loop cannot add any meanwhile.
    pub fn take(&self, count: usize, goal: Goal, ours: &Addresses, now: Instant) -> Batch<K> {
        let mut batch = Batch { writes: Vec::new(), contested: None };
        self.0.send_modify(|state| {
            for key in state.take_keys(count, now) {
                state.delayed.remove(&key);
                let Some(entry) = state.entries.get_mut(&key) else { continue };
                let Some((status, condition)) = entry.wanted(goal, ours) else { continue };
                if let Some(due) = entry.last_write.and_then(LastWrite::paused_until)
                    && now < due
                {
                    state.delayed.insert(key.clone(), due);
                    batch.contested = Some(key);
                    continue;
                }
                let resource_version = entry.observed.resource_version.clone();
                batch.writes.push(Write { key, resource_version, status, condition });
            }
        });
        batch
    }

    pub fn note_written(&self, write: Write<K>, now: Instant) {
        self.0.send_modify(|state| {
            state.delayed.remove(&write.key);
            let Some(entry) = state.entries.get_mut(&write.key) else { return };
            entry.last_write = Some(LastWrite::after(entry.last_write, now));
            // The watch may already have delivered a newer version, which must stand.
            if entry.observed.resource_version == write.resource_version {
                Arc::make_mut(&mut entry.observed).published = write.status;
            }
        });
    }
}

impl<K: Kind> State<K> {
    fn set(&mut self, key: QualifiedName, observed: Arc<Observed<K::Status>>, duty: Duty) {
        match self.entries.get_mut(&key) {
            Some(entry) if entry.observed.uid == observed.uid => {
                let is_withdrawn =
                    matches!((&entry.duty, &duty), (Duty::Nothing, Duty::Withdraw { .. }));
                // When an object leaves or returns, its status differs through our own doing.
                if matches!(entry.duty, Duty::Publish) != matches!(duty, Duty::Publish) {
                    entry.last_write = None;
                }
                if !is_withdrawn {
                    entry.duty = duty;
                }
                entry.observed = observed;
            }
            _ => {
                self.entries.insert(key.clone(), Entry { observed, duty, last_write: None });
            }
        }
        self.changed.insert(key);
    }

    fn remove(&mut self, key: &QualifiedName) {
        self.entries.remove(key);
        self.changed.remove(key);
        self.delayed.remove(key);
    }

    /// Changed objects come first, and then the retries that have waited longest. So objects whose
    /// writes always fail hold up no others.
    fn take_keys(&mut self, count: usize, now: Instant) -> BTreeSet<QualifiedName> {
        let mut keys = BTreeSet::new();
        while keys.len() < count
            && let Some(key) = self.changed.pop_first()
        {
            keys.insert(key);
        }
        let mut retries: Vec<_> = self.delayed.iter().filter(|(_, due)| **due <= now).collect();
        retries.sort_by_key(|(_, due)| **due);
        retries.truncate(count - keys.len());
        keys.extend(retries.into_iter().map(|(key, _)| key.clone()));
        keys
    }
}

impl<K: Kind> Entry<K> {
    /// The status to write, if any.
    fn wanted(&mut self, goal: Goal, ours: &Addresses) -> Option<(K::Status, Condition)> {
        // Our address is unknown, and publishing that would blank the status.
        if ours.is_empty() {
            return None;
        }
        let published = &self.observed.published;
        match (&self.duty, goal) {
            (Duty::Publish, Goal::Publish) => {
                Some((K::with_addresses(published, ours)?, Condition::Always))
            }
            (Duty::Publish, Goal::Clear) => {
                Some((K::without_addresses(published, ours)?, Condition::Always))
            }
            (Duty::Withdraw { class }, _) => {
                let Some(status) = K::without_addresses(published, ours) else {
                    self.duty = Duty::Nothing;
                    return None;
                };
                Some((status, Condition::UnlessClaimed(class.clone())))
            }
            (Duty::Nothing, _) => None,
        }
    }
}
