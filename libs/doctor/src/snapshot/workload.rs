//! What decides whether a workload is kept.

use serde_json::Value;
use slicegate_kit::context::MemoryContext;
use slicegate_kit::object::items;
use slicegate_tpu::keys::TPU_RESOURCE;
use slicegate_workloads::{read, type_of};

/// As a key, which is how a container asks for them.
pub(super) fn names_tpus(object: &Value) -> bool {
    object["spec"].to_string().contains(&format!("\"{TPU_RESOURCE}\":"))
}

/// A workload that cannot be read may have some, and the rules will say what is wrong with it.
pub(crate) fn may_have_tpus(workload: &Value) -> bool {
    match read(workload, &MemoryContext::default()) {
        Ok(workload) => workload.is_some_and(|workload| {
            // What a claim is for shows only in another object.
            let has_claim = |pod: &Value| !items(&pod["spec"]["resourceClaims"]).is_empty();
            workload.may_be_for_tpus()
                || workload.groups.iter().any(|it| has_claim(&it.template.pod))
        }),
        Err(_) => {
            names_tpus(workload) || type_of(workload).is_some_and(|known| known.has_default_images)
        }
    }
}
