//! A slice whose nodes are held by nothing but other pods of its own workload.

use crate::case::Case;
use crate::cause::Cause;
use crate::codes::{NO_SUCH_POOL, POD_NOT_TERMINATING, ROLLOUT_BLOCKED};
use crate::nodes::Obstacle;
use crate::slice::LiveSlice;
use crate::snapshot::Pod;
use crate::text::{count, date, some_of};

/// `pools` counts those that the slice's pods select.
pub(super) fn obstacle<'a>(
    case: &Case<'a>,
    slice: &LiveSlice<'a>,
    holders: Vec<&'a Pod>,
    pools: usize,
) -> Obstacle<'a> {
    let key = slice.workload.key;
    let revision = |pod: &Pod| pod.worker.as_ref().and_then(|worker| worker.revision.clone());
    let own_revision = slice.pods.iter().find_map(|pod| revision(pod));
    let (code, message, fix) = if let Some(late) = not_terminating(case, &holders) {
        (late.code, late.message, late.advice.fix)
    } else if let Some(old) =
        holders.iter().find(|pod| own_revision.is_some() && revision(pod) != own_revision)
    {
        let message = format!(
            "The new pod waits for the chips of the old pod {}, which stays until the new one is ready.",
            old.name
        );
        let fix = "Set maxSurge: 0 with maxUnavailable: 1, or the strategy Recreate, so that the old pod goes first. \
                   Or add a pool.";
        (ROLLOUT_BLOCKED, message, fix.into())
    } else {
        let slices = slice.workload.slices;
        let has = if slices > 1 { count(slices, "slice") } else { "several slices".into() };
        let message = format!(
            "{key} has {has}, and the cluster has {} for them, which its other slices fill.",
            count(pools, "node pool")
        );
        (NO_SUCH_POOL, message, "Add a pool, or ask for fewer slices.".into())
    };
    Obstacle { code, message, fix, holders, nameless: None }
}

pub(super) fn not_terminating<'a>(case: &Case, pods: &[&'a Pod]) -> Option<Cause<'a>> {
    let late: Vec<_> =
        pods.iter().copied().filter(|pod| pod.is_terminating && !case.is_going(pod)).collect();
    let since = late.iter().filter_map(|pod| pod.deadline).min()?;
    let names = some_of(late.iter().map(|pod| &pod.name));
    let message = format!(
        "The slice waits for its own old pod {names}, which should have gone at {}.",
        date(since)
    );
    let fix = "Look at the finalizers of the old pods, and whether their nodes still answer.";
    Some(Cause::new(POD_NOT_TERMINATING, &late, message, fix).since(Some(since)))
}
