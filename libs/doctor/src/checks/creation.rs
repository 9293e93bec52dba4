//! Why a slice has fewer pods than it should.

use super::containers;
use super::own_pods::LOOK_AT_OLD_PODS;
use crate::case::Case;
use crate::cause::{Cause, Verdict};
use crate::codes::{NOT_RUNNING, PODS_REFUSED, QUOTA_EXCEEDED};
use crate::quota;
use crate::slice::Slice;
use crate::text::{date, quoted};

const RAISE_QUOTA: &str = "Raise the quota, or end other work in the namespace. The missing pods then come by themselves.";

pub(super) fn check<'a>(case: &Case<'a>, slice: &Slice<'a>) -> Option<Verdict<'a>> {
    if !slice.is_short() {
        return None;
    }
    replacement(case, slice)
        .or_else(|| refusal(case, slice).map(Verdict::from))
        .or_else(|| containers::trouble(&slice.ended).map(Verdict::from))
}

fn replacement<'a>(case: &Case, slice: &Slice<'a>) -> Option<Verdict<'a>> {
    if slice.leaving.is_empty() || slice.pods.len() + slice.leaving.len() < slice.size() {
        return None;
    }
    let late: Vec<_> = slice.leaving.iter().copied().filter(|pod| !case.is_going(pod)).collect();
    // Without the workload, nothing says that the pods are still wanted.
    let Some(since) =
        late.iter().filter_map(|pod| pod.deadline).min().filter(|_| slice.group.is_some())
    else {
        return Some(Verdict::starting("its pods are being replaced"));
    };
    let message = format!(
        "Slice {} waits for old pods, which should have gone at {}.",
        slice.name,
        date(since)
    );
    Some(Cause::new(NOT_RUNNING, &late, message, LOOK_AT_OLD_PODS).into())
}

fn refusal<'a>(case: &Case, slice: &Slice<'a>) -> Option<Cause<'a>> {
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
