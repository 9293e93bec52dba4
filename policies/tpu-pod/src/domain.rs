//! Chooses the node label by which a slice is kept together.

use slicegate_k8s::affinity::pod_terms;
use slicegate_k8s::labels::Labels;
use slicegate_kit::{Context, Finding};
use slicegate_tpu::keys::{
    GKE_PREFIX, NODE_POOL, TOPOLOGY_BLOCK, TOPOLOGY_HOST, TOPOLOGY_SUBBLOCK, block_labels,
};
use slicegate_tpu::{Bounds, count};

use crate::affinity::{Domain, selects_own_slice};
use crate::codes::SUB_SLICE_PLACEMENT;
use crate::nodes;
use crate::worker::RayWorker;

/// For nodes that lack the device plugin's labels, from the smallest domain to the largest.
const KEYS: [&str; 4] = [TOPOLOGY_HOST, TOPOLOGY_SUBBLOCK, TOPOLOGY_BLOCK, NODE_POOL];

/// No domain means no affinity. The finding says why a part of a pool got a poor one.
pub fn choose(worker: &RayWorker, context: &dyn Context) -> (Option<Domain>, Option<Finding>) {
    let exclusive = |key: &str| (Some(Domain { key: key.into(), is_exclusive: true }), None);
    if worker.hosts == 1 {
        return (None, None);
    }
    match worker.tpu.bounds() {
        Bounds::Pool => return exclusive(NODE_POOL),
        // Terms of ours could only contradict the nodes that they assign.
        Bounds::Kueue | Bounds::Slice => return (None, None),
        Bounds::PartOfPool => {}
    }
    let terms = pod_terms(worker.pod);
    // Every part shares its pool, so that key does not say which part.
    let mut keys = terms.iter().filter_map(|term| term["topologyKey"].as_str());
    if let Some(key) = keys.find(|key| key.starts_with(GKE_PREFIX) && *key != NODE_POOL) {
        return exclusive(key);
    }
    // An earlier pass has chosen.
    if terms.iter().any(|term| selects_own_slice(worker.pod, term)) {
        return (None, None);
    }
    match key_from_nodes(worker, context) {
        Ok(key) => exclusive(&key),
        Err(warning) => {
            (Some(Domain { key: NODE_POOL.into(), is_exclusive: false }), Some(warning))
        }
    }
}

fn key_from_nodes(worker: &RayWorker, context: &dyn Context) -> Result<String, Finding> {
    let own_key =
        "give the template a required pod affinity whose topologyKey is the node label of one part";
    let listed = nodes::matching(&worker.tpu, context);
    let counts_nodes = listed.as_ref().is_ok_and(|nodes| !nodes.is_empty());
    // Only the device plugin knows which hosts are wired together.
    let shape = worker.tpu.annotated_topology().ok().flatten();
    let wired = shape.into_iter().flat_map(|(shape, _)| block_labels(&shape.to_string()));
    let mut keys = wired.chain(KEYS.map(String::from));
    let (cause, fix) = match listed {
        Ok(nodes) if nodes.is_empty() => (
            "no known node matches its selector".into(),
            "The label is chosen in the cluster, from the nodes that exist when the pod is \
             made: make the pool first"
                .into(),
        ),
        Ok(nodes) => match keys.find(|key| has_group(&nodes, key, worker.hosts)) {
            Some(key) => return Ok(key),
            None => (
                format!(
                    "no topology label groups exactly {} of the {} that match its selector",
                    worker.hosts,
                    count(nodes.len() as u64, "node")
                ),
                "Ask for a part that the pool has".into(),
            ),
        },
        Err(error) => (
            format!("the policy could not list nodes: {error}"),
            match error.is_refusal() {
                true => "Allow the webhook to list nodes, in its role and in contextAwareResources",
                false => "Delete the slice's pods, so that they are made again",
            }
            .to_owned(),
        ),
    };
    let path = worker.tpu.path.join("/spec/affinity");
    let problem = format!(
        "The slice is a part of a node pool, and {cause}. So {path} keeps its {} hosts in one \
         pool, but they may not be neighbours.",
        worker.hosts
    );
    let warning =
        SUB_SLICE_PLACEMENT.warning(&path, problem).with_fix(format!("{fix}, or {own_key}."));
    let public =
        "No node label groups a part of this size, so the slice's hosts may not be neighbours.";
    Err(if counts_nodes { warning.withheld_as(public) } else { warning })
}

fn has_group(nodes: &[Labels], key: &str, size: u32) -> bool {
    let mut values: Vec<_> = nodes.iter().filter_map(|labels| labels.get(key)).collect();
    values.sort_unstable();
    values.chunk_by(|one, next| one == next).any(|group| group.len() == size as usize)
}
