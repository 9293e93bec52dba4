//! Pods that have a node, and do not run there.

use crate::case::Case;
use crate::cause::{Cause, Verdict};
use crate::codes::{NOT_RUNNING, POOL_INCOMPLETE, WORKER_CRASHING, WORKER_EVICTED};
use crate::slice::Slice;
use crate::snapshot::{Pod, Trouble};
use crate::text::{quoted, some_of};

pub(super) fn check<'a>(case: &Case<'a>, slice: &Slice<'a>) -> Option<Verdict<'a>> {
    lost_node(case, slice)
        .or_else(|| helper(slice))
        .or_else(|| trouble(&slice.pods))
        .map(Verdict::from)
}

fn lost_node<'a>(case: &Case<'a>, slice: &Slice<'a>) -> Option<Cause<'a>> {
    let is_lost = |pod: &&Pod| case.nodes.of(pod).is_some_and(|node| !node.is_ready);
    let pods: Vec<_> = slice.pods.iter().copied().filter(is_lost).collect();
    let nodes = some_of(pods.iter().filter_map(|pod| pod.node.as_ref()));
    let message = format!("Slice {} has pods on a node that is not ready: {nodes}.", slice.name);
    let fix = "Wait for the node's repair, which takes down the whole slice.";
    (!pods.is_empty()).then(|| Cause::new(POOL_INCOMPLETE, &pods, message, fix))
}

/// Ray's workers wait for its head, and a LeaderWorkerSet's may wait for a leader without TPUs.
fn helper<'a>(slice: &Slice<'a>) -> Option<Cause<'a>> {
    let workload = slice.workload;
    let is_awaited = |pod: &&&Pod| match workload.is_by_webhook() {
        true => pod.is_head,
        false => slice.is_short(),
    };
    if !slice.is_short()
        && slice.pods.iter().all(|pod| pod.is_running() && pod.status.trouble.is_none())
    {
        return None;
    }
    workload.helpers.iter().filter(|pod| pod.is_live).filter(is_awaited).find_map(|pod| {
        let waits = format!("The TPU pods wait for pod {}, which", pod.name);
        match (trouble(&[pod]), &pod.status.trouble, &pod.status.unschedulable) {
            (Some(cause), Some(Trouble::Crashing(text)), _) => {
                Some(Cause { message: format!("{waits} {text}."), ..cause })
            }
            (_, _, Some(said)) if pod.node.is_none() && pod.gates.is_empty() => {
                let message = format!("{waits} has no node. The scheduler says {}.", quoted(said));
                Some(Cause::new(NOT_RUNNING, &[pod], message, "Make room for that pod."))
            }
            _ => None,
        }
    })
}

/// The trouble of the pod that met it first, with all pods that have the same.
pub(super) fn trouble<'a>(pods: &[&'a Pod]) -> Option<Cause<'a>> {
    let troubled = pods.iter().filter_map(|pod| Some((pod.status.trouble.as_ref()?, pod)));
    // A worker that loses a peer crashes, so an eviction comes before any crash.
    let (trouble, _) = troubled
        .min_by_key(|(trouble, pod)| (matches!(trouble, Trouble::Crashing(_)), pod.status.ended))?;
    let pods: Vec<_> =
        pods.iter().copied().filter(|it| it.status.trouble.as_ref() == Some(trouble)).collect();
    let (code, text, fix) = match trouble {
        Trouble::Crashing(text) => (
            WORKER_CRASHING,
            text,
            "Read its log and events, and mend the template. A new pod would do the same.",
        ),
        Trouble::Evicted(text) => (
            WORKER_EVICTED,
            text,
            "Mend what the reason names. Its controller replaces the pod, unless the workload has failed.",
        ),
    };
    Some(Cause::new(code, &pods, format!("A pod {text}."), fix))
}
