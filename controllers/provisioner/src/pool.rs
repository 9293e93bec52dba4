//! Node pools, as wanted and as found.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::labels::{self, Labels, Owner};

/// The hardware of a pool, which cannot change once the pool is made.
#[derive(Clone, Debug, Deserialize, PartialEq, Eq, Serialize)]
pub struct Shape {
    pub machine_type: String,
    /// The topology of the placement policy. A single host has none.
    pub placement: Option<String>,
    pub spot: bool,
    pub reservation: Option<String>,
    pub networks: Vec<Network>,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Eq, Serialize)]
pub struct Network {
    pub network: String,
    pub subnetwork: String,
}

/// The pool that a pod needs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PoolSpec {
    pub name: String,
    pub owner: Owner,
    pub shape: Shape,
    pub accelerator: &'static str,
    pub topology: String,
    pub hosts: u32,
    pub chips_per_host: u64,
    pub service_account: Option<String>,
    pub labels: Labels,
    /// Those of `labels` that the pod selects, and so cannot do without.
    pub selected: Labels,
    /// What looks wrong, and is no reason to refuse.
    pub doubts: Vec<String>,
}

/// A pool that exists.
#[derive(Clone, Debug)]
pub struct Pool {
    pub name: String,
    pub status: Status,
    /// What the provider says is wrong with it; may be empty.
    pub problem: String,
    pub shape: Shape,
    pub labels: Labels,
    /// `None` unless the pool's own config has our manager label and names a Job in full.
    pub owner: Option<Owner>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Provisioning,
    /// Also while GKE repairs or upgrades it.
    Running,
    Stopping,
    Error,
}

impl Status {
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
    pub fn new(name: String, status: Status, shape: Shape, labels: Labels) -> Self {
        Self { name, status, problem: String::new(), shape, owner: labels::owner(&labels), labels }
    }

    pub fn problem(&self) -> &str {
        if self.problem.is_empty() { "GKE gives no reason" } else { &self.problem }
    }

    /// How the pool differs from what a pod needs. Copied labels and node settings do not count.
    pub fn difference(&self, wanted: &PoolSpec) -> Option<String> {
        let (has, wants) = (&self.shape, &wanted.shape);
        let differs = |what: &str, has: &str, wants: &str| {
            Some(format!("its {what} is {has}, but the Job needs {wants}"))
        };
        let or_none = |text: Option<&String>| text.map_or("none".into(), String::clone);
        if has.machine_type != wants.machine_type {
            return differs("machine type", &has.machine_type, &wants.machine_type);
        }
        if has.placement.as_ref().map_or(wanted.hosts > 1, |found| *found != wanted.topology) {
            let found = has.placement.as_deref().unwrap_or("one host");
            return differs("topology", found, &wanted.topology);
        }
        if has.spot != wants.spot {
            let model = |spot| if spot { "spot" } else { "on demand" };
            return differs("capacity", model(has.spot), model(wants.spot));
        }
        if has.reservation != wants.reservation {
            let (has, wants) = (has.reservation.as_ref(), wants.reservation.as_ref());
            return differs("reservation", &or_none(has), &or_none(wants));
        }
        if !has.networks.iter().map(Network::names).eq(wants.networks.iter().map(Network::names)) {
            let list = |networks: &[Network]| {
                let names: Vec<_> = networks.iter().map(ToString::to_string).collect();
                format!("[{}]", names.join(", "))
            };
            return differs("list of networks", &list(&has.networks), &list(&wants.networks));
        }
        let mut selected = wanted.selected.iter();
        let (key, value) = selected.find(|(key, value)| self.labels.get(*key) != Some(value))?;
        differs(&format!("label {key}"), &or_none(self.labels.get(key)), value)
    }
}

/// The bare name in what may be a resource path.
pub fn last_segment(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

impl Network {
    fn names(&self) -> (&str, &str) {
        (last_segment(&self.network), last_segment(&self.subnetwork))
    }
}

impl FromStr for Network {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let is_name = |name: &str| {
            let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_./".contains(&byte);
            !name.is_empty() && name.bytes().all(is_allowed)
        };
        text.split_once(':')
            .map(|(network, subnetwork)| (network.trim(), subnetwork.trim()))
            .filter(|(network, subnetwork)| is_name(network) && is_name(subnetwork))
            .map(|(network, sub)| Self { network: network.into(), subnetwork: sub.into() })
            .ok_or_else(|| format!("{text:?} is not a pair network:subnetwork"))
    }
}

impl fmt::Display for Network {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.network, self.subnetwork)
    }
}

impl fmt::Display for PoolSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, shape, topology, .. } = self;
        let nodes = slicegate_tpu::count(self.hosts, "node");
        write!(f, "node pool {name} ({nodes} of {}, topology {topology})", shape.machine_type)
    }
}
