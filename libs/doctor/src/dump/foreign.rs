//! What is kept of the other namespaces, when one is asked about: only who holds a node.

use std::sync::LazyLock;

use serde_json::{Value, json};
use slicegate_kit::mask::Mask;
use slicegate_kit::object::{annotation, non_empty};
use slicegate_tpu::keys::{ACCELERATOR, HOST, HOSTS_OVERRIDE, SLICE, SLICE_TOPOLOGY, TOPOLOGY};
use slicegate_workloads::program::{BOUNDS_VARIABLES, is_pathways_worker, sets_variable};

use super::mask;
use crate::webhooks::is_named_like_ours;

/// Marks such a pod, so that doctor judges nothing in its namespace by what is left.
const CUT: &str = "slicegate.io/holder-only";

static HOLDER: LazyLock<Mask> = LazyLock::new(|| {
    mask(
        "apiVersion kind metadata/name metadata/namespace metadata/labels metadata/annotations \
         metadata/ownerReferences metadata/creationTimestamp metadata/deletionTimestamp spec/nodeName \
         spec/nodeSelector spec/priority spec/overhead spec/resourceClaims spec/resources spec/containers/resources \
         spec/initContainers/resources spec/initContainers/restartPolicy status/phase",
    )
});

/// The starts of the keys that tell a pod's workload, slice and shape.
const PLACE_KEYS: [&str; 15] = [
    "batch.kubernetes.io/",
    "job-name",
    "jobset.sigs.k8s.io/",
    "leaderworkerset.sigs.k8s.io/",
    "statefulset.kubernetes.io/",
    "pod-template-hash",
    "kueue.x-k8s.io/pod-group-name",
    "ray.io/cluster",
    "ray.io/group",
    SLICE,
    HOST,
    HOSTS_OVERRIDE,
    SLICE_TOPOLOGY,
    ACCELERATOR,
    TOPOLOGY,
];

/// The webhook's own Service, endpoints and config serve all namespaces.
pub(super) fn is_outside(object: &Value, only: &str) -> bool {
    let (metadata, kind) = (&object["metadata"], object["kind"].as_str().unwrap_or_default());
    match (kind, non_empty(&metadata["name"])) {
        ("Namespace", name) => name != Some(only),
        ("Service" | "EndpointSlice" | "ConfigMap", Some(name)) if is_named_like_ours(name) => {
            false
        }
        ("Node" | "Coverage", _) => false,
        _ => non_empty(&metadata["namespace"]).is_some_and(|namespace| namespace != only),
    }
}

pub(super) fn cut(mut pod: Value) -> Option<Value> {
    non_empty(&pod["spec"]["nodeName"]).filter(|_| pod["kind"] == "Pod")?;
    // Such a pod may rightly hold a part of a pool.
    let has_own_layout =
        is_pathways_worker(&pod) || BOUNDS_VARIABLES.iter().any(|it| sets_variable(&pod, it));
    HOLDER.prune(&mut pod);
    for pointer in ["/metadata/labels", "/metadata/annotations", "/spec/nodeSelector"] {
        let Some(map) = pod.pointer_mut(pointer) else { continue };
        let mut kept = map.as_object().cloned().unwrap_or_default();
        kept.retain(|key, _| PLACE_KEYS.iter().any(|start| key.starts_with(start)));
        *map = kept.into();
    }
    pod["metadata"]["annotations"][CUT] = "true".into();
    if let Some(Value::Object(first)) =
        pod.pointer_mut("/spec/containers/0").filter(|_| has_own_layout)
    {
        first.insert("env".into(), json!([{"name": BOUNDS_VARIABLES[0]}]));
    }
    Some(pod)
}

pub(crate) fn is_cut(pod: &Value) -> bool {
    annotation(pod, CUT).is_some()
}
