//! A slice of several hosts is one node pool: its chips are wired to no others.

use std::collections::BTreeMap;

use super::fault::{Check, Fault, Kubectl};
use super::pod::Pod;
use super::slice::Slice;
use super::{Snapshot, count, some_of};

pub(super) fn check(
    snapshot: &Snapshot,
    slices: &[Slice],
    kubectl: &Kubectl,
    notes: &mut Vec<String>,
) -> Vec<Fault> {
    let mut faults = Vec::new();
    let mut unplaced = 0;
    let mut tenants = BTreeMap::<&str, Vec<(&Slice, Vec<&Pod>)>>::new();
    for slice in slices.iter().filter(|slice| slice.is_multi_host()) {
        let mut pools = BTreeMap::<&str, Vec<&Pod>>::new();
        for pod in &slice.pods {
            let Some(node) = &pod.node else { continue };
            let pool = snapshot.pools.as_ref().and_then(|pools| pools.get(node));
            match pool.or(pod.selected_pool.as_ref()) {
                Some(pool) => pools.entry(pool).or_default().push(pod),
                None => unplaced += 1,
            }
        }
        if pools.len() > 1 {
            faults.push(spread(slice, &pools, kubectl));
        }
        // Sub-slices share a pool by design.
        for (pool, pods) in pools.into_iter().filter(|_| !slice.pods[0].is_sub_slice) {
            tenants.entry(pool).or_default().push((slice, pods));
        }
    }
    let crowded = tenants.into_iter().filter(|(_, tenants)| tenants.len() > 1);
    faults.extend(crowded.map(|(pool, tenants)| shared(pool, tenants, kubectl)));
    if unplaced > 0 {
        let cause = match snapshot.pools {
            Some(_) => "Their nodes are gone or name no pool",
            None => "No Nodes were read",
        };
        notes.push(format!(
            "The node pools of {} were not checked. {cause}.",
            count(unplaced, "pod")
        ));
    }
    faults
}

fn spread(slice: &Slice, pools: &BTreeMap<&str, Vec<&Pod>>, kubectl: &Kubectl) -> Fault {
    let shares = pools.iter().map(|(pool, pods)| format!("{} on {pool}", count(pods.len(), "pod")));
    let message = format!(
        "Slice {} is spread over {} node pools, whose chips cannot reach each other: {}.",
        slice.name,
        pools.len(),
        some_of(shares)
    );
    slice.needs_restart(Check::SliceSpansPools, &slice.pods, message, kubectl)
}

fn shared(pool: &str, mut tenants: Vec<(&Slice, Vec<&Pod>)>, kubectl: &Kubectl) -> Fault {
    tenants.sort_by_key(|(_, pods)| std::cmp::Reverse(pods.len()));
    let names = tenants.iter().map(|(slice, pods)| {
        format!("{} of {}/{}", slice.name, pods[0].namespace, pods[0].cluster)
    });
    let message = format!(
        "Node pool {pool} is one TPU slice, but holds pods of {} slices: {}.",
        tenants.len(),
        some_of(names)
    );
    let pods: Vec<_> = tenants.iter().flat_map(|(_, pods)| pods).copied().collect();
    let others: Vec<_> = tenants[1..].iter().flat_map(|(slice, _)| &slice.pods).copied().collect();
    let fix =
        format!("Leave the pool to {}, and delete the other slices' pods.", tenants[0].0.name);
    Fault::new(Check::PoolShared, &pods, message).mended_by(fix, kubectl.delete(&others))
}
