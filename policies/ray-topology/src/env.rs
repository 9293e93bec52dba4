//! Variables in the template that would be wrong in its pods.

use slicegate_kit::object::non_empty;
use slicegate_kit::{FieldPath, Finding};
use slicegate_tpu::env::{self, NUM_SLICES, SLICE_NAME, WORKER_ID};
use slicegate_tpu::ray::desired_replicas;
use slicegate_tpu::{TpuPod, count};

use crate::group::Group;
use crate::report::Report;

pub fn check(group: &Group, pod: &TpuPod, hosts: u32, report: &mut Report) {
    for (position, container) in pod.containers.iter().enumerate() {
        let variables = pod.env(container);
        let fixed = |name| {
            let (index, variable) = env::find(variables, name)?;
            let value = non_empty(&variable["value"]).filter(|value| !value.contains("$("))?;
            let path = pod.container_path(container).key("env").index(index);
            (!env::is_placeholder(variable, position)).then_some((value, path))
        };
        if let Some((_, path)) = fixed(WORKER_ID).filter(|_| hosts > 1) {
            report.add(shared(&path, WORKER_ID, &format!("all {hosts} hosts of a slice")));
        }
        if let Some((_, path)) = fixed(SLICE_NAME).filter(|_| group.most_slices() > 1) {
            report.add(shared(&path, SLICE_NAME, "all slices of the group"));
        }
        let replicas = desired_replicas(group.spec);
        if let Some((value, path)) =
            fixed(NUM_SLICES).filter(|(value, _)| value.parse() != Ok(replicas))
        {
            let slices = count(replicas, "slice");
            let problem =
                format!("{path} sets {NUM_SLICES} to {value:?}, but the group has {slices}.");
            report.add(
                Finding::warning(&path, problem)
                    .with_fix("Make it equal to replicas, unless the group will scale to it."),
            );
        }
    }
}

fn shared(path: &FieldPath, name: &str, by: &str) -> Finding {
    Finding::warning(path, format!("{path} sets one fixed {name}, which {by} would share."))
        .with_fix("Remove it, and each pod gets its own.")
}
