//! Which nodes a pod or template may land on: its `nodeSelector` and its required node affinity.

use serde_json::{Value, json};
use slicegate_kit::object::items;

use crate::labels::{Labels, may_match, requirement};

/// Where a pod or template has the terms of its required node affinity, as a JSON Pointer.
pub const NODE_TERMS: &str =
    "/spec/affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution/nodeSelectorTerms";

/// The one field of a node that `matchFields` can name.
const NAME_FIELD: &str = "metadata.name";

/// The terms of the required node affinity. They are alternatives.
pub fn node_terms(pod: &Value) -> &[Value] {
    items(NODE_TERMS.split('/').skip(1).fold(pod, |value, key| &value[key]))
}

/// The terms of the required pod affinity. A node must meet all.
pub fn pod_terms(pod: &Value) -> &[Value] {
    items(&pod["spec"]["affinity"]["podAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"])
}

/// Whether the pod may select a node of which only these labels are known.
pub fn may_select(pod: &Value, known: &Labels) -> bool {
    let agrees = |(key, value)| known.get(key).is_none_or(|its: &String| its == value);
    let may_meet =
        |term: &Value| may_match(&json!({"matchExpressions": term["matchExpressions"]}), known);
    node_selector(pod).all(agrees)
        && (node_terms(pod).is_empty() || node_terms(pod).iter().any(may_meet))
}

/// The entries of `nodeSelector`.
pub fn node_selector(pod: &Value) -> impl Iterator<Item = (&str, &str)> {
    let entries = pod["spec"]["nodeSelector"].as_object().into_iter().flatten();
    entries.map(|(key, value)| (key.as_str(), value.as_str().unwrap_or_default()))
}

/// Whether the node with this name and these labels meets the pod's selector and affinity.
pub fn selects(pod: &Value, name: &str, labels: &Labels) -> bool {
    node_selector(pod).all(|(key, value)| labels.get(key).is_some_and(|own| own == value))
        && meets_terms(node_terms(pod), name, labels)
}

/// Whether the node meets one of the terms, if there are any.
pub fn meets_terms(terms: &[Value], name: &str, labels: &Labels) -> bool {
    terms.is_empty() || terms.iter().any(|term| meets(term, name, labels))
}

/// An empty term matches no node, and neither does one that the scheduler cannot read.
fn meets(term: &Value, name: &str, labels: &Labels) -> bool {
    let (on_labels, on_fields) = (items(&term["matchExpressions"]), items(&term["matchFields"]));
    let label = |key: &str| labels.get(key).map(String::as_str);
    !(on_labels.is_empty() && on_fields.is_empty())
        && on_labels
            .iter()
            .all(|each| requirement(each).is_some_and(|it| it.test.passes(label(&it.key))))
        && on_fields.iter().all(|each| {
            requirement(each).is_some_and(|it| it.key == NAME_FIELD && it.test.passes(Some(name)))
        })
}

/// The values that pass all of the term's `In` expressions on the label. `None` if it has none.
pub fn values_in<'a>(term: &'a Value, key: &str) -> Option<Vec<&'a str>> {
    let expressions = items(&term["matchExpressions"]).iter();
    let on_key = expressions.filter(|each| each["key"] == key && each["operator"] == "In");
    let lists =
        on_key.map(|each| items(&each["values"]).iter().filter_map(Value::as_str).collect());
    lists.reduce(|both: Vec<&str>, next| both.into_iter().filter(|v| next.contains(v)).collect())
}

/// The labels that a node must have to meet the term, each with its expression's index.
pub fn required_keys(term: &Value) -> impl Iterator<Item = (usize, &str)> {
    items(&term["matchExpressions"])
        .iter()
        .enumerate()
        .filter(|(_, expression)| matches!(expression["operator"].as_str(), Some("In" | "Exists")))
        .filter_map(|(index, expression)| Some((index, expression["key"].as_str()?)))
}

/// The single value that the term demands of the label, with its expression's index.
pub fn only_value<'a>(term: &'a Value, key: &str) -> Option<(usize, &'a str)> {
    items(&term["matchExpressions"]).iter().enumerate().find_map(|(index, expression)| {
        let [only] = items(&expression["values"]) else { return None };
        let is_demand = expression["key"] == key && expression["operator"] == "In";
        Some((index, only.as_str().filter(|_| is_demand)?))
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::labels::labels;

    #[test]
    fn a_node_must_meet_all_of_one_term() {
        let own = labels(&json!({"zone": "a", "size": "4"}));
        let on =
            |key, operator, value| json!([{"key": key, "operator": operator, "values": [value]}]);
        let in_zone = on("zone", "In", "a");
        for (terms, is_met) in [
            (json!([]), true),
            (json!([{}]), false),
            (json!([{}, {"matchExpressions": in_zone}]), true),
            (json!([{"matchExpressions": on("size", "Gt", "3")}]), true),
            (json!([{"matchExpressions": on("size", "Gt", "three")}]), false),
            (json!([{"matchFields": on(NAME_FIELD, "In", "n0")}]), true),
            (json!([{"matchFields": on("spec.podCIDR", "NotIn", "x")}]), false),
            (
                json!([{"matchExpressions": in_zone, "matchFields": on(NAME_FIELD, "NotIn", "n0")}]),
                false,
            ),
        ] {
            assert_eq!(meets_terms(items(&terms), "n0", &own), is_met, "{terms}");
        }
    }
}
