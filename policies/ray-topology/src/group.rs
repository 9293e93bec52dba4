//! One entry of `workerGroupSpecs`.

use slicegate_kit::object::{items, wrong_type};
use slicegate_kit::{FieldPath, Finding};
use slicegate_tpu::Bounds;
use slicegate_tpu::keys::{ACCELERATOR, TOPOLOGY, TPU_RESOURCE};
use slicegate_workloads::Group;
use slicegate_workloads::checks::{self, Report};
use slicegate_workloads::codes::{DUPLICATE_GROUP, MISSING_FIELD, NO_PLACEMENT};

use crate::codes::NO_CHIPS;
use crate::resource::Resource;
use crate::{copied, env, hosts, names};

pub fn name_taken(group: &Group, by: &FieldPath) -> Finding {
    let (path, name) = (group.path.key("groupName"), &group.name);
    let problem = format!("{path} is {name:?}, as in {by}, so their pods cannot be told apart.");
    DUPLICATE_GROUP.error(&path, problem).with_fix("Give each group its own name.")
}

pub fn check(resource: &Resource, group: &Group, report: &mut Report) {
    let Some(read) = report.take(group.template.tpu()) else { return };
    if items(&group.template.pod["spec"]["containers"]).is_empty() {
        let path = group.template.path.join("/spec/containers");
        let problem = format!("{path} is empty, so {} can make no pod.", group.title());
        report.add(MISSING_FIELD.error(&path, problem).with_fix("Add the Ray container."));
    }
    let Some(pod) = read else { return check_chipless(group, report) };
    report.has_tpu_group = true;

    check_counts(group, report);
    checks::limits(&pod, report);
    let hosts = hosts::check(resource.object, group, &pod, report);
    checks::hardware(&pod, "Ray's autoscaler needs it", report);
    names::check(&resource.cluster_name(), group, &pod, hosts, report);
    env::check(group, &pod, hosts, report);
    copied::check(group, &pod, report);
    if hosts > 1 && group.slices.value > 1 && pod.bounds() == Bounds::Kueue {
        report.add(mixed_by_kueue(group));
    }
}

/// Kueue has no ranks for Ray's pods, so it hands them its nodes in any order.
fn mixed_by_kueue(group: &Group) -> Finding {
    let (path, slices) = (&group.slices.path, group.slices.value);
    let problem = format!(
        "{path} makes {slices} slices, and Kueue places the pods of a Ray group without regard to their slice. A slice on hosts that are not wired together hangs."
    );
    NO_PLACEMENT.warning(path, problem).with_fix("Give each slice a worker group of its own.")
}

/// Most often the resource's name is misspelled. Claimed devices need no such request.
fn check_chipless(group: &Group, report: &mut Report) {
    let spec = &group.template.pod["spec"];
    let wants_tpu_nodes =
        [ACCELERATOR, TOPOLOGY].iter().any(|key| !spec["nodeSelector"][key].is_null());
    let has_containers = !items(&spec["containers"]).is_empty();
    if wants_tpu_nodes && has_containers && items(&spec["resourceClaims"]).is_empty() {
        let path = group.template.path.join("/spec/containers");
        let problem = format!(
            "{path} asks for no {TPU_RESOURCE}, though {} selects TPU nodes, so its pods get no chips and no worker IDs.",
            group.title()
        );
        let fix = format!(
            "Add {TPU_RESOURCE}, spelled just so, to the Ray container's resources.limits."
        );
        report.add(NO_CHIPS.warning(&path, problem).with_fix(fix));
    }
}

fn check_counts(group: &Group, report: &mut Report) {
    for key in ["replicas", "minReplicas", "maxReplicas"] {
        if !group.spec[key].is_null() && !group.spec[key].is_i64() {
            report.add(wrong_type(&group.path.key(key), &group.spec[key], "a whole number"));
        }
    }
}
