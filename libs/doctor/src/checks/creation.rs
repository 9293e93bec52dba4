//! Why a slice has fewer pods than it should.

use super::containers;
use super::own_pods;
use crate::case::{Case, STEP};
use crate::cause::{Cause, SliceVerdict};
use crate::codes::{PODS_REFUSED, QUOTA_EXCEEDED};
use crate::quota;
use crate::slice::LiveSlice;
use crate::snapshot::Pod;
use crate::text::quoted;

const RAISE_QUOTA: &str = "Raise the quota, or end other work in the namespace. The missing pods then come by themselves.";

pub(super) fn check<'a>(case: &Case<'a>, slice: &LiveSlice<'a>) -> Option<SliceVerdict<'a>> {
    if !slice.is_short() {
        return None;
    }
    replacement(case, slice)
        .or_else(|| two_leaders(case, slice).map(SliceVerdict::from))
        .or_else(|| refusal(case, slice).map(SliceVerdict::from))
        .or_else(|| containers::trouble(&slice.ended).map(SliceVerdict::from))
}

fn replacement<'a>(case: &Case, slice: &LiveSlice<'a>) -> Option<SliceVerdict<'a>> {
    if slice.leaving.is_empty() || slice.pods.len() + slice.leaving.len() < slice.size() {
        return None;
    }
    // Without the workload, nothing says that the pods are still wanted.
    let late = slice.group.and_then(|_| own_pods::not_terminating(case, &slice.leaving));
    Some(
        late.map_or_else(
            || SliceVerdict::starting("its pods are being replaced"),
            SliceVerdict::from,
        ),
    )
}

/// Under exclusive placement, JobSet's webhook wants just one pod 0, and counts a failed one too.
fn two_leaders<'a>(case: &Case<'a>, slice: &LiveSlice<'a>) -> Option<Cause<'a>> {
    let is_leader = |pod: &&&Pod| pod.is_first_host();
    let new = slice.pods.iter().find(is_leader).filter(|pod| !case.is_within(STEP, pod.created))?;
    let old = slice.ended.iter().find(is_leader)?;
    let events = case.snapshot.events_of(new.owner.as_ref()?).iter();
    let refusals = events
        .filter(|it| it.is_since(new.created) && it.message.contains("expected 1 leader pod"));
    let message = format!(
        "JobSet's webhook refuses the other pods of slice {}, as the failed pod {} and the new pod {} are both pod 0: {}.",
        slice.name,
        old.name,
        new.name,
        quoted(&refusals.max_by_key(|it| (it.time, &it.message))?.message)
    );
    let fix = "Save the failed pod's log, and delete that pod. With backoffLimit: 0, JobSet restarts the whole Job instead.";
    Some(
        Cause::new(PODS_REFUSED, &[old, new], message, fix)
            .since(new.created.max(old.status.ended)),
    )
}

fn refusal<'a>(case: &Case, slice: &LiveSlice<'a>) -> Option<Cause<'a>> {
    let (snapshot, workload) = (case.snapshot, slice.workload);
    let namespace = &workload.key.namespace;
    let cause = |code, message, fix| Some(Cause::new(code, &slice.pods, message, fix));
    // Events last an hour, and a controller can wait longer than that before it tries again.
    let requests = slice.group.map(|it| it.requests).or(slice.pods.first().map(|it| it.requests));
    if let Some(shortage) = requests.and_then(|each| quota::shortage(snapshot, namespace, each, 1))
    {
        return cause(
            QUOTA_EXCEEDED,
            format!("No more pods are admitted: {shortage}."),
            RAISE_QUOTA,
        );
    }
    let refusal =
        workload.refusal.filter(|it| it.time.is_none() || it.time >= slice.newest_pod())?;
    let message = format!("The API server refused its controller: {}.", quoted(refusal.message));
    match refusal.message.contains("exceeded quota") {
        true => cause(QUOTA_EXCEEDED, message, RAISE_QUOTA),
        false => cause(
            PODS_REFUSED,
            message,
            "Mend what the refusal names. The controller then tries again.",
        ),
    }
}
