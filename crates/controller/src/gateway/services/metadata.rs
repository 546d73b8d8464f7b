//! Which of a Gateway's labels and annotations reach its Service.
//!
//! The Service lives in the operator's namespace, where both act with the operator's authority.
//! Annotations configure the cloud's load balancer and DNS. Labels choose address pools, turn
//! kube-proxy off, and make monitoring or GitOps tools adopt the Service. So each must be allowed.

use std::collections::BTreeMap;

pub type Pairs = BTreeMap<String, String>;

/// Tenants never set these, since we find our Services by them.
const RESERVED_PREFIX: &str = "hawser.dev/";

pub fn is_reserved(key: &str) -> bool {
    key.starts_with(RESERVED_PREFIX)
}

/// Adds to `ours` what is allowed and does not contradict it, and returns the other keys.
pub fn admit<'a>(ours: &mut Pairs, asked: &'a Pairs, allowed: &[String]) -> Vec<&'a str> {
    let mut refused = Vec::new();
    for (key, value) in asked {
        let is_allowed = !is_reserved(key) && allowed.iter().any(|rule| matches(rule.trim(), key));
        if is_allowed {
            ours.entry(key.clone()).or_insert_with(|| value.clone());
        }
        if ours.get(key) != Some(value) {
            refused.push(key.as_str());
        }
    }
    refused
}

fn matches(rule: &str, key: &str) -> bool {
    match rule.strip_suffix('*') {
        Some(prefix) => key.starts_with(prefix),
        None => key == rule || (rule.ends_with('/') && key.starts_with(rule)),
    }
}

#[test]
fn a_key_passes_by_name_or_prefix_and_never_replaces_the_operators() {
    let allowed = ["exact", "lb.test/", "dns.test/zone-*", "hawser.dev/*", ""].map(String::from);
    for (key, passes) in [
        ("exact", true),
        ("exactly", false),
        ("lb.test/size", true),
        ("lb.test.evil/size", false),
        ("lb.test/internal", false),
        ("dns.test/zone-a", true),
        ("dns.test/name", false),
        ("hawser.dev/gateway", false),
    ] {
        let mut ours = Pairs::from([("lb.test/internal".to_owned(), "true".to_owned())]);
        let asked = Pairs::from([(key.to_owned(), "asked".to_owned())]);
        assert_eq!(admit(&mut ours, &asked, &allowed).is_empty(), passes, "{key}");
        assert_eq!(ours.get(key).is_some_and(|value| value == "asked"), passes, "{key}");
    }
}
