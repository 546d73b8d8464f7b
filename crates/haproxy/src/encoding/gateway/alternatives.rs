//! Choices and splits, whose entries each hold a whole route.

use std::ops::Range;

use hawser_model::{Choice, Condition, Expected, Shared, Split};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::{CHOICES_MAP, PREFIXES_MAP};
use crate::encoding::entry::Entry;
use crate::encoding::routes;

/// The list that `templates/gateway.lua` reads. A choice with patterns has none, as the agent makes it.
pub fn choice_entries(choice: &Shared<Choice>) -> Vec<Entry> {
    let entries = choice.options.iter().enumerate().map(|(position, (conditions, route))| {
        let conditions = conditions.iter().map(condition).collect::<Option<Vec<_>>>()?.join("&");
        let value = format!("{conditions};{}", routes::value(&choice.host, route, None, None));
        Some(Entry::new(CHOICES_MAP, format!("{}.{position}", choice.digest()), value))
    });
    entries.collect::<Option<_>>().unwrap_or_default()
}

fn condition(condition: &Condition) -> Option<String> {
    let (kind, name, value): (_, &str, &str) = match condition {
        Condition::Method(method) => ("method", "", method),
        Condition::Tls(tls) => ("tls", "", if *tls { "true" } else { "false" }),
        Condition::Header(name, Expected::Exactly(value)) => ("header", name, value),
        Condition::Query(name, Expected::Exactly(value)) => ("query", name, value),
        Condition::Header(..) | Condition::Query(..) | Condition::Path(_) => return None,
    };
    let [name, value] = [name, value].map(|text| utf8_percent_encode(text, NON_ALPHANUMERIC));
    Some(format!("{kind}={name}={value}"))
}

/// The rules draw a number from one million up to two, so that all numbers have seven digits.
pub fn split_entries(split: &Shared<Split>) -> Vec<Entry> {
    let (mut entries, mut start) = (Vec::new(), Split::WHOLE);
    for (share, route) in &split.shares {
        let value = routes::value(&split.host, route, None, None);
        let key = |digits| format!("{}{digits}", split.digest());
        let keys = leading_digits(start..start + share).into_iter().map(key);
        entries.extend(keys.map(|key| Entry::new(PREFIXES_MAP, key, &value)));
        start += share;
    }
    entries
}

/// The fewest runs of digits that start all the numbers of the range, and no other of their length.
fn leading_digits(mut numbers: Range<u32>) -> Vec<u32> {
    let mut runs = Vec::new();
    while !numbers.is_empty() {
        let fits = |block: &u32| {
            numbers.start.is_multiple_of(*block) && *block <= numbers.end - numbers.start
        };
        let block = (0..=6).map(|power| 10_u32.pow(power)).rfind(fits).unwrap_or(1);
        runs.push(numbers.start / block);
        numbers.start += block;
    }
    runs
}

#[test]
fn a_share_has_the_digits_that_its_numbers_start_with() {
    assert_eq!(leading_digits(1_000_000..1_300_000), [10, 11, 12]);
    assert_eq!(leading_digits(1_299_998..1_420_000), [1_299_998, 1_299_999, 13, 140, 141]);
    assert_eq!(leading_digits(1_000_000..2_000_000), [1]);
}
