//! `slicegate fix`, for one finding at a time.

use serde::Serialize;
use slicegate_kit::Mend;
use slicegate_manifests::{Editor, FieldChange, Manifest, Source};

/// What a mend would do. js/src/types.ts describes the JSON.
#[derive(Serialize)]
pub struct Offer {
    changes: Vec<String>,
    note: Option<String>,
    #[serde(skip)]
    mend: Mend,
}

impl Offer {
    pub fn new(manifest: &Manifest, mend: Mend) -> Self {
        let (changes, note) = match (Editor::new(manifest.source()).mend(manifest, &mend), &mend) {
            (Ok(changes), Mend::Set { effect, .. }) => (changes, effect.clone()),
            (refusal, _) => (Vec::new(), refusal.err().map(|error| error.to_string())),
        };
        Self { changes: changes.iter().map(assignment).collect(), note, mend }
    }

    /// The mended text. `position` is that of the finding's object among the source's.
    pub fn apply(&self, source: &Source, position: usize) -> Result<String, String> {
        let manifest = source.manifests().flatten().nth(position).ok_or("The object is gone.")?;
        let mut editor = Editor::new(source);
        let mended =
            editor.mend(&manifest, &self.mend).and_then(|_| editor.apply(source.text().as_bytes()));
        Ok(String::from_utf8_lossy(&mended.map_err(|error| error.to_string())?).into_owned())
    }
}

/// `numOfHosts: 4`.
fn assignment(FieldChange { path, new, .. }: &FieldChange) -> String {
    let value = new.as_str().map_or_else(|| new.to_string(), String::from);
    format!("{}: {value}", path.segments().last().unwrap_or_default())
}
