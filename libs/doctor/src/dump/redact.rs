//! Takes the free text out of the fields that are kept.

use std::collections::HashSet;

use serde_json::Value;
use slicegate_kit::object::items;
use slicegate_rules::program_digest;
use slicegate_tpu::keys::BUCKET_SIDECAR;
use slicegate_tpu::meant_key;
use slicegate_workloads::program::{READ_VARIABLES, digest};

use crate::snapshot::{references, text};

/// The domains of the annotations that are kept. Others, such as kubectl's copy of the whole
/// manifest, can hold anything.
const ANNOTATION_DOMAINS: [&str; 11] = [
    "cloud.google.com",
    "gke.io",
    "kueue.x-k8s.io",
    "jobset.sigs.k8s.io",
    "leaderworkerset.sigs.k8s.io",
    "batch.kubernetes.io",
    "slicegate.io",
    "meta.helm.sh",
    "cert-manager.io",
    "serving.kserve.io/stop",
    BUCKET_SIDECAR,
];

pub(super) fn all(mut object: Value) -> Value {
    in_place(&mut object);
    object
}

pub(super) fn in_place(value: &mut Value) {
    // A program's flags lie in several words, so they are read before each word is cut.
    let list = if items(&value["args"]).is_empty() { "command" } else { "args" };
    let program = if value[list].is_array() { program_digest(value) } else { String::new() };
    each_field(value);
    if let Some(Value::Array(words)) = value.get_mut(list).filter(|_| !program.is_empty()) {
        words.truncate(words.iter().rposition(|word| word != "").map_or(0, |last| last + 1));
        words.push(program.into());
    }
}

fn each_field(value: &mut Value) {
    match value {
        Value::Array(list) => list.iter_mut().for_each(in_place),
        Value::Object(map) => map.iter_mut().for_each(|(key, value)| match (key.as_str(), value) {
            ("labels" | "matchLabels" | "nodeLabels" | "nodeSelector", _) => {}
            ("annotations", Value::Object(map)) => map.retain(|key, value| {
                // Of a misspelt one, only the key matters.
                is_kept(key) || meant_key(key).map(|_| *value = "".into()).is_some()
            }),
            ("env", Value::Array(list)) => variables(list),
            ("command" | "args", Value::Array(words)) => {
                words.iter_mut().for_each(|it| *it = digest(text(it)).into())
            }
            ("annotations" | "env" | "command" | "args", other) => *other = Value::Null,
            (_, value) => in_place(value),
        }),
        _ => {}
    }
}

fn is_kept(annotation: &str) -> bool {
    let domain = annotation.split_once('/').map_or("", |(domain, _)| domain);
    let is_within = |kept: &&str| {
        domain.strip_suffix(kept).is_some_and(|it| it.is_empty() || it.ends_with('.'))
    };
    ANNOTATION_DOMAINS.iter().any(|kept| annotation == *kept || is_within(kept))
}

/// Every entry stays, so that the paths in findings do.
fn variables(list: &mut [Value]) {
    let read = list.iter().filter(|entry| READ_VARIABLES.iter().any(|name| entry["name"] == *name));
    let names =
        read.flat_map(|entry| references(text(&entry["value"])).chain([text(&entry["name"])]));
    let names: HashSet<String> = names.map(String::from).collect();
    for entry in list.iter_mut().filter(|entry| !names.contains(text(&entry["name"]))) {
        let mut kept = serde_json::json!({"name": entry["name"]});
        if let Some(digest) = Some(digest(text(&entry["value"]))).filter(|it| !it.is_empty()) {
            kept["value"] = digest.into();
        }
        if let Some(field) = entry["valueFrom"].get("fieldRef") {
            kept["valueFrom"] = serde_json::json!({"fieldRef": field});
        }
        *entry = kept;
    }
}

/// A dump of version 1 has the bare name of each variable that a script mentions, and no other word
/// but Pathways' flags. Version 2 has `NAME=` for each that it sets.
pub(crate) fn migrate(mut value: Value) -> Value {
    migrate_in_place(&mut value);
    value
}

fn migrate_in_place(value: &mut Value) {
    let words = || {
        ["command", "args"]
            .into_iter()
            .flat_map(|key| items(&value[key]))
            .flat_map(|it| text(it).split(' '))
    };
    let is_name = |word: &str| READ_VARIABLES.contains(&word);
    if words().any(is_name)
        && words().all(|word| word.is_empty() || word.starts_with("--") || is_name(word))
    {
        for key in ["command", "args"] {
            for script in value.get_mut(key).and_then(Value::as_array_mut).into_iter().flatten() {
                let set = text(script)
                    .split(' ')
                    .map(|word| format!("{word}{}", if is_name(word) { "=" } else { "" }));
                *script = set.collect::<Vec<_>>().join(" ").into();
            }
        }
    }
    match value {
        Value::Array(list) => list.iter_mut().for_each(migrate_in_place),
        Value::Object(map) => {
            let below = map
                .iter_mut()
                .filter(|(key, _)| !matches!(key.as_str(), "metadata" | "status" | "env"));
            below.for_each(|(_, value)| migrate_in_place(value));
        }
        _ => {}
    }
}
