//! What a template leaves to Kueue.

use serde_json::Value;
use slicegate_kit::Finding;
use slicegate_kit::object::label;
use slicegate_tpu::TpuPod;
use slicegate_tpu::codes::SUB_SLICE;
use slicegate_tpu::keys::{KUEUE_QUEUE, TOPOLOGY, TPU_SLICE};

use crate::workload::Group;

/// Whether the workload or the group's template names a queue.
pub fn is_queued(object: &Value, group: &Group) -> bool {
    [object, &group.template.pod].iter().any(|each| label(each, KUEUE_QUEUE).is_some())
}

/// The slice annotation with no selector leaves the placement to Kueue. Nothing else does it.
pub fn unformed_slice(object: &Value, group: &Group, pod: &TpuPod) -> Option<Finding> {
    let (Ok(Some((_, path))), Ok(None)) = (pod.annotated_topology(), pod.topology()) else {
        return None;
    };
    let is_hand_made = !pod.object()["spec"]["nodeSelector"][TPU_SLICE].is_null();
    if is_hand_made || is_queued(object, group) || pod.is_placed_by_kueue() {
        return None;
    }
    let problem = format!(
        "{path} with no selector {TOPOLOGY} means a dynamic slice, but no Kueue queue is named, so nothing keeps its hosts together."
    );
    Some(SUB_SLICE.warning(&path, problem).with_fix(format!(
        "For a part of a pool, select the pool's topology. For a dynamic slice, add the label {KUEUE_QUEUE}, unless a default queue applies."
    )))
}
