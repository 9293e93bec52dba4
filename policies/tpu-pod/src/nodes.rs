//! The nodes that a pod may run on.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;
use slicegate_kit::Context;
use slicegate_kit::context::{ContextError, List};
use slicegate_kit::names::{is_label_key, is_label_value};
use slicegate_kit::object::items;
use slicegate_kit::selector::Test;
use slicegate_tpu::TpuPod;
use slicegate_tpu::keys::TOPOLOGY;

pub type Labels = BTreeMap<String, String>;

#[derive(Deserialize)]
struct Node {
    metadata: Metadata,
}

#[derive(Deserialize)]
struct Metadata {
    #[serde(default)]
    labels: Labels,
}

/// The labels of each node that meets the pod's selector and required node affinity.
pub fn matching(tpu: &TpuPod, context: &dyn Context) -> Result<Vec<Labels>, ContextError> {
    let query = List {
        api_version: "v1".into(),
        kind: "Node".into(),
        label_selector: Some(label_selector(tpu, context)).filter(|text| !text.is_empty()),
        field_masks: Some(vec!["metadata".into()]),
        // A watch would keep every node in memory, and keep a server that may not read them unready.
        disable_cache: context.lists_uncached(),
        ..List::default()
    };
    let mut nodes = Vec::new();
    context.list(&query)?.for_each(|Node { metadata: Metadata { labels } }| {
        let terms = tpu.node_terms();
        if node_selector(tpu).all(|(key, value)| labels.get(key).is_some_and(|own| own == value))
            && (terms.is_empty() || terms.iter().any(|term| meets(term, &labels)))
        {
            nodes.push(labels);
        }
    })?;
    Ok(nodes)
}

fn node_selector<'a>(tpu: &TpuPod<'a>) -> impl Iterator<Item = (&'a str, &'a str)> {
    let entries = tpu.object()["spec"]["nodeSelector"].as_object().into_iter().flatten();
    entries.map(|(key, value)| (key.as_str(), value.as_str().unwrap_or_default()))
}

/// Only narrows the list. Kubewarden keeps a watch for each selector, so it gets one of two.
fn label_selector(tpu: &TpuPod, context: &dyn Context) -> String {
    let has_topology = matches!(tpu.node_label(TOPOLOGY), Ok(Some(_)));
    let exact = node_selector(tpu)
        .filter(|(key, value)| {
            context.lists_uncached() && is_label_key(key) && is_label_value(value)
        })
        .map(|(key, value)| [key, value].join("="));
    has_topology.then(|| TOPOLOGY.into()).into_iter().chain(exact).collect::<Vec<_>>().join(",")
}

fn meets(term: &Value, labels: &Labels) -> bool {
    items(&term["matchExpressions"]).iter().all(|expression| {
        let mut values = items(&expression["values"]).iter().filter_map(Value::as_str);
        let mut bound = || values.next().and_then(|value| value.parse().ok()).unwrap_or(0);
        let test = match expression["operator"].as_str() {
            Some("Exists") => Test::Exists,
            Some("DoesNotExist") => Test::Absent,
            Some("Gt") => Test::GreaterThan(bound()),
            Some("Lt") => Test::LessThan(bound()),
            Some("NotIn") => Test::NotIn(values.map(String::from).collect()),
            _ => Test::In(values.map(String::from).collect()),
        };
        test.passes(expression["key"].as_str().and_then(|key| labels.get(key)).map(String::as_str))
    })
}
