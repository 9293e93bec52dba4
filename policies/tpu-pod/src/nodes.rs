//! The nodes that a pod may run on.

use serde::Deserialize;
use slicegate_k8s::affinity::{node_selector, selects};
use slicegate_k8s::labels::Labels;
use slicegate_kit::Context;
use slicegate_kit::context::{ContextError, List};
use slicegate_kit::names::{is_label_key, is_label_value};
use slicegate_tpu::TpuPod;
use slicegate_tpu::keys::TOPOLOGY;

#[derive(Deserialize)]
struct ListedNode {
    metadata: NodeMetadata,
}

#[derive(Deserialize)]
struct NodeMetadata {
    #[serde(default)]
    name: String,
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
    context.list(&query)?.for_each(|ListedNode { metadata: NodeMetadata { name, labels } }| {
        if selects(tpu.object(), &name, &labels) {
            nodes.push(labels);
        }
    })?;
    Ok(nodes)
}

/// Only narrows the list. Kubewarden keeps a watch for each selector, so it gets one of two.
fn label_selector(tpu: &TpuPod, context: &dyn Context) -> String {
    let has_topology = matches!(tpu.node_label(TOPOLOGY), Ok(Some(_)));
    let exact = node_selector(tpu.object())
        .filter(|(key, value)| {
            context.lists_uncached() && is_label_key(key) && is_label_value(value)
        })
        .map(|(key, value)| [key, value].join("="));
    has_topology.then(|| TOPOLOGY.into()).into_iter().chain(exact).collect::<Vec<_>>().join(",")
}
