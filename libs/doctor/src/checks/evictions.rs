//! Pods that are evicted again and again, while the newest still runs.

use crate::case::Case;
use crate::cause::{Cause, SliceVerdict};
use crate::codes::WORKER_EVICTED;
use crate::slice::LiveSlice;
use crate::snapshot::{Pod, Trouble};
use crate::text::duration;

const IN_A_ROW: usize = 3;
/// A pod that is made within this many seconds of another's end has taken its place.
const HANDOVER: i64 = 10 * 60;
/// A pod has broken the run once it lives this long, and three times as long as those before it.
const SETTLED: i64 = 60 * 60;

pub(super) fn check<'a>(case: &Case<'a>, slice: &LiveSlice<'a>) -> Option<SliceVerdict<'a>> {
    let newest = *slice.pods.iter().max_by_key(|pod| pod.created)?;
    let earlier = std::iter::successors(Some(newest), |pod| predecessor(slice, pod));
    let row: Vec<_> = earlier.skip(1).take(IN_A_ROW).collect();
    let first = row.get(IN_A_ROW - 1)?;
    let life = (newest.created? - first.created?) / IN_A_ROW as i64;
    let Some(Trouble::Evicted(how)) = &row[0].status.trouble else { return None };
    if life > 4 * SETTLED
        || !case.is_within(SETTLED.max(3 * life), newest.created)
        || case.is_waived(slice, &WORKER_EVICTED)
    {
        return None;
    }
    let message = format!(
        "At least {IN_A_ROW} pods in a row were evicted, after {} each. The last {how}. Pod {} runs now, and is no different.",
        duration(life),
        newest.name
    );
    let fix = "Mend what the reason names. For a resource that ran low, request as much as the pod uses, or use less.";
    Some(
        Cause::new(WORKER_EVICTED, &row, message, fix)
            .alike("in a row")
            .since(first.status.ended)
            .into(),
    )
}

/// The evicted pod whose place this one took.
fn predecessor<'a>(slice: &LiveSlice<'a>, pod: &Pod) -> Option<&'a Pod> {
    let (created, evicted) = (pod.created?, &slice.workload.evicted);
    let older = &evicted[..evicted.partition_point(|it| it.created < Some(created - 1))];
    let is_of_slice = |it: &&&Pod| {
        !slice.workload.has_peers()
            || it
                .worker
                .as_ref()
                .zip(pod.worker.as_ref())
                .is_some_and(|(a, b)| (&a.group, &a.slice) == (&b.group, &b.slice))
    };
    // Without the time of its end, only a slice that is alone can tell whose place was taken.
    let is_alone =
        slice.workload.has_peers() || slice.group.is_some_and(|it| it.layout.slices == 1);
    let handed_over =
        |it: &&&Pod| it.status.ended.map_or(is_alone, |end| (end - created).abs() <= HANDOVER);
    older.iter().rev().take(1000).filter(is_of_slice).find(handed_over).copied()
}
