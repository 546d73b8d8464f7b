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
