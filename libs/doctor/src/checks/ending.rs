//! Slices whose workload has come to an end.

use slicegate_workloads::ending;

use super::{containers, early_end};
use crate::case::Case;
use crate::cause::{Cause, SliceVerdict};
use crate::codes::NOT_RUNNING;
use crate::report::State;
use crate::slice::LiveSlice;
use crate::snapshot::{Phase, true_condition, why};
use crate::workload::LiveGroup;

pub(super) fn check<'a>(case: &Case<'a>, slice: &LiveSlice<'a>) -> Option<SliceVerdict<'a>> {
    let workload = slice.workload;
    let finished = |detail: &str| Some(SliceVerdict::Fine(State::Finished, detail.into()));
    let Some(object) = workload.object else { return is_winding_down(case, slice) };
    if let Some(how) = ending(object) {
        return finished(how);
    }
    if let Some(failure) = true_condition(object, "Failed") {
        let said = format!("{} has failed, with {}.", workload.key, why(failure));
        // The first to fail took the others with it.
        let cause = match workload.first_failed.and_then(|pod| containers::trouble(&[pod])) {
            Some(cause) => Cause { message: format!("{} {said}", cause.message), ..cause },
            None => Cause::new(NOT_RUNNING, &[], said, "Mend the cause, and submit it anew."),
        };
        return Some(cause.into());
    }
    // The pods of a Job that has succeeded may have been removed.
    match slice.group.and_then(|group| group.needs_no_more_pods()) {
        Some(true) if slice.all_pods().next().is_none() => finished(""),
        Some(false) if slice.group.is_some_and(is_sweep) => None,
        _ => is_winding_down(case, slice),
    }
}

/// More pods must succeed than run at once, so others take the place of those that have.
fn is_sweep(group: &LiveGroup) -> bool {
    group.model.job.as_ref().is_some_and(|job| job.completions.value > job.parallelism.value)
}

/// The pods of a Job end one by one, and are not replaced.
fn is_winding_down<'a>(case: &Case<'a>, slice: &LiveSlice<'a>) -> Option<SliceVerdict<'a>> {
    let is_job = slice.workload.facts.runs_to_completion;
    let done = slice.ended.iter().filter(|pod| pod.status.phase == Phase::Succeeded).count();
    let is_whole = slice.pods.len() + done >= slice.size();
    let are_well = slice.pods.iter().all(|pod| pod.is_running() && pod.status.trouble.is_none());
    (is_job && done > 0 && slice.is_short() && is_whole && are_well).then(|| {
        match slice.pods.len() {
            0 => SliceVerdict::Fine(State::Finished, String::new()),
            _ => early_end::check(case, slice).unwrap_or_else(|| {
                SliceVerdict::Fine(State::Running, format!("{done} of its pods have succeeded"))
            }),
        }
    })
}
