//! Writes mends into a file, and changes no other byte of it.

mod place;
mod raw;

use std::collections::BTreeMap;

use serde_json::Value;
use slicegate_kit::{FieldPath, Mend};

use super::{Location, Manifest, Source};
use raw::Edit;

/// Gathers mends to one [`Source`].
pub struct Editor<'a> {
    source: &'a Source,
    /// By the offset of the object, and the field.
    planned: BTreeMap<(usize, FieldPath), (Value, Edit)>,
}

/// One field that a mend sets.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FieldChange {
    pub path: FieldPath,
    /// Null if the field was absent.
    pub old: Value,
    pub new: Value,
    pub location: Location,
}

/// Why a file is left as it is.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum EditError {
    /// With the rule's own words for the answers.
    #[error("{0}")]
    Ambiguous(String),
    #[error("Another mend sets {path} to {value}.")]
    Conflict { path: FieldPath, value: Value },
    #[error("An alias shares the value on line {line}, so a change would reach other places.")]
    Shared { line: usize },
    #[error("The value is written in a way that cannot be edited safely.")]
    Layout,
}

impl<'a> Editor<'a> {
    pub fn new(source: &'a Source) -> Self {
        Self { source, planned: BTreeMap::new() }
    }

    /// Takes all of the mend or none of it. It gives the changes that were not planned yet.
    pub fn mend(
        &mut self,
        manifest: &Manifest,
        mend: &Mend,
    ) -> Result<Vec<FieldChange>, EditError> {
        let values = match mend {
            Mend::Set { values, .. } => values,
            Mend::Ambiguous(answers) => return Err(EditError::Ambiguous(answers.clone())),
        };
        let (mut changes, mut planned) = (Vec::new(), BTreeMap::new());
        for (path, new) in values {
            let key = (manifest.offset(), path.clone());
            let old = manifest.object.pointer(path.pointer()).cloned().unwrap_or_default();
            match self.planned.get(&key) {
                Some((other, _)) if other != new => {
                    return Err(EditError::Conflict { path: path.clone(), value: other.clone() });
                }
                None if old != *new => {}
                _ => continue,
            }
            let edit = place::set(self.source, &manifest.tree, manifest.node, path, new);
            planned.insert(key, (new.clone(), edit?));
            let location = manifest.locate(path);
            changes.push(FieldChange { path: path.clone(), old, new: new.clone(), location });
        }
        self.planned.extend(planned);
        Ok(changes)
    }

    /// In the order of the text.
    fn edits(&self) -> Vec<Edit> {
        let mut edits: Vec<_> = self.planned.values().map(|(_, edit)| edit.clone()).collect();
        edits.sort_by_key(|edit| (edit.bytes.start, edit.bytes.end));
        edits
    }

    /// The mended file. `original` is what the source was decoded from.
    ///
    /// The result is read back, and must differ from the source in just the mended fields.
    pub fn apply(&self, original: &[u8]) -> Result<Vec<u8>, EditError> {
        let mended = raw::apply(original, self.source.text(), &self.edits());
        let source = Source::decode(self.source.name(), &*mended).map_err(|_| EditError::Layout)?;
        let expected = self.source.manifests().map(|each| Some(self.expected(each.ok()?)));
        let is_as_meant = expected.eq(source.manifests().map(|each| Some(each.ok()?.object)));
        if is_as_meant { Ok(mended) } else { Err(EditError::Layout) }
    }

    fn expected(&self, manifest: Manifest) -> Value {
        let (offset, mut object) = (manifest.offset(), manifest.object);
        let own = (offset, FieldPath::default())..(offset + 1, FieldPath::default());
        for ((_, path), (value, _)) in self.planned.range(own) {
            let field =
                path.segments().fold(&mut object, |parent, key| match key.parse::<usize>() {
                    Ok(index) if parent.is_array() => &mut parent[index],
                    _ => &mut parent[&*key],
                });
            field.clone_from(value);
        }
        object
    }
}
