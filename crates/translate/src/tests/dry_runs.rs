use super::*;

fn object(change: Change) -> Arc<Ingress> {
    change.ingress().unwrap().clone()
}

/// `secret` is what reading any Secret finds.
fn refusals(harness: &Harness, edit: Change, secret: Option<Secret>) -> Vec<String> {
    let edited = object(edit);
    let before = harness.translator.ingress(edited.key()).cloned();
    let review =
        harness.translator.dry_run(edited, before).unwrap().review(|lookup| match lookup {
            Lookup::Secret(key) => Some(Change::Secret(key.clone(), secret.clone()?.into())),
            _ => None,
        });
    review.refusals.iter().map(ToString::to_string).collect()
}

fn rules(places: &[&str], annotations: Value) -> Value {
    let rules = Vec::from_iter(places.iter().map(|place| rule(place, "web")));
    json!({"rules": rules, "annotations": annotations})
}

#[test]
fn an_old_ingress_may_not_join_a_younger_host_of_another_namespace() {
    let harness = Harness::new([
        ingress("b/old", 1, rules(&["b.test/"], json!({}))),
        ingress("a/site", 2, rules(&["a.test/"], json!({}))),
    ]);
    for (name, second, count) in [("b/old", 1, 1), ("a/old", 1, 0), ("b/new", 3, 0)] {
        let found =
            refusals(&harness, ingress(name, second, rules(&["a.test/x"], json!({}))), None);
        assert_eq!(found.len(), count, "{name}: {found:?}");
    }
}

#[test]
fn a_closed_ingress_may_grow_but_not_over_a_path_that_is_served() {
    let closed =
        |places| ingress("a/closed", 2, rules(places, json!({"hawser.dev/auth-url": "x"})));
    let harness =
        Harness::new([ingress("a/site", 1, rules(&["a.test/"], json!({}))), closed(&["b.test/"])]);
    assert_eq!(refusals(&harness, closed(&["b.test/", "b.test/x", "c.test/"]), None), [""; 0]);
    assert!(refusals(&harness, closed(&["b.test/", "a.test/x"]), None)[0].contains("auth-url"));
}

#[test]
fn a_secret_may_be_absent_but_not_unusable() {
    let auth = json!({"hawser.dev/auth-type": "basic", "hawser.dev/auth-secret": "users"});
    let (harness, edit) = (Harness::new([]), ingress("a/x", 1, rules(&["a.test/"], auth)));
    assert_eq!(refusals(&harness, edit.clone(), None), [""; 0]);
    let empty = Secret::from(&core::Secret::default());
    assert!(refusals(&harness, edit, Some(empty))[0].contains("auth-secret"));
}
