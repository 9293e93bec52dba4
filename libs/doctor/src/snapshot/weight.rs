//! About how many bytes a snapshot spends on an object.

use serde_json::Value;

/// A value with its place in a list or a map, and the table of a map.
const SLOT: usize = 104;
const TABLE: usize = 48;
/// What is kept of any object at the least.
pub(super) const DIGEST: usize = 768;

pub(super) fn of_tree(value: &Value) -> usize {
    SLOT + match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(of_tree).sum(),
        Value::Object(map) => {
            TABLE + map.iter().map(|(key, value)| key.len() + of_tree(value)).sum::<usize>()
        }
        _ => 0,
    }
}

/// The parts that the digest of a node, a namespace or a pod with TPUs or no node copies.
pub(super) fn of_copies(object: &Value) -> usize {
    let spec = &object["spec"];
    let parts = [
        &object["metadata"]["labels"],
        &spec["taints"],
        &spec["tolerations"],
        &spec["nodeSelector"],
        &spec["affinity"]["nodeAffinity"],
    ];
    parts.into_iter().filter(|part| !part.is_null()).map(of_tree).sum()
}
