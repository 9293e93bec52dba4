//! What a workload's status says of its end.

use serde_json::Value;
use slicegate_kit::object::items;

/// The paths in a status that are read, of any kind.
pub const STATUS_FIELDS: &str =
    "conditions succeeded failed replicatedJobsStatus jobDeploymentStatus";

/// If the workload has done its work, or is being deleted: the kind's word for how, if it has one.
pub fn ending(workload: &Value) -> Option<&str> {
    let status = &workload["status"];
    let is_complete = |condition: &Value| {
        condition["status"] == "True"
            && matches!(condition["type"].as_str(), Some("Complete" | "Completed"))
    };
    match status["jobDeploymentStatus"].as_str() {
        _ if !workload["metadata"]["deletionTimestamp"].is_null() => Some("being deleted"),
        Some(word @ ("Complete" | "Failed")) => Some(word),
        _ => items(&status["conditions"]).iter().any(is_complete).then_some(""),
    }
}
