//! Says so where "admitted" would cover TPU work that nothing has looked at.

use serde_json::Value;
use slicegate_kit::{Code, FieldPath, Finding, GroupVersionKind};
use slicegate_rules::UNCHECKED_WORKLOAD;
use slicegate_tpu::keys::{ACCELERATOR, TOPOLOGY, TPU_RESOURCE};
use slicegate_workloads::{is_made_by_workload, type_of};

pub const UNRENDERED: Code = Code::new("unrendered");
const RENDER: &str = "Check what it renders to: kubectl kustomize FOLDER | slicegate run";

/// They hold a TPU pod template, and make no slice of it.
const NOT_WORKLOADS: [&str; 5] =
    ["DaemonSet", "PodTemplate", "ClusterTrainingRuntime", "TrainingRuntime", "Workload"];

/// The hint for a Kustomization, or for a patch of a TPU workload. What a patch leaves out is
/// unknown, so no policy may judge it. `is_listed` says that a Kustomization names it as a patch.
pub(crate) fn unrendered(object: &Value, is_listed: &dyn Fn() -> bool) -> Option<Finding> {
    let root = FieldPath::default();
    if GroupVersionKind::of(object).group == "kustomize.config.k8s.io" {
        let problem = "This is a Kustomization, and what it changes was not checked.";
        return Some(UNRENDERED.warning(&root, problem).with_fix(RENDER));
    }
    let kind = type_of(object).filter(|known| !known.has_default_images);
    let has = |keys: &[&str]| {
        find(object, &|map| keys.iter().any(|key| map.get(key).is_some())).is_some()
    };
    if type_of(object).is_none() || !has(&[TPU_RESOURCE, ACCELERATOR, TOPOLOGY]) {
        return None;
    }
    let sign = match kind {
        Some(_) if is_made_by_workload(object) => return None,
        Some(_) if !has(&["image"]) => {
            "No container has an image, so this looks like a Kustomize patch"
        }
        Some(_) if has(&["$patch"]) => "It holds $patch, so this is a Kustomize patch",
        _ if is_listed() => "A Kustomization lists this as a patch",
        _ => return None,
    };
    let problem = format!("{sign}. It was not checked, as the rest of it is unknown.");
    Some(UNRENDERED.warning(&root, problem).with_fix(RENDER))
}

/// The warning for an object that asks for TPUs, and that no policy has a rule for.
pub(crate) fn unchecked(object: &Value) -> Option<Finding> {
    let kind = object["kind"].as_str()?;
    if NOT_WORKLOADS.contains(&kind) || is_made_by_workload(object) {
        return None;
    }
    let (problem, fix) = match type_of(object) {
        Some(known) if known.versions().any(|it| object["apiVersion"] == it) => return None,
        Some(known) => (
            format!("a {kind} of {}", object["apiVersion"]),
            format!("Use apiVersion: {}.", known.api_version),
        ),
        None => (
            format!("the kind {kind:?}"),
            "If it makes a Job, a JobSet or a LeaderWorkerSet, that is checked in the cluster."
                .into(),
        ),
    };
    let asks = |map: &Value| {
        ["limits", "requests"].iter().any(|side| !map["resources"][side][TPU_RESOURCE].is_null())
    };
    let keys = find(&object["spec"], &asks)?;
    let path =
        keys.iter().rev().fold(FieldPath::new("/spec"), |path, key| path.key(key)).key("resources");
    let problem = format!(
        "{path} asks for TPUs, but slicegate cannot judge {problem}, so its slices were not checked."
    );
    Some(UNCHECKED_WORKLOAD.warning(&path, problem).with_fix(fix))
}

/// The keys that lead to the first map that passes, the innermost first.
fn find(value: &Value, passes: &dyn Fn(&Value) -> bool) -> Option<Vec<String>> {
    let below = |key: &dyn ToString, item| {
        let mut keys = find(item, passes)?;
        keys.push(key.to_string());
        Some(keys)
    };
    match value {
        Value::Object(_) if passes(value) => Some(Vec::new()),
        Value::Object(map) => map.iter().find_map(|(key, item)| below(key, item)),
        Value::Array(list) => list.iter().enumerate().find_map(|(index, item)| below(&index, item)),
        _ => None,
    }
}
