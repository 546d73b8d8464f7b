//! Each object's published status and its verdict, and which object is to be looked at next. Every
//! replica keeps a register, so that a new leader can act at once.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use hawser_k8s::RawObject;
use hawser_model::Name;
use hawser_translate::Kind;
use hawser_translate::gateway::{ObjectId, Verdict};
use tokio::sync::Notify;
use tokio::time::Instant;

use super::queue::Queue;
use crate::status::LastWrite;

/// A Gateway's count of routes changes with each route. So that a thousand new routes do not write
/// it a thousand times, two writes to one object are at least this far apart.
const BETWEEN_WRITES: Duration = Duration::from_millis(100);
const FIRST_RETRY: Duration = Duration::from_secs(1);
const LONGEST_RETRY: Duration = Duration::from_secs(30);
/// After a refusal for a missing right, no object of that kind and namespace is tried for this long.
const FORBIDDEN_PAUSE: Duration = Duration::from_secs(5);

/// What the API server last said of an object.
#[derive(Debug)]
pub struct Observed {
    pub uid: Box<str>,
    pub generation: i64,
    pub resource_version: Box<str>,
    /// It stays JSON text, which takes a tenth of the memory that a tree would.
    pub status: Box<str>,
}

/// The watches and the sync loop fill it, and the writer takes from it. Clones share one register.
#[derive(Clone, Default)]
pub struct Register {
    state: Arc<Mutex<State>>,
    news: Arc<Notify>,
}

#[derive(Default)]
struct State {
    entries: BTreeMap<ObjectId, Entry>,
    /// Whether the verdicts were made with all classes, Gateways and ListenerSets in view.
    knows_parents: bool,
    /// `None` unless this replica leads.
    schedule: Option<Schedule>,
}

#[derive(Default)]
struct Schedule {
    ready: Queue,
    delayed: BTreeSet<(Instant, ObjectId)>,
    forbidden_until: BTreeMap<(Kind, Option<Name>), Instant>,
}

#[derive(Default)]
struct Entry {
    observed: Option<Arc<Observed>>,
    verdict: Option<Arc<Verdict>>,
    stage: Stage,
    /// Whether the published status is all that this verdict can make it. It may still differ from
    /// what we sent, since an older CRD drops the fields that it does not know.
    is_settled: bool,
    /// Our last write of this verdict.
    last_write: Option<LastWrite>,
    not_before: Option<Instant>,
    failures: u32,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Stage {
    #[default]
    Idle,
    Ready,
    Delayed(Instant),
    Taken,
}

/// An object that may need a write. The verdict is on exactly the version that was observed.
pub struct Job {
    pub id: ObjectId,
    pub observed: Arc<Observed>,
    pub verdict: Arc<Verdict>,
    pub knows_parents: bool,
    /// Set while someone else keeps overwriting the status, and no write may be made before then.
    pub paused_until: Option<Instant>,
}

pub enum Outcome {
    NoDifference,
    /// There is a difference, but [`Job::paused_until`] has not passed.
    Paused,
    /// The object as the API server stored it.
    Written(Observed),
    /// The object has changed or is gone, and the watch is about to say so.
    Outdated,
    Forbidden,
    Failed,
}

impl From<&RawObject> for Observed {
    fn from(RawObject { metadata, status, .. }: &RawObject) -> Self {
        Self {
            uid: metadata.uid.as_deref().unwrap_or_default().into(),
            generation: metadata.generation.unwrap_or_default(),
            resource_version: metadata.resource_version.as_deref().unwrap_or_default().into(),
            status: status.as_deref().map_or("{}", |status| status.get()).into(),
        }
    }
}

impl Observed {
    /// The answer to a write can overtake the watch. If versions are not numbers, the cost of not
    /// noticing is one write that the API server refuses.
    fn is_older_than(&self, other: &Self) -> bool {
        let number = |observed: &Self| observed.resource_version.parse::<u64>().ok();
        number(self).zip(number(other)).is_some_and(|(own, other)| own < other)
    }
}

impl Register {
    /// `None` means that the object is gone. A list is believed even if its versions are older than
    /// the known ones, as they are after etcd was restored.
    pub fn observe(&self, all: impl Iterator<Item = (ObjectId, Option<Observed>)>, is_list: bool) {
        let mut state = self.lock();
        for (id, observed) in all {
            state.entries.entry(id.clone()).or_default().observe(observed, is_list);
            state.reconsider(id);
        }
        self.news.notify_one();
    }

    pub fn judge(&self, verdicts: Vec<(ObjectId, Option<Arc<Verdict>>)>, knows_parents: bool) {
        let mut state = self.lock();
        // Most batches hold only endpoints, and need not wake the writer.
        if verdicts.is_empty() && state.knows_parents == knows_parents {
            return;
        }
        for (id, verdict) in verdicts {
            let entry = state.entries.entry(id.clone()).or_default();
            if entry.verdict != verdict {
                entry.verdict = verdict;
                (entry.is_settled, entry.last_write, entry.failures) = (false, None, 0);
            }
            state.reconsider(id);
        }
        if std::mem::replace(&mut state.knows_parents, knows_parents) != knows_parents {
            state.start_over();
        }
        self.news.notify_one();
    }

    /// Has every object compared with its verdict again.
    pub fn start_over(&self) {
        self.lock().start_over();
        self.news.notify_one();
    }

    /// Jobs that were taken before this call must not be finished after it.
    pub fn set_leading(&self, leads: bool) {
        let mut state = self.lock();
        state.schedule = leads.then(Schedule::default);
        state.entries.values_mut().for_each(|entry| entry.stage = Stage::Idle);
        state.start_over();
    }

    pub async fn wait_for_news(&self) {
        self.news.notified().await;
    }

    /// When the first delayed object is to be looked at again.
    pub fn next_due(&self) -> Option<Instant> {
        Some(self.lock().schedule.as_ref()?.delayed.first()?.0)
    }

    /// An object is not handed out again until its job is finished.
    pub fn take(&self, now: Instant) -> Option<Job> {
        let mut state = self.lock();
        let State { entries, knows_parents, schedule } = &mut *state;
        let schedule = schedule.as_mut()?;
        schedule.forbidden_until.retain(|_, until| now < *until);
        while schedule.delayed.first().is_some_and(|(due, _)| *due <= now)
            && let Some((_, id)) = schedule.delayed.pop_first()
        {
            if let Some(entry) = entries.get_mut(&id) {
                entry.stage = Stage::Ready;
                schedule.ready.push(id);
            }
        }
        loop {
            let id = schedule.ready.pop()?;
            let entry = entries.get_mut(&id).filter(|entry| entry.stage == Stage::Ready);
            let Some(entry) = entry else { continue };
            entry.stage = Stage::Idle;
            let Some((observed, verdict)) = entry.unsettled() else { continue };
            let forbidden_until = schedule.forbidden_until.get(&(id.kind, id.namespace.clone()));
            if let Some(due) = entry.not_before.max(forbidden_until.copied())
                && now < due
            {
                schedule.delay(id, entry, due);
                continue;
            }
            entry.stage = Stage::Taken;
            let paused_until = entry.last_write.and_then(LastWrite::paused_until);
            let paused_until = paused_until.filter(|until| now < *until);
            return Some(Job {
                id,
                observed,
                verdict,
                knows_parents: *knows_parents,
                paused_until,
            });
        }
    }

    pub fn finish(&self, job: Job, outcome: Outcome, now: Instant) {
        let mut state = self.lock();
        let State { entries, knows_parents, schedule } = &mut *state;
        let (Some(entry), Some(schedule)) = (entries.get_mut(&job.id), schedule) else { return };
        let is_same_verdict =
            entry.verdict.as_ref() == Some(&job.verdict) && *knows_parents == job.knows_parents;
        let is_same_version =
            entry.observed.as_ref().is_some_and(|it| Arc::ptr_eq(it, &job.observed));
        let is_current = is_same_verdict && is_same_version;
        let mut retry_at = None;
        match outcome {
            Outcome::NoDifference => entry.is_settled = is_current,
            Outcome::Paused => retry_at = job.paused_until,
            Outcome::Written(stored) => entry.note_written(stored, is_same_verdict, now),
            Outcome::Forbidden => {
                let key = (job.id.kind, job.id.namespace.clone());
                schedule.forbidden_until.insert(key, now + FORBIDDEN_PAUSE);
            }
            Outcome::Outdated | Outcome::Failed => {
                let pause = FIRST_RETRY.saturating_mul(2_u32.saturating_pow(entry.failures));
                entry.failures = entry.failures.saturating_add(1);
                retry_at = Some(now + pause.min(LONGEST_RETRY));
            }
        }
        // News about the object ends any wait, whether it came during the job or comes later.
        match retry_at.filter(|_| is_current) {
            Some(due) => schedule.delay(job.id, entry, due),
            None => {
                entry.stage = Stage::Idle;
                state.reconsider(job.id);
            }
        }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    /// Queues the object if it may need a write, and forgets it if it is gone.
    fn reconsider(&mut self, id: ObjectId) {
        let Some(entry) = self.entries.get_mut(&id) else { return };
        if let Some(schedule) = &mut self.schedule {
            if let Stage::Delayed(due) = entry.stage {
                schedule.delayed.remove(&(due, id.clone()));
                entry.stage = Stage::Idle;
            }
            if entry.stage == Stage::Idle && entry.unsettled().is_some() {
                entry.stage = Stage::Ready;
                schedule.ready.push(id.clone());
            }
        }
        if entry.observed.is_none() && entry.verdict.is_none() && entry.stage != Stage::Taken {
            self.entries.remove(&id);
        }
    }

    fn start_over(&mut self) {
        for entry in self.entries.values_mut() {
            (entry.is_settled, entry.last_write) = (false, None);
        }
        for id in Vec::from_iter(self.entries.keys().cloned()) {
            self.reconsider(id);
        }
    }
}

impl Schedule {
    fn delay(&mut self, id: ObjectId, entry: &mut Entry, due: Instant) {
        entry.stage = Stage::Delayed(due);
        self.delayed.insert((due, id));
    }
}

impl Entry {
    fn observe(&mut self, new: Option<Observed>, is_list: bool) {
        match (&self.observed, &new) {
            (Some(old), Some(new)) if !is_list && new.is_older_than(old) => return,
            (Some(old), Some(new)) if old.status == new.status && old.uid == new.uid => {}
            _ => self.is_settled = false,
        }
        self.observed = new.map(Arc::new);
    }

    /// `None` also while the verdict is on another version of the spec, or on an earlier object of
    /// the same name.
    fn unsettled(&self) -> Option<(Arc<Observed>, Arc<Verdict>)> {
        let (observed, verdict) = (self.observed.as_ref()?, self.verdict.as_ref()?);
        let is_on_it = *observed.uid == *verdict.uid && observed.generation == verdict.generation;
        (is_on_it && !self.is_settled).then(|| (observed.clone(), verdict.clone()))
    }

    fn note_written(&mut self, stored: Observed, is_same_verdict: bool, now: Instant) {
        (self.not_before, self.failures) = (Some(now + BETWEEN_WRITES), 0);
        // The watch may already have said that the object is gone, which must stand.
        let Some(known) = self.observed.as_ref().filter(|known| known.uid == stored.uid) else {
            return;
        };
        let is_overwritten = stored.is_older_than(known) && stored.status != known.status;
        self.observe(Some(stored), false);
        self.is_settled = is_same_verdict && !is_overwritten;
        if is_same_verdict {
            self.last_write = Some(LastWrite::after(self.last_write, now));
        }
    }
}
