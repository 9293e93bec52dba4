//! `slicegate fix`, for one finding at a time.

use serde::Serialize;
use slicegate_kit::Mend;
use slicegate_manifests::{Editor, FieldChange, Manifest};
use slicegate_pipeline::Mending;

use crate::PlaygroundError;

/// What a mend would do. js/src/plan.ts describes the JSON.
#[derive(Serialize)]
pub struct Offer {
    changes: Vec<String>,
    resize: Option<String>,
    note: Option<String>,
    #[serde(skip)]
    mend: Mend,
}

impl Offer {
    pub fn new(manifest: &Manifest, mending: &Mending, mend: Mend) -> Self {
        let refused = |why: &dyn ToString| (Vec::new(), None, Some(why.to_string()));
        let edited = Editor::new(manifest.source()).mend(manifest, &mend);
        let (changes, resize, note) = match (edited, mending.weigh(&mend), &mend) {
            (Err(error), ..) => refused(&error),
            (_, Err(loss), _) => refused(&loss),
            (Ok(changes), Ok(resize), Mend::Set { effect, .. }) => {
                (changes, resize, effect.clone())
            }
            (.., Mend::Ambiguous(answers)) => refused(answers),
        };
        let resize = resize.map(|resize| resize.to_string());
        Self { changes: changes.iter().map(assignment).collect(), resize, note, mend }
    }

    /// The mended text.
    pub fn apply(&self, manifest: &Manifest) -> Result<String, PlaygroundError> {
        let mut editor = Editor::new(manifest.source());
        editor.mend(manifest, &self.mend)?;
        Ok(String::from_utf8_lossy(&editor.apply(manifest.source().text().as_bytes())?)
            .into_owned())
    }
}

/// `numOfHosts: 4`.
fn assignment(FieldChange { path, new, .. }: &FieldChange) -> String {
    let value = new.as_str().map_or_else(|| new.to_string(), String::from);
    format!("{}: {value}", path.segments().last().unwrap_or_default())
}
