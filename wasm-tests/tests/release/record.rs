//! Compares an answer with the release's: all that was recorded must still be there.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use serde_json::{Value, json};
use slicegate_harness::{binary, repository};

/// In a record, stands for any text that is not empty. Wording is not promised.
pub const ANY_TEXT: &str = "<text>";

const PROSE: [&str; 6] = ["message", "text", "problem", "fix", "description", "detail"];

fn folder(name: &str) -> PathBuf {
    repository().join("wasm-tests/tests/release").join(name)
}

pub fn given(name: &str) -> PathBuf {
    folder("given").join(name)
}

pub fn read_given(name: &str) -> String {
    fs::read_to_string(given(name)).expect(name)
}

/// One of our programs, in `given/` and cut off from any cluster.
pub fn program(name: &str) -> Command {
    let mut command = Command::new(binary(name));
    command.current_dir(folder("given")).env("KUBECONFIG", "/dev/null");
    // To a user, this folder is the root of a repository.
    command.env("GIT_WORK_TREE", folder("given")).env_remove("GITHUB_STEP_SUMMARY");
    command.env_remove("KUBERNETES_SERVICE_HOST").env("NO_COLOR", "1");
    command
}

/// With `SLICEGATE_RECORD` set, a record that does not exist is written first.
#[track_caller]
pub fn assert_as_recorded(name: &str, actual: &Value) {
    let file = folder("recorded").join(format!("{name}.json"));
    if env::var_os("SLICEGATE_RECORD").is_some() && !file.exists() {
        fs::write(&file, as_lines(&promised(actual.clone()))).unwrap();
    }
    let recorded = serde_json::from_slice(&fs::read(&file).expect(name)).expect(name);
    if let Err(loss) = contains(actual, &recorded, "") {
        panic!("the release gave more than this build does, in recorded/{name}.json: {loss}");
    }
}

/// Leaves out what a later build may correct: its wording, and which pods repel each other.
fn promised(mut value: Value) -> Value {
    if let Some(map) = value.as_object_mut() {
        map.remove("podAntiAffinity");
    }
    match value {
        Value::Array(items) => items.into_iter().map(promised).collect(),
        Value::Object(map) => {
            let entry = |(key, value): (String, Value)| match (key.as_str(), value) {
                (name, Value::String(text)) if PROSE.contains(&name) && !text.is_empty() => {
                    (key, json!(ANY_TEXT))
                }
                ("warnings" | "notes", Value::Array(all)) => {
                    (key, json!(vec![ANY_TEXT; all.len()]))
                }
                (_, value) => (key, promised(value)),
            };
            map.into_iter().map(entry).collect()
        }
        other => other,
    }
}

/// One entry to a line.
fn as_lines(record: &Value) -> String {
    let entries = record.as_object().expect("a record is a map").iter();
    let lines: Vec<String> =
        entries.map(|(key, value)| format!("{}: {value}", json!(key))).collect();
    format!("{{\n{}\n}}\n", lines.join(",\n"))
}

/// A map may gain keys, and a list may gain items anywhere. The old items keep their order.
fn contains(actual: &Value, recorded: &Value, at: &str) -> Result<(), String> {
    match (actual, recorded) {
        (Value::Object(actual), Value::Object(recorded)) => {
            recorded.iter().try_for_each(|(key, recorded)| {
                let actual = actual.get(key).ok_or_else(|| format!("{at}/{key} is gone"))?;
                contains(actual, recorded, &format!("{at}/{key}"))
            })
        }
        (Value::Array(actual), Value::Array(recorded)) => {
            let mut rest = actual.as_slice();
            for (index, wanted) in recorded.iter().enumerate() {
                let at = format!("{at}/{index}");
                let found = rest.iter().position(|item| contains(item, wanted, &at).is_ok());
                let Some(found) = found else {
                    let next = rest.first().ok_or_else(|| format!("{at} is gone: {wanted}"))?;
                    return contains(next, wanted, &at);
                };
                rest = &rest[found + 1..];
            }
            Ok(())
        }
        (Value::String(text), _) if recorded == ANY_TEXT && !text.is_empty() => Ok(()),
        _ if actual == recorded => Ok(()),
        _ => Err(format!("{at} was {recorded}, and is {actual}")),
    }
}

#[test]
fn additions_pass_and_losses_do_not() {
    let recorded = json!({"env": [{"name": "A"}, {"name": "B"}], "message": ANY_TEXT, "x": null});
    let compare = |key: &str, value: Value| {
        let mut actual = recorded.clone();
        actual[key] = value;
        contains(&actual, &recorded, "")
    };
    assert_eq!(compare("new", json!(1)), Ok(()));
    assert_eq!(compare("message", json!("other words")), Ok(()));
    assert_eq!(compare("env", json!([{"name": "A", "b": 1}, {}, {"name": "B"}])), Ok(()));
    for (key, value, loss) in [
        ("env", json!([{"name": "A"}]), "/env/1 is gone"),
        ("env", json!([{"name": "A"}, {"name": "C"}]), "/env/1/name was \"B\", and is \"C\""),
        ("env", json!([{"name": "B"}, {"name": "A"}]), "/env/1 is gone"),
        ("message", json!(""), "/message was"),
        ("x", json!(0), "/x was null"),
    ] {
        let found = compare(key, value).unwrap_err();
        assert!(found.starts_with(loss), "{found}");
    }
    assert_eq!(contains(&json!({}), &json!({"x": null}), ""), Err("/x is gone".into()));
}
