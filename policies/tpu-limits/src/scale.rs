//! `kubectl scale` and autoscalers send only a count, so the workload has to be read.

use serde_json::Value;
use slicegate_k8s::plural;
use slicegate_kit::context::{ContextError, Get};
use slicegate_kit::{Context, GroupVersionKind, Request};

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
) -> Result<Option<(Value, Value)>, ContextError> {
    // A Scale leaves out a count of 0.
    let replicas = |scale: &Value| scale["spec"]["replicas"].as_u64().unwrap_or(0);
    let [before, after] = [&request.old_object, &request.object].map(replicas);
    let is_scaled = |(api_version, kind): &(&str, &str)| {
        GroupVersionKind::new(api_version, kind).group == request.resource.group
            && plural(kind) == request.resource.resource
    };
    let Some((api_version, kind)) = SCALABLE.into_iter().find(is_scaled).filter(|_| after > before)
    else {
        return Ok(None);
    };
    let name = request.object["metadata"]["name"].as_str().unwrap_or_default();
    let workload = context.get(&Get::new(api_version, kind, request.namespace(), name))?;
    let workload = workload.ok_or_else(|| ContextError::failed("it was not found"))?;
    let with = |replicas: u64| {
        let mut workload = workload.clone();
        if let Some(spec) = workload["spec"].as_object_mut() {
            spec.insert("replicas".into(), replicas.into());
        }
        workload
    };
    Ok(Some((with(before), with(after))))
}
