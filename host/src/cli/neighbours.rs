//! Which objects of the other files a file is judged with.
//!
//! A repository is no single cluster: overlays and examples each have their own Service of one
//! name. So a file sees the nearest object of each name, and none of another overlay.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use slicegate_kit::context::Get;
use slicegate_pipeline::{ObjectName, is_planned};

use super::admitter::Admitter;
use super::kustomize::{self, Kustomization};
use super::survey::Surveyed;

/// Files go by their index among the subjects.
#[derive(Default)]
pub struct Neighbours {
    places: HashMap<usize, FilePlace>,
    names: HashMap<ObjectName, Namesakes>,
    /// The folders that each workload is written in.
    workloads: HashMap<ObjectName, HashSet<PathBuf>>,
    /// For each folder so far, that of the Kustomization which it is in.
    kustomizations: HashMap<PathBuf, Option<PathBuf>>,
}

struct FilePlace {
    file: PathBuf,
    folder: PathBuf,
    overlay: Option<Variant>,
}

/// What the manual calls an overlay.
#[derive(PartialEq)]
enum Variant {
    /// That of a Kustomization, or one with a variant of another folder's workload.
    Folder(PathBuf),
    Rendered(usize),
}

#[derive(Default)]
struct Namesakes {
    /// Each with its file, as JSON: text takes a fraction of a tree's memory.
    objects: Vec<(usize, String)>,
    /// The one that `--context` gave, for a file that sees none of these.
    given: Option<Value>,
    /// The file whose object is in the store.
    shown: Option<usize>,
}

impl Neighbours {
    /// `is_read` tells whether any policy reads the object's kind.
    pub fn add(
        &mut self,
        index: usize,
        subject: &Surveyed,
        object: Value,
        is_read: bool,
        admitter: &Admitter,
    ) {
        let Some(name) = admitter.foreseeable(&object) else { return };
        let folder = self.place(index, subject).folder.clone();
        if subject.rendering.is_none() && is_planned(&object) {
            self.workloads.entry(name.clone()).or_default().insert(folder);
        }
        if !is_read {
            return admitter.remember(object);
        }
        let namesakes = self.names.entry(name).or_default();
        if namesakes.objects.last().is_none_or(|(file, _)| *file != index) {
            namesakes.objects.push((index, object.to_string()));
        }
    }

    fn place(&mut self, index: usize, subject: &Surveyed) -> &FilePlace {
        self.places.entry(index).or_insert_with(|| {
            let file = subject.input.file.real.clone();
            let folder = file.parent().unwrap_or(&file).to_owned();
            let overlay = if subject.rendering.is_some() {
                Some(Variant::Rendered(index))
            } else {
                let find = |folder: &PathBuf| {
                    folder
                        .ancestors()
                        .find(|it| kustomize::file_in(it).is_some())
                        .map(Path::to_owned)
                };
                self.kustomizations
                    .entry(folder.clone())
                    .or_insert_with_key(find)
                    .clone()
                    .map(Variant::Folder)
            };
            FilePlace { file, folder, overlay }
        })
    }

    /// Stores the objects that every file sees, and keeps the others for [`Neighbours::show_to`].
    pub fn settle(&mut self, admitter: &Admitter) {
        let variants: HashSet<_> =
            self.workloads.values().filter(|folders| folders.len() > 1).flatten().collect();
        for place in self.places.values_mut().filter(|place| variants.contains(&place.folder)) {
            place.overlay.get_or_insert_with(|| Variant::Folder(place.folder.clone()));
        }
        self.names.retain(|name, namesakes| match &namesakes.objects[..] {
            [(file, json)] if self.places[file].overlay.is_none() => {
                admitter.remember(serde_json::from_str(json).unwrap_or_default());
                false
            }
            _ => {
                namesakes.given = admitter.objects.find(&Get::new(
                    &name.api_version,
                    &name.kind,
                    &name.namespace,
                    &name.name,
                ));
                true
            }
        });
    }

    /// Makes the store hold what this file sees.
    pub fn show_to(&mut self, index: usize, subject: &Surveyed, admitter: &Admitter) {
        if self.names.is_empty() {
            return;
        }
        self.place(index, subject);
        let (places, own) = (&self.places, &self.places[&index]);
        let layers = match &own.overlay {
            Some(Variant::Folder(folder)) => Kustomization::layers(folder),
            _ => Vec::new(),
        };
        let included: HashSet<_> = layers.iter().flat_map(Kustomization::files).collect();
        // How near another file is, if it is seen at all.
        let nearness = |file: usize| {
            let other = &places[&file];
            let is_apart =
                own.overlay.is_some() && other.overlay.is_some() && own.overlay != other.overlay;
            let is_included = included.contains(&other.file);
            (!is_apart || is_included).then(|| {
                let shared =
                    own.folder.iter().zip(&other.folder).take_while(|(a, b)| a == b).count();
                (file == index, is_included, shared, Reverse(other.folder.iter().count()))
            })
        };
        for (name, namesakes) in &mut self.names {
            let seen: Vec<_> = namesakes
                .objects
                .iter()
                .filter_map(|each| Some((nearness(each.0)?, each)))
                .collect();
            let nearest = seen.iter().max_by_key(|(nearness, _)| nearness);
            // Of two that are as near and differ, neither can be told to be the one.
            let nearest = nearest.filter(|(best, (_, json))| {
                seen.iter().all(|(it, other)| it != best || other.1 == *json)
            });
            let nearest = nearest.map(|(_, each)| *each);
            if namesakes.shown == nearest.map(|(file, _)| *file) {
                continue;
            }
            namesakes.shown = nearest.map(|(file, _)| *file);
            match nearest
                .and_then(|(_, json)| serde_json::from_str(json).ok())
                .or_else(|| namesakes.given.clone())
            {
                Some(object) => admitter.objects.insert(object, &name.namespace),
                None => {
                    let metadata = json!({"name": name.name});
                    let (version, kind) = (&name.api_version, &name.kind);
                    let object = json!({"apiVersion": version, "kind": kind, "metadata": metadata});
                    admitter.objects.remove(&object, &name.namespace);
                }
            }
        }
    }
}
