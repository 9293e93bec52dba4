use std::collections::{BTreeSet, HashMap, HashSet};

use serde_json::{Value, json};
use slicegate_kit::context::MemoryContext;
use slicegate_kit::{Finding, Severity};
use slicegate_workloads::{as_stored, read};

use crate::codes::{NO_SUCH_POOL, POOL_TAKEN, SLICE_FITS};
use crate::nodes::{Ask, Nodes};
use crate::snapshot::{Demand, Key, Node, Pod, SliceShape, Snapshot};
use crate::text::{count, some_of};

/// Says whether a cluster can take a workload's slices now.
#[derive(Debug, Default)]
pub struct Capacity {
    snapshot: Snapshot,
    /// The nodes that the workloads checked so far will take, each with its workload.
    promised: HashMap<String, Key>,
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
    ///
    /// The nodes that it would take are promised to it, and to no workload after it.
    pub fn check(&mut self, object: &Value, namespace: &str) -> Vec<Finding> {
        let workload = read(object, &MemoryContext::default()).ok().flatten();
        let Some(workload) = workload.filter(|_| self.has_nodes()) else { return Vec::new() };
        // A workload that runs already is not in its own way.
        let key = Key::of(&as_stored(object.clone(), namespace, self.promised.len() as u64));
        self.promised.retain(|_, holder| *holder != key);
        let is_own = |pod: &Pod| {
            let named = pod.worker.as_ref().map(|worker| &worker.workload);
            let mut owners = named.into_iter().chain(&pod.owner);
            owners.any(|owner| self.snapshot.lineage(owner).any(|it| *it == key))
        };
        let nodes =
            Nodes::new(&self.snapshot, self.snapshot.pods.values().filter(|it| !is_own(it)));
        let own_pods = self.snapshot.pods.values().filter(|pod| is_own(pod) && !pod.has_ended());
        let mut claims = NodeClaims {
            promised: &self.promised,
            held: own_pods.filter_map(|pod| pod.node.as_deref()).collect(),
            taken: HashSet::new(),
        };
        let findings =
            workload.groups.iter().filter_map(|group| place(&nodes, group, &mut claims)).collect();
        let taken: Vec<_> = claims.taken.into_iter().map(String::from).collect();
        self.promised.extend(taken.into_iter().map(|node| (node, key.clone())));
        findings
    }
}

/// Who has a claim on which nodes, while one workload is placed.
struct NodeClaims<'a> {
    /// To other workloads.
    promised: &'a HashMap<String, Key>,
    /// Its pods run there already.
    held: HashSet<&'a str>,
    /// Its groups so far will take these.
    taken: HashSet<&'a str>,
}

fn place<'a>(
    nodes: &Nodes<'a>,
    group: &slicegate_workloads::Group,
    claims: &mut NodeClaims<'a>,
) -> Option<Finding> {
    let shape = SliceShape::of(&group.template.tpu().ok()??);
    let (hosts, wanted) = (shape.hosts? as usize, usize::try_from(group.layout().slices).ok()?);
    if wanted == 0 || group.layout().pods == 0 {
        return None;
    }
    let demand = Demand::of_template(&group.template.pod);
    let ask = Ask {
        demand: &demand,
        hosts,
        may_span: shape.may_span,
        pool: None,
        own: Vec::new(),
        workload: None,
    };
    let survey = nodes.survey(&ask);
    let mut places: Vec<_> = survey.places(&ask).collect();
    // A workload that runs already stays where it is, and leaves the free nodes to others.
    let is_new = |node: &Node| !claims.held.contains(&*node.name);
    places.iter_mut().for_each(|place| place.sort_by_key(|node| is_new(node)));
    places.sort_by_key(|place| place.first().is_none_or(|node| is_new(node)));

    let (mut fitting, mut pools, mut rivals) = (0, BTreeSet::new(), BTreeSet::new());
    for place in &places {
        rivals.extend(
            place.iter().filter_map(|it| claims.promised.get(&it.name)).map(Key::to_string),
        );
        let is_free = |it: &&Node| {
            !claims.taken.contains(&*it.name) && !claims.promised.contains_key(&it.name)
        };
        let free: Vec<&Node> = place.iter().copied().filter(is_free).collect();
        for slice in free.chunks_exact(hosts) {
            fitting += 1;
            pools.extend(slice.iter().map(|node| node.pool().unwrap_or(&node.name)));
            if fitting <= wanted {
                claims.taken.extend(slice.iter().map(|node| node.name.as_str()));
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
    if !rivals.is_empty() {
        let problem =
            format!("{problem} Nodes that match go to {}, earlier in the input.", some_of(&rivals));
        return Some(
            POOL_TAKEN
                .warning(path, problem)
                .with_fix("Add a pool, or run them one after the other."),
        );
    }
    Some(match survey.obstacle(nodes, &ask) {
        Some(it) => it.code.warning(path, format!("{problem} {}", it.message)).with_fix(it.fix),
        None => NO_SUCH_POOL
            .warning(path, format!("{problem} The workload's other slices take all that match."))
            .with_fix(
                "Add a pool, or ask for fewer slices. One that is scaled to zero cannot be seen.",
            ),
    })
}
