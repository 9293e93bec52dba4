//! What one pod template says about its hardware.

use std::collections::BTreeSet;

use serde_json::Value;
use slicegate_kit::Finding;
use slicegate_kit::object::items;
use slicegate_tpu::TpuPod;
use slicegate_tpu::keys::{ACCELERATOR, COMPUTE_CLASS, NODE_POOL, TOPOLOGY, TPU_SLICE};
use slicegate_workloads::Group;
use slicegate_workloads::checks::{self, Report, is_queued};

use crate::codes::TOPOLOGY_CHOICE;

/// Gives the hosts in a slice, if the template tells.
pub fn check(object: &Value, group: &Group, pod: &TpuPod, report: &mut Report) -> Option<u32> {
    checks::limits(pod, report);
    let hosts = report.take(pod.hosts());
    report.take(pod.check_slice_annotation());
    checks::sub_slice(pod, report);

    let selects = |key| matches!(pod.node_label(key), Ok(Some(_)));
    let is_queued = is_queued(object, group);
    // A class or a queue's flavor may name the hardware, and a Slice's nodes have only one kind.
    if selects(ACCELERATOR) || !(selects(COMPUTE_CLASS) || selects(TPU_SLICE) || is_queued) {
        checks::hardware(pod, "GKE refuses a TPU pod without it", report);
    }
    if let Some(choice) = topology_choice(pod) {
        report.add(choice);
    } else if hosts == Some(None) && !selects(COMPUTE_CLASS) {
        let fix = match (is_queued, selects(NODE_POOL)) {
            (true, _) => {
                "Add that selector, unless the queue's flavor does: without it the number of pods cannot be checked."
            }
            (_, true) => {
                "Add that selector with the shape of the node pool: GKE refuses a TPU pod without it."
            }
            _ => {
                "Add that selector with the slice's shape, such as 4x4: GKE refuses a TPU pod without it, unless Kueue adds it."
            }
        };
        report.add(pod.missing_topology().with_fix(fix).into_warning());
    }
    hosts.flatten()
}

fn topology_choice(pod: &TpuPod) -> Option<Finding> {
    let expressions = pod.node_terms().iter().flat_map(|term| items(&term["matchExpressions"]));
    let wanted = expressions.filter(|each| each["key"] == TOPOLOGY && each["operator"] == "In");
    let values: BTreeSet<&str> =
        wanted.flat_map(|each| items(&each["values"])).filter_map(Value::as_str).collect();
    if values.len() < 2 || !matches!(pod.node_label(TOPOLOGY), Ok(None)) {
        return None;
    }
    let path = pod.path.join("/spec/affinity/nodeAffinity");
    let values: Vec<_> = values.iter().map(|value| format!("{value:?}")).collect();
    let problem = format!(
        "{path} allows several values of {TOPOLOGY}: {}. GKE refuses a choice of topologies, and one count of pods cannot fit them all.",
        values.join(", ")
    );
    Some(TOPOLOGY_CHOICE.warning(&path, problem).with_fix("Name one topology, in nodeSelector."))
}
