//! Values as the chart's templates see them: laid over its defaults, and with quotes understood.

use anyhow::Result;
use serde_json::{Map, Value};

const DEFAULTS: &str = include_str!("../../../../values.yaml");

pub struct ChartValues(Value);

impl ChartValues {
    pub fn new(given: &Map<String, Value>) -> Result<Self> {
        let mut values = serde_saphyr::from_str(DEFAULTS)?;
        lay_over(&mut values, given);
        Ok(Self(values))
    }

    /// Takes a path such as `controller.replicaCount`. What is not set is null.
    pub fn get(&self, path: &str) -> &Value {
        path.split('.').try_fold(&self.0, |value, name| value.get(name)).unwrap_or(&Value::Null)
    }

    pub fn text(&self, path: &str) -> String {
        text(self.get(path))
    }

    pub fn is_on(&self, path: &str) -> bool {
        ["true", "yes", "y", "on"].contains(&self.text(path).to_lowercase().as_str())
    }

    pub fn is_set(&self, path: &str) -> bool {
        match self.get(path) {
            Value::Object(map) => !map.is_empty(),
            Value::Array(items) => !items.is_empty(),
            other => !text(other).is_empty(),
        }
    }

    /// The entries of a map, each value as text.
    pub fn entries(&self, path: &str) -> impl Iterator<Item = (String, String)> {
        let entries = self.get(path).as_object().into_iter().flatten();
        entries.map(|(key, value)| (key.clone(), text(value)))
    }

    /// The value that `controller.extraArgs` gives a flag.
    pub fn extra_argument(&self, flag: &str) -> Option<String> {
        let mut all = self.entries("controller.extraArgs");
        all.find(|(name, _)| name.trim_start_matches("--") == flag).map(|(_, value)| value)
    }
}

fn lay_over(below: &mut Value, given: &Map<String, Value>) {
    let Some(below) = below.as_object_mut() else { return };
    for (name, value) in given {
        match (below.get_mut(name), value) {
            (Some(inner @ Value::Object(_)), Value::Object(given)) => lay_over(inner, given),
            _ => drop(below.insert(name.clone(), value.clone())),
        }
    }
}

pub fn text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

/// Whether a value switches anything on. A copy of the chart's whole values file holds much that
/// does not.
pub fn asks_for_something(value: &Value) -> bool {
    match value {
        Value::Object(map) => map
            .get("enabled")
            .map_or_else(|| map.values().any(asks_for_something), asks_for_something),
        Value::Array(items) => !items.is_empty(),
        other => !matches!(text(other).to_lowercase().as_str(), "" | "false" | "0"),
    }
}
