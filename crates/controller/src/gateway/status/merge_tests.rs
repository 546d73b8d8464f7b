use hawser_translate::Kind;
use hawser_translate::gateway::api::ParentRef;
use hawser_translate::gateway::{
    Address, Condition, ConditionKind, GatewayStatus, ListenerStatus, ParentStatus, Status, Verdict,
};
use serde_json::{Value, json};

use super::merge::Merge;

const US: &str = "hawser.dev/gateway";
const NOW: &str = "2026-02-02T00:00:00Z";
const EARLIER: &str = "2026-01-01T00:00:00Z";
const GENERATION: i64 = 2;

/// The status after the patch, or `None` if nothing is written. A parent `hidden` cannot be seen.
fn merged(kind: Kind, status: Status, published: &Value) -> Option<Value> {
    let verdict = Verdict { uid: "uid".into(), generation: GENERATION, status };
    let can_see = |parent: &ParentRef| parent.name != "hidden";
    let merge = Merge { kind, verdict: &verdict, controller: US, now: NOW, can_see: &can_see };
    let mut after = published.as_object().unwrap().clone();
    after.extend(merge.patch(published)?);
    let after = Value::from(after);
    assert_eq!(merge.patch(&after), None, "a second write follows {after}");
    Some(after)
}

fn accepted() -> Vec<Condition> {
    vec![Condition {
        kind: ConditionKind::Accepted,
        holds: true,
        reason: "Why",
        message: String::new(),
    }]
}

fn condition(kind: &str, status: &str, generation: i64, since: &str) -> Value {
    json!({
        "type": kind, "status": status, "reason": "Why", "message": "",
        "observedGeneration": generation, "lastTransitionTime": since,
    })
}

fn gateway(addresses: Vec<Address>) -> Status {
    let listener = ListenerStatus {
        name: "http".to_owned(),
        supported_kinds: Vec::new(),
        attached_routes: 3,
        conditions: accepted(),
    };
    Status::Gateway(GatewayStatus {
        conditions: accepted(),
        listeners: vec![listener],
        attached_listener_sets: 0,
        addresses,
        balancer: None,
    })
}

fn parents(names: &[&str]) -> Status {
    let parent = |name: &&str| ParentRef { name: name.to_string(), ..ParentRef::default() };
    let status = |name| ParentStatus { parent: parent(name), conditions: accepted() };
    Status::Parents(names.iter().map(status).collect())
}

fn entry(controller: &str, name: &str, generation: i64, since: &str) -> Value {
    json!({
        "parentRef": {"group": Kind::GATEWAY_GROUP, "kind": "Gateway", "name": name},
        "controllerName": controller,
        "conditions": [condition("Accepted", "True", generation, since)],
    })
}

#[test]
fn our_conditions_change_in_place_and_keep_their_time_unless_they_flip() {
    let ours = |since| condition("Accepted", "True", GENERATION, since);
    let foreign = |kind: &str| json!({"type": kind, "status": "True", "unknown": 1});
    let full = Vec::from_iter((0..8).map(|number| foreign(&format!("a.test/{number}"))));
    for (case, before, after) in [
        ("absent", json!([]), Some(json!([ours(NOW)]))),
        ("equal", json!([ours(EARLIER)]), None),
        (
            "older generation",
            json!([condition("Accepted", "True", 1, EARLIER)]),
            Some(json!([ours(EARLIER)])),
        ),
        ("flipped", json!([condition("Accepted", "False", 2, EARLIER)]), Some(json!([ours(NOW)]))),
        (
            "the CRD's default",
            json!([condition("Accepted", "Unknown", 0, "1970-01-01T00:00:00Z")]),
            Some(json!([ours(NOW)])),
        ),
        (
            "no longer said",
            json!([condition("Conflicted", "True", 1, EARLIER), ours(EARLIER)]),
            Some(json!([ours(EARLIER)])),
        ),
        ("equal among others", json!([foreign("b"), ours(EARLIER), foreign("a")]), None),
        (
            "changed among others",
            json!([foreign("b"), condition("Accepted", "False", 1, EARLIER), foreign("a")]),
            Some(json!([foreign("b"), ours(NOW), foreign("a")])),
        ),
        ("no room", json!(full), None),
    ] {
        let status = Status::ListenerSet { conditions: accepted(), listeners: Vec::new() };
        let found = merged(Kind::ListenerSet, status, &json!({"conditions": before}));
        assert_eq!(found.map(|status| status["conditions"].clone()), after, "{case}");
    }
}

#[test]
fn only_our_own_parents_change_and_every_entry_keeps_its_place() {
    let theirs = |name| entry("other.test/gateway", name, 1, EARLIER);
    let stale = |name| entry(US, name, 1, EARLIER);
    let fresh = |name| entry(US, name, GENERATION, EARLIER);
    let new = |name| entry(US, name, GENERATION, NOW);
    let full = Vec::from_iter((0..32).map(|_| theirs("x")));
    for (case, verdict, before, after) in [
        ("never ours", &[][..], json!(null), None),
        ("only another's", &[], json!([theirs("a")]), None),
        ("first", &["a"], json!(null), Some(json!([new("a")]))),
        ("the same parent", &["a"], json!([theirs("a")]), Some(json!([theirs("a"), new("a")]))),
        ("in another order", &["a", "b"], json!([fresh("b"), theirs("x"), fresh("a")]), None),
        (
            "updated",
            &["a"],
            json!([stale("a"), theirs("x")]),
            Some(json!([fresh("a"), theirs("x")])),
        ),
        ("dropped", &[], json!([stale("a"), theirs("x")]), Some(json!([theirs("x")]))),
        ("the last dropped", &[], json!([stale("a")]), Some(json!([]))),
        ("twice", &["a"], json!([fresh("a"), fresh("a")]), Some(json!([fresh("a")]))),
        ("out of sight", &[], json!([stale("hidden")]), None),
        ("no room", &["a"], json!(full), None),
    ] {
        let before = if before.is_null() { json!({}) } else { json!({"parents": before}) };
        let found = merged(Kind::HttpRoute, parents(verdict), &before);
        assert_eq!(found.map(|status| status["parents"].clone()), after, "{case}");
    }
}

#[test]
fn a_policy_has_ancestors_and_at_most_sixteen() {
    let names = Vec::from_iter((0..20).map(|number| number.to_string()));
    let names = Vec::from_iter(names.iter().map(String::as_str));
    let status = merged(Kind::BackendTlsPolicy, parents(&names), &json!({})).unwrap();
    assert_eq!(status["ancestors"].as_array().unwrap().len(), 16);
    assert_eq!(status["ancestors"][0]["ancestorRef"]["name"], "0");
}

#[test]
fn a_listener_keeps_foreign_conditions_and_one_that_is_gone_loses_its_entry() {
    let foreign = condition("a.test/Seen", "True", 1, EARLIER);
    let before =
        json!({"listeners": [{"name": "gone"}, {"name": "http", "conditions": [foreign]}]});
    let after = merged(Kind::Gateway, gateway(Vec::new()), &before).unwrap();
    let conditions = json!([foreign, condition("Accepted", "True", GENERATION, NOW)]);
    assert_eq!(
        after["listeners"],
        json!([{"name": "http", "supportedKinds": [], "attachedRoutes": 3, "conditions": conditions}])
    );
}

#[test]
fn an_address_is_replaced_but_never_blanked() {
    let before = json!({"addresses": [{"type": "IPAddress", "value": "192.0.2.1"}]});
    let after = merged(Kind::Gateway, gateway(Vec::new()), &before).unwrap();
    assert_eq!(after["addresses"], before["addresses"]);
    let named = gateway(vec![Address::Hostname("lb.test".to_owned())]);
    let after = merged(Kind::Gateway, named, &before).unwrap();
    assert_eq!(after["addresses"], json!([{"type": "Hostname", "value": "lb.test"}]));
}

#[test]
fn a_count_of_zero_that_an_older_crd_dropped_is_no_difference() {
    let mut stored = merged(Kind::Gateway, gateway(Vec::new()), &json!({})).unwrap();
    assert_eq!(stored.as_object_mut().unwrap().remove("attachedListenerSets"), Some(json!(0)));
    assert_eq!(merged(Kind::Gateway, gateway(Vec::new()), &stored), None);
}

#[test]
fn a_long_message_is_cut_between_characters() {
    let mut conditions = accepted();
    conditions[0].message = "€".repeat(20_000);
    let status = merged(Kind::GatewayClass, Status::Class(conditions), &json!({})).unwrap();
    assert_eq!(status["conditions"][0]["message"], "€".repeat(32_768 / 3));
}
