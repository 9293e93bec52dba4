//! Slices with no known fault that do not run yet: starting, or stuck once that takes too long.

use super::unschedulable;
use crate::case::{Case, START, STEP};
use crate::cause::{Cause, SliceVerdict};
use crate::codes::NOT_RUNNING;
use crate::slice::LiveSlice;
use crate::snapshot::Pod;
use crate::text::{count, date, quoted};

/// For a slice that lacks pods. Silent where the lack is for the check of IDs to report.
pub(super) fn for_pods<'a>(case: &Case, slice: &LiveSlice<'a>) -> Option<SliceVerdict<'a>> {
    let workload = slice.workload;
    let is_expected = workload.object.is_some() || !(workload.is_by_webhook() || workload.is_gone);
    if !slice.is_short() || !is_expected {
        return None;
    }
    if !workload.is_by_webhook() && slice.pods.iter().any(|pod| pod.node.is_none()) {
        // Under exclusive placement, the others are made once the first has a node.
        return to_start(case, slice);
    }
    if let Some(pod) = awaited_helper(slice) {
        return Some(SliceVerdict::starting(format!("it waits for pod {}", pod.name)));
    }
    if slice.changed().is_some() && case.is_within(STEP, slice.changed()) {
        return Some(SliceVerdict::starting("its pods are being created"));
    }
    workload.object.filter(|_| slice.pods.is_empty())?;
    if workload.runs_elsewhere {
        return Some(SliceVerdict::starting(
            "MultiKueue runs it in another cluster, which was not read",
        ));
    }
    let Some(since) = slice.changed() else {
        return Some(SliceVerdict::starting("it has no pods, and does not come from a cluster"));
    };
    let message = format!(
        "{} has slices without a pod, and has not changed since {}.",
        workload.key,
        date(since)
    );
    let fix = format!("See that the controller of {}s runs, and read its log.", workload.key.kind);
    Some(Cause::new(NOT_RUNNING, &[], message, fix).into())
}

/// A JobSet can start its Jobs in order, and a LeaderWorkerSet its workers after their leader.
fn awaited_helper<'a>(slice: &LiveSlice<'a>) -> Option<&'a Pod> {
    slice.group.filter(|group| group.model.starts_late)?;
    let others = slice.workload.helpers.iter().chain(&slice.workload.workers);
    let is_earlier =
        |pod: &&&Pod| pod.worker.as_ref().is_none_or(|it| it.group != slice.group_name);
    others.filter(|pod| pod.is_live).find(is_earlier).copied()
}

/// For a slice that has pods which do not run.
pub(super) fn to_start<'a>(case: &Case, slice: &LiveSlice<'a>) -> Option<SliceVerdict<'a>> {
    let pending: Vec<_> = slice.pods.iter().copied().filter(|pod| !pod.is_running()).collect();
    let unbound: Vec<_> = pending.iter().copied().filter(|pod| pod.node.is_none()).collect();
    let stuck = |pods: &[&'a Pod], what: String, fix: &str| {
        Some(
            Cause::new(NOT_RUNNING, pods, format!("The slice is not running: {what}."), fix).into(),
        )
    };
    if let Some(said) = unbound.iter().find_map(|pod| pod.status.unschedulable.as_ref()) {
        return Some(unschedulable::verdict(case, slice, &unbound, said));
    }
    if !unbound.is_empty() {
        return match case.is_within(STEP, slice.changed()) {
            true => Some(SliceVerdict::starting(format!(
                "{} to be scheduled",
                count(unbound.len(), "pod")
            ))),
            false => stuck(
                &unbound,
                "no scheduler has looked at its pods".into(),
                "See that the scheduler of their schedulerName runs.",
            ),
        };
    }
    let events = pending.iter().flat_map(|pod| {
        let since = pod.status.scheduled.max(pod.created);
        case.snapshot.events_of(&pod.key()).iter().filter(move |event| event.is_since(since))
    });
    let warnings = events.filter(|event| event.is_warning && event.reason != "FailedScheduling");
    let warning = warnings.max_by_key(|event| (event.time, &event.message));
    let said = warning
        .map(|it| format!(", with {}: {}", it.reason, quoted(&it.message)))
        .unwrap_or_default();
    match case.is_within(START, slice.changed()) {
        _ if pending.is_empty() => None,
        true => {
            Some(SliceVerdict::starting(format!("{} to start{said}", count(pending.len(), "pod"))))
        }
        false => stuck(
            &pending,
            format!("pods have had a node for over {} minutes{said}", START / 60),
            "Look at their events and their init containers.",
        ),
    }
}
