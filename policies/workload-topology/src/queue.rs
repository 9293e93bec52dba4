//! What a workload asks of Kueue.

use slicegate_kit::FieldPath;
use slicegate_kit::object::annotation;
use slicegate_tpu::keys::{COMPUTE_CLASS, KUEUE_QUEUE, TPU_SLICE};
use slicegate_tpu::provisioning::slice_request;
use slicegate_tpu::{catalog, count};
use slicegate_workloads::checks::{Report, is_queued, unformed_slice};
use slicegate_workloads::lws::Spec;

use crate::codes::{NO_QUEUE, PARTIAL_SLICE};
use crate::slice::Slices;

const MIN_PARALLELISM: &str = "kueue.x-k8s.io/job-min-parallelism";
const SLICE_SIZE: &str = "kueue.x-k8s.io/podset-slice-size";

pub fn check(slices: &Slices, report: &mut Report) {
    dynamic_slice(slices, report);
    let (group, number) = (slices.group, |text: &str| text.parse::<u64>().ok());
    let Some(hosts) = slices.several_hosts() else { return };
    if let Some(least) = annotation(slices.object, MIN_PARALLELISM).and_then(number)
        && least < hosts.into()
    {
        let path = FieldPath::new("/metadata/annotations").key(MIN_PARALLELISM);
        let problem = format!(
            "{path} is {least}, so Kueue may admit only a part of a slice of {hosts} hosts, which then hangs."
        );
        report.add(PARTIAL_SLICE.warning(&path, problem).with_fix("Remove it."));
    }
    // Kueue counts all Jobs of a replicated job together, and each group of a LeaderWorkerSet alone.
    let counts = match slices.kind {
        "LeaderWorkerSet" => {
            let spec = Spec::of(slices.object);
            [
                spec.members(),
                spec.size.value - u32::from(spec.has_own_leader() && spec.size.value > 0),
            ]
            .map(u64::from)
        }
        _ => [u64::from(group.slices.value) * u64::from(group.pods.value); 2],
    };
    if let Some(size) = annotation(&group.template.pod, SLICE_SIZE).and_then(number)
        && !counts.iter().any(|pods| pods.is_multiple_of(size))
    {
        let path = group.template.path.join("/metadata/annotations").key(SLICE_SIZE);
        let problem = format!(
            "{path} is {size}, which does not divide the {}, so Kueue leaves some of them gated.",
            count(counts[0], "pod")
        );
        report.add(
            PARTIAL_SLICE
                .warning(&path, problem)
                .with_fix(format!("Set it to {hosts}, the hosts of a slice.")),
        );
    }
}

fn dynamic_slice(slices: &Slices, report: &mut Report) {
    let pod = &slices.pod;
    let (Ok(Some((_, path))), Ok(None), Ok(Some((accelerator, _)))) =
        (pod.annotated_topology(), pod.topology(), pod.accelerator())
    else {
        return;
    };
    let has_slice = matches!(pod.node_label(TPU_SLICE), Ok(Some(_)))
        || slices.group.exclusive.as_ref().is_some_and(|(label, _)| label == TPU_SLICE)
        || slice_request(slices.object).is_some();
    if has_slice || is_queued(slices.object, slices.group) {
        return;
    }
    if catalog::has_dynamic_slices(accelerator) {
        let problem = format!(
            "{path} asks for a dynamic slice, but those are formed only for a workload that Kueue has queued."
        );
        let fix = format!("Add the label {KUEUE_QUEUE}, unless the namespace has a default queue.");
        report.add(NO_QUEUE.warning(&path, problem).with_fix(fix));
    } else if matches!(pod.node_label(COMPUTE_CLASS), Ok(None)) {
        report.extend(unformed_slice(slices.object, slices.group, pod));
    }
}
