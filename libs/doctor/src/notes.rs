//! What was not checked, and why.

use std::collections::BTreeSet;

use crate::case::Case;
use crate::settings::Settings;
use crate::slice::{LiveSlice, MAX_EMPTY_SLICES};
use crate::text::{count, some_of};

pub(crate) fn of<'a>(
    case: &Case<'a>,
    settings: &Settings,
    slices: &[LiveSlice<'a>],
) -> Vec<String> {
    let snapshot = case.snapshot;
    let mut notes = match &snapshot.coverage {
        Some(coverage) => coverage.notes.clone(),
        None => absent_kinds(case, slices).into_iter().collect(),
    };
    let unreadable =
        some_of(snapshot.unreadable.iter().filter(|it| settings.reports(&it.namespace)));
    if !unreadable.is_empty() {
        notes.push(format!(
            "Not checked, as the kind or the amount of TPUs is not understood: {unreadable}."
        ));
    }
    let joined = || slices.iter().filter(|slice| slice.needs_peers() && !slice.pods.is_empty());
    if joined().any(|slice| !snapshot.has_read("Service", &slice.workload.key.namespace)) {
        notes.push("No Services were read, so subdomains were not checked.".into());
    }
    let has_nodes = snapshot.has_read("Node", "");
    let unplaced = joined().map(|slice| {
        let bound = slice.pods.iter().filter(|pod| pod.node.is_some()).count();
        bound - case.nodes.pools_of(&slice.pods).values().map(Vec::len).sum::<usize>()
    });
    let cause =
        if has_nodes { "Their nodes are gone or name no pool" } else { "No Nodes were read" };
    match unplaced.sum() {
        0 if !has_nodes && slices.iter().any(|it| it.pods.iter().any(|pod| pod.node.is_none())) => {
            notes.push(format!("{cause}, so only the scheduler can say why a pod has none."));
        }
        0 => {}
        pods => notes
            .push(format!("The node pools of {} were not checked. {cause}.", count(pods, "pod"))),
    }
    let is_cut = |slice: &&LiveSlice| {
        slice.group.is_some_and(|it| it.layout.slices > it.live_pods + MAX_EMPTY_SLICES)
    };
    for key in slices.iter().filter(is_cut).map(|slice| slice.workload.key).collect::<BTreeSet<_>>()
    {
        notes.push(format!(
            "Of the slices of {key} that have no pod, {MAX_EMPTY_SLICES} are shown for each group."
        ));
    }
    let pods = snapshot
        .pods
        .values()
        .filter(|pod| pod.worker.is_some() && settings.reports(&pod.namespace));
    let terminating = pods.filter(|pod| pod.is_terminating && !pod.has_ended()).count();
    if terminating > 0 {
        notes.push(format!("Left out: {}.", count(terminating, "terminating pod")));
    }
    notes
}

/// For a dump that does not say what it covers.
fn absent_kinds(case: &Case, slices: &[LiveSlice]) -> Option<String> {
    let mut kinds: BTreeSet<_> =
        slices.iter().map(|slice| slice.workload.key.kind.as_str()).collect();
    if slices.iter().any(|slice| slice.workload.key.is_cluster_by_webhook()) {
        kinds.insert("MutatingWebhookConfiguration");
    }
    if !slices.is_empty() {
        kinds.extend(["Event", "Pod", "ResourceQuota"]);
    }
    kinds.retain(|kind| !case.snapshot.has_read(kind, ""));
    (!kinds.is_empty()).then(|| {
        format!(
            "The dump has no object of the kind {}. A cause there is not seen, and may make new pods \
             fail too. `slicegate doctor --live --dump FILE` writes all that is needed.",
            some_of(kinds)
        )
    })
}
