//! Checks values against the chart's schema, as Helm does, and finds those that the chart ignores.
//!
//! This knows only the keywords that the schema uses. A test fails if the schema gains another.

use anyhow::Result;
use hawser_model::{Case, Pattern};
use serde_json::{Map, Value};

use super::chart::asks_for_something;

const SCHEMA: &str = include_str!("../../../../values.schema.json");

pub enum Remark {
    /// Helm refuses the value. The text says what to write.
    Invalid(String),
    /// ingress-nginx's chart has this value, and ours accepts and ignores it.
    WithoutEffect,
    /// Neither chart has it.
    Unknown,
}

/// Returns each remark with the path of its value.
pub fn check(values: &Map<String, Value>) -> Result<Vec<(String, Remark)>> {
    let root = serde_json::from_str(SCHEMA)?;
    let mut walk = Walk { root: &root, remarks: Vec::new() };
    walk.section(&root, "", values);
    Ok(walk.remarks)
}

struct Walk<'a> {
    root: &'a Value,
    remarks: Vec<(String, Remark)>,
}

impl Walk<'_> {
    fn section(&mut self, schema: &Value, prefix: &str, values: &Map<String, Value>) {
        let properties = schema.get("properties");
        let others = schema.get("additionalProperties");
        let theirs = schema.get("patternProperties").and_then(Value::as_object);
        for (name, value) in values {
            let path = format!("{prefix}{}", name.escape_debug());
            let key = Value::from(name.as_str());
            let own = properties.and_then(|all| all.get(name));
            if let Some(names) = schema.get("propertyNames").filter(|it| !is_valid(it, &key)) {
                let message = format!("the chart refuses this key; write {}", wanted(names));
                self.remarks.push((path, Remark::Invalid(message)));
            } else if value.is_null() && own.is_some() {
                if list(schema, "required").contains(&key) {
                    let message =
                        "an empty key removes the chart's default, which it needs; remove the key";
                    self.remarks.push((path, Remark::Invalid(message.to_owned())));
                }
            } else if let Some(inner) = own.or(others) {
                self.value(inner, path, value);
            } else if theirs.into_iter().flatten().any(|(pattern, _)| matches(pattern, name)) {
                self.remarks
                    .extend(asks_for_something(value).then_some((path, Remark::WithoutEffect)));
            } else if properties.is_some() {
                self.remarks.push((path, Remark::Unknown));
            }
        }
    }

    fn value(&mut self, schema: &Value, path: String, value: &Value) {
        let target =
            schema.get("$ref").and_then(|it| self.root.pointer(it.as_str()?.strip_prefix('#')?));
        let schema = target.unwrap_or(schema);
        if !is_valid(schema, value) {
            let message =
                format!("the chart refuses {:.60}; write {}", value.to_string(), wanted(schema));
            self.remarks.push((path, Remark::Invalid(message)));
        } else if let Some(values) = value.as_object() {
            self.section(schema, &format!("{path}."), values);
        }
    }
}

fn list<'a>(schema: &'a Value, keyword: &str) -> &'a [Value] {
    match schema.get(keyword) {
        Some(Value::Array(items)) => items,
        one => one.map(std::slice::from_ref).unwrap_or_default(),
    }
}

fn matches(pattern: &str, text: &str) -> bool {
    Pattern::search(pattern, Case::Sensitive)
        .is_ok_and(|pattern| matches!(pattern.captures(text.as_bytes()), Ok(Some(_))))
}

fn is_valid(schema: &Value, value: &Value) -> bool {
    let limit = |keyword| schema.get(keyword).and_then(Value::as_f64);
    let fits = |keyword, size: usize| limit(keyword).is_none_or(|most| size as f64 <= most);
    let (types, is_within_limits): (&[&str], _) = match value {
        Value::Null => (&["null"], true),
        Value::Bool(_) => (&["boolean"], true),
        Value::Array(items) => (&["array"], fits("maxItems", items.len())),
        Value::Object(map) => (&["object"], fits("maxProperties", map.len())),
        Value::String(text) => {
            let pattern = schema.get("pattern").and_then(Value::as_str);
            let has_form = pattern.is_none_or(|pattern| matches(pattern, text));
            (&["string"], has_form && fits("maxLength", text.chars().count()))
        }
        Value::Number(number) => {
            let number = number.as_f64().unwrap_or_default();
            let is_in_range = limit("minimum").is_none_or(|least| number >= least)
                && limit("maximum").is_none_or(|most| number <= most);
            (if number.fract() == 0.0 { &["integer", "number"] } else { &["number"] }, is_in_range)
        }
    };
    let (allowed, choices) = (list(schema, "type"), list(schema, "enum"));
    is_within_limits
        && (allowed.is_empty() || allowed.iter().any(|name| types.iter().any(|own| name == own)))
        && (choices.is_empty() || choices.contains(value))
}

/// What a schema asks for, in words.
fn wanted(schema: &Value) -> String {
    let choices = list(schema, "enum").iter().filter_map(Value::as_str).filter(|it| !it.is_empty());
    match schema.get("description").and_then(Value::as_str) {
        Some(description) => description.to_owned(),
        None if schema.get("enum").is_some() => Vec::from_iter(choices).join(" or "),
        None => "a map".to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_known(schema: &Value) {
        const PLAIN: &str = "$schema $ref description type enum required pattern minimum maximum maxLength maxItems maxProperties";
        for (keyword, value) in schema.as_object().into_iter().flatten() {
            match keyword.as_str() {
                "properties" | "patternProperties" | "definitions" => {
                    value.as_object().unwrap().values().for_each(assert_known);
                }
                "additionalProperties" | "propertyNames" => {
                    assert_ne!(value, false);
                    assert_known(value);
                }
                _ => assert!(PLAIN.split(' ').any(|known| known == keyword), "{keyword}"),
            }
        }
    }

    #[test]
    fn the_schema_uses_only_keywords_that_are_checked() {
        assert_known(&serde_json::from_str(SCHEMA).unwrap());
    }
}
