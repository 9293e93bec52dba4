//! Workers that are done, in a slice that goes on holding its chips.

use crate::case::{Case, START};
use crate::cause::{Cause, SliceVerdict};
use crate::codes::{ONLY_SIDECARS_RUN, WORKER_ENDED};
use crate::report::State;
use crate::slice::LiveSlice;
use crate::snapshot::{Phase, Pod};
use crate::text::{count, date, duration, some_of};

/// The seconds for which the last workers may go on alone, as to save a checkpoint.
const FINISHING: i64 = 3 * 60 * 60;

pub(super) fn check<'a>(case: &Case<'a>, slice: &LiveSlice<'a>) -> Option<SliceVerdict<'a>> {
    let has_exited = |pod: &&Pod| {
        let mut exits = pod.containers.iter().map(|it| it.exit.filter(|_| it.restarts == 0));
        !pod.containers.is_empty() && exits.all(|exit| exit.is_some_and(|it| it.code == 0))
    };
    let (idle, working): (Vec<&Pod>, Vec<&Pod>) = slice.pods.iter().copied().partition(has_exited);
    let succeeded =
        slice.ended.iter().filter(|it| it.status.phase == Phase::Succeeded && slice.is_short());
    let done: Vec<_> = succeeded.chain(&idle).copied().collect();
    let ends = done.iter().map(|pod| pod.status.ended.or(pod.status.unready_since));
    let last = ends.clone().max()?;
    if slice.pods.is_empty() || !working.iter().all(|pod| pod.is_running()) {
        return None;
    }
    let ago = |time: Option<i64>| time.map(|it| duration(case.now - it)).unwrap_or_default();
    let cause = if working.is_empty() {
        let names = some_of(&idle[0].status.running);
        let message = format!(
            "The containers with TPUs ended {} ago. Only {names} still runs, and keeps their pods on the chips.",
            ago(last)
        );
        let fix = "Save what the sidecar has, and delete the workload. In the template, move the sidecar to \
                   initContainers with restartPolicy: Always, so that it ends with the pod.";
        let cause =
            Cause::new(ONLY_SIDECARS_RUN, &idle, message, fix).alike("sidecars").since(last);
        Some(cause).filter(|_| !case.is_within(START, last) && !idle[0].status.running.is_empty())
    } else {
        let first = ends.flatten().min();
        let goes_on_alone =
            working.len() < done.len() || working.len() == 1 && working[0].is_first_host();
        let patience = if goes_on_alone { FINISHING } else { START };
        let message = format!(
            "In slice {}, {} ended at {}, and {} later it still has {}. A slice works only with all its workers.",
            slice.name,
            some_of(done.iter().map(|pod| &pod.name)),
            first.map(date).unwrap_or_default(),
            ago(first),
            count(working.len(), "running peer")
        );
        let fix = "Read the log of the worker that ended: it may have run out of data, or a script may hide its \
                   exit code. If the others make no progress, submit the workload anew.";
        let is_late =
            !case.is_within(patience, last) && slice.needs_peers() && !slice.passes_own_probes();
        Some(Cause::new(WORKER_ENDED, &done, message, fix).since(first)).filter(|_| is_late)
    };
    match cause.filter(|cause| !case.is_waived(slice, &cause.code)) {
        Some(cause) => Some(cause.into()),
        None if idle.is_empty() => None,
        None => Some(SliceVerdict::Fine(
            State::Running,
            format!("the work has ended in {}", count(idle.len(), "pod")),
        )),
    }
}
