use hawser_model::{CertificateId, Target};

use super::*;

#[test]
fn within_one_second_the_last_name_wins_as_under_ingress_nginx() {
    let claim = |name, second| ingress(name, second, json!({"rules": [rule("a.test/", "web")]}));
    let harness = Harness::new([claim("a/x", 1), claim("a-b/x", 1), claim("z/x", 2)]);
    assert_eq!(harness.route("a.test", "/").origin, origin("a/x"));
}

#[test]
fn a_guest_can_neither_replace_the_owners_certificate_nor_force_https_on_it() {
    let tls = json!([{"hosts": ["a.test"], "secretName": "tls"}]);
    let mut harness = Harness::new([
        Change::Secret(key("owner/tls"), tls_secret(&["a.test"])),
        Change::Secret(key("guest/tls"), tls_secret(&["a.test"])),
        ingress("owner/site", 1, json!({"rules": [rule("a.test/", "web")]})),
        ingress("guest/site", 2, json!({"rules": [rule("a.test/guest", "web")], "tls": tls})),
    ]);
    assert_eq!(["/", "/guest"].map(|path| harness.route("a.test", path).https_only), [false, true]);
    harness.apply([ingress(
        "owner/late",
        3,
        json!({"rules": [rule("a.test/late", "web")], "tls": tls}),
    )]);
    assert!(harness.route("a.test", "/").https_only);
    let certificates = Vec::from_iter(harness.model().certificates.keys().cloned());
    assert_eq!(certificates, [CertificateId::Default, CertificateId::Named(key("owner/tls"))]);
}

#[test]
fn an_unlisted_host_gets_the_first_certificate_that_covers_it() {
    let harness = Harness::new([
        Change::Secret(key("a/one"), tls_secret(&["other.test"])),
        Change::Secret(key("a/two"), tls_secret(&["*.a.test"])),
        ingress(
            "a/x",
            1,
            json!({"rules": [{"host": "x.a.test"}], "tls": [{"secretName": "one"}, {"secretName": "two"}]}),
        ),
    ]);
    let host = &harness.model().hosts[&host_id("x.a.test")];
    assert_eq!(host.certificate, Some(CertificateId::Named(key("a/two"))));
    assert_eq!(harness.problems(), [""; 0]);
}

#[test]
fn only_the_oldest_ingress_of_a_host_sets_its_default_backend() {
    let harness = Harness::new([
        ingress("a/old", 1, json!({"rules": [{"host": "a.test"}]})),
        ingress(
            "b/new",
            2,
            json!({"rules": [{"host": "a.test"}], "defaultBackend": backend("web")}),
        ),
    ]);
    assert_eq!(harness.route("a.test", "/").target, Target::NotFound);
    assert!(
        harness.problems()[0]
            .starts_with("Ingress b/new: spec.defaultBackend: it is not used for host a.test")
    );
}

#[test]
fn paths_past_the_limit_are_refused_and_the_rest_are_served() {
    let rules: Vec<_> = (0..5001).map(|n| rule(&format!("a.test/{n}"), "web")).collect();
    let harness = Harness::new([
        service("a/web", json!({"ports": [{"port": 80}]})),
        ingress("a/x", 1, json!({"rules": rules})),
    ]);
    assert_eq!(harness.model().hosts[&host_id("a.test")].backends().count(), 5000);
    assert!(harness.problems()[0].contains("spec.rules[5000]: an Ingress may hold 5000 paths"));
}

#[test]
fn an_external_name_may_not_lead_to_the_proxy_or_the_nodes_metadata() {
    for (address, servers) in [
        ("192.0.2.1", 1),
        ("2001:db8::1", 1),
        ("127.8.8.8", 0),
        ("::1", 0),
        ("::", 0),
        ("0.0.0.0", 0),
        ("169.254.169.254", 0),
        ("::ffff:169.254.169.254", 0),
        ("fe80::1", 0),
        ("fd00:ec2::254", 0),
    ] {
        let harness = Harness::new([
            Change::Address("nas.test".into(), Ok(vec![address.parse().unwrap()])),
            service("a/nas", json!({"type": "ExternalName", "externalName": "nas.test"})),
            ingress("a/x", 1, json!({"rules": [rule("a.test/", "nas")]})),
        ]);
        assert_eq!(
            harness.model().backends.values().next().unwrap().servers().len(),
            servers,
            "{address}"
        );
        assert_eq!(harness.problems().len(), 1 - servers, "{address}");
    }
}

#[test]
fn slices_of_names_are_skipped_and_reported() {
    let harness = Harness::new([
        service("a/web", json!({"ports": [{"port": 80}]})),
        slice("a/web-1", "web", "FQDN", &["localhost"]),
        ingress("a/x", 1, json!({"rules": [rule("a.test/", "web")]})),
    ]);
    assert!(harness.problems()[0].contains("type FQDN"));
}

fn target_of(harness: &Harness, path: &str) -> (Target, bool) {
    let host = &harness.model().hosts[&host_id("a.test")];
    let route = host.candidates(path.as_bytes()).unwrap()[0].route;
    (route.target.clone(), route.policy.is_some())
}

fn guarded_pattern(path: &str) -> Value {
    let annotations =
        json!({"hawser.dev/use-regex": "true", "hawser.dev/whitelist-source-range": "10.0.0.0/8"});
    json!({"rules": [rule(&format!("a.test{path}"), "web")], "annotations": annotations})
}

#[test]
fn what_a_refused_pattern_might_have_protected_is_closed() {
    let open = json!({"rules": [rule("a.test/", "web"), rule("a.test/api", "web")]});
    let harness = Harness::new([
        ingress("a/open", 1, open),
        ingress("a/admin", 2, guarded_pattern(r"/(api|app)/admin\h*")),
    ]);
    assert_eq!(target_of(&harness, "/api/admin").0, Target::Closed);
}

#[test]
fn a_guests_long_paths_cost_the_owner_none_of_its_patterns() {
    let long = Vec::from_iter(
        (0..6).map(|n| rule(&format!("a.test/api/v1/{n}{}", "a".repeat(3900)), "web")),
    );
    let harness = Harness::new([
        ingress("a/open", 1, json!({"rules": [rule("a.test/api/v1", "web")]})),
        ingress("a/admin", 1, guarded_pattern("/api/v[0-9]+/admin")),
        ingress("guest/long", 2, json!({"rules": long})),
    ]);
    assert!(matches!(target_of(&harness, "/api/v1/admin"), (Target::Backend(_), true)));
}

#[test]
fn aliases_that_would_copy_too_many_paths_are_refused() {
    let rules = Vec::from_iter((0..1000).map(|n| rule(&format!("a.test/{n}"), "web")));
    let aliases = String::from_iter((0..11).map(|n| format!("n{n}.test,")));
    let harness = Harness::new([ingress(
        "a/x",
        1,
        json!({"rules": rules, "annotations": {"hawser.dev/server-alias": aliases}}),
    )]);
    assert_eq!(harness.model().hosts.len(), 2);
    assert!(harness.problems()[0].contains("over the limit of 10000"));
}

#[test]
fn a_guest_cannot_displace_the_certificate_of_a_wildcard_above_the_host() {
    let tls = |host| json!([{"hosts": [host], "secretName": "tls"}]);
    let harness = Harness::new([
        Change::Secret(key("a/tls"), tls_secret(&["*.a.test"])),
        ingress("a/all", 1, json!({"rules": [rule("*.a.test/", "web")], "tls": tls("*.a.test")})),
        ingress("a/x", 1, json!({"rules": [rule("x.a.test/", "web")]})),
        ingress("b/x", 2, json!({"rules": [rule("x.a.test/b", "web")], "tls": tls("x.a.test")})),
    ]);
    assert_eq!(harness.model().hosts[&host_id("x.a.test")].certificate, None);
}

#[test]
fn only_the_owner_can_put_an_exact_path_above_its_prefix() {
    let mut exact = rule("a.test/login", "web");
    exact["http"]["paths"][0]["pathType"] = "Exact".into();
    for (second, winner) in [("a/exact", "a/exact"), ("guest/exact", "a/prefix")] {
        let harness = Harness::new([
            ingress("a/prefix", 1, json!({"rules": [rule("a.test/login", "web")]})),
            ingress(second, 2, json!({"rules": [exact]})),
        ]);
        let host = &harness.model().hosts[&host_id("a.test")];
        assert_eq!(host.candidates(b"/login").unwrap()[0].route.origin, origin(winner));
    }
}

#[test]
fn of_too_many_patterns_only_the_newest_are_closed() {
    let path = |n: u8| format!("/{n:02}/(a|b)+{}", "x".repeat(1000));
    let harness =
        Harness::new((0..40).map(|n| ingress(&format!("a/i{n}"), n, guarded_pattern(&path(n)))));
    let is_closed =
        |n: &u8| target_of(&harness, &format!("/{n:02}/a{}", "x".repeat(1000))).0 == Target::Closed;
    assert_eq!(Vec::from_iter((0..40).filter(is_closed)), Vec::from_iter(12..40));
}
