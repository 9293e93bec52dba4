//! Kuscia's objects as JSON. The names are spelt out here, apart from the controller's constants.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

pub const API_VERSION: &str = "kuscia.secretflow/v1alpha1";
pub const GATE: &str = "slicegate.io/task-group";

/// A label or annotation of Kuscia's.
pub fn key(name: &str) -> String {
    format!("kuscia.secretflow/{name}")
}

/// The first party initiates, and all must be reserved.
pub fn group(name: &str, parties: &[Value]) -> Value {
    json!({
        "apiVersion": API_VERSION, "kind": "TaskResourceGroup", "metadata": {"name": name},
        "spec": {
            "initiator": parties[0]["domainID"], "minReservedMembers": parties.len(), "parties": parties,
        },
    })
}

pub fn party(domain: &str, pods: &[&str]) -> Value {
    let pods: Vec<Value> = pods.iter().map(|name| json!({"name": name})).collect();
    json!({"domainID": domain, "pods": pods})
}

pub fn pod(namespace: &str, name: &str) -> Value {
    json!({
        "apiVersion": "v1", "kind": "Pod", "metadata": {"namespace": namespace, "name": name},
        "spec": {"containers": [{"name": "main", "image": "task"}]},
    })
}

pub fn gated_pod(namespace: &str, name: &str) -> Value {
    let mut pod = pod(namespace, name);
    pod["spec"]["schedulingGates"] = json!([{"name": GATE}]);
    pod
}

/// The patch that moves a TaskResource to `phase`.
pub fn marked(resource: &Value, phase: &str) -> Value {
    let mut conditions = resource["status"]["conditions"].as_array().expect("conditions").clone();
    conditions.retain(|condition| condition["type"] != phase);
    conditions.push(json!({"type": phase, "status": "True", "reason": "marked by the test"}));
    json!({"status": {"phase": phase, "conditions": conditions}})
}

pub fn name(object: &Value) -> &str {
    object["metadata"]["name"].as_str().expect("a name")
}

pub fn phase(object: &Value) -> &str {
    object["status"]["phase"].as_str().unwrap_or_default()
}

pub fn is_complete(object: &Value) -> bool {
    object["status"]["completionTime"].is_string()
}

pub fn is_gated(pod: &Value) -> bool {
    pod["spec"]["schedulingGates"]
        .as_array()
        .is_some_and(|all| all.contains(&json!({"name": GATE})))
}

/// The status and the reason of a condition.
pub fn condition<'a>(object: &'a Value, kind: &str) -> Option<(&'a str, &'a str)> {
    let found =
        object["status"]["conditions"].as_array()?.iter().find(|one| one["type"] == kind)?;
    Some((found["status"].as_str()?, found["reason"].as_str().unwrap_or_default()))
}

pub fn holds(object: &Value, kind: &str) -> bool {
    condition(object, kind).is_some_and(|(status, _)| status == "True")
}

pub fn stamp(pod: &Value) -> Option<&str> {
    pod["metadata"]["annotations"][key("taskresource-reserving-timestamp")].as_str()
}

pub fn time(text: &Value) -> Timestamp {
    text.as_str().expect("a time").parse().expect("RFC 3339")
}

pub fn seconds_ago(seconds: i64) -> Value {
    json!(format!("{:.0}", Timestamp::now() - SignedDuration::from_secs(seconds)))
}

#[track_caller]
pub fn assert_linked(pod: &Value, resource: &Value, group: &Value) {
    let (labels, annotations) = (&pod["metadata"]["labels"], &pod["metadata"]["annotations"]);
    assert_eq!(labels[key("task-resource-uid")], resource["metadata"]["uid"], "{pod}");
    assert_eq!(labels[key("task-resource-group-uid")], group["metadata"]["uid"], "{pod}");
    assert_eq!(annotations[key("task-resource")], name(resource), "{pod}");
}
