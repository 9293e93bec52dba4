//! Tells a Kustomize patch from a whole manifest, by the Kustomization that uses it.

use std::path::Path;

use serde_json::Value;
use slicegate_kit::object::items;
use slicegate_manifests::read_config;

use super::input;

pub const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// Patches lie beside their Kustomization, or in a folder of their own below it.
pub fn is_patch(file: &Path) -> bool {
    let Ok(file) = file.canonicalize() else { return false };
    file.ancestors().skip(1).take(2).any(|folder| {
        let Some(kustomization) = read(folder) else { return false };
        let patches = items(&kustomization["patches"])
            .iter()
            .chain(items(&kustomization["patchesStrategicMerge"]));
        let mut paths = patches.filter_map(|patch| patch.as_str().or(patch["path"].as_str()));
        paths.any(|path| folder.join(path).canonicalize().is_ok_and(|path| path == file))
    })
}

fn read(folder: &Path) -> Option<Value> {
    let (name, bytes) = FILE_NAMES.iter().find_map(|name| input::read(&folder.join(name)).ok())?;
    read_config(&name, &bytes).ok()
}
