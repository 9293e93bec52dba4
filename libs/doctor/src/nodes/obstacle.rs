//! Why some nodes cannot take a slice.

use std::collections::BTreeSet;

use slicegate_kit::Code;

use super::index::Nodes;
use super::search::Ask;
use crate::codes::{NO_ROOM, POOL_INCOMPLETE, POOL_TAINTED, POOL_TAKEN};
use crate::snapshot::{Demand, Node, Pod, Resources, shown};
use crate::text::{count, some_of};

/// GKE sets these for a time. They sometimes stay.
const PASSING_TAINTS: [&str; 2] = ["impending-node-termination", "maintenance-window-started"];

#[derive(Clone)]
pub(crate) struct Obstacle<'a> {
    pub code: Code,
    pub message: String,
    pub fix: String,
    /// For a pool that is taken, the pods that hold it.
    pub holders: Vec<&'a Pod>,
    /// The message without their names.
    pub nameless: Option<String>,
}

/// The questions that a node must pass, in the order in which their failure is reported.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum NodeStage {
    Sound,
    Tolerated,
    Free,
    Roomy,
}

/// The first stage that the node fails, whatever CPU and memory the pod asks for.
pub(super) fn failure(nodes: &Nodes, node: &Node, demand: &Demand) -> Option<NodeStage> {
    if unsound(node).is_some() {
        Some(NodeStage::Sound)
    } else if demand.intolerable(node).is_some() {
        Some(NodeStage::Tolerated)
    } else if nodes.free(node)?.chips < demand.requests.chips {
        Some(NodeStage::Free)
    } else {
        absent(node, demand).map(|_| NodeStage::Roomy)
    }
}

fn unsound(node: &Node) -> Option<&'static str> {
    match (node.is_ready, node.is_cordoned, node.chips()) {
        (false, _, _) => Some("is not ready"),
        (_, true, _) => Some("is cordoned"),
        (_, _, Some(0)) => Some("offers no google.com/tpu"),
        _ => None,
    }
}

/// A resource that the pod asks for, and the node does not have at all.
fn absent<'a>(node: &Node, demand: &'a Demand) -> Option<&'a String> {
    demand.extended.iter().find(|name| !node.extended.contains(name))
}

/// The resource that the node has too little of, what is asked and what is free.
pub(super) fn lack(asked: Resources, free: Resources) -> Option<(&'static str, i128, i128)> {
    let all = [
        ("cpu", asked.cpu, free.cpu),
        ("memory", asked.memory, free.memory),
        ("pods", asked.pods, free.pods),
    ];
    all.into_iter().find(|(_, asked, free)| *asked > 0 && asked > free)
}

/// The workload that a pod with TPUs is of.
fn holder(pod: &Pod) -> String {
    let owner = pod.worker.as_ref().map_or_else(|| pod.key(), |worker| worker.workload.clone());
    format!("{owner}{}", if pod.is_terminating { " (terminating)" } else { "" })
}

/// Nodes of which a slice needs `needed`, and which fail it at `stage`.
pub(super) struct Shortfall<'a> {
    /// Such as `Node pool a`.
    pub place: String,
    pub needed: usize,
    /// Those that pass.
    pub good: usize,
    pub stage: NodeStage,
    pub failing: Vec<&'a Node>,
}

impl<'a> Shortfall<'a> {
    pub fn explain(&self, nodes: &Nodes<'a>, Ask { demand, workload, .. }: &Ask) -> Obstacle<'a> {
        let Self { place, needed, good, failing, .. } = self;
        let has =
            |what| format!("{place} has {}, and the slice needs {needed}", count(*good, what));
        let (mut holders, mut nameless) = (Vec::new(), None);
        let (code, message, fix) = match self.stage {
            NodeStage::Sound if failing.is_empty() => (
                POOL_INCOMPLETE,
                format!("{}.", has("matching node")),
                "Wait if the pool is being created or repaired. If not, create it anew.".into(),
            ),
            NodeStage::Sound => {
                let faults = failing
                    .iter()
                    .map(|it| format!("{} {}", it.name, unsound(it).unwrap_or_default()));
                let fix =
                    "Find out why, and repair or uncordon the nodes. A slice needs every one.";
                (
                    POOL_INCOMPLETE,
                    format!("{}: {}.", has("usable node"), some_of(faults)),
                    fix.into(),
                )
            }
            NodeStage::Tolerated => {
                let taints = failing.iter().filter_map(|node| demand.intolerable(node));
                let taints: BTreeSet<_> = taints.map(ToString::to_string).collect();
                let is_passing =
                    |taint: &String| PASSING_TAINTS.iter().any(|it| taint.contains(it));
                let fix = match taints.iter().any(is_passing) {
                    true => {
                        "Wait for the maintenance to end. If it has, remove the taint that it left."
                    }
                    false => {
                        "If the pool is meant for this workload, add a toleration to its template."
                    }
                };
                let message = format!(
                    "{place} has a taint that the pods do not tolerate: {}, on {}.",
                    some_of(&taints),
                    some_of(failing.iter().map(|node| &node.name))
                );
                (POOL_TAINTED, message, fix.into())
            }
            NodeStage::Free => {
                holders = failing.iter().flat_map(|node| nodes.holders(node)).collect();
                holders.retain(|pod: &&Pod| !workload.is_some_and(|own| pod.is_of(own)));
                let owners: BTreeSet<_> = holders.iter().copied().map(holder).collect();
                let held = count(failing.len(), "node");
                let hold = if owners.len() == 1 { "holds" } else { "hold" };
                let (left, owners) = (count(*good, "node"), some_of(&owners));
                let short = format!("{place} has {left} for the slice, which needs {needed}");
                nameless = Some(format!("{short}: other work holds {held}."));
                let message = format!("{short}: {owners} {hold} {held}.");
                let fix = "Wait for that work to end, ask its owner to move it, or add a pool.";
                (POOL_TAKEN, message, fix.into())
            }
            NodeStage::Roomy
                if let Some(name) = failing.iter().find_map(|it| absent(it, demand)) =>
            {
                (
                    NO_ROOM,
                    format!(
                        "{place} has no {name} on {}, and each pod asks for it.",
                        count(failing.len(), "node")
                    ),
                    format!(
                        "Take {name} out of the template's resources, or use a pool that has it."
                    ),
                )
            }
            NodeStage::Roomy => {
                let lacks = failing
                    .iter()
                    .filter_map(|it| Some((it, lack(demand.requests, nodes.free(it)?)?)));
                let least = lacks.min_by_key(|(_, (name, _, free))| (*name, *free));
                let (node, (name, asked, free)) = least.unwrap_or((&failing[0], ("cpu", 0, 0)));
                let [asked, free] = [asked, free].map(|amount| shown(name, amount));
                let message = format!(
                    "{place} has no room on {}: each pod asks for {asked} of {name}, and {} has {free} left.",
                    count(failing.len(), "node"),
                    node.name
                );
                let fix = match name {
                    "pods" => "Move other pods off the nodes.".into(),
                    _ => format!(
                        "Ask for at most {free} of {name}, or move other pods off the nodes."
                    ),
                };
                (NO_ROOM, message, fix)
            }
        };
        Obstacle { code, message, fix, holders, nameless }
    }
}
