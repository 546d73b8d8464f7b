//! A label selector as kubectl takes it, such as `team=shop,tier notin (test,dev),!frozen`.

use std::collections::BTreeMap;
use std::str::FromStr;

/// The empty selector matches everything.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LabelSelector(Vec<Requirement>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Requirement {
    key: String,
    /// `None` stands for any value.
    values: Option<Vec<String>>,
    is_negated: bool,
}

impl LabelSelector {
    /// A selector as objects write it: each requirement is a key, an operator and its values.
    /// Returns `None` if an operator is not known.
    pub(crate) fn from_requirements<'a>(
        all: impl Iterator<Item = (&'a str, &'a str, Vec<String>)>,
    ) -> Option<Self> {
        let requirements = all.map(|(key, operator, values)| {
            let (values, is_negated) = match operator {
                "In" => (Some(values), false),
                "NotIn" => (Some(values), true),
                "Exists" => (None, false),
                "DoesNotExist" => (None, true),
                _ => return None,
            };
            Some(Requirement { key: key.to_owned(), values, is_negated })
        });
        requirements.collect::<Option<_>>().map(Self)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn matches(&self, labels: Option<&BTreeMap<String, String>>) -> bool {
        self.0.iter().all(|Requirement { key, values, is_negated }| {
            let is_listed = |value| values.as_ref().is_none_or(|values| values.contains(value));
            labels.and_then(|labels| labels.get(key)).is_some_and(is_listed) != *is_negated
        })
    }
}

impl FromStr for LabelSelector {
    type Err = String;

    fn from_str(raw: &str) -> Result<Self, String> {
        if raw.trim().is_empty() {
            return Ok(Self::default());
        }
        let mut is_in_set = false;
        let parts = raw.split(|character| {
            is_in_set = character == '(' || (is_in_set && character != ')');
            character == ',' && !is_in_set
        });
        let requirements = parts.map(str::trim).map(|part| {
            Requirement::parse(part).ok_or_else(|| {
                format!(
                    "{part:?} is no requirement on a label; write KEY, !KEY, KEY=VALUE, KEY!=VALUE, \
                     KEY in (A,B) or KEY notin (A,B)"
                )
            })
        });
        requirements.collect::<Result<_, _>>().map(Self)
    }
}

impl Requirement {
    fn parse(text: &str) -> Option<Self> {
        let (key, values, is_negated) = if let Some((start, set)) = text.split_once('(') {
            let (key, operator) = start.trim_end().rsplit_once(char::is_whitespace)?;
            let is_negated = ["in", "notin"].contains(&operator).then_some(operator == "notin")?;
            (key, Some(Vec::from_iter(set.strip_suffix(')')?.split(','))), is_negated)
        } else if let Some((key, value)) = text.split_once("!=") {
            (key, Some(vec![value]), true)
        } else if let Some((key, value)) = text.split_once("==").or(text.split_once('=')) {
            (key, Some(vec![value]), false)
        } else {
            (text.strip_prefix('!').unwrap_or(text), None, text.starts_with('!'))
        };
        let is_word = |word: &str| {
            word.trim().bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
        };
        let key = key.trim();
        let is_valid = key.splitn(2, '/').all(|part| !part.is_empty() && is_word(part))
            && values.iter().flatten().all(|value| is_word(value));
        let values = values.map(|all| all.iter().map(|value| value.trim().to_owned()).collect());
        is_valid.then(|| Self { key: key.to_owned(), values, is_negated })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_requirement_must_hold_and_a_negated_one_holds_without_its_label() {
        let labels = [("team", "shop"), ("example.com/tier", "")];
        let labels = BTreeMap::from(labels.map(|(key, value)| (key.to_owned(), value.to_owned())));
        for (selector, expected) in [
            ("", true),
            ("team = shop, example.com/tier=", true),
            ("team==blog", false),
            ("team!=blog,zone!=a,zone notin (a),!zone", true),
            ("team in (blog, shop),example.com/tier", true),
            ("team notin(blog,shop)", false),
            ("team,zone", false),
            ("!team", false),
        ] {
            let parsed: LabelSelector = selector.parse().unwrap();
            assert_eq!(parsed.matches(Some(&labels)), expected, "{selector}");
        }
    }

    #[test]
    fn text_that_is_no_selector_is_refused() {
        for text in ["a,", "=b", "a b", "a: b", "a in (b", "a on (b)", "!a=b", "a=b=c", "a/b/c"] {
            assert!(text.parse::<LabelSelector>().is_err(), "{text}");
        }
    }
}
