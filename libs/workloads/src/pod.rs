//! Reads the TPU containers of a pod.

use serde_json::Value;
use slicegate_kit::FieldPath;
use slicegate_kit::object::{items, non_empty};
use slicegate_tpu::names::PEER_LISTS;
use slicegate_tpu::{TpuPod, env};

/// The pod's containers that ask for TPUs.
pub fn tpu_containers(pod: &Value) -> impl Iterator<Item = &Value> {
    let tpu = TpuPod::read(pod, &FieldPath::default()).ok().flatten();
    let containers = tpu.into_iter().flat_map(|tpu| tpu.containers);
    containers.map(|container| &pod["spec"]["containers"][container.index])
}

/// An admitted pod, to keep as context. Each pod lists all hosts of its slice, so whole
/// pods would take memory by the square of the slice's size.
pub fn without_peer_lists(mut pod: Value) -> Value {
    let containers = pod.pointer_mut("/spec/containers").and_then(Value::as_array_mut);
    for container in containers.into_iter().flatten() {
        if let Some(env) = container.get_mut("env").and_then(Value::as_array_mut) {
            env.retain(|each| PEER_LISTS.iter().all(|name| each["name"] != *name));
        }
    }
    pod
}

/// The literal value that a container gets for a variable. Of two entries, the last counts.
pub fn env_value<'a>(container: &'a Value, name: &str) -> Option<&'a str> {
    non_empty(&env::find(items(&container["env"]), name)?.1["value"])
}

/// The same, or what a `fieldRef` takes from the pod's own labels and annotations.
pub(crate) fn resolved_value<'a>(
    pod: &'a Value,
    container: &'a Value,
    name: &str,
) -> Option<&'a str> {
    env_value(container, name).or_else(|| {
        let (_, variable) = env::find(items(&container["env"]), name)?;
        let field = variable["valueFrom"]["fieldRef"]["fieldPath"].as_str()?;
        let (map, key) = field.strip_prefix("metadata.")?.strip_suffix("']")?.split_once("['")?;
        pod["metadata"][map][key].as_str()
    })
}

pub(crate) fn hosts_of(pod: &Value) -> Option<u32> {
    TpuPod::read(pod, &FieldPath::default()).ok()??.hosts().ok()?
}
