//! Rust and the templates use the same names.

use std::collections::BTreeSet;

use hawser_model::tracing::TraceMode;

use super::{render, with_tracing};
use crate::ProxyError;
use crate::encoding::contract::{EffectVariable, Param, RouteField};
use crate::render::Template;
use crate::spoe::{Argument, Question};

fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// The word after each occurrence of `marker`.
fn words_after<'a>(text: &'a str, marker: &str) -> BTreeSet<&'a str> {
    text.split(marker).skip(1).filter_map(|rest| rest.split(|c| !is_word(c)).next()).collect()
}

/// The word before each `=`.
fn assigned_names(text: &str) -> impl Iterator<Item = &str> {
    text.rsplit('=').skip(1).filter_map(|before| before.rsplit(|c| !is_word(c)).next())
}

fn without_comments(file: &str) -> String {
    let files = render(&with_tracing(TraceMode::Continue));
    Vec::from_iter(files[file].lines().filter(|line| !line.trim_start().starts_with('#')))
        .join("\n")
}

#[test]
fn the_rules_read_exactly_the_parameters_that_policies_write() {
    let rules = without_comments("haproxy.cfg");
    let written = BTreeSet::from_iter(Param::ALL.iter().map(|param| param.name()));
    assert_eq!(words_after(&rules, "param("), written);

    // Two rules name parameters without `param`: one tests for them, and one appends a default.
    let tested =
        rules.split("var(txn.policy) -m sub ").skip(1).filter_map(|rest| rest.split('}').next());
    let named =
        BTreeSet::from_iter(tested.flat_map(assigned_names).chain(words_after(&rules, "concat(&")));
    assert!(!named.is_empty() && named.is_subset(&written), "{named:?}");
}

#[test]
fn the_rules_read_exactly_the_variables_that_effects_set() {
    let rules = without_comments("haproxy.cfg");
    let read = Question::ALL
        .iter()
        .flat_map(|question| words_after(&rules, &format!("txn.fx.{}.", question.name())));
    let set = EffectVariable::ALL.iter().map(|variable| variable.name());
    assert_eq!(BTreeSet::from_iter(read), BTreeSet::from_iter(set));
    let questions = BTreeSet::from_iter(Question::ALL.iter().map(|question| question.name()));
    assert!(words_after(&rules, "txn.fx.").is_subset(&questions));
}

#[test]
fn haproxy_sends_exactly_the_questions_and_arguments_that_the_agent_reads() {
    let (config, rules) = (without_comments("agent.cfg"), without_comments("haproxy.cfg"));
    let questions = BTreeSet::from_iter(Question::ALL.iter().map(|question| question.name()));
    assert_eq!(words_after(&config, "spoe-message "), questions);
    assert_eq!(words_after(&rules, "send-spoe-group agent "), questions);
    let arguments = Argument::ALL.iter().map(|argument| argument.name());
    assert_eq!(BTreeSet::from_iter(assigned_names(&config)), BTreeSet::from_iter(arguments));
}

#[test]
fn every_error_that_a_rule_answers_with_has_a_reason_that_the_log_knows() {
    let rules = without_comments("haproxy.cfg");
    let answers =
        rules.split("\"str(").skip(1).filter_map(|rest| rest.split(')').next()?.split_once(' '));
    let errors = Vec::from_iter(answers.filter(|(status, _)| status.starts_with(['4', '5'])));
    assert!(errors.len() >= 8, "{errors:?}");
    for (_, reason) in errors {
        assert!(ProxyError::ALL.iter().any(|error| error.label() == reason), "{reason}");
    }
}

#[test]
fn no_template_picks_a_field_of_a_route_by_its_number() {
    for (name, text) in Template::BUILT_IN {
        assert!(!text.contains(",|)") && !text.contains(",|,"), "{name}");
    }
}
#[test]
fn the_route_that_a_template_writes_itself_has_the_fields_of_any_other() {
    let rules = without_comments("haproxy.cfg");
    let route = rules.split("set-var(txn.route) str(0").nth(1).and_then(|it| it.split(')').next());
    let fields = Vec::from_iter(route.unwrap().split('|'));
    assert_eq!(fields[RouteField::Backend.position() - 1], "hawser-health");
    assert_eq!(fields.len(), RouteField::Path.position());
}
