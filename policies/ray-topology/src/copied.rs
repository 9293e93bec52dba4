//! What a template has from a running pod. KubeRay overwrites some of it, depending on its version.

use serde_json::Value;
use slicegate_kit::FieldPath;
use slicegate_kit::object::non_empty;
use slicegate_tpu::TpuPod;
use slicegate_tpu::env::SLICE_ID;
use slicegate_tpu::keys::{HOST, RAY_HOST_INDEX, RAY_REPLICA_INDEX, RAY_REPLICA_NAME, SLICE};
use slicegate_tpu::names::PEER_LISTS;
use slicegate_workloads::Group;
use slicegate_workloads::checks::{Report, literals};

use crate::codes::COPIED_FROM_POD;

const LABELS: [&str; 5] = [RAY_REPLICA_INDEX, RAY_HOST_INDEX, RAY_REPLICA_NAME, SLICE, HOST];

pub fn check(group: &Group, pod: &TpuPod, report: &mut Report) {
    let template_labels = &group.template.pod["metadata"]["labels"];
    check_labels(template_labels, &group.template.path.join("/metadata/labels"), report);
    check_labels(&group.spec["labels"], &group.path.key("labels"), report);

    // Other lists are the user's own, and may well hold for every slice.
    let has_our_hostname = |list: &str| {
        let numbers = list.strip_prefix(group.name.as_str()).and_then(|rest| rest.split_once('.'));
        let numbers =
            numbers.and_then(|(numbers, _)| numbers.strip_prefix('-')?.strip_suffix("-0"));
        numbers.is_some_and(|replica| replica.parse::<u32>().is_ok())
    };
    let lists = PEER_LISTS.into_iter().flat_map(|name| literals(pod, name));
    let lists = lists.filter(|literal| has_our_hostname(literal.value));
    let ids = literals(pod, SLICE_ID).into_iter().filter(|_| group.slices.value > 1);
    for literal in lists.chain(ids) {
        let (path, name) = (&literal.path, literal.name);
        let problem = format!("{path} sets the {name} of one slice, which every slice would get.");
        let fix = "Remove it, and each slice gets its own.";
        report.add(COPIED_FROM_POD.warning(path, problem).with_fix(fix));
    }
}

fn check_labels(labels: &Value, path: &FieldPath, report: &mut Report) {
    let found: Vec<_> =
        LABELS.into_iter().filter(|key| non_empty(&labels[*key]).is_some()).collect();
    if !found.is_empty() {
        let problem = format!(
            "{path} gives every worker the place of one pod, so they may all get the same worker ID."
        );
        let fix = format!("Remove {}.", found.join(", "));
        report.add(COPIED_FROM_POD.warning(path, problem).with_fix(fix));
    }
}
