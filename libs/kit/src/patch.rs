//! A JSON Patch that borrows its values from the edited object, so that nothing is copied.
//!
//! With `json_patch::diff`, tpu-pod runs 17% more instructions for the same patch.
//! docs/performance.md has the method.

use serde::Serialize;
use serde_json::Value;

use crate::path::push_key;

#[derive(Debug, Serialize)]
pub struct PatchOperation<'a> {
    op: &'static str,
    path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<&'a Value>,
}

pub fn between<'a>(before: &Value, after: &'a Value) -> Vec<PatchOperation<'a>> {
    let mut diff = Diff { pointer: String::with_capacity(128), operations: Vec::new() };
    diff.compare(before, after);
    diff.operations
}

struct Diff<'a> {
    pointer: String,
    operations: Vec<PatchOperation<'a>>,
}

impl<'a> Diff<'a> {
    fn compare(&mut self, before: &Value, after: &'a Value) {
        match (before, after) {
            (Value::Object(before), Value::Object(after)) => {
                for (key, value) in after {
                    self.entry(key, before.get(key), Some(value));
                }
                for (key, value) in before.iter().filter(|(key, _)| !after.contains_key(*key)) {
                    self.entry(key, Some(value), None);
                }
            }
            (Value::Array(before), Value::Array(after)) => {
                let changed = |(index, value): &(usize, &Value)| before.get(*index) != Some(value);
                for (index, value) in after.iter().enumerate().filter(changed) {
                    self.entry(&index.to_string(), before.get(index), Some(value));
                }
                for index in (after.len()..before.len()).rev() {
                    self.entry(&index.to_string(), before.get(index), None);
                }
            }
            _ => self.record("replace", Some(after)),
        }
    }

    fn entry(&mut self, key: &str, before: Option<&Value>, after: Option<&'a Value>) {
        if before == after {
            return;
        }
        let parent = self.pointer.len();
        push_key(&mut self.pointer, key);
        match (before, after) {
            (Some(before), Some(after)) => self.compare(before, after),
            (None, _) => self.record("add", after),
            (_, None) => self.record("remove", None),
        }
        self.pointer.truncate(parent);
    }

    fn record(&mut self, op: &'static str, value: Option<&'a Value>) {
        self.operations.push(PatchOperation { op, path: self.pointer.clone(), value });
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_what_changed_is_named() {
        let before = json!({"a/b": 1, "gone": 1, "long": [1, 2, 3], "same": [1], "short": [1]});
        let after = json!({"a/b": null, "long": [1], "same": [1], "short": [1, 2]});
        let expected = json!([
            {"op": "replace", "path": "/a~1b", "value": null},
            {"op": "remove", "path": "/long/2"},
            {"op": "remove", "path": "/long/1"},
            {"op": "add", "path": "/short/1", "value": 2},
            {"op": "remove", "path": "/gone"},
        ]);
        assert_eq!(json!(between(&before, &after)), expected);
        assert!(between(&before, &before).is_empty());
    }
}
