//! Checks of the IDs and the lists of peers that were written into the pods.

use std::collections::BTreeMap;

use slicegate_kit::Code;

use crate::case::Case;
use crate::cause::{Advice, Cause, SliceVerdict};
use crate::codes::{
    DUPLICATE_WORKER_ID, HOSTNAMES_DISAGREE, MISSING_WORKER_ID, UNEXPECTED_WORKER_ID,
};
use crate::harm;
use crate::restart::{ends, restart, withheld};
use crate::slice::LiveSlice;
use crate::snapshot::{PEER_LISTS, Pod};
use crate::text::{count, some_of};

/// Each fault with its pods and its message.
pub(crate) fn faults<'a>(slice: &LiveSlice<'a>) -> Vec<(Code, Vec<&'a Pod>, String)> {
    if !slice.needs_peers() && !slice.workload.is_by_webhook() {
        return Vec::new();
    }
    let mut holders = Holders::new();
    for (pod, worker) in slice.workers() {
        for id in worker.ids.iter().flatten() {
            // Numbers sort as numbers, and anything else after them.
            holders.entry(id.parse::<u64>().map_err(|_| id.as_str())).or_default().push(pod);
        }
    }
    let found = [
        (DUPLICATE_WORKER_ID, duplicate(slice, &holders)),
        (MISSING_WORKER_ID, missing(slice, &holders)),
        (UNEXPECTED_WORKER_ID, unexpected(slice, &holders)),
        (HOSTNAMES_DISAGREE, disagreement(slice)),
    ];
    let found = found.into_iter();
    found.filter_map(|(code, found)| found.map(|(pods, message)| (code, pods, message))).collect()
}

pub(super) fn check<'a>(case: &Case, slice: &LiveSlice<'a>) -> Vec<Cause<'a>> {
    let causes = faults(slice).into_iter().map(|(code, pods, message)| {
        let first = slice.workers().next().map(|(_, worker)| worker.peer_lists);
        let advice = if !slice.workload.is_by_webhook() {
            "New pods would be the same. Give the template one pod for each host, and no ID or \
             list of peers of its own. Then submit it anew."
                .into()
        } else if code == HOSTNAMES_DISAGREE
            && slice.workers().all(|(_, it)| Some(it.peer_lists) == first)
        {
            withheld("all have the same list, so their template or the webhook writes it so")
        } else {
            restart(case, slice)
        };
        Cause::new(code, &pods, message, advice)
    });
    causes.collect()
}

/// KubeRay 1.6 does not count the pods that it made without index labels, and makes their slice
/// again under the same name.
pub(super) fn twins<'a>(case: &Case, slice: &LiveSlice<'a>) -> Option<SliceVerdict<'a>> {
    let of_age = |is_new: bool| -> Vec<_> {
        slice
            .workers()
            .filter(|(_, it)| it.incarnation.is_some() == is_new)
            .map(|it| it.0)
            .collect()
    };
    let (old, new) = (of_age(false), of_age(true));
    if !slice.workload.is_by_webhook() || old.is_empty() || new.len() < slice.hosts() {
        return None;
    }
    let message = format!(
        "Slice {} exists twice, with the same hostnames and IDs: KubeRay does not count its {} without index labels.",
        slice.name,
        count(old.len(), "pod")
    );
    let may_work = old.len() >= slice.hosts() && old.iter().all(|pod| pod.is_running());
    let advice = if may_work || !new.iter().all(|pod| pod.is_running()) {
        "The old pods may still work. Delete them once their work is saved: KubeRay keeps the others.".into()
    } else {
        harm::to_pods(case, slice.workload, &old).unwrap_or_else(|| Advice {
            fix: "Delete the pods without index labels: the others are those that KubeRay keeps."
                .into(),
            command: case.kubectl.delete(&old),
            ends: ends(slice.workload, &old),
        })
    };
    Some(Cause::new(DUPLICATE_WORKER_ID, &slice.pods, message, advice).into())
}

type Holders<'a> = BTreeMap<Result<u64, &'a str>, Vec<&'a Pod>>;
/// The pods at fault, and the message.
type IdFault<'a> = Option<(Vec<&'a Pod>, String)>;

/// The IDs that `is_wrong` picks, as text, and their pods.
fn pick<'a>(
    holders: &Holders<'a>,
    is_wrong: impl Fn(&Result<u64, &str>, &[&Pod]) -> bool,
) -> Option<(String, Vec<&'a Pod>)> {
    let wrong = holders.iter().filter(|(id, pods)| is_wrong(id, pods));
    let mut pods: Vec<_> = wrong.clone().flat_map(|(_, pods)| pods).copied().collect();
    pods.sort_by_key(|pod| &pod.name);
    pods.dedup_by_key(|pod| &pod.name);
    let ids = wrong.map(|(id, _)| id.map_or_else(|text| format!("{text:?}"), |id| id.to_string()));
    (!pods.is_empty()).then(|| (some_of(ids), pods))
}

fn expected_ids(slice: &LiveSlice) -> Option<u64> {
    Some(u64::from(slice.shape.hosts?) * u64::from(slice.workers().next()?.1.workers))
}

fn duplicate<'a>(slice: &LiveSlice, holders: &Holders<'a>) -> IdFault<'a> {
    let (ids, pods) = pick(holders, |_, pods| pods.len() > 1)?;
    Some((pods, format!("In slice {}, more than one worker has TPU_WORKER_ID {ids}.", slice.name)))
}

fn missing<'a>(slice: &LiveSlice<'a>, holders: &Holders) -> IdFault<'a> {
    let (hosts, expected) = (slice.hosts(), expected_ids(slice)?);
    let size = format!(
        "Slice {} has {} for {}",
        slice.name,
        count(slice.pods.len(), "pod"),
        count(hosts, "host")
    );
    // Of other kinds than Ray's, the IDs may be set where they cannot be seen.
    let is_unseen = holders.is_empty() && !slice.workload.is_by_webhook();
    if is_unseen || slice.workers().any(|(_, worker)| worker.ids.is_none()) {
        return (slice.pods.len() < hosts).then(|| (slice.pods.clone(), format!("{size}.")));
    }
    let ids = some_of((0..expected).filter(|id| !holders.contains_key(&Ok(*id))));
    let message = format!("{size}, and no worker has TPU_WORKER_ID {ids}. The others wait for it.");
    (!ids.is_empty()).then(|| (slice.pods.clone(), message))
}

fn unexpected<'a>(slice: &LiveSlice, holders: &Holders<'a>) -> IdFault<'a> {
    let expected = expected_ids(slice)?;
    let (ids, pods) = pick(holders, |id, _| !id.is_ok_and(|id| id < expected))?;
    let (name, last) = (&slice.name, expected - 1);
    Some((
        pods,
        format!("Slice {name} has the IDs 0 to {last}, but TPU_WORKER_ID is set to {ids}."),
    ))
}

fn disagreement<'a>(slice: &LiveSlice<'a>) -> IdFault<'a> {
    let name = &slice.name;
    for (index, variable) in PEER_LISTS.iter().enumerate() {
        let mut versions = BTreeMap::<_, usize>::new();
        for (_, worker) in slice.workers() {
            *versions.entry(worker.peer_lists[index]).or_default() += 1;
        }
        let (&usual, &most) = versions.iter().max_by_key(|(_, pods)| **pods)?;
        if versions.len() > 1 {
            // Without a majority, no pod can be called right.
            let is_odd = |list| list != usual || 2 * most <= slice.pods.len();
            let odd = slice.workers().filter(|(_, worker)| is_odd(worker.peer_lists[index]));
            let message = format!(
                "The pods of slice {name} disagree about their peers: {variable} has {} values.",
                versions.len()
            );
            return Some((odd.map(|(pod, _)| pod).collect(), message));
        }
    }
    let (_, first) = slice.workers().next()?;
    let (listed, hosts) = (first.peer_lists[0]?.length, slice.shape.hosts? as usize);
    // LeaderWorkerSet lists a host once for each of its TPU containers.
    let is_repeated = !slice.workload.is_by_webhook() && listed == hosts * first.workers as usize;
    let message =
        format!("Slice {name} has {}, but {} lists {listed}.", count(hosts, "host"), PEER_LISTS[0]);
    (listed != hosts && !is_repeated).then(|| (slice.pods.clone(), message))
}
