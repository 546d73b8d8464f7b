//! Which endpoints a replica on node `n1` in zone `a` prefers.

use serde_json::{Value, json};

use super::{Harness, config_map, ingress, key, parse, rule, service};
use crate::{Change, Location, Slice};

/// Endpoints are written `ZONES/NODES/STATE`, and numbered from 1.
fn site(endpoints: &str, annotations: Value) -> Harness {
    let endpoint = |(at, text): (usize, &str)| {
        let mut parts = text.split('/');
        let mut names = || {
            let names = parts.next().unwrap_or_default().split(',').filter(|it| !it.is_empty());
            Vec::from_iter(names.map(|name| json!({"name": name})))
        };
        let hints = json!({"forZones": names(), "forNodes": names()});
        let state = parts.next();
        let conditions =
            json!({"ready": state.is_none(), "terminating": state == Some("terminating")});
        json!({"addresses": [format!("10.0.0.{}", at + 1)], "hints": hints, "conditions": conditions})
    };
    let slice = json!({
        "metadata": {"labels": {Slice::SERVICE_LABEL: "web"}},
        "addressType": "IPv4", "ports": [{"port": 8080}],
        "endpoints": Vec::from_iter(endpoints.split(' ').enumerate().map(endpoint)),
    });
    let spec = json!({"rules": [rule("a.test/", "web")], "annotations": annotations});
    let mut harness = Harness::new([
        ingress("shop/site", 0, spec),
        service("shop/web", json!({"ports": [{"port": 80}]})),
        Change::Slice(key("shop/web"), Slice::new(&key("shop/web"), &parse(slice))),
    ]);
    harness.apply([Change::Location(Location { node: Some("n1".into()), zone: Some("a".into()) })]);
    harness
}

/// The numbers of the preferred endpoints, and then of the remote ones.
fn tiers(harness: &Harness) -> String {
    let backend = harness.model().backends.values().next().unwrap();
    let numbers = |is_remote| {
        let servers = backend.servers().iter().filter(|it| backend.is_remote(it) == is_remote);
        String::from_iter(servers.map(|it| it.ip().to_string().replace("10.0.0.", "")))
    };
    format!("{}|{}", numbers(false), numbers(true))
}

#[test]
fn hints_are_followed_and_ignored_where_kube_proxy_does_so() {
    for (endpoints, wanted, why) in [
        ("a b a", "13|2", "our zone"),
        ("b,a b", "1|2", "one of several zones"),
        ("a a", "12|", "all are ours"),
        ("b c", "12|", "none is ours"),
        ("a b /", "123|", "one has no hint"),
        ("a b //unready", "1|2", "only ready endpoints need a hint"),
        ("a//unready b c", "23|", "ours is not ready"),
        ("a//terminating b", "2|", "a ready pod goes before a near one"),
        ("a//terminating b//terminating", "12|", "all are terminating"),
        ("a/n1 a/n2 b/n3", "1|23", "our node"),
        ("a/n2 a/n3 b/n4", "12|3", "no pod on our node"),
        ("a/n1 a b/n3", "12|3", "one has no hint for a node"),
    ] {
        assert_eq!(tiers(&site(endpoints, json!({}))), wanted, "{why}");
    }
}

#[test]
fn a_hashed_route_ignores_hints_so_that_all_replicas_choose_alike() {
    let annotations = json!({"nginx.ingress.kubernetes.io/upstream-hash-by": "$request_uri"});
    assert_eq!(tiers(&site("a b", annotations)), "12|");
}

#[test]
fn a_namespace_over_its_limit_keeps_its_near_endpoints() {
    let mut harness = site("b b b a b b a b", json!({}));
    harness.apply([config_map("ops/settings", json!({"max-servers-per-namespace": "3"}))]);
    let tiers = tiers(&harness);
    assert!(tiers.starts_with("47|") && tiers.len() == 4, "{tiers}");
}
