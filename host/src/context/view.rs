use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use serde::Deserialize;
use slicegate_kit::FieldPath;
use slicegate_kit::mask::Mask;
use slicegate_kit::selector::Selector;

use crate::engine::{Metadata, ResourceKind};

/// The metadata annotation in which a module declares its views, as a JSON list.
const ANNOTATION: &str = "io.slicegate.views";

/// The objects of one kind that a policy lists, and the fields that it reads of them. The host
/// watches and stores no more than this.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct View {
    pub kind: ResourceKind,
    pub selector_text: String,
    pub selector: Selector,
    pub keep: Mask,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Declared {
    api_version: String,
    kind: String,
    #[serde(default)]
    label_selector: String,
    #[serde(default)]
    keep: Vec<FieldPath>,
}

impl View {
    /// Every object of the kind, whole.
    pub fn of_all(kind: ResourceKind) -> Self {
        Self {
            kind,
            selector_text: String::new(),
            selector: Selector::default(),
            keep: Mask::default(),
        }
    }

    pub fn declared_in(metadata: &Metadata) -> Result<Vec<Arc<Self>>> {
        let Some(json) = metadata.annotations.get(ANNOTATION) else { return Ok(Vec::new()) };
        let read = || -> Result<_> {
            serde_json::from_str::<Vec<Declared>>(json)?.into_iter().map(Self::new).collect()
        };
        read().with_context(|| format!("annotation {ANNOTATION} is not valid"))
    }

    fn new(declared: Declared) -> Result<Arc<Self>> {
        Ok(Arc::new(Self {
            kind: ResourceKind { api_version: declared.api_version, kind: declared.kind },
            selector: Selector::labels(&declared.label_selector).map_err(|error| anyhow!(error))?,
            selector_text: declared.label_selector,
            keep: Mask::from_paths(&declared.keep),
        }))
    }

    /// Whether the view holds all that a list by these labels can match, and the labels too.
    pub fn covers(&self, kind: &ResourceKind, labels: &Selector) -> bool {
        let is_kept = |key| self.keep.keeps(&FieldPath::new("/metadata/labels").key(key));
        self.kind == *kind
            && labels.implies(&self.selector)
            && labels.requirements.iter().all(|requirement| is_kept(&requirement.key))
    }

    pub fn is_whole(&self) -> bool {
        self.keep == Mask::default()
    }
}
