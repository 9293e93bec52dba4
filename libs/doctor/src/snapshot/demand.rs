//! What a pod asks of a node.

use serde_json::Value;
use slicegate_kit::object::items;
use slicegate_kit::selector::Test;
use slicegate_tpu::keys::{COMPUTE_CLASS, TPU_RESOURCE};

use super::meta::text;
use super::node::{Node, Taint};
use super::resources::Resources;
use crate::selector::{Labels, labels};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Demand {
    pub selector: Labels,
    /// Those of the required node affinity. A node must meet one.
    terms: Vec<Value>,
    tolerations: Vec<Value>,
    pub requests: Resources,
}

impl Demand {
    pub fn of_pod(pod: &Value) -> Self {
        let spec = &pod["spec"];
        let affinity =
            &spec["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"];
        Self {
            selector: labels(&spec["nodeSelector"]),
            terms: items(&affinity["nodeSelectorTerms"]).to_vec(),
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

    pub fn selects(&self, node: &Node) -> bool {
        self.selector.iter().all(|(key, value)| node.label(key) == Some(value))
            && (self.terms.is_empty() || self.terms.iter().any(|term| meets(node, term)))
    }

    pub fn affinity(&self) -> String {
        Value::from(self.terms.as_slice()).to_string()
    }

    /// The first taint that keeps the pod off the node.
    pub fn intolerable<'a>(&self, node: &'a Node) -> Option<&'a Taint> {
        node.taints.iter().find(|taint| !self.tolerations.iter().any(|each| tolerates(each, taint)))
    }
}

/// kube's selectors know neither `Gt` and `Lt` nor `matchFields`, which node affinity has.
fn meets(node: &Node, term: &Value) -> bool {
    let (on_labels, on_name) = (items(&term["matchExpressions"]), items(&term["matchFields"]));
    let passes = |expression: &Value, value| test(expression).is_some_and(|it| it.passes(value));
    !(on_labels.is_empty() && on_name.is_empty())
        && on_labels.iter().all(|each| passes(each, node.label(text(&each["key"]))))
        && on_name.iter().all(|each| passes(each, Some(&node.name)))
}

fn test(expression: &Value) -> Option<Test> {
    let values = || items(&expression["values"]).iter().map(|value| text(value).into()).collect();
    let bound = || text(&expression["values"][0]).parse().ok();
    Some(match expression["operator"].as_str()? {
        "In" => Test::In(values()),
        "NotIn" => Test::NotIn(values()),
        "Exists" => Test::Exists,
        "DoesNotExist" => Test::Absent,
        "Gt" => Test::GreaterThan(bound()?),
        "Lt" => Test::LessThan(bound()?),
        _ => return None,
    })
}

fn tolerates(toleration: &Value, taint: &Taint) -> bool {
    let allows = |field: &str, value: &str| ["", value].contains(&text(&toleration[field]));
    allows("effect", &taint.effect)
        && allows("key", &taint.key)
        && (toleration["operator"] == "Exists" || text(&toleration["value"]) == taint.value)
}
