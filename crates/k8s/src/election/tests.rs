use std::time::Duration;

use k8s_openapi::api::coordination::v1::{Lease, LeaseSpec};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use kube::api::ObjectMeta;

use super::elector::{Elector, Outcome, Step};

fn at(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}

fn wall_clock(seconds: i64) -> MicroTime {
    MicroTime(jiff::Timestamp::from_second(seconds).unwrap())
}

fn held(holder: &str, seconds: Option<i32>, renewed: i64) -> Lease {
    let spec = LeaseSpec {
        holder_identity: Some(holder.into()),
        lease_duration_seconds: seconds,
        acquire_time: Some(wall_clock(1)),
        renew_time: Some(wall_clock(renewed)),
        lease_transitions: Some(3),
        ..LeaseSpec::default()
    };
    Lease {
        metadata: ObjectMeta { resource_version: Some("7".into()), ..ObjectMeta::default() },
        spec: Some(spec),
    }
}

/// The second at which an elector first writes, if each read at second `n` finds `lease(n)`.
fn first_write(lease: impl Fn(u64) -> Option<Lease>) -> Option<(u64, LeaseSpec)> {
    let (mut elector, mut now) = (Elector::new("us".into(), at(15)), at(0));
    while now < at(200) {
        match elector.next(now, &wall_clock(500)) {
            Step::Read => elector.conclude(Outcome::Read(lease(now.as_secs())), now),
            Step::Write(lease) => return Some((now.as_secs(), lease.spec.unwrap())),
            Step::Wait(until) => now = until,
            Step::Idle => panic!("it stopped campaigning"),
        }
    }
    None
}

fn leader() -> Elector {
    let mut elector = Elector::new("us".into(), at(15));
    elector.conclude(Outcome::Written { lease: held("us", Some(15), 0), sent: at(0) }, at(1));
    elector
}

#[test]
fn a_lease_is_taken_once_it_is_free_by_our_own_clock() {
    type Case = (&'static str, fn(u64) -> Option<Lease>, Option<(u64, i32)>);
    let cases: [Case; 10] = [
        ("absent", |_| None, Some((0, 0))),
        ("without fields", |_| Some(Lease::default()), Some((0, 1))),
        ("released", |_| Some(held("", Some(1), 0)), Some((0, 4))),
        ("our own", |_| Some(held("us", Some(15), 0)), Some((0, 3))),
        ("with an ancient timestamp", |_| Some(held("other", Some(15), 0)), Some((15, 4))),
        ("with a future timestamp", |_| Some(held("other", Some(15), 9999)), Some((15, 4))),
        ("with a duration of its own", |_| Some(held("other", Some(41), 0)), Some((41, 4))),
        ("without a duration", |_| Some(held("other", None, 0)), Some((15, 4))),
        ("renewed by a slow clock", |now| Some(held("other", Some(15), now as i64 / 4)), None),
        (
            "deleted under its holder",
            |now| (now < 4).then(|| held("other", Some(15), 0)),
            Some((19, 0)),
        ),
    ];
    for (name, lease, expected) in cases {
        assert_eq!(
            first_write(lease).map(|(second, spec)| (second, spec.lease_transitions.unwrap())),
            expected,
            "{name}"
        );
    }
}

#[test]
fn a_renewal_keeps_the_acquire_time_and_a_takeover_does_not() {
    for (holder, acquired) in [("us", 1), ("other", 500)] {
        let (_, spec) = first_write(|_| Some(held(holder, Some(15), 0))).unwrap();
        assert_eq!(
            (spec.acquire_time, spec.renew_time),
            (Some(wall_clock(acquired)), Some(wall_clock(500)))
        );
    }
}

#[test]
fn a_leaders_next_step_follows_from_the_last_outcome() {
    for (outcome, step, leading_until) in [
        (Outcome::Conflict, Step::Read, Some(at(10))),
        (Outcome::Failed, Step::Wait(at(4)), Some(at(10))),
        (Outcome::Read(Some(held("other", Some(15), 0))), Step::Wait(at(4)), None),
        (
            Outcome::Written { lease: held("us", Some(15), 2), sent: at(2) },
            Step::Wait(at(4)),
            Some(at(12)),
        ),
    ] {
        let mut elector = leader();
        assert!(
            matches!(elector.next(at(2), &wall_clock(2)), Step::Write(_)),
            "a leader writes without reading"
        );
        elector.conclude(outcome.clone(), at(2));
        assert_eq!(
            (elector.next(at(2), &wall_clock(2)), elector.leading_until()),
            (step, leading_until),
            "{outcome:?}"
        );
    }
}

#[test]
fn a_release_ends_leadership_first_and_touches_only_our_own_lease() {
    for (holder, releases) in [("us", true), ("other", false)] {
        let mut elector = leader();
        elector.set_campaigning(false);
        assert_eq!(
            (elector.leading_until(), elector.next(at(1), &wall_clock(9))),
            (None, Step::Read)
        );
        elector.conclude(Outcome::Read(Some(held(holder, Some(15), 0))), at(1));
        let expected =
            if releases { Step::Write(Box::new(held("", Some(1), 9))) } else { Step::Idle };
        assert_eq!(elector.next(at(1), &wall_clock(9)), expected);
    }
}

#[test]
fn news_of_a_release_ends_a_candidates_wait() {
    let mut elector = Elector::new("us".into(), at(15));
    elector.conclude(Outcome::Read(Some(held("other", Some(15), 0))), at(0));
    assert_eq!(elector.next(at(0), &wall_clock(0)), Step::Wait(at(2)));
    elector.note_watched(Some(&held("", Some(1), 1)));
    assert_eq!(elector.next(at(1), &wall_clock(1)), Step::Read);
}
