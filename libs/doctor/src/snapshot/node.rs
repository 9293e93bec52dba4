use serde_json::Value;
use slicegate_k8s::Taint;
use slicegate_k8s::labels::{Labels, labels};
use slicegate_kit::object::items;
use slicegate_tpu::keys::{
    ACCELERATOR, ACCELERATOR_COUNT, DRA_CHIP_COUNT, DRA_NODE, NODE_POOL, TPU_RESOURCE,
};

use super::meta::{condition, text, time};
use super::resources::{Resources, amount, extended};

#[derive(Debug)]
pub(crate) struct Node {
    pub name: String,
    pub labels: Labels,
    /// Those that keep pods off.
    pub taints: Vec<Taint>,
    /// A node that states nothing, as in a file written by hand, counts as ready.
    pub is_ready: bool,
    /// When that last changed.
    pub changed: Option<i64>,
    pub is_cordoned: bool,
    /// `None` if the node states none.
    pub allocatable: Option<Resources>,
    /// The names of the [`extended`] resources that it has.
    pub extended: Vec<String>,
}

impl Node {
    pub fn read(node: &Value) -> Self {
        let taints = items(&node["spec"]["taints"]).iter().map(Taint::read);
        let allocatable = &node["status"]["allocatable"];
        // Only the chips are known to be absent where they are not stated.
        let labelled = &node["metadata"]["labels"];
        let is_for_claims = labelled[DRA_NODE] == "true" || !labelled[DRA_CHIP_COUNT].is_null();
        let claimable =
            [DRA_CHIP_COUNT, ACCELERATOR_COUNT].iter().find_map(|key| amount(&labelled[key]));
        let offered = |name: &str| match name {
            TPU_RESOURCE if is_for_claims => claimable,
            _ => amount(&allocatable[name]).or((!name.contains('/')).then_some(i128::MAX)),
        };
        Self {
            name: text(&node["metadata"]["name"]).into(),
            labels: labels(&node["metadata"]["labels"]),
            taints: taints.filter(Taint::repels).collect(),
            is_ready: condition(node, "Ready").is_none_or(|ready| ready["status"] == "True"),
            changed: condition(node, "Ready").and_then(|it| time(&it["lastTransitionTime"])),
            extended: extended(allocatable).collect(),
            is_cordoned: node["spec"]["unschedulable"] == true,
            allocatable: allocatable.is_object().then(|| Resources::read(offered)),
        }
    }

    pub fn label(&self, key: &str) -> Option<&str> {
        self.labels.get(key).map(String::as_str)
    }

    pub fn pool(&self) -> Option<&str> {
        self.label(NODE_POOL)
    }

    pub fn chips(&self) -> Option<u64> {
        self.allocatable.map(Resources::whole_chips)
    }

    pub fn is_tpu(&self) -> bool {
        self.label(ACCELERATOR).is_some() || self.chips() > Some(0)
    }
}
