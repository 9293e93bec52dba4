//! Whether deleting pods could end work that is healthy. In doubt, there is no command.

use slicegate_kit::ignore;

use crate::case::Case;
use crate::cause::Advice;
use crate::slice::LiveSlice;
use crate::snapshot::Pod;
use crate::workload::LiveWorkload;

/// The advice in place of a command, if deleting the slice's pods might do harm.
pub(crate) fn to_slice(case: &Case, slice: &LiveSlice) -> Option<Advice> {
    // The controller restarts a replica as a whole.
    let has_siblings = slice.group.is_some_and(|it| it.model.slices_per_replica() > 1);
    let doubt = if slice.is_ending() {
        "the slice is ending, and its last pods may still be saving their work"
    } else if slice.passes_own_probes() {
        "its pods pass their readiness probes, and may be serving"
    } else if has_siblings {
        "other slices would be restarted with it"
    } else {
        return to_pods(case, slice.workload, &slice.pods);
    };
    Some(advice(doubt))
}

/// The same, for pods that may be in no slice.
pub(crate) fn to_pods(case: &Case, workload: &LiveWorkload, pods: &[&Pod]) -> Option<Advice> {
    let mut objects =
        case.snapshot.lineage(workload.key).filter_map(|key| case.snapshot.workloads.get(key));
    let needs_no_peers = |pod: &&Pod| {
        pod.is_running()
            && pod.worker.as_ref().is_some_and(|it| it.has_own_layout || it.shape.hosts == Some(1))
    };
    let doubt = if !case.settings.reports(&workload.key.namespace) {
        "they are in another namespace than the one that was asked about"
    } else if pods.iter().any(|pod| pod.has_waiver)
        || objects.any(|it| ignore::codes(it).next().is_some())
    {
        "their owner has waived a finding, and may run them so on purpose"
    } else if pods.iter().any(needs_no_peers) {
        "a pod runs that may need no peers, and may be at work"
    } else {
        return None;
    };
    Some(advice(doubt))
}

fn advice(doubt: &str) -> Advice {
    format!("Only new pods mend this, but {doubt}. Have the owner delete them if they do no work.")
        .into()
}
