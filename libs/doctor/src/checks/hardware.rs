//! The nodes under a slice that has all its pods placed.

use std::collections::BTreeSet;

use slicegate_tpu::Bounds;
use slicegate_tpu::keys::{NODE_POOL, block_labels};

use crate::case::Case;
use crate::cause::Cause;
use crate::codes::{CHIPS_LOST, PART_SCATTERED, POOL_INCOMPLETE};
use crate::slice::LiveSlice;
use crate::snapshot::{Node, Pod};
use crate::text::some_of;

pub(super) fn lost<'a>(case: &Case<'a>, slice: &LiveSlice<'a>) -> Option<Cause<'a>> {
    let on = |is_lost: fn(&Node, &Pod) -> bool| {
        let pods = slice.pods.iter().copied();
        let pods: Vec<_> =
            pods.filter(|pod| case.nodes.of(pod).is_some_and(|it| is_lost(it, pod))).collect();
        (!pods.is_empty()).then(|| (some_of(pods.iter().filter_map(|pod| pod.node.as_ref())), pods))
    };
    if let Some((nodes, pods)) = on(|node, _| !node.is_ready) {
        let message =
            format!("Slice {} has pods on a node that is not ready: {nodes}.", slice.name);
        let fix = "Wait for the node's repair, which takes down the whole slice.";
        let since = pods.iter().filter_map(|pod| case.nodes.of(pod)?.changed).min();
        return Some(Cause::new(POOL_INCOMPLETE, &pods, message, fix).since(since));
    }
    let (nodes, pods) = on(|node, pod| {
        !pod.is_claiming && node.chips().is_some_and(|has| has < pod.requests.whole_chips())
    })?;
    let offered = match case.nodes.of(pods[0]).and_then(Node::chips) {
        Some(chips @ 1..) => format!("only {chips} of its TPUs"),
        _ => "no TPUs any more".into(),
    };
    let message =
        format!("Slice {} has pods on a node that offers {offered}: {nodes}.", slice.name);
    let fix = "Its chips are unhealthy, or its device plugin is down. Look at the node's events, and have it repaired.";
    Some(Cause::new(CHIPS_LOST, &pods, message, fix).since(None))
}

/// The device plugin labels each block of hosts that are wired together.
pub(super) fn scattered<'a>(case: &Case<'a>, slice: &LiveSlice<'a>) -> Option<Cause<'a>> {
    if !slice.needs_peers() || slice.shape.bounds == Bounds::Pool || slice.shape.may_span {
        return None;
    }
    let nodes: Vec<_> = slice.pods.iter().map(|pod| case.nodes.of(pod)).collect::<Option<_>>()?;
    let values =
        |key: &str| nodes.iter().map(|node| node.label(key)).collect::<Option<BTreeSet<_>>>();
    let keys = block_labels(slice.shape.topology.as_ref()?);
    let (key, blocks) = keys.iter().find_map(|key| Some((key, values(key)?)))?;
    let message = format!(
        "Slice {} lies in {} different parts of its pool, whose hosts are not wired together: {key} is {}.",
        slice.name,
        blocks.len(),
        some_of(&blocks)
    );
    let fix = format!(
        "Give the template a required pod affinity for its own pods on {key}. Then submit it anew."
    );
    let is_in_one_pool = values(NODE_POOL).is_none_or(|pools| pools.len() == 1);
    (blocks.len() > 1 && is_in_one_pool)
        .then(|| Cause::new(PART_SCATTERED, &slice.pods, message, fix))
}
