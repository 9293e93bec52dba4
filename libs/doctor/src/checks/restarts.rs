//! The workers of a slice meet once, at their start. One that comes back later finds nobody waiting.

use crate::cause::{Cause, SliceVerdict};
use crate::codes::WORKER_RESTARTED;
use crate::slice::LiveSlice;
use crate::snapshot::Pod;
use crate::text::date;

/// Peers give up waiting for each other within this many seconds.
pub(super) const MEETING: i64 = 10 * 60;

pub(super) fn check<'a>(slice: &LiveSlice<'a>) -> Option<SliceVerdict<'a>> {
    let first = slice.pods.iter().filter_map(|pod| pod.status.started).min()?;
    let is_late = |time: Option<i64>| time > Some(first.saturating_add(MEETING));
    // A pod that was only slow to start, as with a large image, is still awaited.
    let came_back = |pod: &&Pod| {
        is_late(pod.status.started) && (pod.status.has_restarted || is_late(pod.created))
    };
    let late: Vec<_> = slice.pods.iter().copied().filter(came_back).collect();
    let last =
        late.iter().filter_map(|pod| pod.status.started).max().filter(|_| slice.needs_peers())?;
    let message = format!(
        "In slice {}, a worker started again at {}, while a peer has run since {}.",
        slice.name,
        date(last),
        date(first)
    );
    let fix = "If the work has made no progress since, restart the whole slice. If it has, nothing is wrong.";
    Some(Cause::new(WORKER_RESTARTED, &late, message, fix).since(Some(last)).into())
}
