//! What one pod of a template takes, and what it keeps from others.

use serde_json::Value;
use slicegate_k8s::labels::{labels, matches};
use slicegate_k8s::resources::{amount, of_containers};
use slicegate_kit::Context;
use slicegate_kit::context::Optional;
use slicegate_kit::object::{annotation, items};
use slicegate_tpu::keys::{
    ACCELERATOR, DRA_ACCELERATOR, DRA_TOPOLOGY, NODE_POOL, SLICE_TOPOLOGY, TOPOLOGY, TPU_RESOURCE,
};
use slicegate_tpu::{Topology, catalog};
use slicegate_workloads::Template;

use crate::nodes;

const APART: &str = "/spec/affinity/podAntiAffinity/requiredDuringSchedulingIgnoredDuringExecution";
/// The most chips that a host of any accelerator has.
const LARGEST_HOST: u64 = 8;

/// The chips that a pod requests or claims.
pub fn chips(template: &Template, namespace: &str, context: &dyn Context) -> u64 {
    let pod = &template.pod;
    match requested(pod) {
        0 if !items(&pod["spec"]["resourceClaims"]).is_empty() => {
            let accelerators = nodes::named(pod, [ACCELERATOR, DRA_ACCELERATOR]);
            // A claim can be made or replaced later, so the nodes that the pod selects come first.
            let selects_tpus = !(accelerators.is_empty() && selected(pod).is_empty());
            let is_for_tpus =
                selects_tpus || !template.tpu_claims(namespace, &Optional(context)).is_empty();
            if is_for_tpus { largest_host(&accelerators, &selected(pod)) } else { 0 }
        }
        chips => chips,
    }
}

/// As the scheduler counts, but with the larger of a container's request and limit.
fn requested(pod: &Value) -> u64 {
    let larger = |resources: &Value| {
        let amounts = ["requests", "limits"].map(|side| amount(&resources[side][TPU_RESOURCE]));
        amounts.into_iter().flatten().filter(|chips| chips.whole() > Some(0)).max()
    };
    let chips = of_containers(&pod["spec"], larger).unwrap_or_default();
    // Each term is whole, so only a sum past all bounds is not.
    chips.whole().map_or(u64::MAX, i64::unsigned_abs)
}

/// A claim takes a whole host.
fn largest_host(accelerators: &[&str], topologies: &[Topology]) -> u64 {
    let of_accelerator = |name: &&str| {
        let Some(known) = catalog::find(name) else { return LARGEST_HOST };
        let fitting = topologies.iter().filter_map(|topology| known.host_sizes_for(topology).ok());
        fitting.flatten().max().or(known.host_sizes.iter().max()).copied().unwrap_or(LARGEST_HOST)
    };
    let largest = accelerators.iter().map(of_accelerator).max().unwrap_or(LARGEST_HOST);
    topologies.iter().map(Topology::chips).max().map_or(largest, |slice| slice.min(largest))
}

fn selected(pod: &Value) -> Vec<Topology> {
    let names = nodes::named(pod, [TOPOLOGY, DRA_TOPOLOGY]);
    names.into_iter().filter_map(|text| text.parse().ok()).collect()
}

/// The slices that a pod may be a part of. `slicegate.io/hosts` is left out: it would let a workload
/// waive its own limit.
pub fn slices(pod: &Value, holds_pool: bool) -> Vec<Topology> {
    let part = annotation(pod, SLICE_TOPOLOGY).and_then(|text| text.parse().ok());
    let pools = if part.is_none() || holds_pool { selected(pod) } else { Vec::new() };
    part.into_iter().chain(pools).collect()
}

fn terms_on_pools(pod: &Value) -> impl Iterator<Item = &Value> {
    pod.pointer(APART).map_or(&[][..], items).iter().filter(|term| term["topologyKey"] == NODE_POOL)
}

/// Whether its anti-affinity keeps others out of its node pool.
pub fn holds_pool(pod: &Value) -> bool {
    terms_on_pools(pod).next().is_some()
}

/// Whether that keeps out the template's other pods too, so that each takes a pool.
pub fn repels_its_like(pod: &Value) -> bool {
    let own = labels(&pod["metadata"]["labels"]);
    terms_on_pools(pod).any(|term| {
        let is_in_every_namespace =
            |selector: &Value| selector.as_object().is_none_or(|it| it.is_empty());
        is_in_every_namespace(&term["namespaceSelector"])
            && items(&term["mismatchLabelKeys"]).is_empty()
            && term["labelSelector"].is_object()
            && matches(&term["labelSelector"], &own)
    })
}
