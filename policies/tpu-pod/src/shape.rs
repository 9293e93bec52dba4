//! What the pods of one slice must have in common.

use slicegate_kit::object::annotation;
use slicegate_tpu::TpuPod;
use slicegate_tpu::keys::{ACCELERATOR, HOSTS_OVERRIDE, SLICE_TOPOLOGY, TOPOLOGY};

/// The fields of a pod that decide which slice it can be a host of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PodShape<'a> {
    pub accelerator: Option<&'a str>,
    pub pool_topology: Option<&'a str>,
    pub slice_topology: Option<&'a str>,
    pub stated_hosts: Option<&'a str>,
    pub chips: Option<u64>,
}

impl<'a> PodShape<'a> {
    pub fn of(tpu: &TpuPod<'a>) -> Self {
        let node_label = |key| Some(tpu.node_label(key).ok()??.0);
        Self {
            accelerator: node_label(ACCELERATOR),
            pool_topology: node_label(TOPOLOGY),
            slice_topology: annotation(tpu.object(), SLICE_TOPOLOGY),
            stated_hosts: annotation(tpu.object(), HOSTS_OVERRIDE),
            chips: Some(tpu.chips()),
        }
    }

    /// For a pod that lacks the shape annotation. A list shows its selectors but not its node
    /// affinity, so only a value that both pods state can tell them apart.
    pub fn may_equal(&self, other: &Self) -> bool {
        fn agree<T: PartialEq>(one: Option<T>, other: Option<T>) -> bool {
            one.zip(other).is_none_or(|(one, other)| one == other)
        }
        agree(self.accelerator, other.accelerator)
            && agree(self.pool_topology, other.pool_topology)
            && agree(self.chips, other.chips)
            && self.slice_topology.or(self.pool_topology.or(other.pool_topology))
                == other.slice_topology.or(other.pool_topology.or(self.pool_topology))
            && self.stated_hosts == other.stated_hosts
    }

    /// The value of the shape annotation, such as `tpu-v6e-slice/4x4/2x4/2`. Live pods carry it,
    /// so the recipe never changes.
    pub fn text(&self, hosts: u32) -> String {
        let own = self.slice_topology.or(self.pool_topology);
        let [accelerator, pool, own] =
            [self.accelerator, self.pool_topology, own].map(Option::unwrap_or_default);
        [accelerator, pool, own, &hosts.to_string()].join("/")
    }
}
