//! Finds the patch or the base that set a value in Kustomize's output, which keeps no lines.

use std::ops::Range;
use std::path::Path;

use serde_json::Value;
use slicegate_kit::FieldPath;
use slicegate_kit::object::items;
use slicegate_manifests::{Location, Manifest, Source};

use crate::cli::input;
use crate::cli::kustomize::{Kustomization, PATCH_LISTS};

/// The keys by which a patch names an item of a list.
const ITEM_KEYS: [&str; 2] = ["name", "groupName"];

/// All that goes into one overlay, what is applied last first.
pub struct OverlayFiles(Vec<Contribution>);

struct Contribution {
    source: Source,
    is_patch: bool,
    /// The patch's `target`, if it has one. Otherwise each document names its own object.
    target: Value,
}

impl OverlayFiles {
    pub fn read(folder: &Path) -> Self {
        let layers = Path::new(".")
            .join(folder)
            .canonicalize()
            .map(|it| Kustomization::layers(&it))
            .unwrap_or_default();
        let mut all = Vec::new();
        for layer in &layers {
            for key in PATCH_LISTS {
                for (index, entry) in items(&layer.value[key]).iter().enumerate().rev() {
                    let file = layer.path(entry).and_then(|path| input::source(&path));
                    let source = file.or_else(|| {
                        inline(layer, &FieldPath::default().key(key).index(index), entry)
                    });
                    all.extend(source.map(|source| Contribution {
                        source,
                        is_patch: true,
                        target: entry["target"].clone(),
                    }));
                }
            }
        }
        let bases = layers
            .iter()
            .flat_map(Kustomization::resources)
            .filter_map(|path| input::source(&path));
        all.extend(bases.map(|source| Contribution {
            source,
            is_patch: false,
            target: Value::Null,
        }));
        Self(all)
    }

    /// Where the field got the value that it has. For one that is absent, where it would go.
    pub fn setter(&self, object: &Value, path: &FieldPath) -> Option<(&Source, Location)> {
        let value = object.pointer(path.pointer());
        let is_scalar = value.is_some_and(|it| !it.is_object() && !it.is_array());
        let mut found = Vec::new();
        for (order, each) in
            self.0.iter().enumerate().filter(|(_, each)| is_scalar || !each.is_patch)
        {
            for document in each.source.values().flatten() {
                let Some(fit) = each.fit(&document.object, object) else { continue };
                let own = written_path(&document, object, path);
                let own =
                    own.filter(|own| !is_scalar || document.object.pointer(own.pointer()) == value);
                found.extend(
                    own.map(|own| (each.is_patch, fit, order, &each.source, document.locate(&own))),
                );
            }
        }
        // Of the bases, the one whose name fits best. Of the patches, the one that was applied last.
        let best = found.into_iter().min_by_key(|(is_patch, fit, order, ..)| {
            (!is_patch, if *is_patch { 0 } else { *fit }, *order)
        });
        best.map(|(.., source, location)| (source, location))
    }
}

impl Contribution {
    /// How many characters prefixes and suffixes have added to the name, if this is for that object.
    fn fit(&self, document: &Value, object: &Value) -> Option<usize> {
        let (kind, name) = if self.target.is_object() {
            (&self.target["kind"], self.target["name"].as_str().unwrap_or_default())
        } else {
            (
                Some(&document["kind"]).filter(|kind| !kind.is_null())?,
                document["metadata"]["name"].as_str()?,
            )
        };
        let rendered = object["metadata"]["name"].as_str().unwrap_or_default();
        // A target's name may be a pattern.
        let is_named =
            name.split(".*").all(|part| rendered.contains(part.trim_matches(['^', '$'])));
        (is_named && (kind.is_null() || *kind == object["kind"]))
            .then(|| rendered.len().saturating_sub(name.len()))
    }
}

/// The path in a base, a merge patch or one operation of a JSON patch, for a path in the output.
fn written_path(document: &Manifest, object: &Value, path: &FieldPath) -> Option<FieldPath> {
    if let (Some(_), Some(at)) = (document.object["op"].as_str(), document.object["path"].as_str())
    {
        let appended = at
            .strip_suffix("/-")
            .and_then(|list| path.pointer().strip_prefix(list)?.strip_prefix('/'));
        let rest = appended.map(|rest| rest.trim_start_matches(|next: char| next.is_ascii_digit()));
        let rest = rest
            .or(path.pointer().strip_prefix(at))
            .filter(|rest| rest.is_empty() || rest.starts_with('/'))?;
        return Some(FieldPath::new("/value").join(rest));
    }
    let (mut own, mut written, mut rendered) = (FieldPath::default(), &document.object, object);
    for segment in path.segments() {
        if let (Some(list), Ok(index)) = (written.as_array(), segment.parse::<usize>()) {
            rendered = &rendered[index];
            let key = ITEM_KEYS.iter().find(|key| !rendered[key].is_null());
            let at = key.map_or(Some(index), |key| {
                list.iter().position(|item| item[key] == rendered[key])
            })?;
            (own, written) = (own.index(at), &written[at]);
        } else {
            (own, written, rendered) =
                (own.key(&segment), &written[&*segment], &rendered[&*segment]);
        }
    }
    Some(own)
}

/// A patch that is written in the Kustomization, as a file that has only it, on the same lines.
fn inline(layer: &Kustomization, at: &FieldPath, entry: &Value) -> Option<Source> {
    let (at, patch) = entry["patch"]
        .as_str()
        .map(|patch| (at.key("patch"), patch))
        .or_else(|| Some((at.clone(), entry.as_str()?)))?;
    let Range { start, .. } = layer.source.values().next()?.ok()?.locate(&at).bytes;
    let text = layer.source.text();
    let first = patch.lines().find(|line| !line.trim().is_empty())?;
    let start = start + text[start..].find(first.trim_start())?;
    let (above, margin) = text[..start].rsplit_once('\n')?;
    let lines =
        patch.trim_start().lines().map(|line| format!("{}{line}\n", " ".repeat(margin.len())));
    Some(Source::from_text(
        layer.source.name(),
        "\n".repeat(above.matches('\n').count() + 1) + &lines.collect::<String>(),
    ))
}
