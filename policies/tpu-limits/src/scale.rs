//! `kubectl scale` and autoscalers send only a count, so the workload has to be read.

use serde_json::Value;
use slicegate_kit::context::Get;
use slicegate_kit::{Context, FieldPath, Finding, Request};

use crate::codes::SIZE_UNKNOWN;

/// The kinds with a scale subresource, the most common first.
const SCALABLE: [(&str, &str); 5] = [
    ("apps/v1", "Deployment"),
    ("apps/v1", "StatefulSet"),
    ("leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet"),
    ("apps/v1", "ReplicaSet"),
    ("v1", "ReplicationController"),
];

/// The workload before and after the request. `None` if it does not grow.
pub fn as_update(
    request: &Request,
    context: &dyn Context,
) -> Result<Option<(Value, Value)>, Finding> {
    // A Scale leaves out a count of 0.
    let replicas = |scale: &Value| scale["spec"]["replicas"].as_u64().unwrap_or(0);
    let [before, after] = [&request.old_object, &request.object].map(replicas);
    if after <= before {
        return Ok(None);
    }
    let workload = find(request, context)?;
    let with = |replicas: u64| {
        let mut workload = workload.clone();
        if let Some(spec) = workload["spec"].as_object_mut() {
            spec.insert("replicas".into(), replicas.into());
        }
        workload
    };
    Ok(Some((with(before), with(after))))
}

/// A Scale has its workload's name and UID, but not its kind. The old one is the API server's own.
fn find(request: &Request, context: &dyn Context) -> Result<Value, Finding> {
    let uid = &request.old_object["metadata"]["uid"];
    let name = request.object["metadata"]["name"].as_str().unwrap_or_default();
    let mut cause = "it was not found".to_owned();
    for (api_version, kind) in SCALABLE {
        match context.get(&Get::new(api_version, kind, request.namespace(), name)) {
            Ok(Some(mut found)) => {
                let its = &found["metadata"]["uid"];
                if its == uid || its.is_null() || uid.is_null() {
                    (found["apiVersion"], found["kind"]) = (api_version.into(), kind.into());
                    return Ok(found);
                }
            }
            Err(error) if !error.is_unknown_kind() => cause = error.to_string(),
            _ => {}
        }
    }
    let problem =
        format!("tpu-limits cannot count the chips of {name:?}, which is to grow: {cause}.");
    Err(SIZE_UNKNOWN.error(&FieldPath::new("/spec/replicas"), problem).with_fix(
        "Set spec.replicas in the workload itself, or let the policy get objects of its kind.",
    ))
}
