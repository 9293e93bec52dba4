//! Variables in the template that would be wrong in its pods.

use slicegate_kit::Severity;
use slicegate_tpu::env::{self, COORDINATOR, NUM_SLICES, SLICE_NAME, WORKER_ID};
use slicegate_tpu::keys::{RAY_CLUSTER, SLICE};
use slicegate_tpu::names;
use slicegate_tpu::{TpuPod, count, unfilled};
use slicegate_workloads::Group;
use slicegate_workloads::checks::{Literal, Report, literals, shared_value};
use slicegate_workloads::codes::{FIXED_SLICE_NAME, FIXED_WORKER_ID, SLICE_COUNT};

use crate::codes::COORDINATOR_UNREACHABLE;

pub fn check(group: &Group, pod: &TpuPod, hosts: u32, report: &mut Report) {
    let fixed = |name| literals(pod, name).into_iter().filter(|literal| !literal.is_stand_in);
    for literal in fixed(WORKER_ID).filter(|_| hosts > 1) {
        let by = format!("all {hosts} hosts of a slice");
        report.add(shared_value(FIXED_WORKER_ID, Severity::Error, &literal, &by));
    }
    for literal in fixed(SLICE_NAME).filter(|_| group.most_slices() > 1) {
        let by = "all slices of the group";
        report.add(shared_value(FIXED_SLICE_NAME, Severity::Warning, &literal, by));
    }
    let replicas = group.slices.value;
    for Literal { value, path, .. } in
        fixed(NUM_SLICES).filter(|literal| literal.value.parse() != Ok(replicas))
    {
        if let Some(placeholder) = unfilled(&path, value) {
            report.add(placeholder);
            continue;
        }
        let slices = count(replicas, "slice");
        let problem = format!("{path} sets {NUM_SLICES} to {value:?}, but the group has {slices}.");
        let fix = "Make it equal to replicas, unless the group will scale to it.";
        report.add(SLICE_COUNT.warning(&path, problem).with_fix(fix));
    }
    if hosts == 1 {
        check_coordinator(group, pod, report);
    }
}

/// tpu-pod names the coordinator by a hostname, which a slice of one host does not get.
fn check_coordinator(group: &Group, pod: &TpuPod, report: &mut Report) {
    for container in &pod.containers {
        let variables = pod.env(container);
        let Some((index, slices)) = env::find(variables, NUM_SLICES) else { continue };
        let is_multislice = env::is_set(variables, NUM_SLICES, 0) && slices["value"] != "1";
        if is_multislice && !env::is_set(variables, COORDINATOR, 0) {
            let path = pod.container_path(container).key("env").index(index);
            let problem = format!(
                "{path} sets {NUM_SLICES}, but slices of one host get no hostname and no headless Service, so the {COORDINATOR} that they get cannot resolve."
            );
            let fix = format!(
                "Set that variable to a headless Service of your own that selects {RAY_CLUSTER} and {SLICE}: {}.",
                names::slice(&group.name, 0)
            );
            report.add(COORDINATOR_UNREACHABLE.warning(&path, problem).with_fix(fix));
        }
    }
}
