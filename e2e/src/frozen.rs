//! Reads the files in `e2e/frozen`, which record what has been released, and compares with them.

use serde::de::DeserializeOwned;
use serde_json::Value;

/// In a frozen file, this stands for any value other than null.
pub const ANY: &str = "*";

pub fn path(name: &str) -> String {
    format!("{}/frozen/0.1.0/{name}", env!("CARGO_MANIFEST_DIR"))
}

pub fn text(name: &str) -> String {
    std::fs::read_to_string(path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
}

/// Reads YAML or JSON.
pub fn data<T: DeserializeOwned>(name: &str) -> T {
    serde_saphyr::from_str(&text(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
}

/// Fails unless `current` still holds all that `released` does. It may have more keys and items.
#[track_caller]
pub fn assert_kept(what: &str, released: &Value, current: &Value) {
    let lost = losses(what, released, current);
    assert!(lost.is_empty(), "what was released has changed:\n{}", lost.join("\n"));
}

/// Describes each part of `released` that `current` lacks. `place` names where the two are.
pub fn losses(place: &str, released: &Value, current: &Value) -> Vec<String> {
    match (released, current) {
        (Value::Object(released), Value::Object(current)) => released
            .iter()
            .flat_map(|(key, value)| match current.get(key) {
                Some(found) => losses(&format!("{place}.{key}"), value, found),
                None => vec![format!("{place}.{key} is gone")],
            })
            .collect(),
        (Value::Array(released), Value::Array(current)) => {
            released.iter().flat_map(|item| losses_of_item(place, item, current)).collect()
        }
        _ if released == current || (released == ANY && !current.is_null()) => Vec::new(),
        _ => vec![format!("{place} was {released}, and is {current}")],
    }
}

/// An item may have moved within its list, so it is compared with the one that is most like it.
fn losses_of_item(place: &str, released: &Value, current: &[Value]) -> Vec<String> {
    let place = format!("{place}[]");
    let nearest = current.iter().map(|item| losses(&place, released, item)).min_by_key(Vec::len);
    nearest.unwrap_or_else(|| vec![format!("{place} no longer holds {released}")])
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn adding_is_no_loss_but_removing_or_changing_is() {
        let released = json!({"list": [{"a": 1}], "text": "*", "none": null});
        for (current, lost) in [
            (json!({"list": [{"a": 2}, {"a": 1, "b": 1}], "text": "x", "none": null, "c": 1}), 0),
            (json!({"list": [{"a": 2}], "text": "x", "none": null}), 1),
            (json!({"list": [], "text": "x", "none": null}), 1),
            (json!({"list": [{"a": 1}], "text": null, "none": null}), 1),
            (json!({"list": [{"a": 1}], "text": "x"}), 1),
        ] {
            assert_eq!(losses("report", &released, &current).len(), lost, "{current}");
        }
    }
}
