//! client-go's election rules as a pure state machine, so that both can share one Lease.
//!
//! Times are readings of this process's monotonic clock. A Lease's timestamps are written for
//! people, and never compared with any clock.

use std::time::Duration;

use k8s_openapi::api::coordination::v1::{Lease, LeaseSpec};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;

pub type Time = Duration;

/// A conflict is routine and needs no pause. An endless run of them must not become a busy loop.
const CONFLICTS_WITHOUT_PAUSE: u32 = 5;

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    Read,
    /// A create if it has no resource version, and otherwise an update on that condition.
    Write(Box<Lease>),
    Wait(Time),
    /// Not campaigning, and sure not to hold the Lease.
    Idle,
}

/// How the last `Read` or `Write` ended.
#[derive(Clone, Debug)]
pub enum Outcome {
    Read(Option<Lease>),
    Written {
        lease: Lease,
        sent: Time,
    },
    Conflict,
    /// A write may have happened all the same.
    Failed,
}

pub struct Elector {
    identity: String,
    ttl: Duration,
    campaigning: bool,
    lease: Option<Lease>,
    /// Whether `lease` is recent enough to write on.
    is_fresh: bool,
    /// Until this time another process may be leading.
    taken_until: Time,
    leading_until: Option<Time>,
    /// Whether the Lease may name us as its holder. A write whose answer was lost counts.
    may_hold: bool,
    /// When the next call is to be made.
    due: Time,
    conflicts: u32,
}

impl Elector {
    pub fn new(identity: String, ttl: Duration) -> Self {
        Self {
            identity,
            ttl,
            campaigning: true,
            lease: None,
            is_fresh: false,
            taken_until: Time::ZERO,
            leading_until: None,
            may_hold: false,
            due: Time::ZERO,
            conflicts: 0,
        }
    }

    /// Leadership lasts for two thirds of the TTL after the last renewal was sent. The last third
    /// allows for clocks that run at different speeds.
    pub fn leading_until(&self) -> Option<Time> {
        self.leading_until
    }

    /// The time between two renewals or two tries. client-go's default is 2 s for a TTL of 15 s.
    pub fn retry_period(&self) -> Duration {
        self.ttl * 2 / 15
    }

    /// Leadership ends at once, before the Lease is released.
    pub fn set_campaigning(&mut self, campaigning: bool) {
        if self.campaigning != campaigning {
            self.campaigning = campaigning;
            self.leading_until = None;
            self.read_again();
        }
    }

    /// Takes the Lease as the watch shows it. A watch can lag behind our own calls, so a difference
    /// is only a reason to read the Lease again.
    pub fn note_watched(&mut self, lease: Option<&Lease>) {
        if lease != self.lease.as_ref() && holder(lease) != Some(&self.identity) {
            self.read_again();
        }
    }

    pub fn next(&mut self, now: Time, wall_clock: &MicroTime) -> Step {
        if !self.campaigning && !self.may_hold {
            Step::Idle
        } else if now < self.due {
            Step::Wait(self.due)
        } else if !self.is_fresh {
            Step::Read
        } else if !self.campaigning {
            self.release(wall_clock)
        } else if now < self.taken_until {
            self.is_fresh = false;
            self.due = self.taken_until.min(now + self.retry_period());
            Step::Wait(self.due)
        } else {
            self.may_hold = true;
            self.claim(wall_clock)
        }
    }

    pub fn conclude(&mut self, outcome: Outcome, now: Time) {
        self.is_fresh = matches!(outcome, Outcome::Read(_) | Outcome::Written { .. });
        match outcome {
            Outcome::Read(lease) => self.observe(lease, now),
            Outcome::Written { lease, sent } => {
                self.observe(Some(lease), now);
                self.leading_until =
                    (self.campaigning && self.may_hold).then_some(sent + self.ttl * 2 / 3);
                self.conflicts = 0;
                self.due = sent + self.retry_period();
            }
            Outcome::Conflict if self.conflicts < CONFLICTS_WITHOUT_PAUSE => self.conflicts += 1,
            Outcome::Conflict | Outcome::Failed => {
                self.conflicts = 0;
                self.due = now + self.retry_period();
            }
        }
    }

    fn read_again(&mut self) {
        self.is_fresh = false;
        self.due = Time::ZERO;
    }

    fn observe(&mut self, lease: Option<Lease>, now: Time) {
        let before = std::mem::replace(&mut self.lease, lease);
        self.may_hold = holder(self.lease.as_ref()) == Some(&self.identity);
        // A leader whose Lease was deleted leads on, and makes it again.
        if self.lease.is_some() && !self.may_hold {
            self.leading_until = None;
        }
        if spec(before.as_ref()) == spec(self.lease.as_ref()) {
            return;
        }
        // Its holder may lead on after a Lease is deleted, so wait for the last holder seen.
        let latest = self.lease.as_ref().or(before.as_ref());
        self.taken_until = match holder(latest) {
            Some(other) if other != self.identity => {
                let seconds =
                    spec(latest).and_then(|spec| u64::try_from(spec.lease_duration_seconds?).ok());
                now + seconds.map_or(self.ttl, Duration::from_secs)
            }
            _ => Time::ZERO,
        };
    }

    fn claim(&self, wall_clock: &MicroTime) -> Step {
        let renewing = holder(self.lease.as_ref()) == Some(&self.identity);
        self.write(wall_clock, |spec| {
            if !renewing {
                // Creating the Lease is no transition, while taking it over is one.
                let takeovers = i32::from(self.lease.is_some());
                let transitions = spec.lease_transitions.unwrap_or(0).saturating_add(takeovers);
                spec.acquire_time = Some(wall_clock.clone());
                spec.lease_transitions = Some(transitions);
            }
            spec.holder_identity = Some(self.identity.clone());
            spec.lease_duration_seconds = Some(self.ttl.as_secs_f64().ceil() as i32);
        })
    }

    /// client-go releases a Lease by emptying its holder and setting its duration to one second.
    fn release(&self, wall_clock: &MicroTime) -> Step {
        self.write(wall_clock, |spec| {
            spec.holder_identity = Some(String::new());
            spec.lease_duration_seconds = Some(1);
        })
    }

    /// Edits the Lease as it was last read, so that the write is conditional on that version.
    fn write(&self, wall_clock: &MicroTime, edit: impl FnOnce(&mut LeaseSpec)) -> Step {
        let mut lease = self.lease.clone().unwrap_or_default();
        let spec = lease.spec.get_or_insert_default();
        spec.renew_time = Some(wall_clock.clone());
        edit(spec);
        Step::Write(Box::new(lease))
    }
}

fn spec(lease: Option<&Lease>) -> Option<&LeaseSpec> {
    lease?.spec.as_ref()
}

fn holder(lease: Option<&Lease>) -> Option<&str> {
    spec(lease)?.holder_identity.as_deref().filter(|holder| !holder.is_empty())
}
