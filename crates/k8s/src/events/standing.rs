//! The warnings that stand, and which of them are due for an Event.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use hawser_model::Name;

use super::warning::{Warning, period};

/// A namespace's further problems appear only in the log.
const MAX_PER_NAMESPACE: usize = 4096;
/// A namespace gets this many Events before the next one has its turn.
const MAX_PER_TURN: usize = 16;

#[derive(Default)]
pub struct Standing(BTreeMap<Name, HashMap<u64, Entry>>);

struct Entry {
    warning: Arc<Warning>,
    /// The last period that has its Event.
    done: Option<u64>,
}

pub struct Due {
    pub warning: Arc<Warning>,
    pub period: u64,
}

impl Standing {
    pub fn insert(&mut self, warning: Warning) {
        let entries = self.0.entry(warning.object.namespace.clone()).or_default();
        if entries.len() < MAX_PER_NAMESPACE {
            entries.insert(warning.digest(), Entry { warning: Arc::new(warning), done: None });
        }
    }

    pub fn remove(&mut self, warning: &Warning) {
        let Some(entries) = self.0.get_mut(&warning.object.namespace) else { return };
        entries.remove(&warning.digest());
        if entries.is_empty() {
            self.0.remove(&warning.object.namespace);
        }
    }

    /// One turn for each namespace that has a warning without an Event for the present period.
    pub fn turns(&self, unix_seconds: u64) -> Vec<Vec<Due>> {
        let due = |(digest, entry): (&u64, &Entry)| {
            let period = period(*digest, unix_seconds);
            (entry.done != Some(period)).then(|| Due { warning: entry.warning.clone(), period })
        };
        let turns = self
            .0
            .values()
            .map(|entries| Vec::from_iter(entries.iter().filter_map(due).take(MAX_PER_TURN)));
        turns.filter(|turn| !turn.is_empty()).collect()
    }

    pub fn note_done(&mut self, Due { warning, period }: &Due) {
        let entries = self.0.get_mut(&warning.object.namespace);
        if let Some(entry) = entries.and_then(|entries| entries.get_mut(&warning.digest())) {
            entry.done = Some(*period);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;
    use std::ops::Range;

    use hawser_model::QualifiedName;

    use super::*;

    fn warning(namespace: &str, note: usize) -> Warning {
        Warning {
            api_version: "v1",
            kind: "ConfigMap".into(),
            object: QualifiedName::new(namespace, "site").unwrap(),
            uid: "uid".into(),
            action: "Translate",
            reason: "InvalidSetting".into(),
            note: note.to_string(),
        }
    }

    /// The minute and the name of each Event that a replica creates.
    fn created(standing: &mut Standing, minutes: Range<u64>) -> Vec<(u64, String)> {
        let mut all = Vec::new();
        for minute in minutes {
            for due in standing.turns(minute * 60).into_iter().flatten() {
                all.push((minute, due.warning.to_event("us", due.period).metadata.name.unwrap()));
                standing.note_done(&due);
            }
        }
        all
    }

    #[test]
    fn a_warning_gets_a_new_event_each_half_hour_until_it_is_resolved() {
        let mut standing = Standing::default();
        standing.insert(warning("shop", 1));
        let events = created(&mut standing, 0..181);
        assert_eq!(BTreeSet::from_iter(events.iter().map(|(_, name)| name)).len(), 7);
        assert_eq!(events.len(), 7);
        assert!(events.windows(2).all(|pair| pair[1].0 - pair[0].0 <= 30), "{events:?}");
        standing.remove(&warning("shop", 1));
        assert_eq!(created(&mut standing, 181..300), []);
    }

    #[test]
    fn a_replica_that_starts_later_chooses_the_same_names() {
        let [early, late] = [0, 47].map(|start| {
            let mut standing = Standing::default();
            standing.insert(warning("shop", 1));
            BTreeSet::from_iter(created(&mut standing, start..180).into_iter().map(|event| event.1))
        });
        assert!(late.len() > 3 && late.is_subset(&early));
    }

    #[test]
    fn a_namespace_with_many_warnings_neither_crowds_out_nor_holds_up_another() {
        let mut standing = Standing::default();
        (0..5000).for_each(|note| standing.insert(warning("noisy", note)));
        standing.insert(warning("quiet", 1));
        assert_eq!(Vec::from_iter(standing.turns(0).iter().map(Vec::len)), [MAX_PER_TURN, 1]);
        assert_eq!(standing.0.values().map(HashMap::len).max(), Some(MAX_PER_NAMESPACE));
    }
}
