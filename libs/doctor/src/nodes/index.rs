use std::collections::{BTreeMap, BTreeSet, HashMap};

use slicegate_tpu::keys::{ACCELERATOR, TOPOLOGY};

use crate::snapshot::{Demand, Node, Pod, Resources, Snapshot};

pub(crate) struct Nodes<'a> {
    all: &'a BTreeMap<String, Node>,
    /// By the key and then the value of each label.
    by_label: HashMap<&'a str, BTreeMap<&'a str, Vec<&'a Node>>>,
    /// The pods on each node that have not ended. Terminating ones still take up room.
    pods: HashMap<&'a str, Vec<&'a Pod>>,
    /// The pools of each accelerator, topology and number of chips in a node.
    pub(super) shapes: BTreeMap<(&'a str, &'a str, u64), BTreeSet<&'a str>>,
}

impl<'a> Nodes<'a> {
    pub fn new(snapshot: &'a Snapshot, pods: impl Iterator<Item = &'a Pod>) -> Self {
        let mut nodes = Self {
            all: &snapshot.nodes,
            by_label: HashMap::new(),
            pods: HashMap::new(),
            shapes: BTreeMap::new(),
        };
        for node in snapshot.nodes.values() {
            for (key, value) in &node.labels {
                nodes.by_label.entry(key).or_default().entry(value).or_default().push(node);
            }
            if let (Some(accelerator), Some(chips @ 1..)) = (node.label(ACCELERATOR), node.chips())
            {
                let shape = (accelerator, node.label(TOPOLOGY).unwrap_or_default(), chips);
                nodes.shapes.entry(shape).or_default().insert(node.pool().unwrap_or_default());
            }
        }
        for pod in pods.filter(|pod| !pod.has_ended()) {
            pod.node.iter().for_each(|node| nodes.pods.entry(node).or_default().push(pod));
        }
        nodes
    }

    pub fn of(&self, pod: &Pod) -> Option<&'a Node> {
        self.all.get(pod.node.as_ref()?)
    }

    pub fn labelled(&self, key: &str, value: &str) -> &[&'a Node] {
        self.by_label.get(key).and_then(|values| values.get(value)).map_or(&[], Vec::as_slice)
    }

    pub(super) fn values_of(&self, key: &str) -> impl ExactSizeIterator<Item = &'a str> {
        self.by_label.get(key).map(BTreeMap::keys).unwrap_or_default().copied()
    }

    /// Starts from the rarest label, so that a slice tied to its pool costs no look at the rest.
    pub fn selected_by(&self, demand: &Demand) -> Vec<&'a Node> {
        let lists = demand.selector.iter().map(|(key, value)| self.labelled(key, value));
        match lists.min_by_key(|nodes| nodes.len()) {
            Some(nodes) => nodes.iter().copied().filter(|node| demand.selects(node)).collect(),
            None => self.all.values().filter(|node| demand.selects(node)).collect(),
        }
    }

    /// The pods that hold chips of the node.
    pub fn holders(&self, node: &Node) -> impl Iterator<Item = &'a Pod> {
        self.pods_on(node).iter().copied().filter(|pod| pod.requests.chips > 0)
    }

    /// `None` if the node does not say what it has.
    pub(super) fn free(&self, node: &Node) -> Option<Resources> {
        let pods = self.pods_on(node).iter();
        Some(pods.fold(node.allocatable?, |free, pod| free.less(pod.requests)))
    }

    fn pods_on(&self, node: &Node) -> &[&'a Pod] {
        self.pods.get(node.name.as_str()).map_or(&[], Vec::as_slice)
    }

    /// Those of the pods that have a node in a known pool, by pool.
    pub fn pools_of(&self, pods: &[&'a Pod]) -> BTreeMap<&'a str, Vec<&'a Pod>> {
        let mut pools = BTreeMap::<_, Vec<_>>::new();
        for pod in pods.iter().filter(|pod| pod.node.is_some()) {
            let selected = || pod.worker.as_ref()?.selected_pool.as_deref();
            let pool = self.of(pod).and_then(Node::pool).or_else(selected);
            pool.into_iter().for_each(|pool| pools.entry(pool).or_default().push(*pod));
        }
        pools
    }
}
