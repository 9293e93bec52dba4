//! The rules of a JobSpec, which hold for a JobSet's jobs without TPUs too.

use slicegate_kit::Mend;
use slicegate_workloads::checks::Report;
use slicegate_workloads::codes::DUPLICATE_GROUP;
use slicegate_workloads::{Group, IdSource, Workload, jobset};

use crate::codes::{COMPLETIONS, EXCLUSIVE_PLACEMENT};
use crate::slice::Slices;

pub fn check(workload: &Workload, kind: &str, all: &[Slices], report: &mut Report) {
    if !matches!(kind, "Job" | "CronJob" | "JobSet") {
        return;
    }
    for (index, group) in workload.groups.iter().enumerate() {
        report.enter(group);
        let slices = all.iter().find(|slices| slices.group.path == group.path);
        let is_indexed = match kind {
            "JobSet" => jobset::is_indexed(group.spec),
            _ => group.spec["completionMode"] == "Indexed",
        };
        completions(group, is_indexed, kind, slices.and_then(Slices::several_hosts), report);
        if let Some((_, by)) = &group.exclusive
            && !is_indexed
            && !jobset::selects_nodes(workload.object, group)
        {
            let path = group.path.key("completionMode");
            let problem = format!(
                "{path} is NonIndexed, but {by} places each pod beside pod 0. There is none, so JobSet refuses them all."
            );
            report.add(
                EXCLUSIVE_PLACEMENT
                    .error(&path, problem)
                    .with_fix("Remove completionMode, or set it to Indexed."),
            );
        }
        if let Some(first) = workload.groups[..index].iter().find(|other| other.name == group.name)
        {
            let [path, first] = [group, first].map(|each| entry_path(each).key("name"));
            let problem = format!(
                "{path} is {:?}, as is {first}, so their Jobs would have the same names.",
                group.name
            );
            report.add_as(
                "name taken",
                DUPLICATE_GROUP.error(&path, problem).with_fix("Give each its own name."),
            );
        }
    }
}

/// The entry of `replicatedJobs` that a JobSet's group is.
pub fn entry_path(group: &Group) -> slicegate_kit::FieldPath {
    slicegate_kit::FieldPath::new(group.path.pointer().trim_end_matches("/template/spec"))
}

fn completions(
    group: &Group,
    is_indexed: bool,
    kind: &str,
    hosts: Option<u32>,
    report: &mut Report,
) {
    let (path, given) = (group.path.key("completions"), &group.spec["completions"]);
    let Some(parallelism) = group.spec["parallelism"].as_u64() else { return };
    if is_indexed && given.is_null() {
        let refusal = match kind {
            "JobSet" => "JobSet accepts that, and Kubernetes then refuses each Job",
            _ => "Kubernetes refuses the Job",
        };
        let problem =
            format!("{path} is not set, though the Job is Indexed and has parallelism. {refusal}.");
        // Where parallelism is wrong too, both go to the slice's hosts.
        let right = hosts.filter(|hosts| {
            group.ids == IdSource::Gke && !parallelism.is_multiple_of((*hosts).into())
        });
        let right = right.map_or(parallelism, u64::from);
        let finding =
            COMPLETIONS.error(&path, problem).with_fix(format!("Set completions: {right}."));
        report.add_as("no completions", finding.with_mend(Mend::set(&path, right)));
    } else if let (Some(hosts), Some(completions)) = (hosts, given.as_u64())
        && completions > parallelism
        && parallelism == u64::from(hosts)
    {
        let problem = format!(
            "{path} is {completions}, above parallelism, and the pods from index {parallelism} on have no place in a slice of {hosts} hosts."
        );
        report.add(
            COMPLETIONS
                .warning(&path, problem)
                .with_fix(format!("Set completions: {parallelism}.")),
        );
    }
}
