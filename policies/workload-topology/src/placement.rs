//! Whether each slice lands on nodes that belong together, and on none of another's.

use slicegate_kit::object::items;
use slicegate_tpu::catalog::CHIPS_IN_DYNAMIC_POOL;
use slicegate_tpu::keys::{JOB_KEY, NODE_POOL};
use slicegate_tpu::{Bounds, count};
use slicegate_workloads::checks::Report;
use slicegate_workloads::codes::NO_PLACEMENT;
use slicegate_workloads::{jobset, lws};

use crate::codes::EXCLUSIVE_PLACEMENT;
use crate::settings::Settings;
use crate::slice::Slices;

/// Exclusive placement sends all pods of a slice to one value of a node label.
pub fn check_exclusive(slices: &Slices, report: &mut Report) {
    let (Some((label, path)), Some(hosts)) = (&slices.group.exclusive, slices.several_hosts())
    else {
        return;
    };
    if jobset::selects_nodes(slices.object, slices.group) {
        return;
    }
    let dynamic = slices
        .pod
        .slice_topology()
        .ok()
        .flatten()
        .filter(|_| matches!(slices.pod.topology(), Ok(None)));
    let (why, fix) = if label == "kubernetes.io/hostname" {
        (
            format!("all {hosts} pods of a slice are sent to one host"),
            format!("Set it to {NODE_POOL}."),
        )
    } else if let Some((topology, _)) =
        dynamic.filter(|(own, _)| label == NODE_POOL && own.chips() > CHIPS_IN_DYNAMIC_POOL)
    {
        let why = format!(
            "the {hosts} pods of the dynamic slice {topology} are sent to one node pool, which has {} hosts",
            CHIPS_IN_DYNAMIC_POOL / 4
        );
        (why, "Remove it: the Slice keeps the pods together.".into())
    } else {
        return;
    };
    report.add(
        EXCLUSIVE_PLACEMENT.error(path, format!("{path} is {label}, so {why}.")).with_fix(fix),
    );
}

/// Two slices that each get a part of one pool wait for each other for ever.
pub fn check_apart(all: &[Slices], settings: &Settings, report: &mut Report) {
    let is_loose = |slices: &&Slices| {
        let spec = &slices.group.template.pod["spec"];
        let affinity =
            &spec["affinity"]["podAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"];
        slices.several_hosts().is_some()
            && slices.group.exclusive.is_none()
            && slices.pod.bounds() == Bounds::Pool
            && matches!(slices.pod.annotated_topology(), Ok(None))
            && items(affinity).is_empty()
            && spec["nodeSelector"][JOB_KEY].is_null()
            && !(settings.job_key && slices.kind == "JobSet")
    };
    let loose: Vec<_> = all.iter().filter(is_loose).collect();
    // Slices that select different nodes do not meet.
    let selector = |slices: &Slices| slices.group.template.pod["spec"]["nodeSelector"].clone();
    for slices in &loose {
        let rivals = loose.iter().filter(|other| selector(other) == selector(slices));
        let total: u64 = rivals.map(|other| other.group.layout().slices).sum();
        if total < 2 {
            continue;
        }
        let (group, total) = (slices.group, count(total, "slice"));
        let annotation = match slices.kind {
            "JobSet" => jobset::keys::EXCLUSIVE,
            "LeaderWorkerSet" if group.pods.key() == "subGroupSize" => {
                lws::keys::SUBGROUP_EXCLUSIVE
            }
            "LeaderWorkerSet" => lws::keys::EXCLUSIVE,
            _ => "",
        };
        let (path, fix) = match annotation {
            "" => (
                &group.pods.path,
                "Use a JobSet or a LeaderWorkerSet with exclusive placement.".into(),
            ),
            _ => (
                &group.slices.path,
                format!("Give the {} the annotation {annotation}: {NODE_POOL}.", slices.kind),
            ),
        };
        let problem = format!(
            "{path} makes {total} of one shape, and nothing keeps each on one node pool. Two that each get a part of a pool both hang."
        );
        return report.add(NO_PLACEMENT.warning(path, problem).with_fix(fix));
    }
}
