//! Node pools, as wanted and as found.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use slicegate_tpu::provisioning::keys::NETWORK_DRIVER;
use slicegate_tpu::provisioning::{Labels, Owner, labels, network_pair};

use crate::settings::NodeSettings;

/// With a topology, the name of the workload policy that a tpu7x pool is placed by.
pub const POLICY_PREFIX: &str = "tpu-provisioner-";
const BLOCKS: &str = "/reservationBlocks/";

/// The hardware of a pool, which cannot change once the pool is made.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Eq, Serialize)]
pub struct PoolShape {
    pub machine_type: String,
    /// The topology of the placement policy. A single host has none.
    pub placement: Option<String>,
    /// The placement or workload policy, if it has a name.
    #[serde(default)]
    pub policy: Option<String>,
    pub spot: bool,
    /// Whether the nodes have the spot taint.
    #[serde(default)]
    pub tainted: bool,
    pub reservation: Option<String>,
    /// It takes any reservation that has room.
    #[serde(default)]
    pub any_reservation: bool,
    pub networks: Vec<Network>,
    #[serde(default)]
    pub options: NodeOptions,
}

/// How a pool's nodes are set up. A Job's pool is not replaced for these.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Eq, Serialize)]
pub struct NodeOptions {
    pub service_account: Option<String>,
    pub max_pods: u32,
    pub secure_boot: bool,
    pub integrity_monitoring: bool,
    pub auto_repair: bool,
    /// An upgrade adds no node. A sub-block has none to spare, and a `provision_only` pool takes none.
    pub upgrades_in_place: bool,
    /// The kubelet keeps each container on one NUMA node.
    pub aligns_containers: bool,
    /// GKE makes the networks for the machine's NICs.
    pub auto_networks: bool,
}

impl NodeOptions {
    pub fn of(node: &NodeSettings) -> Self {
        Self {
            service_account: node.service_account.clone(),
            max_pods: node.max_pods,
            secure_boot: node.secure_boot,
            integrity_monitoring: true,
            auto_repair: true,
            ..Self::default()
        }
    }
}

#[derive(Clone, Debug, Deserialize, PartialEq, Eq, Serialize)]
pub struct Network {
    pub network: String,
    pub subnetwork: String,
}

/// A pool to make. That of a pod is for its Job.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PoolSpec<O = Owner> {
    pub name: String,
    pub owner: O,
    pub shape: PoolShape,
    pub accelerator: &'static str,
    pub topology: String,
    pub hosts: u32,
    pub chips_per_host: u64,
    pub labels: Labels,
    /// Those of `labels` that the pod selects, and so cannot do without.
    pub selected: Labels,
    /// `labels`, and those that GKE will add.
    pub node_labels: Labels,
    /// What looks wrong, and is no reason to refuse.
    pub doubts: Vec<String>,
}

/// A pool that exists.
#[derive(Clone, Debug)]
pub struct Pool {
    pub name: String,
    pub status: PoolStatus,
    /// What the provider says is wrong with it; may be empty.
    pub problem: String,
    pub shape: PoolShape,
    pub labels: Labels,
    /// `None` unless the pool's own config has our manager label and names a Job in full.
    pub owner: Option<Owner>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum PoolStatus {
    Provisioning,
    /// Also while GKE repairs or upgrades it.
    Running,
    Stopping,
    Error,
}

impl PoolStatus {
    pub const ALL: [Self; 4] = [Self::Provisioning, Self::Running, Self::Stopping, Self::Error];

    pub fn name(self) -> &'static str {
        match self {
            Self::Provisioning => "provisioning",
            Self::Running => "running",
            Self::Stopping => "stopping",
            Self::Error => "error",
        }
    }
}

impl Pool {
    pub fn new(name: String, status: PoolStatus, shape: PoolShape, labels: Labels) -> Self {
        Self { name, status, problem: String::new(), shape, owner: labels::owner(&labels), labels }
    }

    pub fn problem(&self) -> &str {
        if self.problem.is_empty() { "GKE gives no reason" } else { &self.problem }
    }

    /// How the pool differs from what a pod needs. Copied labels and node settings do not count.
    pub fn difference(&self, wanted: &PoolSpec) -> Option<String> {
        let (has, wants) = (&self.shape, &wanted.shape);
        if has.machine_type != wants.machine_type {
            return differs("machine type", &has.machine_type, &wants.machine_type);
        }
        if has.has_named_policy() && has.policy != wants.policy {
            let (has, wants) = (has.policy.as_ref(), wants.policy.as_ref());
            return differs("placement policy", &or_none(has), &or_none(wants));
        }
        // A workload policy holds its topology, and GKE does not repeat it.
        let is_placed_by_policy = has.placement.is_none() && has.policy.is_some();
        if !is_placed_by_policy
            && has.placement.as_ref().map_or(wanted.hosts > 1, |found| *found != wanted.topology)
        {
            let found = has.placement.as_deref().unwrap_or("one host");
            return differs("topology", found, &wanted.topology);
        }
        if has.capacity() != wants.capacity() {
            return differs("capacity", has.capacity(), wants.capacity());
        }
        if has.reservation != wants.reservation
            && has.reservation.as_deref() != wants.whole_reservation()
        {
            let (has, wants) = (has.reservation.as_ref(), wants.reservation.as_ref());
            return differs("reservation", &or_none(has), &or_none(wants));
        }
        if has.network_names() != wants.network_names() {
            return differs("list of networks", &has.network_names(), &wants.network_names());
        }
        let mut selected = wanted.selected.iter();
        let (key, value) = selected.find(|(key, value)| self.labels.get(*key) != Some(value))?;
        differs(&format!("label {key}"), &or_none(self.labels.get(key)), value)
    }

    /// Why a pod might not fit a pool that has no [`Self::difference`]. The pool is less specific
    /// than the pod, or was made by a release that always tainted spot nodes.
    pub fn suspicion(&self, wanted: &PoolSpec) -> Option<String> {
        let (has, wants) = (&self.shape, &wanted.shape);
        if has.reservation != wants.reservation {
            let (has, wants) = (has.reservation.as_ref(), wants.reservation.as_ref());
            differs("reservation", &or_none(has), &or_none(wants))
        } else if wants.has_named_policy() && has.policy != wants.policy {
            let (has, wants) = (has.policy.as_ref(), wants.policy.as_ref());
            differs("placement policy", &or_none(has), &or_none(wants))
        } else {
            (has.tainted && !wants.tainted)
                .then(|| "the pod does not tolerate its spot taint".into())
        }
    }
}

fn differs(what: &str, has: &str, wants: &str) -> Option<String> {
    Some(format!("its {what} is {has}, but the Job needs {wants}"))
}

fn or_none(text: Option<&String>) -> String {
    text.map_or("none".into(), String::clone)
}

/// The policy that places a pool of several hosts whose pod names none.
pub fn default_policy(accelerator: &str, topology: &str) -> Option<String> {
    slicegate_tpu::catalog::find(accelerator)
        .is_some_and(|known| known.needs_placement_policy)
        .then(|| format!("{POLICY_PREFIX}{topology}"))
}

impl PoolShape {
    /// The reservation, without its blocks.
    pub fn whole_reservation(&self) -> Option<&str> {
        self.reservation.as_deref()?.split(BLOCKS).next()
    }

    fn capacity(&self) -> &'static str {
        match (self.spot, self.any_reservation) {
            (true, _) => "spot",
            (_, true) => "any reservation",
            _ => "on demand",
        }
    }

    /// GKE may give a name back as a path.
    pub fn network_names(&self) -> String {
        let pairs = self
            .networks
            .iter()
            .map(|it| [last_segment(&it.network), last_segment(&it.subnetwork)].join(":"));
        format!("[{}]", pairs.collect::<Vec<_>>().join(", "))
    }

    fn has_named_policy(&self) -> bool {
        let topology = self.placement.as_deref();
        self.policy
            .as_ref()
            .is_some_and(|name| topology.is_none() || name.strip_prefix(POLICY_PREFIX) != topology)
    }
}

/// The bare name in what may be a resource path.
pub fn last_segment(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

impl FromStr for Network {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        network_pair(text).map(Self::from)
    }
}

impl From<(String, String)> for Network {
    fn from((network, subnetwork): (String, String)) -> Self {
        Self { network, subnetwork }
    }
}

impl fmt::Display for Network {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.network, self.subnetwork)
    }
}

impl PoolSpec {
    /// The same pool, for a pod that claims NICs.
    pub fn with_nics(mut self) -> Self {
        for labels in [&mut self.labels, &mut self.node_labels] {
            labels.insert(NETWORK_DRIVER.into(), "true".into());
        }
        self.shape.options.auto_networks = self.shape.networks.is_empty();
        self
    }
}

impl<O> fmt::Display for PoolSpec<O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, shape, topology, .. } = self;
        let nodes = slicegate_tpu::count(self.hosts, "node");
        write!(f, "node pool {name} ({nodes} of {}, topology {topology})", shape.machine_type)
    }
}
