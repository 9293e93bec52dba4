//! Pods that have a node, and do not run there.

use super::{hardware, probes};
use crate::case::{Case, STEP};
use crate::cause::{Cause, SliceVerdict};
use crate::codes::{
    IMAGE_UNAVAILABLE, NOT_RUNNING, OBJECT_MISSING, WORKER_CRASHING, WORKER_EVICTED,
};
use crate::slice::LiveSlice;
use crate::snapshot::{Pod, Trouble, names_absent_object};
use crate::text::quoted;

pub(super) const READ_THE_LOG: &str =
    "Read its log and events, and mend the template. A new pod would do the same.";
pub(super) const CREATE_IT: &str = "Create it in the workload's namespace, or correct its name in the template. The pods then start by themselves.";

pub(super) fn check<'a>(case: &Case<'a>, slice: &LiveSlice<'a>) -> Option<SliceVerdict<'a>> {
    let (trouble, crash) = match trouble(&slice.pods) {
        Some(cause) if cause.code != WORKER_CRASHING => (Some(cause), None),
        crash => (None, crash),
    };
    hardware::lost(case, slice)
        .or_else(|| helper(slice))
        .or(trouble)
        .or_else(|| unmounted(case, slice))
        .or_else(|| probes::kills(case, slice))
        .or(crash)
        .or_else(|| probes::crash_loop(case, slice))
        .map(SliceVerdict::from)
}

/// A volume's Secret or ConfigMap may be applied a moment after the workload.
fn unmounted<'a>(case: &Case<'a>, slice: &LiveSlice<'a>) -> Option<Cause<'a>> {
    let waiting =
        slice.pods.iter().filter(|pod| !pod.is_running() && !case.is_within(STEP, pod.created));
    let refusals = waiting.filter_map(|pod| {
        let events =
            case.snapshot.events_of(&pod.key()).iter().filter(|it| it.reason == "FailedMount");
        // The kubelet says it again every few minutes, for as long as it holds.
        let events =
            events.filter(|it| it.is_since(pod.created) && case.is_within(15 * 60, it.time));
        Some((
            *pod,
            events.filter(|it| names_absent_object(&it.message)).min_by_key(|it| &it.message)?,
        ))
    });
    let (pods, events): (Vec<_>, Vec<_>) = refusals.unzip();
    let message = format!("A pod cannot mount a volume: {}.", quoted(&events.first()?.message));
    Some(Cause::new(OBJECT_MISSING, &pods, message, CREATE_IT))
}

/// Ray's workers wait for its head, and a LeaderWorkerSet's may wait for a leader without TPUs.
fn helper<'a>(slice: &LiveSlice<'a>) -> Option<Cause<'a>> {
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
    workload.ailing_helpers.iter().filter(is_awaited).find_map(|pod| {
        let waits = format!("The TPU pods wait for pod {}, which", pod.name);
        match (trouble(&[pod]), &pod.status.trouble, &pod.status.unschedulable) {
            (
                Some(cause),
                Some(Trouble::Crashing(text) | Trouble::Unpulled(text) | Trouble::Lacking(text)),
                _,
            ) => Some(Cause { message: format!("{waits} {text}."), ..cause }),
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
        Trouble::Crashing(text) => (WORKER_CRASHING, text, READ_THE_LOG),
        Trouble::Lacking(text) => (OBJECT_MISSING, text, CREATE_IT),
        Trouble::Unpulled(text) => (
            IMAGE_UNAVAILABLE,
            text,
            "Check the image's name and tag, and that the nodes' account or an imagePullSecret may read it.",
        ),
        Trouble::Evicted(text) => (
            WORKER_EVICTED,
            text,
            "Mend what the reason names. Its controller replaces the pod, unless the workload has failed.",
        ),
    };
    let cause = Cause::new(code, &pods, format!("A pod {text}."), fix);
    Some(match probes::first_failure(&pods) {
        None => cause,
        time => cause.since(time),
    })
}
