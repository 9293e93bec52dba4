//! `numOfHosts` against the topology.

use serde_json::Value;
use slicegate_kit::Finding;
use slicegate_kit::object::wrong_type;
use slicegate_tpu::codes::HOST_COUNT;
use slicegate_tpu::keys::{COMPUTE_CLASS, HOSTS_OVERRIDE};
use slicegate_tpu::{MAX_HOSTS, TpuPod};
use slicegate_workloads::Group;
use slicegate_workloads::checks::{
    HostCount, Report, host_count, is_queued, sub_slice, unformed_slice,
};

/// The Go webhook's wording, which people search for.
const MISMATCH: &str = "Number of workers in worker group not equal to specified topology";

/// Gives the hosts in a slice, as well as they are known.
pub fn check(resource: &Value, group: &Group, pod: &TpuPod, report: &mut Report) -> u32 {
    let path = group.path.key("numOfHosts");
    let given = report.take(match &group.pods.given {
        Value::Null => Ok(1),
        given => given.as_i64().ok_or_else(|| wrong_type(&path, given, "a whole number")),
    });
    let needed = needed(resource, group, pod, report);
    let plausible =
        given.and_then(|given| u32::try_from(given).ok()).filter(|n| (1..=MAX_HOSTS).contains(n));
    match (given, needed) {
        (Some(given), Some(needed)) if given != i64::from(needed) => {
            report
                .add_as(&format!("{given} hosts of {needed}"), mismatch(group, pod, given, needed));
        }
        (Some(given), None) if plausible.is_none() => {
            let problem = format!("{path} is {given}, but a slice has 1 to {MAX_HOSTS} hosts.");
            report.add(
                HOST_COUNT.error(&path, problem).with_fix("Set it to the hosts in one slice."),
            );
        }
        _ => {}
    }
    needed.or(plausible).unwrap_or(1)
}

/// The hosts that the template's hardware asks for.
pub fn needed(resource: &Value, group: &Group, pod: &TpuPod, report: &mut Report) -> Option<u32> {
    let needed = report.take(pod.hosts());
    if needed == Some(None) {
        report.add(no_topology(resource, group, pod));
    }
    sub_slice(pod, report);
    report.take(pod.check_slice_annotation());
    report.extend(unformed_slice(resource, group, pod));
    needed.flatten()
}

fn mismatch(group: &Group, pod: &TpuPod, given: i64, needed: u32) -> Finding {
    let (path, found, title) = (&group.pods.path, group.pods.found(), group.title());
    let HostCount { reason, fix, mend } = host_count(pod, given, needed, &[(path, needed)]);
    let problem = format!("{MISMATCH}: {path} is {found}, but {title} needs {needed}: {reason}.");
    HOST_COUNT.error(path, problem).with_fix(fix).with_mend(mend)
}

fn no_topology(resource: &Value, group: &Group, pod: &TpuPod) -> Finding {
    let source = if !group.template.pod["spec"]["nodeSelector"][COMPUTE_CLASS].is_null() {
        "the compute class"
    } else if is_queued(resource, group) {
        "the Kueue queue"
    } else if !pod.node_terms().is_empty() {
        "the node affinity"
    } else {
        return pod.missing_topology();
    };
    let fix = format!(
        "It may come from {source}, but a pod that does not name it is denied: add the selector, or the pod annotation {HOSTS_OVERRIDE}."
    );
    pod.missing_topology().with_fix(fix).into_warning()
}
