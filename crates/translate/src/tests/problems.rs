use super::*;
use crate::{Effect, Field};

#[test]
fn each_problem_says_in_its_type_where_it_lies_and_what_it_costs() {
    let annotation = |name: &str| Field::Annotation(format!("hawser.dev/{name}"));
    let lost =
        Effect::LostPath { host: "old.test".parse().unwrap(), path: PathMatch::everything() };
    for (place, service_name, annotations, field, effect) in [
        (
            "a.test/a//b",
            "web",
            json!({}),
            Field::spec("rules[0].http.paths[0].path"),
            Effect::NotServed,
        ),
        ("old.test/", "web", json!({}), Field::spec("rules[0].http.paths[0]"), lost),
        (
            "a.test/",
            "gone",
            json!({}),
            Field::spec("rules[0].http.paths[0].backend.service"),
            Effect::BrokenReference,
        ),
        (
            "a.test/",
            "web",
            json!({"hawser.dev/auth-url": "x"}),
            annotation("auth-url"),
            Effect::Closed,
        ),
        (
            "a.test/",
            "web",
            json!({"hawser.dev/limit-rate": "x"}),
            annotation("limit-rate"),
            Effect::Ignored,
        ),
    ] {
        let harness = Harness::new([
            service("a/web", json!({"ports": [{"port": 80}]})),
            ingress("a/old", 1, json!({"rules": [rule("old.test/", "web")]})),
            ingress(
                "a/new",
                2,
                json!({"rules": [rule(place, service_name)], "annotations": annotations}),
            ),
        ]);
        let problems = harness.translator.problems();
        let found =
            Vec::from_iter(problems.iter().map(|problem| (&problem.field, &problem.effect)));
        assert_eq!(found, [(&field, &effect)]);
    }
}

#[test]
fn a_key_without_effect_says_what_is_lost_and_whether_anyone_could_notice() {
    for (name, value, effect, words) in [
        ("use-geoip2", "off", Effect::Unnoticed, "default"),
        ("use-geoip2", "true", Effect::Ignored, "GeoIP"),
        ("proxy-stream-timeout", "600s", Effect::Unnoticed, "default"),
        ("max-worker-connections", "65536", Effect::Unnoticed, "only tunes nginx"),
        ("use-gzipp", "true", Effect::Unnoticed, "write use-gzip"),
    ] {
        let mut harness = Harness::new([]);
        harness.apply([config_map("ops/settings", json!({name: value}))]);
        let problems = Vec::from_iter(harness.translator.problems());
        let [problem] = &problems[..] else { panic!("{name}: {problems:?}") };
        assert_eq!(problem.effect, effect, "{name}");
        assert!(problem.message.contains(words), "{problem}");
    }
}
