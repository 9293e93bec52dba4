//! A JSON Schema of settings as a Markdown table.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::output::Files;
use crate::policy::PolicyRegistration;
use crate::section;

const START: &str = "<!-- settings -->";
const END: &str = "<!-- /settings -->";

/// The policy's README, with the table between its markers.
pub fn readme(root: &Path, policy: &PolicyRegistration) -> Result<Files> {
    let path = Path::new("policies").join(&policy.name).join("README.md");
    let text = fs::read_to_string(root.join(&path)).with_context(|| path.display().to_string())?;
    if !text.contains(START) && rows(&policy.schema, "").is_empty() {
        return Ok(Files::new());
    }
    Ok([section::replace(root, path, [START, END], &table(&policy.schema))?].into())
}

pub fn table(schema: &Value) -> String {
    match rows(schema, "").concat() {
        rows if rows.is_empty() => "This policy has no settings.\n".into(),
        rows => format!("| Setting | Type | Default | Meaning |\n|---|---|---|---|\n{rows}"),
    }
}

fn rows(schema: &Value, path: &str) -> Vec<String> {
    let mut rows = Vec::new();
    for form in forms(schema) {
        for (key, field) in form["properties"].as_object().into_iter().flatten() {
            let name = if path.is_empty() { key.clone() } else { format!("{path}.{key}") };
            let default = match &field["default"] {
                _ if list(&form["required"]).iter().any(|name| name == key) => "required".into(),
                Value::Null => String::new(),
                value => code(value),
            };
            let cells = [format!("`{name}`"), type_of(field), default, meaning(field)];
            let cells = cells.map(|cell| cell.replace('|', "\\|"));
            rows.push(format!("| {} |\n", cells.join(" | ")));
            rows.extend(self::rows(field, &name));
        }
        for (inner, step) in [(&form["items"], "[]"), (&form["additionalProperties"], ".*")] {
            if inner.is_object() {
                rows.extend(self::rows(inner, &format!("{path}{step}")));
            }
        }
    }
    rows
}

/// The alternatives that a schema allows, or the schema itself.
fn forms(schema: &Value) -> Vec<&Value> {
    match schema.get("oneOf").or(schema.get("anyOf")) {
        Some(choices) => list(choices).iter().flat_map(forms).collect(),
        None => vec![schema],
    }
}

fn type_of(schema: &Value) -> String {
    let names = forms(schema).into_iter().flat_map(|form| -> Vec<String> {
        if let Some(values) = form.get("const").or(form.get("enum")) {
            return list(values).iter().filter(|value| !value.is_null()).map(code).collect();
        }
        let types = list(&form["type"]).iter().filter_map(Value::as_str);
        let name = |name| match name {
            "array" => "list",
            "object" => "map",
            other => other,
        };
        types.filter(|name| *name != "null").map(name).map(String::from).collect()
    });
    names.collect::<Vec<_>>().join(", ")
}

fn meaning(schema: &Value) -> String {
    let choices = forms(schema).into_iter().filter_map(|form| {
        Some(format!("{}: {}", code(form.get("const")?), form["description"].as_str()?))
    });
    let own = schema["description"].as_str().map(String::from);
    let text = own.into_iter().chain(choices).collect::<Vec<_>>().join(" ");
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn code(value: &Value) -> String {
    match value.as_str().filter(|text| !text.is_empty()) {
        Some(text) => format!("`{text}`"),
        None => format!("`{value}`"),
    }
}

/// JSON Schema writes one value where a list of one is meant.
fn list(value: &Value) -> &[Value] {
    match value {
        Value::Array(values) => values,
        Value::Null => &[],
        one => std::slice::from_ref(one),
    }
}

#[test]
fn nested_optional_and_enumerated_settings_get_a_row_each() {
    let schema = serde_json::json!({"properties": {
        "mode": {"description": "How\nto | go.", "default": "a", "oneOf": [
            {"const": "a", "description": "First."}, {"enum": ["b", "c"]},
        ]},
        "images": {"type": ["object", "null"], "additionalProperties": {
            "required": ["args"],
            "properties": {"args": {"type": "array", "items": {"type": "string"}}},
        }},
    }});
    assert_eq!(
        rows(&schema, ""),
        [
            "| `mode` | `a`, `b`, `c` | `a` | How to \\| go. `a`: First. |\n",
            "| `images` | map |  |  |\n",
            "| `images.*.args` | list | required |  |\n",
        ]
    );
}
