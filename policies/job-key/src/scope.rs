//! Which Jobs the provisioner serves. Any other would wait for ever for a node with its key.

use serde_json::Value;
use slicegate_kit::object::{annotation, label, non_empty};
use slicegate_tpu::keys::{
    DISABLE_PROVISIONING, JOBSET_JOB_KEY, NODE_POOL, TOPOLOGY, TPU_RESOURCE,
};
use slicegate_tpu::requests_tpu;

/// Why no node pool will be made for this Job, if none will.
pub fn reason_to_skip(job: &Value) -> Option<String> {
    let pod = &job["spec"]["template"];
    let selects = |key| non_empty(&pod["spec"]["nodeSelector"][key]).is_some();
    let opt_outs = [
        label(job, DISABLE_PROVISIONING),
        label(pod, DISABLE_PROVISIONING),
        annotation(pod, DISABLE_PROVISIONING),
    ];
    if label(job, JOBSET_JOB_KEY).is_none() {
        Some(format!("The Job is not part of a JobSet: it has no label {JOBSET_JOB_KEY}."))
    } else if opt_outs.contains(&Some("true")) {
        Some(format!("The Job opts out with {DISABLE_PROVISIONING}."))
    } else if !requests_tpu(pod) {
        Some(format!("No container of the Job asks for {TPU_RESOURCE}."))
    } else if !selects(TOPOLOGY) {
        Some(format!("The Job has no selector {TOPOLOGY}, so no node pool is made for it."))
    } else if selects(NODE_POOL) {
        Some(format!("The Job picks its own node pool with the selector {NODE_POOL}."))
    } else {
        None
    }
}
