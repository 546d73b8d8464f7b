//! What is written to which Ingress, from the changes that the watches report.

use std::time::Duration;

use hawser_model::QualifiedName;

use hawser_translate::{Change, ClassRules, IngressClass, Options, Translator};
use k8s_openapi::api::networking::v1::Ingress;
use serde_json::json;
use tokio::time::Instant;

use super::address::Addresses;

use super::register::{Condition, Goal, Register, Write};

const OURS: &str = "192.0.2.1";
const OURS_TOO: &str = "192.0.2.2";
const FOREIGN: &str = "198.51.100.7";
const NOTHING: [&str; 0] = [];

/// A register with a clock of its own, fed as a replica of the class `hawser` would feed it.
struct Replica {
    translator: Translator,
    register: Register<Ingress>,
    addresses: Addresses,
    goal: Goal,
    now: Instant,
    last_version: u32,
    contested: Option<QualifiedName>,
}

fn key(name: &str) -> QualifiedName {
    QualifiedName::new("shop", name).unwrap()
}

fn addresses(ips: &[&str]) -> Addresses {
    ips.iter().map(|ip| ip.parse().unwrap()).collect()
}

/// As `name=ip,ip`.
fn describe(write: &Write<Ingress>) -> String {
    let ips = Vec::from_iter(write.status.iter().filter_map(|entry| entry.ip.as_deref()));
    format!("{}={}", write.key.name, ips.join(","))
}

impl Replica {
    fn new() -> Self {
        let self_signed = crate::self_signed::default_certificate().unwrap().into();
        let rules = ClassRules {
            names: vec!["hawser".into()],
            controller: "us".into(),
            take_classless: false,
        };
        Self {
            translator: Translator::new(Options {
                track_status: true,
                ..Options::new(rules, self_signed)
            }),
            register: Register::default(),
            addresses: addresses(&[OURS]),
            goal: Goal::Publish,
            now: Instant::now(),
            last_version: 0,
            contested: None,
        }
    }

    /// The watch reports a new version of an Ingress, with these addresses in its status.
    fn sees(&mut self, name: &str, class: &str, published: &[&str]) {
        self.last_version += 1;
        let entries = Vec::from_iter(published.iter().map(|ip| json!({"ip": ip})));
        let ingress: Ingress = serde_json::from_value(json!({
            "metadata": {"namespace": "shop", "name": name, "uid": name, "resourceVersion": self.last_version.to_string()},
            "spec": {"ingressClassName": class},
            "status": {"loadBalancer": {"ingress": entries}},
        }))
        .unwrap();
        self.apply(
            Change::of_ingress(&ingress.metadata, Some(&ingress), &Default::default()).unwrap(),
        );
    }

    fn sees_deletion(&mut self, name: &str) {
        self.apply(Change::Ingress(key(name), None));
    }

    /// Without a controller, the IngressClass is deleted.
    fn sees_class(&mut self, name: &str, controller: Option<&str>) {
        let class = controller
            .map(|controller| IngressClass { controller: controller.into(), is_default: false });
        self.apply(Change::IngressClass(name.into(), class));
    }

    fn apply(&mut self, change: Change) {
        self.translator.apply(change);
        self.register.apply(self.translator.take_status());
    }

    fn take(&mut self, count: usize) -> Vec<Write<Ingress>> {
        let batch = self.register.take(count, self.goal, &self.addresses, self.now);
        self.contested = batch.contested;
        batch.writes
    }

    fn succeed(&mut self, write: Write<Ingress>) {
        self.register.note_written(write, self.now);
    }

    fn retry_in(&mut self, name: &str, seconds: u64) {
        self.register.delay(key(name), self.now + Duration::from_secs(seconds));
    }

    fn start_over(&mut self) {
        self.register.start_over();
    }

    fn seconds_until_due(&self) -> Option<u64> {
        self.register.next_due().map(|due| (due - self.now).as_secs())
    }

    fn is_idle(&self) -> bool {
        !self.register.has_work() && self.seconds_until_due().is_none()
    }

    fn wait(&mut self, seconds: u64) {
        self.now += Duration::from_secs(seconds);
    }

    /// Lets every write that is due succeed, and describes each.
    fn writes(&mut self) -> Vec<String> {
        let writes = self.take(100);
        let described = writes.iter().map(describe).collect();
        writes.into_iter().for_each(|write| self.succeed(write));
        described
    }

    /// Another writer replaces our address. Returns how many seconds the repair waits.
    fn seconds_until_repair(&mut self) -> u64 {
        self.sees("site", "hawser", &[FOREIGN]);
        if !self.writes().is_empty() {
            assert_eq!(self.contested, None);
            return 0;
        }
        assert_eq!(self.contested, Some(key("site")));
        let pause = self.seconds_until_due().unwrap();
        self.wait(pause);
        assert_eq!(self.writes(), [format!("site={OURS}")]);
        pause
    }
}

#[test]
fn an_ingress_of_ours_gets_exactly_our_addresses() {
    for published in [&[][..], &[FOREIGN], &[OURS, FOREIGN], &[OURS, OURS], &["not an address"]] {
        let mut replica = Replica::new();
        replica.sees("site", "hawser", published);
        assert_eq!(replica.writes(), [format!("site={OURS}")], "{published:?}");
        assert!(replica.is_idle());
    }
}

#[test]
fn a_status_that_is_right_in_any_order_is_not_written() {
    let mut replica = Replica::new();
    replica.addresses = addresses(&[OURS, OURS_TOO]);
    replica.sees("site", "hawser", &[OURS_TOO, OURS]);
    assert_eq!(replica.writes(), NOTHING);
}

#[test]
fn nothing_is_written_while_our_address_is_unknown() {
    for goal in [Goal::Publish, Goal::Clear] {
        let mut replica = Replica::new();
        (replica.goal, replica.addresses) = (goal, Addresses::new());
        replica.sees("site", "hawser", &[OURS]);
        replica.sees("moved", "hawser", &[OURS]);
        replica.sees("moved", "no-such-class", &[OURS]);
        assert_eq!(replica.writes(), NOTHING, "{goal:?}");
    }
}

#[test]
fn a_new_address_replaces_the_old_one_in_one_write() {
    let mut replica = Replica::new();
    replica.sees("site", "hawser", &[OURS]);
    assert_eq!(replica.writes(), NOTHING);
    replica.addresses = addresses(&[OURS_TOO]);
    replica.start_over();
    assert_eq!(replica.writes(), [format!("site={OURS_TOO}")]);
}

#[test]
fn an_ingress_that_was_never_ours_is_left_alone_even_with_our_address() {
    for goal in [Goal::Publish, Goal::Clear] {
        let mut replica = Replica::new();
        replica.goal = goal;
        replica.sees_class("other", Some("them"));
        replica.sees("claimed", "other", &[OURS]);
        replica.sees("unclaimed", "no-such-class", &[OURS]);
        replica.sees("unclaimed", "nor-this-one", &[OURS]);
        assert_eq!(replica.writes(), NOTHING, "{goal:?}");
    }
}

#[test]
fn an_ingress_class_that_arrives_late_makes_its_ingresses_ours() {
    let mut replica = Replica::new();
    replica.sees("site", "edge", &[]);
    assert_eq!(replica.writes(), NOTHING);
    replica.sees_class("edge", Some("us"));
    assert_eq!(replica.writes(), [format!("site={OURS}")]);
}

#[test]
fn deleting_our_ingress_class_blanks_nothing() {
    let mut replica = Replica::new();
    replica.sees_class("edge", Some("us"));
    replica.sees("site", "edge", &[OURS]);
    replica.sees_class("edge", None);
    assert_eq!(replica.writes(), NOTHING);
    replica.sees("site", "edge", &[OURS]);
    assert_eq!(replica.writes(), NOTHING);
}

#[test]
fn an_ingress_that_moves_to_another_controller_keeps_our_address_even_if_that_class_goes() {
    let mut replica = Replica::new();
    replica.sees_class("other", Some("them"));
    replica.sees("site", "hawser", &[OURS]);
    replica.sees("site", "other", &[OURS]);
    assert_eq!(replica.writes(), NOTHING);
    replica.sees_class("other", None);
    assert_eq!(replica.writes(), NOTHING);
}

#[test]
fn an_ingress_that_moves_to_no_class_loses_only_our_address_and_only_after_a_second_look() {
    let mut replica = Replica::new();
    replica.sees("site", "hawser", &[OURS, FOREIGN]);
    replica.sees("site", "no-such-class", &[OURS, FOREIGN]);
    let writes = replica.take(1);
    assert_eq!(describe(&writes[0]), format!("site={FOREIGN}"));
    assert_eq!(writes[0].condition, Condition::UnlessClaimed(Some("no-such-class".into())));
}

#[test]
fn a_class_that_is_heard_of_after_the_move_saves_the_address() {
    let mut replica = Replica::new();
    replica.sees("site", "hawser", &[OURS]);
    replica.sees("site", "other", &[OURS]);
    replica.sees_class("other", Some("them"));
    replica.sees_class("other", None);
    assert_eq!(replica.writes(), NOTHING);
}

#[test]
fn our_address_is_taken_off_a_moved_ingress_only_once() {
    let mut replica = Replica::new();
    replica.sees("site", "hawser", &[OURS]);
    replica.sees("site", "no-such-class", &[OURS]);
    assert_eq!(replica.writes(), ["site="]);
    replica.sees("site", "no-such-class", &[]);
    assert_eq!(replica.writes(), NOTHING);
    // Another controller behind the same load balancer publishes the same address.
    replica.sees("site", "no-such-class", &[OURS]);
    assert_eq!(replica.writes(), NOTHING);
}

#[test]
fn an_ingress_that_moves_back_before_the_write_keeps_our_address() {
    let mut replica = Replica::new();
    for class in ["hawser", "no-such-class", "hawser"] {
        replica.sees("site", class, &[OURS]);
    }
    assert_eq!(replica.writes(), NOTHING);
}

#[test]
fn an_ingress_that_is_made_anew_in_another_class_has_not_moved() {
    let mut replica = Replica::new();
    replica.sees("site", "hawser", &[OURS]);
    replica.sees_deletion("site");
    replica.sees("site", "no-such-class", &[OURS]);
    assert_eq!(replica.writes(), NOTHING);
}

#[test]
fn clearing_takes_off_our_addresses_and_leaves_all_others() {
    let mut replica = Replica::new();
    replica.goal = Goal::Clear;
    replica.sees("foreign", "hawser", &[FOREIGN]);
    replica.sees("mixed", "hawser", &[OURS, FOREIGN]);
    replica.sees("ours", "hawser", &[OURS]);
    assert_eq!(replica.writes(), [format!("mixed={FOREIGN}"), "ours=".to_owned()]);
    assert!(replica.is_idle());
}

#[test]
fn a_write_is_conditional_on_the_latest_version() {
    let mut replica = Replica::new();
    replica.sees("site", "hawser", &[]);
    replica.sees("site", "hawser", &[]);
    let writes = replica.take(10);
    assert_eq!(writes.len(), 1);
    assert_eq!((&*writes[0].resource_version, &writes[0].condition), ("2", &Condition::Always));
}

#[test]
fn a_write_is_not_repeated_while_the_watch_has_yet_to_show_it() {
    let mut replica = Replica::new();
    replica.sees("site", "hawser", &[]);
    assert_eq!(replica.writes().len(), 1);
    replica.start_over();
    assert_eq!(replica.writes(), NOTHING);
}

#[test]
fn the_answer_to_a_write_does_not_hide_a_newer_version() {
    let mut replica = Replica::new();
    replica.sees("site", "hawser", &[]);
    let write = replica.take(1).remove(0);
    replica.sees("site", "hawser", &[FOREIGN]);
    replica.succeed(write);
    assert_eq!(replica.writes(), [format!("site={OURS}")]);
}

#[test]
fn a_deleted_ingress_is_neither_written_nor_retried() {
    let mut replica = Replica::new();
    replica.sees("site", "hawser", &[]);
    replica.retry_in("site", 2);
    replica.sees_deletion("site");
    replica.retry_in("site", 2);
    assert!(replica.is_idle());
}

#[test]
fn a_failed_write_is_retried_when_it_is_due() {
    let mut replica = Replica::new();
    replica.sees("site", "hawser", &[]);
    replica.take(1);
    replica.retry_in("site", 2);
    replica.wait(1);
    assert_eq!(replica.writes(), NOTHING);
    replica.wait(1);
    assert_eq!(replica.writes(), [format!("site={OURS}")]);
    assert!(replica.is_idle());
}

#[test]
fn changed_ingresses_come_before_retries_and_the_longest_waiting_retry_comes_first() {
    let mut replica = Replica::new();
    replica.sees("a", "hawser", &[]);
    replica.sees("b", "hawser", &[]);
    replica.take(2);
    replica.retry_in("a", 2);
    replica.retry_in("b", 1);
    replica.wait(2);
    replica.sees("c", "hawser", &[]);
    for name in ["c", "b", "a"] {
        let taken = Vec::from_iter(replica.take(1).into_iter().map(|write| write.key));
        assert_eq!(taken, [key(name)]);
    }
}

#[test]
fn a_rival_is_answered_twice_at_once_and_then_ever_more_slowly() {
    let mut replica = Replica::new();
    let first_write = replica.seconds_until_repair();
    let repairs = [(); 8].map(|()| replica.seconds_until_repair());
    assert_eq!((first_write, repairs), (0, [0, 0, 5, 10, 20, 40, 60, 60]));
}

#[test]
fn a_rivalry_is_forgotten_after_five_quiet_minutes_or_with_new_addresses() {
    let ends: [fn(&mut Replica); 2] = [|replica| replica.wait(300), Replica::start_over];
    for end in ends {
        let mut replica = Replica::new();
        assert_eq!([(); 4].map(|()| replica.seconds_until_repair()), [0, 0, 0, 5]);
        end(&mut replica);
        assert_eq!([(); 4].map(|()| replica.seconds_until_repair()), [0, 0, 0, 5]);
    }
}

#[test]
fn taking_our_address_off_and_putting_it_back_is_no_rivalry() {
    let mut replica = Replica::new();
    for _ in 0..5 {
        replica.sees("site", "hawser", &[]);
        assert_eq!(replica.writes(), [format!("site={OURS}")]);
        replica.sees("site", "no-such-class", &[OURS]);
        assert_eq!(replica.writes(), ["site="]);
        replica.sees("site", "no-such-class", &[]);
        assert_eq!(replica.writes(), NOTHING);
    }
    assert!(replica.is_idle());
}
