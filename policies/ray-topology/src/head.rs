//! A head that asks for TPUs. tpu-pod makes it host 0 of a slice that gets no other pod.

use slicegate_kit::Severity;
use slicegate_kit::object::items;
use slicegate_tpu::codes::HOST_COUNT;
use slicegate_tpu::names::HOSTNAMES_VARIABLE;
use slicegate_tpu::{count, env};
use slicegate_workloads::Group;
use slicegate_workloads::checks::{self, Report};
use slicegate_workloads::codes::MISSING_FIELD;

use crate::hosts;
use crate::resource::Resource;

pub fn check(resource: &Resource, head: &Group, report: &mut Report) {
    let containers = &head.template.pod["spec"]["containers"];
    if !head.template.pod.is_null() && items(containers).is_empty() {
        let path = head.template.path.join("/spec/containers");
        let problem = format!("{path} is empty, so KubeRay makes no pods.");
        return report.add(MISSING_FIELD.error(&path, problem).with_fix("Add the Ray container."));
    }
    let Some(pod) = &report.take(head.template.tpu()).flatten() else { return };
    report.has_tpu_group = true;
    checks::limits(pod, report);
    if let Some(hosts) =
        hosts::needed(resource.object, head, pod, report).filter(|hosts| *hosts > 1)
    {
        let topology = pod.slice_topology().ok().flatten();
        let path = topology.map_or_else(|| pod.path.clone(), |(_, path)| path);
        let problem = format!(
            "{path} makes a slice of {hosts} hosts, but the head is one pod, so it waits for {} that never exist.",
            count(hosts - 1, "peer")
        );
        // A list of the user's own can name pods that the policies know nothing of.
        let lists_peers = env::is_set(pod.env(&pod.containers[0]), HOSTNAMES_VARIABLE, 0);
        let severity = if lists_peers { Severity::Warning } else { Severity::Error };
        let fix = "Move the TPUs to a worker group, or give the head a topology of one host.";
        report.add(HOST_COUNT.finding(severity, &path, problem).with_fix(fix));
    }
    checks::hardware(pod, "Ray's autoscaler needs it", report);
}
