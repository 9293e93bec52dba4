//! Checks of what a webhook wrote into the pods.

use std::collections::BTreeMap;

use super::fault::{Check, Fault, Kubectl};
use super::pod::{PEER_LISTS, Pod};
use super::slice::Slice;
use super::{count, some_of};

/// One fault for each worker group that has such pods.
pub(super) fn untouched(pods: &[&Pod], kubectl: &Kubectl) -> Vec<Fault> {
    let mut groups = BTreeMap::<_, Vec<&Pod>>::new();
    for pod in pods.iter().filter(|pod| !pod.is_admitted) {
        groups.entry((&pod.namespace, &pod.cluster, &pod.group)).or_default().push(pod);
    }
    let faults = groups.into_iter().map(|((_, _, group), pods)| {
        let message = format!(
            "No TPU webhook touched {} of group {group:?}: TPU_WORKER_ID or TPU_NAME is not set.",
            count(pods.len(), "pod")
        );
        Fault::new(Check::UntouchedPod, &pods, message).mended_by(
            "See that the webhook runs, then delete the pods. KubeRay creates them again.",
            kubectl.delete(&pods),
        )
    });
    faults.collect()
}

pub(super) fn check(slice: &Slice, kubectl: &Kubectl) -> Vec<Fault> {
    let mut holders = BTreeMap::<_, Vec<&Pod>>::new();
    for pod in &slice.pods {
        for id in pod.worker_ids.iter().flatten() {
            // Numbers sort as numbers, and anything else after them.
            holders.entry(id.parse::<u64>().map_err(|_| id.as_str())).or_default().push(pod);
        }
    }
    let found = [
        (Check::DuplicateWorkerId, duplicate(slice, &holders)),
        (Check::MissingWorkerId, missing(slice, &holders)),
        (Check::UnexpectedWorkerId, unexpected(slice, &holders)),
        (Check::HostnamesDisagree, disagreement(slice)),
    ];
    let faults = found.into_iter().filter_map(|(check, found)| {
        found.map(|(pods, message)| slice.needs_restart(check, &pods, message, kubectl))
    });
    faults.collect()
}

type Holders<'a> = BTreeMap<Result<u64, &'a str>, Vec<&'a Pod>>;
/// The pods at fault, and the message.
type Found<'a> = Option<(Vec<&'a Pod>, String)>;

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

fn expected_ids(slice: &Slice) -> Option<u64> {
    Some(u64::from(slice.hosts()?) * u64::from(slice.pods[0].workers))
}

fn duplicate<'a>(slice: &Slice, holders: &Holders<'a>) -> Found<'a> {
    let (ids, pods) = pick(holders, |_, pods| pods.len() > 1)?;
    Some((pods, format!("In slice {}, more than one worker has TPU_WORKER_ID {ids}.", slice.name)))
}

fn missing<'a>(slice: &Slice<'a>, holders: &Holders) -> Found<'a> {
    let (hosts, expected) = (slice.hosts()? as usize, expected_ids(slice)?);
    let is_being_replaced = slice.terminating > 0 && slice.pods.len() + slice.terminating >= hosts;
    if is_being_replaced && slice.pods.len() < hosts {
        return None;
    }
    let size = format!(
        "Slice {} has {} for {}",
        slice.name,
        count(slice.pods.len(), "pod"),
        count(hosts, "host")
    );
    if slice.pods.iter().any(|pod| pod.worker_ids.is_none()) {
        return (slice.pods.len() < hosts).then(|| (slice.pods.clone(), format!("{size}.")));
    }
    let ids = some_of((0..expected).filter(|id| !holders.contains_key(&Ok(*id))));
    let message = format!("{size}, and no worker has TPU_WORKER_ID {ids}. The others wait for it.");
    (!ids.is_empty()).then(|| (slice.pods.clone(), message))
}

fn unexpected<'a>(slice: &Slice, holders: &Holders<'a>) -> Found<'a> {
    let expected = expected_ids(slice)?;
    let (ids, pods) = pick(holders, |id, _| !id.is_ok_and(|id| id < expected))?;
    let (name, last) = (slice.name, expected - 1);
    Some((
        pods,
        format!("Slice {name} has the IDs 0 to {last}, but TPU_WORKER_ID is set to {ids}."),
    ))
}

fn disagreement<'a>(slice: &Slice<'a>) -> Found<'a> {
    let name = slice.name;
    for (index, variable) in PEER_LISTS.iter().enumerate() {
        let mut versions = BTreeMap::<_, usize>::new();
        for pod in &slice.pods {
            *versions.entry(pod.peer_lists[index]).or_default() += 1;
        }
        let (&usual, &most) = versions.iter().max_by_key(|(_, pods)| **pods)?;
        if versions.len() > 1 {
            // Without a majority, no pod can be called right.
            let is_odd =
                |pod: &&Pod| pod.peer_lists[index] != usual || 2 * most <= slice.pods.len();
            let message = format!(
                "The pods of slice {name} disagree about their peers: {variable} has {} values.",
                versions.len()
            );
            return Some((slice.pods.iter().copied().filter(is_odd).collect(), message));
        }
    }
    let (listed, hosts) = (slice.pods[0].peer_lists[0]?.length, slice.hosts()? as usize);
    let message =
        format!("Slice {name} has {}, but {} lists {listed}.", count(hosts, "host"), PEER_LISTS[0]);
    (listed != hosts).then(|| (slice.pods.clone(), message))
}
