//! What decides whether a workload is kept, and whether it is still wanted.

use serde_json::Value;
use slicegate_kit::context::MemoryContext;
use slicegate_tpu::keys::TPU_RESOURCE;
use slicegate_workloads::read;

use super::meta::{text, true_condition};

/// As a key, which is how a container asks for them.
pub(super) fn names_tpus(object: &Value) -> bool {
    object["spec"].to_string().contains(&format!("\"{TPU_RESOURCE}\":"))
}

/// A workload that cannot be read may have some, and the policies will say what is wrong with it.
pub(crate) fn has_tpus(workload: &Value) -> bool {
    match read(workload, &MemoryContext::default()) {
        Ok(workload) => workload.is_some_and(|workload| workload.requests_tpu()),
        Err(_) => names_tpus(workload),
    }
}

/// Whether the workload has done its work, or is being deleted.
pub(crate) fn has_ended(workload: &Value) -> bool {
    let ray_job = text(&workload["status"]["jobDeploymentStatus"]);
    ["Complete", "Completed"].iter().any(|kind| true_condition(workload, kind).is_some())
        || matches!(ray_job, "Complete" | "Failed")
        || !workload["metadata"]["deletionTimestamp"].is_null()
}
