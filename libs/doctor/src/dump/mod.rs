//! Objects cut down to what doctor reads, so that a dump can go on a ticket.
//!
//! A cluster is examined through the same cut, so its dump gives the same findings. Only what is
//! listed is kept: for a workload, the fields that its kind says it reads.

mod foreign;
mod pod;
mod redact;
mod workload;

use std::sync::LazyLock;

use serde_json::{Value, json};
use slicegate_kit::mask::Mask;
use slicegate_kit::{FieldPath, GroupVersionKind};

pub(crate) use self::foreign::is_cut;
pub(crate) use self::redact::migrate;
use crate::installed;

const METADATA: &str = "apiVersion kind metadata/name metadata/generateName metadata/namespace \
    metadata/uid metadata/labels metadata/annotations metadata/ownerReferences \
    metadata/creationTimestamp metadata/deletionTimestamp";
const WRITES: &str = "metadata/managedFields/time metadata/managedFields/subresource";

/// By group and kind: the paths that are kept beside [`METADATA`].
static MASKS: LazyLock<Vec<(&str, &str, Mask)>> = LazyLock::new(|| {
    let registration = format!("webhooks {WRITES}");
    let policy = format!("spec {WRITES}");
    let pod = format!("{} {}", pod::STATUS, pod::spec_below("spec").collect::<Vec<_>>().join(" "));
    let kinds = [
        ("", "Pod", pod.as_str()),
        (
            "",
            "Node",
            "spec/taints spec/unschedulable status/allocatable status/conditions/type \
             status/conditions/status status/conditions/lastTransitionTime",
        ),
        ("", "Namespace", ""),
        ("", "Service", "spec/clusterIP spec/selector spec/type spec/publishNotReadyAddresses"),
        ("networking.k8s.io", "NetworkPolicy", &policy),
        ("", "ResourceQuota", "spec status"),
        ("", "ConfigMap", "data/config.yaml"),
        ("", "Event", "involvedObject reason message type lastTimestamp eventTime series"),
        (
            "events.k8s.io",
            "Event",
            "regarding reason note type deprecatedLastTimestamp eventTime series",
        ),
        ("discovery.k8s.io", "EndpointSlice", "endpoints/conditions"),
        ("admissionregistration.k8s.io", "MutatingWebhookConfiguration", &registration),
        ("admissionregistration.k8s.io", "ValidatingWebhookConfiguration", &registration),
        (
            "kueue.x-k8s.io",
            "Workload",
            "spec/queueName spec/active status/conditions status/admission/clusterQueue \
             status/admissionChecks/name status/admissionChecks/state status/admissionChecks/message \
             status/requeueState status/unhealthyNodes",
        ),
        ("accelerator.gke.io", "Slice", "spec status/conditions"),
        ("slicegate.io", "Coverage", "time listed notes"),
    ];
    kinds.map(|(group, kind, paths)| (group, kind, mask(&format!("{METADATA} {paths}")))).into()
});

fn mask(paths: &str) -> Mask {
    let paths: Vec<_> =
        paths.split_whitespace().map(|path| FieldPath::new(&format!("/{path}"))).collect();
    Mask::from_paths(&paths)
}

/// What doctor reads of the object, or `None` if that is nothing, as of a Secret. With `only`, any
/// other namespace keeps just what shows who holds a node.
pub fn trim(object: Value, only: Option<&str>) -> Option<Value> {
    let mut object = migrate(object);
    if only.is_some_and(|only| foreign::is_outside(&object, only)) {
        return foreign::cut(object);
    }
    let GroupVersionKind { group, kind, .. } = GroupVersionKind::of(&object);
    let Some((.., mask)) = MASKS.iter().find(|it| (it.0, it.1) == (&*group, &*kind)) else {
        return workload::trim(object).map(redact::all);
    };
    mask.prune(&mut object);
    match kind.as_str() {
        "Pod" => return Some(redact::all(object)),
        "ConfigMap" => {
            let config = json!({"policies": installed::entries(&object)?});
            object["data"] = json!({"config.yaml": config.to_string()});
        }
        "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration" => {
            // A URL can hold a token.
            let webhooks = object.get_mut("webhooks").and_then(Value::as_array_mut);
            let urls =
                webhooks.into_iter().flatten().filter_map(|it| it.pointer_mut("/clientConfig/url"));
            urls.for_each(|url| *url = "https://left-out".into());
        }
        _ => {}
    }
    object.get_mut("metadata").into_iter().for_each(redact::in_place);
    Some(object)
}

/// Whether the object was read from a cluster, and not written to be sent to one.
pub fn is_from_cluster(object: &Value) -> bool {
    matches!(object["kind"].as_str(), Some("Node" | "Event" | "Coverage"))
        || (object["kind"] == "Pod" && object["status"]["phase"].is_string())
}
