use std::collections::{BTreeSet, HashSet};

use serde_json::{Value, json};
use slicegate_kit::context::MemoryContext;
use slicegate_kit::{Finding, Severity};
use slicegate_workloads::{as_stored, read};

use crate::codes::{NO_SUCH_POOL, SLICE_FITS};
use crate::nodes::{Ask, Nodes};
use crate::snapshot::{Demand, Key, Node, Pod, Shape, Snapshot};
use crate::text::{count, some_of};

/// Says whether a cluster can take a workload's slices now.
#[derive(Debug, Default)]
pub struct Capacity {
    snapshot: Snapshot,
}

impl Capacity {
    /// Takes any object, and keeps Nodes, the pods that have one, and who made those pods' makers.
    pub fn add(&mut self, object: &Value, namespace: &str) {
        match object["kind"].as_str() {
            Some("Pod") if object["spec"]["nodeName"].is_null() => {}
            Some("Pod" | "Node") => self.snapshot.add_in(object.clone(), namespace),
            _ if Key::maker_of(object).is_some() => {
                let object = as_stored(
                    json!({"kind": object["kind"], "metadata": object["metadata"]}),
                    namespace,
                    0,
                );
                self.snapshot
                    .owners
                    .extend(Key::maker_of(&object).map(|maker| (Key::of(&object), maker)));
            }
            _ => {}
        }
    }

    pub fn has_nodes(&self) -> bool {
        !self.snapshot.nodes.is_empty()
    }

    /// For each group with TPUs, a note of the pools that can take its slices, or a warning. Never
    /// an error, since a pool that is scaled to zero has no nodes. Nothing, if no node is known.
    pub fn check(&self, object: &Value, namespace: &str) -> Vec<Finding> {
        let workload = read(object, &MemoryContext::default()).ok().flatten();
        let Some(workload) = workload.filter(|_| self.has_nodes()) else { return Vec::new() };
        // A workload that runs already is not in its own way.
        let key = Key::of(&as_stored(object.clone(), namespace, 0));
        let is_own = |pod: &Pod| {
            let named = pod.worker.as_ref().map(|worker| &worker.workload);
            let mut owners = named.into_iter().chain(&pod.owner);
            owners.any(|owner| self.snapshot.lineage(owner).any(|it| *it == key))
        };
        let nodes =
            Nodes::new(&self.snapshot, self.snapshot.pods.values().filter(|it| !is_own(it)));
        let mut claimed = HashSet::new();
        let groups = workload.groups.iter();
        groups.filter_map(|group| place(&nodes, group, &mut claimed)).collect()
    }
}

/// `claimed` holds the nodes that earlier groups will take.
fn place<'a>(
    nodes: &Nodes<'a>,
    group: &slicegate_workloads::Group,
    claimed: &mut HashSet<&'a str>,
) -> Option<Finding> {
    let shape = Shape::of(&group.template.tpu().ok()??);
    let (hosts, wanted) = (shape.hosts? as usize, usize::try_from(group.layout().slices).ok()?);
    if wanted == 0 || group.layout().pods == 0 {
        return None;
    }
    let demand = Demand::of_template(&group.template.pod);
    let ask = Ask { demand: &demand, hosts, may_span: shape.may_span, pool: None, own: Vec::new() };
    let room = nodes.search(&ask);

    let (mut fitting, mut pools) = (0, BTreeSet::new());
    for place in &room.places {
        let free: Vec<&Node> =
            place.iter().copied().filter(|it| !claimed.contains(&*it.name)).collect();
        for slice in free.chunks_exact(hosts) {
            fitting += 1;
            pools.extend(slice.iter().map(|node| node.pool().unwrap_or(&node.name)));
            if fitting <= wanted {
                claimed.extend(slice.iter().map(|node| node.name.as_str()));
            }
        }
    }
    let (title, path) = (group.title(), &group.template.path);
    let size = format!("{} of {}", count(wanted, "slice"), count(hosts, "host"));
    let pools = format!("node pool{} {}", if pools.len() == 1 { "" } else { "s" }, some_of(&pools));
    if fitting >= wanted {
        let text = format!("The cluster has room for {title}, {size}, in {pools}.");
        return Some(SLICE_FITS.finding(Severity::Note, path, text));
    }
    let problem = match fitting {
        0 => format!("No node pool can take a slice of {title} now."),
        _ => {
            format!("The cluster has room for only {fitting} of the {size} of {title}, in {pools}.")
        }
    };
    Some(match room.obstacle {
        Some(it) => it.code.warning(path, format!("{problem} {}", it.message)).with_fix(it.fix),
        None => NO_SUCH_POOL
            .warning(path, format!("{problem} The workload's other slices take all that match."))
            .with_fix(
                "Add a pool, or ask for fewer slices. One that is scaled to zero cannot be seen.",
            ),
    })
}
