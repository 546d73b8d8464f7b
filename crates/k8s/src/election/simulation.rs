//! Several electors and one server, with skewed clocks, delays, lost replies and crashes.

use std::time::Duration;

use fastrand::Rng;
use k8s_openapi::api::coordination::v1::Lease;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;

use super::elector::{Elector, Outcome, Step};

const TTL: Duration = Duration::from_secs(15);
const TICK: Duration = Duration::from_millis(100);
const CALL_DEADLINE: Duration = Duration::from_secs(4);
const STORM: Duration = Duration::from_secs(600);

struct Process {
    id: u64,
    elector: Elector,
    born: Duration,
    /// How fast its monotonic clock runs, and how far its wall clock is off.
    speed: f64,
    offset: i64,
    waiting: Option<(u64, Duration)>,
    frozen_until: Duration,
}

enum Message {
    Call(Step, Duration),
    Reply(Box<Outcome>),
}

struct World {
    random: Rng,
    now: Duration,
    lease: Option<Lease>,
    serial: u64,
    /// When it arrives, and the call that it belongs to.
    network: Vec<(Duration, u64, Message)>,
}

impl World {
    fn process(&mut self) -> Process {
        let id = self.random.u64(..);
        let (speed, offset) = (0.85 + self.random.f64() * 0.3, self.random.i64(0..100_000));
        let elector = Elector::new(id.to_string(), TTL);
        Process {
            id,
            elector,
            born: self.now,
            speed,
            offset,
            waiting: None,
            frozen_until: Duration::ZERO,
        }
    }

    /// True about once in so many tries, while the storm lasts.
    fn mishap(&mut self, one_in: u32) -> bool {
        self.now < STORM && self.random.u32(..one_in) == 0
    }

    fn send(&mut self, call: u64, message: Message) {
        let delay = if self.mishap(6) { self.random.u64(..20_000) } else { self.random.u64(..200) };
        if !self.mishap(10) {
            self.network.push((self.now + Duration::from_millis(delay), call, message));
        }
    }

    fn serve(&mut self, step: Step, sent: Duration) -> Outcome {
        let Step::Write(mut lease) = step else { return Outcome::Read(self.lease.clone()) };
        if lease.metadata.resource_version
            != self.lease.as_ref().and_then(|stored| stored.metadata.resource_version.clone())
        {
            return Outcome::Conflict;
        }
        self.serial += 1;
        lease.metadata.resource_version = Some(self.serial.to_string());
        self.lease = Some(*lease.clone());
        Outcome::Written { lease: *lease, sent }
    }

    fn run(&mut self, process: &mut Process) {
        let local = process.clock(self.now);
        if let Some((call, deadline)) = process.waiting {
            let arrived = self.network.iter().position(|(at, id, message)| {
                *id == call && *at <= self.now && matches!(message, Message::Reply(_))
            });
            match arrived.map(|at| self.network.swap_remove(at).2) {
                Some(Message::Reply(outcome)) => process.elector.conclude(*outcome, local),
                _ if local > deadline => process.elector.conclude(Outcome::Failed, local),
                _ => return,
            }
            process.waiting = None;
        }
        if self.mishap(300) || self.now > STORM {
            process.elector.set_campaigning(self.now > STORM || self.random.bool());
        }
        if self.mishap(30) {
            process.elector.note_watched(self.lease.as_ref());
        }
        let wall_clock = MicroTime(
            jiff::Timestamp::from_millisecond(process.offset * 1000 + local.as_millis() as i64)
                .unwrap(),
        );
        if let step @ (Step::Read | Step::Write(_)) = process.elector.next(local, &wall_clock) {
            let call = self.random.u64(..);
            process.waiting = Some((call, local + CALL_DEADLINE));
            self.send(call, Message::Call(step, local));
        }
    }

    fn deliver_calls(&mut self) {
        let now = self.now;
        self.network.retain(|(at, ..)| *at + 4 * TTL > now);
        let arrived: Vec<_> = self
            .network
            .extract_if(.., |(at, _, message)| *at <= now && matches!(message, Message::Call(..)))
            .collect();
        for (_, call, message) in arrived {
            if let Message::Call(step, sent) = message {
                let outcome = self.serve(step, sent);
                self.send(call, Message::Reply(Box::new(outcome)));
            }
        }
    }
}

impl Process {
    fn clock(&self, now: Duration) -> Duration {
        (now - self.born).mul_f64(self.speed)
    }

    fn leads(&self, now: Duration) -> bool {
        self.elector.leading_until().is_some_and(|until| self.clock(now) < until)
    }
}

#[test]
fn there_are_never_two_leaders_and_after_the_storm_there_is_one() {
    let mut handovers = 0;
    for seed in 0..100 {
        let mut world = World {
            random: Rng::with_seed(seed),
            now: Duration::ZERO,
            lease: None,
            serial: 0,
            network: Vec::new(),
        };
        let mut processes = [(); 4].map(|()| world.process());
        let (mut leaders, mut last) = (Vec::new(), None);
        while world.now < STORM + 6 * TTL {
            world.now += TICK;
            for process in &mut processes {
                if world.mishap(2000) {
                    *process = world.process();
                } else if world.mishap(1000) {
                    process.frozen_until = world.now + Duration::from_secs(world.random.u64(..30));
                } else if world.now >= process.frozen_until {
                    world.run(process);
                }
            }
            world.deliver_calls();
            leaders = processes
                .iter()
                .filter(|process| process.leads(world.now))
                .map(|process| process.id)
                .collect();
            assert!(leaders.len() <= 1, "seed {seed}: two leaders at {:?}", world.now);
            handovers +=
                usize::from(leaders.first().is_some_and(|id| last.replace(*id) != Some(*id)));
        }
        assert_eq!(leaders.len(), 1, "seed {seed}");
    }
    assert!(handovers > 500, "only {handovers} handovers, so the storm proves little");
}
