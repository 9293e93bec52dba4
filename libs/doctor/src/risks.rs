//! What may stop a slice that is not stuck. These are notes, and no faults.

use std::collections::BTreeSet;

use crate::case::Case;
use crate::cause::SliceVerdict;
use crate::checks::network;
use crate::codes::NETWORK_POLICY;
use crate::slice::LiveSlice;
use crate::snapshot::Node;
use crate::text::{date, some_of};

const MAINTENANCE_TIME: &str = "cloud.google.com/scheduled-maintenance-time";
const MAINTENANCE_ACTIVE: &str = "cloud.google.com/active-node-maintenance";
const MAINTENANCE_TAINT: &str = "cloud.google.com/impending-node-termination";

pub(crate) fn notes<'a>(
    case: &Case<'a>,
    slices: &[LiveSlice<'a>],
    verdicts: &[SliceVerdict],
) -> BTreeSet<String> {
    let notes = slices.iter().zip(verdicts).flat_map(|(slice, verdict)| {
        let is_fault = verdict.is_stuck_for(&[NETWORK_POLICY]);
        let block = network::block(case, slice).filter(|_| !is_fault);
        let block = block.map(|it| {
            format!("{} If the cluster enforces it, the slice hangs.", it.sentence(slice))
        });
        [block, images(slice), maintenance(case, slice)]
    });
    notes.flatten().collect()
}

/// A tag can mean another image on each node, so the digests count where all pods state one.
fn images(slice: &LiveSlice) -> Option<String> {
    let containers = slice.pods.iter().filter_map(|pod| pod.containers.first());
    let digests: Option<BTreeSet<_>> = containers.clone().map(|it| it.digest.as_ref()).collect();
    let images = digests.unwrap_or_else(|| containers.map(|it| &it.image).collect());
    (images.len() > 1 && slice.needs_peers()).then(|| {
        format!(
            "The hosts of slice {} run different images: {}. Programs that differ can hang.",
            slice.title(),
            some_of(images)
        )
    })
}

fn maintenance(case: &Case, slice: &LiveSlice) -> Option<String> {
    let when = |node: &Node| {
        let is_due = node.label(MAINTENANCE_ACTIVE).is_some()
            || node.taints.iter().any(|it| it.key == MAINTENANCE_TAINT);
        if is_due { Some(case.now) } else { node.label(MAINTENANCE_TIME)?.parse().ok() }
    };
    let nodes = slice.pods.iter().filter_map(|pod| case.nodes.of(pod));
    let (time, node) = nodes.filter_map(|node| Some((when(node)?, &node.name))).min()?;
    let at = if time > case.now { format!("at {}", date(time)) } else { "at any moment".into() };
    Some(format!(
        "Maintenance of node {node} will stop slice {} {at}. Save a checkpoint.",
        slice.title()
    ))
}
