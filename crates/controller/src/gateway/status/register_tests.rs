use std::sync::Arc;
use std::time::Duration;

use hawser_translate::Kind;
use hawser_translate::gateway::{ObjectId, Status, Verdict};
use tokio::time::Instant;

use super::register::{Job, Observed, Outcome, Register};

/// A leader's register, with a clock that only the test moves.
struct Leader {
    register: Register,
    now: Instant,
}

fn id(key: &str) -> ObjectId {
    ObjectId::new(Kind::HttpRoute, &key.parse().unwrap())
}

fn version(number: u32, status: &str) -> Observed {
    let resource_version = number.to_string().into();
    Observed { uid: "uid".into(), generation: 1, resource_version, status: status.into() }
}

impl Leader {
    /// Each of these routes has been observed, and has a verdict.
    fn with(keys: &[&str]) -> Self {
        let leader = Self { register: Register::default(), now: Instant::now() };
        leader.register.set_leading(true);
        for key in keys {
            leader.observe(key, version(1, "theirs"));
            leader.judge(key, "uid", 1);
        }
        leader
    }

    fn observe(&self, key: &str, observed: Observed) {
        self.register.observe([(id(key), Some(observed))].into_iter(), false);
    }

    fn judge(&self, key: &str, uid: &str, generation: i64) {
        let verdict = Verdict { uid: uid.into(), generation, status: Status::Parents(Vec::new()) };
        self.register.judge(vec![(id(key), Some(Arc::new(verdict)))], true);
    }

    fn take_after(&mut self, seconds: u64) -> Option<Job> {
        self.now += Duration::from_secs(seconds);
        self.register.take(self.now)
    }

    fn finish_next(&mut self, seconds: u64, outcome: Outcome) {
        let job = self.take_after(seconds).unwrap();
        self.register.finish(job, outcome, self.now);
    }
}

#[test]
fn a_verdict_on_another_generation_or_an_earlier_object_is_never_written() {
    for (uid, generation, is_written) in
        [("uid", 1, true), ("uid", 0, false), ("uid", 2, false), ("old", 1, false)]
    {
        let mut leader = Leader::with(&["a/route"]);
        leader.judge("a/route", uid, generation);
        assert_eq!(leader.take_after(0).is_some(), is_written, "{uid} {generation}");
    }
}

#[test]
fn whatever_the_server_stored_of_a_write_is_not_written_again() {
    let mut leader = Leader::with(&["a/route"]);
    leader.finish_next(0, Outcome::Written(version(3, "pruned")));
    leader.observe("a/route", version(2, "from before the write"));
    leader.observe("a/route", version(3, "pruned"));
    leader.observe("a/route", version(4, "pruned"));
    assert!(leader.take_after(60).is_none());
}

#[test]
fn a_list_is_believed_even_if_its_versions_are_older() {
    let mut leader = Leader::with(&["a/route"]);
    leader.finish_next(0, Outcome::Written(version(9, "ours")));
    leader.register.observe([(id("a/route"), Some(version(2, "restored")))].into_iter(), true);
    assert_eq!(&*leader.take_after(1).unwrap().observed.status, "restored");
}

#[test]
fn a_change_during_a_write_is_looked_at_after_it_and_not_beside_it() {
    let mut leader = Leader::with(&["a/route"]);
    let job = leader.take_after(0).unwrap();
    leader.observe("a/route", version(3, "overwritten"));
    assert!(leader.take_after(1).is_none());
    leader.register.finish(job, Outcome::Written(version(2, "ours")), leader.now);
    assert_eq!(&*leader.take_after(1).unwrap().observed.status, "overwritten");
}

#[test]
fn a_conflict_waits_for_the_newer_version_and_no_longer() {
    let mut leader = Leader::with(&["a/route"]);
    leader.finish_next(0, Outcome::Outdated);
    assert!(leader.take_after(0).is_none());
    leader.observe("a/route", version(2, "theirs"));
    assert!(leader.take_after(0).is_some());
}

#[test]
fn a_status_that_keeps_being_overwritten_is_repaired_less_often() {
    let mut leader = Leader::with(&["a/route"]);
    for round in 1..=3 {
        leader.finish_next(1, Outcome::Written(version(round * 2, "ours")));
        leader.observe("a/route", version(round * 2 + 1, "theirs"));
    }
    leader.finish_next(1, Outcome::Paused);
    assert!(leader.take_after(1).is_none());
    assert_eq!(leader.take_after(5).unwrap().paused_until, None);
}

#[test]
fn a_missing_right_pauses_its_namespace_and_no_other() {
    let mut leader = Leader::with(&["a/first", "a/second", "b/route"]);
    leader.finish_next(0, Outcome::Forbidden);
    assert_eq!(leader.take_after(0).unwrap().id, id("b/route"));
    assert!(leader.take_after(0).is_none());
    assert!(leader.take_after(5).is_some() && leader.take_after(0).is_some());
}

#[test]
fn a_follower_has_no_work_and_a_new_leader_looks_at_everything() {
    let mut leader = Leader::with(&["a/route"]);
    leader.finish_next(0, Outcome::NoDifference);
    leader.register.set_leading(false);
    assert!(leader.take_after(0).is_none());
    leader.register.set_leading(true);
    assert!(leader.take_after(0).is_some());
}
