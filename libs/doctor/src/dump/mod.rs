//! Objects cut down to what doctor reads, so that a dump can go on a ticket.
//!
//! A cluster is examined through the same cut, so its dump gives the same findings.

mod pod;

use std::sync::LazyLock;

use serde_json::{Value, json};
use slicegate_kit::mask::Mask;
use slicegate_kit::object::items;
use slicegate_kit::{FieldPath, GroupVersionKind};
use slicegate_manifests::read_value;
use slicegate_workloads::type_of;

use crate::snapshot::{Key, has_tpus};

/// The domains of the annotations that are kept. Others, such as kubectl's copy of the whole
/// manifest, can hold anything.
const ANNOTATION_DOMAINS: [&str; 11] = [
    "cloud.google.com",
    "gke.io",
    "kueue.x-k8s.io",
    "jobset.sigs.k8s.io",
    "leaderworkerset.sigs.k8s.io",
    "batch.kubernetes.io",
    "ray.io",
    "slicegate.io",
    "meta.helm.sh",
    "cert-manager.io",
    "trainer.kubeflow.org",
];

/// The fields of a workload, outside its pod templates, that hold the user's own program or settings.
const FREE_TEXT: [&str; 16] = [
    "entrypoint",
    "runtimeEnv",
    "runtimeEnvYAML",
    "serveConfig",
    "serveConfigV2",
    "headServiceAnnotations",
    "rayStartParams",
    "gcsFaultToleranceOptions",
    "autoscalerOptions",
    "submitterConfig",
    "customComponents",
    "initializer",
    "env",
    "command",
    "args",
    "volumes",
];

const METADATA: &str = "apiVersion kind metadata/name metadata/generateName metadata/namespace \
    metadata/uid metadata/labels metadata/annotations metadata/ownerReferences \
    metadata/creationTimestamp metadata/deletionTimestamp";
const WRITES: &str = "metadata/managedFields/time metadata/managedFields/subresource";

/// By group and kind: the paths that are kept beside [`METADATA`].
static MASKS: LazyLock<Vec<(&str, &str, Mask)>> = LazyLock::new(|| {
    let registration = format!("webhooks {WRITES}");
    let workload = format!(
        "spec status/conditions status/succeeded status/failed status/replicatedJobsStatus \
         status/jobDeploymentStatus {WRITES}"
    );
    let kinds = [
        ("", "Pod", pod::POD),
        (
            "",
            "Node",
            "spec/taints spec/unschedulable status/allocatable status/conditions/type status/conditions/status",
        ),
        ("", "Namespace", ""),
        ("", "Service", "spec/clusterIP spec/selector spec/type spec/publishNotReadyAddresses"),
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
        ("kueue.x-k8s.io", "LocalQueue", "spec/clusterQueue"),
        ("kueue.x-k8s.io", "ClusterQueue", "spec/resourceGroups/coveredResources"),
        (
            "kueue.x-k8s.io",
            "Workload",
            "spec/queueName spec/active status/conditions status/admission/clusterQueue \
             status/admissionChecks/name status/admissionChecks/state status/admissionChecks/message \
             status/requeueState status/unhealthyNodes",
        ),
        ("accelerator.gke.io", "Slice", "spec status/conditions"),
        ("slicegate.io", "Coverage", "time listed notes"),
        ("", WORKLOAD, &workload),
        ("", OWNED, ""),
    ];
    kinds.map(|(group, kind, paths)| (group, kind, mask(&format!("{METADATA} {paths}")))).into()
});

/// These stand for any workload: one with TPUs, and one of which only the owner matters.
const WORKLOAD: &str = "workload";
const OWNED: &str = "owned";

fn mask(paths: &str) -> Mask {
    let paths: Vec<_> =
        paths.split_whitespace().map(|path| FieldPath::new(&format!("/{path}"))).collect();
    Mask::from_paths(&paths)
}

/// What doctor reads of the object, or `None` if that is nothing, as of a Secret.
pub fn trim(mut object: Value) -> Option<Value> {
    let GroupVersionKind { group, kind, .. } = GroupVersionKind::of(&object);
    let (group, kind) = match type_of(&object).filter(|_| kind != "Pod") {
        Some(_) if has_tpus(&object) => ("", WORKLOAD),
        Some(_) => Key::maker_of(&object).map(|_| ("", OWNED))?,
        None => (group.as_str(), kind.as_str()),
    };
    MASKS.iter().find(|it| (it.0, it.1) == (group, kind))?.2.prune(&mut object);
    match kind {
        "Pod" | WORKLOAD => redact(&mut object),
        "ConfigMap" => object["data"] = modes(&object)?,
        "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration" => {
            // A URL can hold a token.
            let webhooks = object.get_mut("webhooks").and_then(Value::as_array_mut);
            let urls =
                webhooks.into_iter().flatten().filter_map(|it| it.pointer_mut("/clientConfig/url"));
            urls.for_each(|url| *url = "https://left-out".into());
        }
        _ => {}
    }
    object.get_mut("metadata").into_iter().for_each(redact);
    Some(object)
}

/// Of the server's config, the mode of each policy.
fn modes(config_map: &Value) -> Option<Value> {
    let config = read_value("config.yaml", config_map["data"]["config.yaml"].as_str()?).ok()?;
    let policies = items(&config["policies"]).iter();
    let policies: Vec<_> =
        policies.map(|it| json!({"name": it["name"], "mode": it["mode"]})).collect();
    (!policies.is_empty())
        .then(|| json!({"config.yaml": json!({"policies": policies}).to_string()}))
}

fn redact(value: &mut Value) {
    if value["containers"].is_array() {
        return pod::redact(value);
    }
    match value {
        Value::Array(list) => list.iter_mut().for_each(redact),
        Value::Object(map) => map.retain(|key, value| {
            match (key.as_str(), value) {
                ("labels" | "matchLabels", _) => {}
                ("annotations", Value::Object(map)) => map.retain(|key, _| is_kept(key)),
                (key, _) if FREE_TEXT.contains(&key) => return false,
                (_, value) => redact(value),
            }
            true
        }),
        _ => {}
    }
}

fn is_kept(annotation: &str) -> bool {
    let domain = annotation.split_once('/').map_or("", |(domain, _)| domain);
    let is_within = |kept: &&str| {
        domain.strip_suffix(kept).is_some_and(|it| it.is_empty() || it.ends_with('.'))
    };
    ANNOTATION_DOMAINS.iter().any(is_within)
}

/// Whether the object was read from a cluster, and not written to be sent to one.
pub fn is_from_cluster(object: &Value) -> bool {
    matches!(object["kind"].as_str(), Some("Node" | "Event" | "Coverage"))
        || (object["kind"] == "Pod" && object["status"]["phase"].is_string())
}
