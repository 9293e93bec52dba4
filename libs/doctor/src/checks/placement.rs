//! The chips of a node pool are wired to no others, so a slice of several hosts lies in one.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use slicegate_tpu::Bounds;
use slicegate_tpu::keys::{NODE_POOL, TPU_SLICE};

use crate::case::Case;
use crate::cause::{Advice, Cause, SliceVerdict};
use crate::codes::{POOL_SHARED, SLICE_SPANS_POOLS};
use crate::restart::{self, restart};
use crate::slice::LiveSlice;
use crate::snapshot::Pod;
use crate::text::{count, some_of};

type Places<'a> = BTreeMap<&'a str, Vec<&'a Pod>>;

pub(super) fn check<'a>(case: &Case<'a>, slice: &'a LiveSlice<'a>) -> Option<Cause<'a>> {
    if !slice.needs_peers() {
        return None;
    }
    let mut objects = Places::new();
    for pod in &slice.pods {
        let object = case.nodes.of(pod).and_then(|node| node.label(TPU_SLICE));
        object.into_iter().for_each(|name| objects.entry(name).or_default().push(pod));
    }
    if objects.len() > 1 {
        return Some(spread(case, slice, "Slice objects", &objects));
    }
    let pools = case.nodes.pools_of(&slice.pods);
    // Where Kueue or the user chose the nodes, a slice larger than its pools is meant to span them.
    let could_hold_it = |pool: &&str| case.nodes.labelled(NODE_POOL, pool).len() >= slice.hosts();
    let is_of_one_pool = objects.is_empty()
        && !slice.shape.may_span
        && (slice.shape.bounds == Bounds::Pool || pools.keys().any(could_hold_it));
    match pools.len() {
        _ if !is_of_one_pool => None,
        1 if slice.shape.bounds == Bounds::Pool => shared(case, pools.keys().next()?),
        2.. => Some(spread(case, slice, "node pools", &pools)),
        _ => None,
    }
}

/// JobSet ties the other pods to the pool of the first. If that is replaced elsewhere, they stay.
pub(super) fn stale_follower<'a>(
    case: &Case<'a>,
    slice: &LiveSlice<'a>,
) -> Option<SliceVerdict<'a>> {
    let mut pools = case.nodes.pools_of(&slice.pods);
    let bound = pools.len();
    for (pod, worker) in slice.workers().filter(|(pod, _)| pod.node.is_none()) {
        worker.selected_pool.iter().for_each(|pool| pools.entry(pool).or_default().push(pod));
    }
    let is_stale = slice.needs_peers() && !slice.shape.may_span && bound == 1 && pools.len() > 1;
    is_stale.then(|| spread(case, slice, "node pools", &pools).into())
}

fn spread<'a>(case: &Case, slice: &LiveSlice<'a>, noun: &str, places: &Places) -> Cause<'a> {
    let shares =
        places.iter().map(|(place, pods)| format!("{} on {place}", count(pods.len(), "pod")));
    let message = format!(
        "Slice {} is spread over {} {noun}, whose chips cannot reach each other: {}.",
        slice.name,
        places.len(),
        some_of(shares)
    );
    let advice = match slice.workers().all(|(_, worker)| worker.is_kept_together) {
        true => restart(case, slice),
        false => {
            format!("New pods could be spread again. {} Then submit it anew.", keep_together(slice))
                .into()
        }
    };
    Cause::new(SLICE_SPANS_POOLS, &slice.pods, message, advice)
}

fn keep_together(slice: &LiveSlice) -> String {
    match slice
        .group
        .and_then(|group| group.model.exclusive_key)
        .or(slice.workload.facts.exclusive_key)
    {
        Some(key) => {
            format!("Give the {} the annotation {key}: {NODE_POOL}.", slice.workload.key.kind)
        }
        None => format!("Give the template a pod affinity on {NODE_POOL}, or select one pool."),
    }
}

/// Slices that each need the whole pool, and each hold a part: none of them can ever work.
pub(super) fn shared<'a>(case: &Case<'a>, pool: &str) -> Option<Cause<'a>> {
    let tenants = case.tenants.get(pool).filter(|tenants| tenants.len() > 1)?;
    let here =
        |slice: &LiveSlice<'a>| case.nodes.pools_of(&slice.pods).remove(pool).unwrap_or_default();
    let mut tenants: Vec<_> = tenants.iter().map(|slice| (*slice, here(slice))).collect();
    let pods: Vec<_> = tenants.iter().flat_map(|(_, pods)| pods).copied().collect();

    // With a third party on the pool, making way would not be enough.
    let ours: HashSet<_> = pods.iter().map(|pod| (&pod.namespace, &pod.name)).collect();
    let mut holders =
        case.nodes.labelled(NODE_POOL, pool).iter().flat_map(|it| case.nodes.holders(it));
    if holders.any(|pod| pod.is_live && !ours.contains(&(&pod.namespace, &pod.name))) {
        return None;
    }
    let claim = |(slice, here): &(&LiveSlice, Vec<&Pod>)| {
        let oldest = slice.pods.iter().filter_map(|pod| pod.created).min();
        (Reverse(here[0].priority), Reverse(here.len()), oldest)
    };
    tenants.sort_by_key(claim);
    let (best, next) = (claim(&tenants[0]), claim(&tenants[1]));
    let reason = match (best.0 != next.0, best.1 != next.1, best.2 != next.2) {
        (true, _, _) => "it has the higher priority",
        (_, true, _) => "it holds more of the pool",
        (_, _, true) => "it came first",
        _ => "nothing else tells them apart, and its name sorts first",
    };
    let message = format!(
        "Node pool {pool} is one TPU slice, but holds pods of {} slices: {}.",
        tenants.len(),
        some_of(tenants.iter().map(|(slice, _)| slice.title()))
    );
    let rivals = || tenants[1..].iter().map(|(slice, _)| *slice);
    let choice = format!("Leave the pool to {}: {reason}.", tenants[0].0.title());
    let loose = rivals().find(|it| it.workers().any(|(_, worker)| !worker.is_kept_together));
    let lasting = loose
        .map(|it| format!(" They could take a part again. {}", keep_together(it)))
        .unwrap_or_default();
    let advice = match rivals().find_map(|slice| restart::refusal(case, slice)) {
        Some(refusal) => format!("{choice} {}", refusal.fix).into(),
        None => Advice {
            fix: format!(
                "{choice} Delete the other slices' pods. New ones need a pool of their own.{lasting}"
            ),
            command: rivals().map(|it| restart::command(case, it)).collect::<Vec<_>>().join(" && "),
            ends: rivals()
                .map(|it| restart::ends(it.workload, &it.pods))
                .collect::<Vec<_>>()
                .join(" "),
        },
    };
    let discreet = pods.iter().any(|pod| pod.namespace != pods[0].namespace).then(|| {
        format!(
            "Node pool {pool} is one TPU slice, but holds pods of slices in several namespaces."
        )
    });
    let fix = "One of them must make way. Ask the cluster's operators, to whom `slicegate doctor --live` says which.";
    Some(Cause::new(POOL_SHARED, &pods, message, advice).shared().discreetly(discreet, fix))
}
