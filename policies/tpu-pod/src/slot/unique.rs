//! Names a pod after a slot that a list has shown free. Creates that are in flight together see the
//! same slot free and get the same name, so the API server stores one and refuses the others.

use serde_json::Value;
use slicegate_kit::context::{ContextError, Get};
use slicegate_kit::object::{label, non_empty};
use slicegate_kit::{Context, Finding};
use slicegate_tpu::keys::{HOST, RAY_CLUSTER, RAY_GROUP, SLICE};
use slicegate_tpu::names;
use slicegate_workloads::holds_slot;

use super::choice::Slot;
use super::group_spec::GroupSpec;
use super::name;
use crate::reads::unreadable;
use crate::worker::RayWorker;

/// `None` where a name could do harm, or where the policy may not read whether it would.
pub fn name(
    worker: &RayWorker,
    slot: Slot,
    context: &dyn Context,
) -> Result<Option<String>, Finding> {
    let Some(spec) = spec_if_named(worker, context)? else { return Ok(None) };
    for name in name::all(worker, slot, &spec.stage).filter(|name| !spec.will_delete(name)) {
        match get(worker, &name, context) {
            // It is terminating, has ended or has left the group, and must not hold this one up.
            Ok(Some(pod)) if !holds(worker, &pod, slot) => {}
            Ok(_) => return Ok(Some(name)),
            Err(error) if error.is_refusal() => return Ok(None),
            Err(error) => return Err(unreadable(worker, "get", "pods", &error)),
        }
    }
    Ok(None)
}

/// The worker's group, if its pods are given names.
pub fn spec_if_named(
    worker: &RayWorker,
    context: &dyn Context,
) -> Result<Option<GroupSpec>, Finding> {
    if name::own(worker).is_some() || non_empty(&worker.pod["metadata"]["generateName"]).is_none() {
        return Ok(None);
    }
    match GroupSpec::get(worker, context) {
        Ok(spec) => Ok(Some(spec).filter(|spec| !spec.autoscales)),
        Err(error) if error.is_refusal() => Ok(None),
        Err(error) => Err(unreadable(worker, "get", "rayclusters.ray.io", &error)),
    }
}

/// As much of a pod as tells whether it holds a slot.
pub fn get(
    worker: &RayWorker,
    name: &str,
    context: &dyn Context,
) -> Result<Option<Value>, ContextError> {
    context.get(&Get::new("v1", "Pod", worker.namespace, name).masked(&["status.phase"]))
}

/// Such a pod was stored since the list. Under another name, this one would be its twin.
pub fn holds(worker: &RayWorker, pod: &Value, slot: Slot) -> bool {
    let (slice, host) = (names::slice(worker.group, slot.replica), slot.host.to_string());
    let labels =
        [(RAY_CLUSTER, worker.cluster), (RAY_GROUP, worker.group), (SLICE, &slice), (HOST, &host)];
    holds_slot(pod) && labels.iter().all(|(key, value)| label(pod, key) == Some(value))
}
