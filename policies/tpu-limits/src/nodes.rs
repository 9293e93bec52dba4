//! Which nodes a pod may land on. Only what the pod demands counts: a preference binds nothing.

use serde_json::Value;
use slicegate_k8s::affinity::{NODE_TERMS, node_terms, values_in};
use slicegate_kit::FieldPath;
use slicegate_tpu::keys::{COMPUTE_CLASS, FLEX_START, RESERVATION_NAME, SPOT};
use slicegate_tpu::provisioning::keys::{PROVISIONING_MODEL, QUEUED, RESERVATION_AFFINITY};

use crate::settings::Capacity::{self, FlexStart, OnDemand, Reservation, Spot};

/// The labels that select a kind of capacity, each with its value; `None` stands for any.
const SELECTORS: [(Capacity, &str, Option<&str>); 7] = [
    (Spot, SPOT, Some("true")),
    (Spot, PROVISIONING_MODEL, Some("spot")),
    (FlexStart, FLEX_START, Some("true")),
    (FlexStart, PROVISIONING_MODEL, Some("flex-start")),
    (FlexStart, QUEUED, Some("true")),
    (Reservation, RESERVATION_NAME, None),
    (Reservation, RESERVATION_AFFINITY, Some("any")),
];

/// The values of a node label that the pod allows, and where it says so. `None` if it allows any.
pub fn allowed<'a>(
    pod: &'a Value,
    path: &FieldPath,
    key: &str,
) -> Option<(Vec<&'a str>, FieldPath)> {
    if let Some(value) = pod["spec"]["nodeSelector"][key].as_str() {
        return Some((vec![value], path.join("/spec/nodeSelector").key(key)));
    }
    // Terms are alternatives, so each of them has to name the label.
    let terms = node_terms(pod).iter().map(|term| values_in(term, key));
    let values = terms.collect::<Option<Vec<_>>>()?.concat();
    (!values.is_empty()).then(|| (values, path.join(NODE_TERMS)))
}

/// Every value that the pod asks for by one of the labels, though another term may leave them open.
pub fn named<'a>(pod: &'a Value, keys: [&str; 2]) -> Vec<&'a str> {
    let of_key = |key| match pod["spec"]["nodeSelector"][key].as_str() {
        Some(value) => vec![value],
        None => node_terms(pod).iter().filter_map(|term| values_in(term, key)).flatten().collect(),
    };
    keys.map(of_key).concat()
}

/// Each kind of capacity that the pod may get, and where it says so.
pub fn capacities(pod: &Value, path: &FieldPath) -> Vec<(Capacity, FieldPath)> {
    let selectors = path.join("/spec/nodeSelector");
    let selected = SELECTORS.iter().filter(|(_, key, wanted)| {
        let value = pod["spec"]["nodeSelector"][key].as_str();
        value.is_some_and(|value| is_wanted(value, *wanted))
    });
    let mut found: Vec<_> = selected.map(|(kind, key, _)| (*kind, selectors.key(key))).collect();

    let (is_selected, mut has_open_term) = (!found.is_empty(), node_terms(pod).is_empty());
    for term in node_terms(pod) {
        let mut is_bound = false;
        for (kind, key, wanted) in SELECTORS {
            let Some(values) = values_in(term, key) else { continue };
            if values.iter().any(|value| is_wanted(value, wanted)) {
                found.push((kind, path.join(NODE_TERMS)));
            }
            is_bound |= values.iter().all(|value| {
                SELECTORS
                    .iter()
                    .any(|(_, other, wanted)| *other == key && is_wanted(value, *wanted))
            });
        }
        has_open_term |= !is_bound;
    }
    if !is_selected && has_open_term {
        // A compute class may fall back on any kind, and the pod does not show which.
        match allowed(pod, path, COMPUTE_CLASS) {
            Some((_, class)) => found
                .extend([OnDemand, Spot, Reservation, FlexStart].map(|kind| (kind, class.clone()))),
            None => found.push((OnDemand, selectors)),
        }
    }
    found
}

fn is_wanted(value: &str, wanted: Option<&str>) -> bool {
    wanted.is_none_or(|wanted| wanted == value)
}
