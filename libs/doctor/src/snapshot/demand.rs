//! What a pod asks of a node.

use std::collections::BTreeSet;

use serde_json::Value;
use slicegate_k8s::Taint;
use slicegate_k8s::affinity::{meets_terms, node_terms};
use slicegate_k8s::labels::{Labels, labels, matches};
use slicegate_kit::object::items;
use slicegate_tpu::keys::{COMPUTE_CLASS, TPU_RESOURCE};

use super::meta::owned;
use super::node::Node;
use super::resources::{Resources, extended};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Demand {
    pub selector: Labels,
    /// Those of the required node affinity. A node must meet one.
    terms: Vec<Value>,
    tolerations: Vec<Value>,
    pub requests: Resources,
    /// The names of the other resources that its node must have.
    pub extended: BTreeSet<String>,
    /// The label by which its required anti-affinity keeps it from pods like itself.
    pub apart_by: Option<String>,
}

impl Demand {
    pub fn of_pod(pod: &Value) -> Self {
        let spec = &pod["spec"];
        let containers = ["containers", "initContainers"].iter().flat_map(|key| items(&spec[key]));
        let lists =
            containers.flat_map(|it| ["limits", "requests"].map(|side| &it["resources"][side]));
        let repelling =
            &spec["affinity"]["podAntiAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"];
        let own = labels(&pod["metadata"]["labels"]);
        let repels_itself = |term: &&Value| {
            term["labelSelector"].is_object() && matches(&term["labelSelector"], &own)
        };
        let keys = items(repelling)
            .iter()
            .filter(repels_itself)
            .filter_map(|term| owned(&term["topologyKey"]));
        Self {
            extended: lists.flat_map(extended).collect(),
            apart_by: keys.min_by_key(|key| key == "kubernetes.io/hostname"),
            selector: labels(&spec["nodeSelector"]),
            terms: node_terms(pod).to_vec(),
            tolerations: items(&spec["tolerations"]).to_vec(),
            requests: Resources::of_pod(pod),
        }
    }

    /// With the tolerations that GKE gives a pod when it is created.
    pub fn of_template(template: &Value) -> Self {
        let mut demand = Self::of_pod(template);
        let class = demand.selector.contains_key(COMPUTE_CLASS).then_some(COMPUTE_CLASS);
        for key in class.into_iter().chain([TPU_RESOURCE]) {
            demand.tolerations.push(serde_json::json!({"key": key, "operator": "Exists"}));
        }
        demand
    }

    /// Without its CPU and memory, which do not decide what nodes it selects.
    pub fn of_any_size(&self) -> Self {
        Self { requests: Resources { cpu: 0, memory: 0, ..self.requests }, ..self.clone() }
    }

    pub fn selects(&self, node: &Node) -> bool {
        self.selector.iter().all(|(key, value)| node.label(key) == Some(value))
            && meets_terms(&self.terms, &node.name, &node.labels)
    }

    pub fn affinity(&self) -> String {
        Value::from(self.terms.as_slice()).to_string()
    }

    /// The first taint that keeps the pod off the node.
    pub fn intolerable<'a>(&self, node: &'a Node) -> Option<&'a Taint> {
        node.taints.iter().find(|taint| !taint.is_tolerated_by(&self.tolerations))
    }
}
