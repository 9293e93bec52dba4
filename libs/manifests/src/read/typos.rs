//! Near misses of the types that TPU workloads use. No policy's rules match such an object, so
//! without a warning it would look checked.

use serde_json::Value;
use slicegate_kit::GroupVersionKind;

const KNOWN: [(&str, &str); 5] = [
    ("ray.io/v1", "RayCluster"),
    ("ray.io/v1", "RayJob"),
    ("ray.io/v1", "RayService"),
    ("batch/v1", "Job"),
    ("v1", "Pod"),
];

/// The field to look at, and what is doubtful about it.
pub(super) fn near_miss(object: &Value) -> Option<(&'static str, String)> {
    let found = GroupVersionKind::of(object);
    let kind = found.kind.trim().to_lowercase();
    KNOWN.into_iter().find_map(|(version, right)| {
        let is_near = || strsim::osa_distance(&kind, &right.to_lowercase()) <= 1;
        let field =
            match (found.group == GroupVersionKind::new(version, right).group, found.kind == right)
            {
                (true, false) if is_near() => "kind",
                // Other groups have a Job of their own, but none has Ray's kinds.
                (false, true) if right.starts_with("Ray") => "apiVersion",
                _ => return None,
            };
        Some((field, format!("{field} is {}. Did you mean a {right} of {version}?", object[field])))
    })
}
