//! What a Kustomization is made of. Every path here is without links.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde_json::Value;
use slicegate_kit::object::items;
use slicegate_manifests::{Source, read_value};

use super::input;

const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// The lists of patches, the one that is applied last first.
pub const PATCH_LISTS: [&str; 3] = ["patchesJson6902", "patches", "patchesStrategicMerge"];

pub struct Kustomization {
    pub folder: PathBuf,
    pub file: PathBuf,
    pub source: Source,
    pub value: Value,
}

pub fn is_kustomization(file: &Path) -> bool {
    FILE_NAMES.iter().any(|name| file.file_name().is_some_and(|own| own == *name))
}

pub fn file_in(folder: &Path) -> Option<PathBuf> {
    FILE_NAMES.iter().map(|name| folder.join(name)).find(|file| file.is_file())
}

/// Patches lie beside their Kustomization, or in a folder of their own below it.
pub fn is_patch(file: &Path) -> bool {
    let Ok(file) = file.canonicalize() else { return false };
    let mut nearby = file.ancestors().skip(1).take(2).filter_map(Kustomization::read);
    nearby.any(|each| each.patch_files().any(|patch| patch == file))
}

impl Kustomization {
    /// One that is broken lists nothing.
    pub fn read(folder: &Path) -> Option<Self> {
        let file = file_in(folder)?;
        let source = input::source(&file)?;
        let value = read_value(source.name(), source.text()).unwrap_or_default();
        Some(Self { folder: folder.into(), file, source, value })
    }

    /// This one and all that it builds on, each before its bases.
    pub fn layers(folder: &Path) -> Vec<Self> {
        let (mut layers, mut seen, mut pending) =
            (Vec::new(), HashSet::new(), vec![folder.to_owned()]);
        while let Some(folder) = pending.pop() {
            if let Some(layer) = seen.insert(folder.clone()).then(|| Self::read(&folder)).flatten()
            {
                pending.extend(layer.resources().filter(|path| path.is_dir()));
                layers.push(layer);
            }
        }
        layers
    }

    pub fn is_component(&self) -> bool {
        self.value["kind"] == "Component"
    }

    /// The files and folders that it builds on. Those of other repositories are left out.
    pub fn resources(&self) -> impl Iterator<Item = PathBuf> {
        let lists = ["bases", "resources", "components"].iter().map(|key| items(&self.value[key]));
        lists.flatten().filter_map(|entry| self.path(entry))
    }

    pub fn patch_files(&self) -> impl Iterator<Item = PathBuf> {
        PATCH_LISTS
            .iter()
            .flat_map(|key| items(&self.value[key]))
            .filter_map(|entry| self.path(entry))
    }

    /// Its own file, and those that it names.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        let resources = self.resources().filter(|path| path.is_file());
        resources.chain(self.patch_files()).chain([self.file.clone()])
    }

    /// What an entry of one of its lists names.
    pub fn path(&self, entry: &Value) -> Option<PathBuf> {
        self.folder.join(entry.as_str().or(entry["path"].as_str())?).canonicalize().ok()
    }
}
