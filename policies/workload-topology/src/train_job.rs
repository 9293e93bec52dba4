//! A TrainJob's pods are described by its runtime, which is another object.

use serde_json::Value;
use slicegate_kit::{Decision, FieldPath};
use slicegate_tpu::keys::TPU_RESOURCE;
use slicegate_workloads::codes::UNCHECKED_WORKLOAD;
use slicegate_workloads::train_job::{IN_RUNTIME, runtime_query};

use crate::slice::Surroundings;

pub fn without_runtime(job: &Value, around: &Surroundings) -> Decision {
    let skipped =
        Decision::skip("The TrainJob's runtime cannot be read, so only its JobSet is checked.");
    let resources = &job["spec"]["trainer"]["resourcesPerNode"];
    let has_tpus =
        ["limits", "requests"].iter().any(|side| !resources[side][TPU_RESOURCE].is_null());
    let Some(query) = runtime_query(job, around.namespace).filter(|_| has_tpus) else {
        return skipped;
    };
    let path = FieldPath::new("/spec/runtimeRef");
    let cause = around
        .context
        .get(&query)
        .err()
        .map_or_else(|| "was not found".into(), |error| format!("cannot be read ({error})"));
    let problem = format!(
        "{path} names the runtime {:?}, which {cause}, so the slice of this TrainJob was not checked.",
        query.name
    );
    skipped.with_findings([UNCHECKED_WORKLOAD
        .warning(&path, problem)
        .with_fix("Offline, put the runtime before the TrainJob, or give it with --context.")])
}

/// Moves the findings on fields of the runtime to the reference to it.
pub fn point_at_runtime(job: &Value, kind: &str, mut decision: Decision) -> Decision {
    let in_runtime = decision
        .findings
        .iter_mut()
        .filter(|each| kind == "TrainJob" && each.path.pointer().starts_with(IN_RUNTIME));
    for finding in in_runtime {
        let runtime = &job["spec"]["runtimeRef"]["name"];
        finding.problem =
            format!("In the runtime {runtime}, as this TrainJob changes it, {}", finding.problem);
        (finding.path, finding.mend) = (FieldPath::new("/spec/runtimeRef"), None);
    }
    decision
}
