//! Writes the JSON Patch between two objects, straight into the reply.
//!
//! With `json_patch::diff`, tpu-pod runs more instructions for the same patch.
//! docs/performance.md has the figure and the method.

use serde_json::Value;

use crate::output::Output;
use crate::path::push_key;

/// Writes a list, which is empty if the two are equal.
pub(crate) fn write(output: &mut Output, before: &Value, after: &Value) {
    output.push("[");
    Diff { pointer: String::with_capacity(128), output }.compare(before, after);
    output.close("]");
}

struct Diff<'a> {
    pointer: String,
    output: &'a mut Output,
}

impl Diff<'_> {
    fn compare(&mut self, before: &Value, after: &Value) {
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

    fn entry(&mut self, key: &str, before: Option<&Value>, after: Option<&Value>) {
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

    fn record(&mut self, op: &str, value: Option<&Value>) {
        self.output.push(r#"{"op":"#);
        self.output.string(op);
        self.output.push(r#","path":"#);
        self.output.string(&self.pointer);
        if let Some(value) = value {
            self.output.push(r#","value":"#);
            self.output.value(value);
        }
        self.output.push("},");
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn between(before: &Value, after: &Value) -> Value {
        let mut output = Output::new();
        write(&mut output, before, after);
        serde_json::from_slice(&output.into_bytes()).unwrap()
    }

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
        assert_eq!(between(&before, &after), expected);
        assert_eq!(between(&before, &before), json!([]));
    }
}
