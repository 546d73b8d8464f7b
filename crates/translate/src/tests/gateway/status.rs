use serde_json::{Value, json};

use super::{gateway_spec, listener, object, route_spec, site, to};
use crate::Kind;
use crate::gateway::{Condition, ConditionKind, ListenerStatus, ObjectId, Status};
use crate::tests::{Harness, config_map, key, service, tls_secret};

/// The conditions that are not as in a healthy object, each as `TYPE:REASON`.
fn unusual(conditions: &[Condition]) -> String {
    use ConditionKind::*;
    let is_unusual = |it: &&Condition| it.holds != matches!(it.kind, Accepted | Programmed | ResolvedRefs) || it.reason == "ListenersNotValid";
    let all = conditions.iter().filter(is_unusual).inspect(|it| assert!(!it.message.is_empty(), "{it:?}"));
    Vec::from_iter(all.map(|it| format!("{:?}:{}", it.kind, it.reason))).join(" ")
}

/// The object's own conditions and then each listener's, or else each parent's, with ` | ` between them.
fn status(harness: &Harness, kind: Kind, name: &str) -> String {
    let with_listeners = |own: &[Condition], listeners: &[ListenerStatus]| {
        Vec::from_iter([unusual(own)].into_iter().chain(listeners.iter().map(|it| unusual(&it.conditions))))
    };
    let parts = match &harness.translator.gateways().verdicts()[&ObjectId::new(kind, &key(name))].status {
        Status::Gateway(status) => with_listeners(&status.conditions, &status.listeners),
        Status::ListenerSet { conditions, listeners } => with_listeners(conditions, listeners),
        Status::Parents(parents) if parents.is_empty() => vec!["no entries".to_owned()],
        Status::Parents(parents) => parents.iter().map(|it| unusual(&it.conditions)).collect(),
        Status::Class(_) => unreachable!(),
    };
    parts.join(" | ").trim().to_owned()
}

fn with(mut spec: Value, pointer: &str, value: Value) -> Value {
    let (parent, field) = pointer.rsplit_once('/').unwrap();
    spec.pointer_mut(parent).unwrap()[field] = value;
    spec
}

#[test]
fn a_gateway_and_its_listeners_say_what_is_wrong_with_them() {
    const CONFLICT: &str = "Accepted:HostnameConflict Programmed:HostnameConflict Conflicted:HostnameConflict";
    let (http, https) = (|| gateway_spec(&["one HTTP 80"]), || gateway_spec(&["one HTTPS 443"]));
    for (spec, wanted) in [
        (http(), "|"),
        (gateway_spec(&["one HTTP 80", "two HTTP 81"]), "|  | Programmed:Pending"),
        (gateway_spec(&["one HTTP 80", "two SCTP 9"]), "Accepted:ListenersNotValid |  | Accepted:UnsupportedProtocol Programmed:Invalid"),
        (gateway_spec(&["one HTTP 80", "two HTTP 80"]), &format!("Accepted:ListenersNotValid Programmed:Invalid | {CONFLICT} | {CONFLICT}")),
        (gateway_spec(&["one HTTPS 443 *.test", "two HTTPS 443 a.test"]), "| OverlappingTLSConfig:OverlappingHostnames | OverlappingTLSConfig:OverlappingHostnames"),
        (with(http(), "/addresses", json!([{"value": "192.0.2.1"}])), "Programmed:AddressNotUsable | Programmed:Pending"),
        (with(http(), "/addresses", json!([{"type": "Hostname", "value": "a.test"}])), "Accepted:UnsupportedAddress Programmed:Invalid | Programmed:Invalid"),
        (with(http(), "/listeners/0/port", json!("eighty")), "Accepted:Invalid Programmed:Invalid"),
        (with(https(), "/listeners/0/tls/options", json!({"a/b": "c"})), "Accepted:ListenersNotValid Programmed:Invalid | Accepted:UnsupportedValue Programmed:Invalid"),
        (
            with(https(), "/listeners/0/tls/certificateRefs/0/namespace", json!("b")),
            "Accepted:ListenersNotValid Programmed:Invalid ResolvedRefs:ListenersNotResolved | Programmed:Invalid ResolvedRefs:RefNotPermitted",
        ),
    ] {
        assert_eq!(status(&site(spec.clone()), Kind::Gateway, "a/front"), wanted, "{spec}");
    }
}

#[test]
fn against_a_listener_set_the_gateway_wins_and_then_the_older_set() {
    const LOST: &str = "Accepted:ListenersNotValid Programmed:ListenersNotValid | Accepted:HostnameConflict Programmed:HostnameConflict Conflicted:HostnameConflict";
    let mut harness = site(gateway_spec(&["one HTTP 80 a.test"]));
    let sets = [("a/taken", "a.test", LOST), ("a/older", "b.test", "|"), ("a/newer", "b.test", LOST), ("b/foreign", "c.test", "Accepted:NotAllowed Programmed:NotAllowed")];
    harness.apply(sets.iter().zip(0..).map(|((name, host, _), age)| {
        let spec = json!({"parentRef": {"namespace": "a", "name": "front"}, "listeners": [listener(&format!("own HTTP 80 {host}"))]});
        object(Kind::ListenerSet, name, age, spec)
    }));
    for (name, _, wanted) in sets {
        assert_eq!(status(&harness, Kind::ListenerSet, name), wanted, "{name}");
    }
}

#[test]
fn a_route_says_for_each_of_our_parents_what_is_wrong_with_it() {
    const REFUSED: &str = "Accepted:UnsupportedValue";
    let filter = |kind: &str, field: &str, settings: Value| json!([{"type": kind, field: settings}]);
    for (pointer, value, wanted) in [
        ("/hostnames", json!(["a.test"]), ""),
        ("/hostnames", json!(["a.example"]), "Accepted:NoMatchingListenerHostname"),
        ("/parentRefs/0/name", json!("theirs"), "no entries"),
        ("/parentRefs/0/port", json!(81), "Accepted:NoMatchingParent"),
        ("/parentRefs", json!([{"name": "front"}, {"name": "theirs"}, {"name": "front", "sectionName": "tcp"}]), "| Accepted:NotAllowedByListeners"),
        ("/rules/0/backendRefs/0/name", json!("missing"), "ResolvedRefs:BackendNotFound"),
        ("/rules/0/backendRefs/0/port", json!(81), "ResolvedRefs:BackendNotFound"),
        ("/rules/0/backendRefs/0/name", json!("redis"), "ResolvedRefs:UnsupportedProtocol"),
        ("/rules/0/backendRefs/0/kind", json!("Bucket"), "ResolvedRefs:InvalidKind"),
        ("/rules/0/backendRefs/0/namespace", json!("b"), "ResolvedRefs:RefNotPermitted"),
        ("/rules/0/sessionPersistence", json!({}), REFUSED),
        ("/rules/0/retry", json!({"codes": [418]}), REFUSED),
        ("/rules/0/timeouts", json!({"request": "soon"}), REFUSED),
        ("/rules/0/matches", json!([{"path": {"type": "Glob"}}]), REFUSED),
        ("/rules/0/filters", filter("RequestHeaderModifier", "requestHeaderModifier", json!({"remove": ["content-length"]})), REFUSED),
        ("/rules/0/filters", filter("RequestMirror", "requestMirror", json!({"backendRef": to("missing")[0]})), "ResolvedRefs:BackendNotFound"),
        ("/rules/0/filters", filter("ExtensionRef", "extensionRef", json!({"kind": "ConfigMap", "name": "missing"})), "ResolvedRefs:InvalidExtensionRef"),
        ("/rules", json!([{"filters": [{"type": "New"}]}, {}]), "PartiallyInvalid:UnsupportedValue"),
        ("/rules", json!("none"), REFUSED),
    ] {
        let mut harness = site(gateway_spec(&["one HTTP 80 *.test", "tcp TCP 9"]));
        let spec = with(route_spec(&[], json!([{"backendRefs": to("s0")}])), pointer, value);
        let redis = service("a/redis", json!({"ports": [{"port": 80, "appProtocol": "redis"}]}));
        harness.apply([redis, object(Kind::HttpRoute, "a/site", 0, spec.clone())]);
        assert_eq!(status(&harness, Kind::HttpRoute, "a/site"), wanted, "{spec}");
    }
}

#[test]
fn revoking_a_grant_takes_its_backend_away_at_once() {
    let mut harness = site(gateway_spec(&["one HTTP 80"]));
    let rules = json!([{"backendRefs": [{"namespace": "a", "name": "s0", "port": 80}]}]);
    harness.apply([object(Kind::HttpRoute, "b/site", 0, route_spec(&[], rules))]);
    for (kind, name, backends) in [("HTTPRoute", "", 1), ("GRPCRoute", "", 0), ("HTTPRoute", "s0", 1), ("HTTPRoute", "s1", 0)] {
        let from = json!([{"group": Kind::GATEWAY_GROUP, "kind": kind, "namespace": "b"}]);
        let grant = json!({"from": from, "to": [{"group": "", "kind": "Service", "name": name}]});
        harness.apply([object(Kind::ReferenceGrant, "a/grant", 0, grant)]);
        assert_eq!(harness.model().backends.len(), backends, "{kind} {name}");
    }
}

#[test]
fn a_service_whose_tls_policy_is_broken_gets_no_traffic_in_clear() {
    let mut harness = site(gateway_spec(&["one HTTP 80"]));
    let validation = json!({"hostname": "pod.test", "caCertificateRefs": [{"kind": "ConfigMap", "name": "ca"}]});
    let policy = json!({"targetRefs": [{"kind": "Service", "name": "s0"}], "validation": validation});
    harness.apply([0, 1].map(|age| object(Kind::BackendTlsPolicy, &format!("a/p{age}"), age, policy.clone())));
    assert_eq!(status(&harness, Kind::BackendTlsPolicy, "a/p0"), "no entries");

    harness.apply([object(Kind::HttpRoute, "a/site", 0, route_spec(&[], json!([{"backendRefs": to("s0")}])))]);
    assert_eq!(status(&harness, Kind::BackendTlsPolicy, "a/p0"), "Accepted:NoValidCACertificate ResolvedRefs:InvalidCACertificateRef");
    assert!(harness.model().backends.is_empty());

    harness.apply([config_map("a/ca", json!({"ca.crt": tls_secret(&["ca"]).certificate.unwrap().chain_pem()}))]);
    assert_eq!([0, 1].map(|age| status(&harness, Kind::BackendTlsPolicy, &format!("a/p{age}"))), ["", "Accepted:Conflicted"]);
    assert!(harness.model().backends.keys().next().unwrap().mode().tls.as_ref().unwrap().ca.is_some());
}
