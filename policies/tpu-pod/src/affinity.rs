//! Keeps a slice on one node pool, and every other slice off it.

use serde_json::{Value, json};
use slicegate_kit::object::{label, list_at, push_once};
use slicegate_kit::{FieldPath, Finding};
use slicegate_tpu::keys::{NODE_POOL, RAY_CLUSTER, RAY_REPLICA_NAME, SLICE};

use crate::placement::Placement;

const TOGETHER: &str = "/spec/affinity/podAffinity/requiredDuringSchedulingIgnoredDuringExecution";
const APART: &str = "/spec/affinity/podAntiAffinity/requiredDuringSchedulingIgnoredDuringExecution";

pub fn add(pod: &mut Value, placement: &Placement) -> Result<(), Finding> {
    let (key, slice) = match label(pod, RAY_REPLICA_NAME) {
        Some(name) => (RAY_REPLICA_NAME, name.into()),
        None => (SLICE, placement.slice_name()),
    };
    let cluster = &placement.cluster;

    let this_slice = term([expression(key, "In", &slice), expression(RAY_CLUSTER, "In", cluster)]);
    push_once(list_at(pod, &FieldPath::new(TOGETHER))?, this_slice);

    let other_slices =
        term([expression(key, "NotIn", &slice), expression(RAY_CLUSTER, "In", cluster)]);
    let mut other_clusters = term([
        expression(RAY_CLUSTER, "NotIn", cluster),
        json!({"key": key, "operator": "Exists"}),
    ]);
    other_clusters["namespaceSelector"] =
        selector([expression("kubernetes.io/metadata.name", "NotIn", "kube-system")]);
    let apart = list_at(pod, &FieldPath::new(APART))?;
    push_once(apart, other_slices);
    push_once(apart, other_clusters);
    Ok(())
}

fn expression(key: &str, operator: &str, value: &str) -> Value {
    json!({"key": key, "operator": operator, "values": [value]})
}

fn selector<const N: usize>(expressions: [Value; N]) -> Value {
    with(Value::Null, "matchExpressions", Vec::from(expressions).into())
}

fn term(expressions: [Value; 2]) -> Value {
    with(json!({"topologyKey": NODE_POOL}), "labelSelector", selector(expressions))
}

/// Moves `value` in, where `json!` would copy it.
fn with(mut map: Value, key: &str, value: Value) -> Value {
    map[key] = value;
    map
}
