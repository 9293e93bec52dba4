//! What an update does to the slices that exist.

use serde_json::Value;
use slicegate_kit::Finding;
use slicegate_tpu::{catalog, count};
use slicegate_workloads::{Group, ray};

use crate::codes::SHAPE_CHANGED;

/// KubeRay keeps a RayCluster's pods when their template changes, unless it is told otherwise.
pub fn check(old: &Value, new: &Value, kind: &str) -> Vec<Finding> {
    // The other kinds make a new cluster, or leave theirs as it is.
    let ("RayCluster", Ok(old), Ok(new)) = (kind, ray::read(old, kind), ray::read(new, kind))
    else {
        return Vec::new();
    };
    let recreates = new.object["spec"]["upgradeStrategy"]["type"] == "Recreate";
    if old.is_suspended || new.is_suspended || recreates {
        return Vec::new();
    }
    let changed = new.groups.iter().filter(|group| group.slices.value > 0).filter_map(|group| {
        let before = old.groups.iter().find(|old| old.name == group.name && old.slices.value > 0)?;
        // No slice has run on a misspelled accelerator, so to mend that is no change of shape.
        let is_known = before.template.tpu().ok()??.accelerator().ok()?.is_none_or(|(name, _)| catalog::find(name).is_some());
        let shapes = shape(before, is_known).zip(shape(group, is_known));
        let (from, to) = shapes.filter(|(from, to)| from != to)?;
        let (path, title) = (&group.template.path, group.title());
        let problem = format!(
            "{path} changes {title} from {from} to {to}. KubeRay keeps the pods that exist, and new pods never join their slices."
        );
        let fix = "Delete the group's pods after this update, so that whole slices are made.";
        Some(SHAPE_CHANGED.warning(path, problem).with_fix(fix))
    });
    changed.collect()
}

/// Such as `2 hosts (tpu-v6e-slice 2x4 of 4x4)`.
fn shape(group: &Group, with_accelerator: bool) -> Option<String> {
    let pod = group.template.tpu().ok()??;
    let hosts = count(pod.hosts().ok()??, "host");
    let accelerator =
        pod.accelerator().ok()?.filter(|_| with_accelerator).map(|(name, _)| name.to_owned());
    let [own, pool] = [pod.slice_topology(), pod.topology()].map(|found| Some(found.ok()??.0));
    let pool = pool.filter(|pool| Some(pool) != own.as_ref()).map(|pool| format!("of {pool}"));
    let words: Vec<_> =
        [accelerator, own.map(|own| own.to_string()), pool].into_iter().flatten().collect();
    Some(if words.is_empty() { hosts } else { format!("{hosts} ({})", words.join(" ")) })
}
