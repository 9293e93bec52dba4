//! Why no node is of the kind that a pod asks for.

use slicegate_tpu::catalog;
use slicegate_tpu::keys::{ACCELERATOR, NODE_POOL, PLACEMENT_POLICY, TOPOLOGY};

use super::index::Nodes;
use super::obstacle::Obstacle;
use crate::codes::NO_SUCH_POOL;
use crate::snapshot::{Demand, Node};
use crate::text::{count, first_of, some_of};

/// `selected` are the nodes that match all but the number of chips.
pub(super) fn explain<'a>(nodes: &Nodes, demand: &Demand, selected: &[&Node]) -> Obstacle<'a> {
    let problem = match selected.first() {
        Some(node) => format!(
            "Each pod asks for {}, but the nodes that it selects have {}, and a pod must take all.",
            slicegate_tpu::count(demand.requests.whole_chips(), "chip"),
            node.chips().unwrap_or_default()
        ),
        None => failing_selector(nodes, demand),
    };
    let shapes = nodes.shapes.iter().map(|((accelerator, topology, chips), pools)| {
        format!(
            "{accelerator} {topology} ({} with {chips} chips in a node)",
            count(pools.len(), "pool")
        )
    });
    let present = match nodes.shapes.is_empty() {
        true => "no node that offers TPUs".into(),
        false => some_of(shapes),
    };
    let selector = &demand.selector;
    let generation = selector.get(ACCELERATOR).and_then(|it| catalog::generation(it));
    let hint = match generation {
        _ if selector.contains_key(NODE_POOL) => {
            format!(" With a {NODE_POOL} selector, GKE creates no pool.")
        }
        Some(known) if known.needs_placement_policy && !selector.contains_key(PLACEMENT_POLICY) => {
            format!(
                " GKE creates a {} pool only for pods that select {PLACEMENT_POLICY}.",
                known.name
            )
        }
        _ => String::new(),
    };
    Obstacle {
        code: NO_SUCH_POOL,
        message: format!("{problem} The cluster has {present}."),
        fix: format!(
            "Ask for what the cluster has, or create such a pool. One that is scaled to zero cannot be seen.{hint}"
        ),
        holders: Vec::new(),
        nameless: None,
    }
}

fn failing_selector(nodes: &Nodes, demand: &Demand) -> String {
    let mut selectors: Vec<_> = demand.selector.iter().collect();
    selectors.sort_by_key(|(key, _)| (*key != ACCELERATOR, *key != TOPOLOGY));
    let absent = selectors.iter().find(|(key, value)| nodes.labelled(key, value).is_empty());
    if let Some((key, value)) = absent {
        let values = match [ACCELERATOR, TOPOLOGY].contains(&key.as_str()) {
            true => String::new(),
            false => first_of(nodes.values_of(key).len() as u64, nodes.values_of(key)),
        };
        let only = if values.is_empty() { values } else { format!(", only {values}") };
        return format!("No node has the label {key}={value}{only}.");
    }
    let mut left =
        selectors.first().map_or(&[][..], |(key, value)| nodes.labelled(key, value)).to_vec();
    for (index, (key, value)) in selectors.iter().enumerate() {
        left.retain(|node| node.label(key) == Some(value));
        if left.is_empty() {
            let earlier =
                some_of(selectors[..index].iter().map(|(key, value)| format!("{key}={value}")));
            return format!("No node with {earlier} has the label {key}={value}.");
        }
    }
    format!("No node meets the required node affinity {}.", demand.affinity())
}
