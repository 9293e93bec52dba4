//! Read-only access to the cluster: host callbacks in a module, objects in memory elsewhere.

mod error;
mod listing;
mod memory;
mod optional;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use error::ContextError;
pub use listing::{ListMarks, Listing};
pub use memory::MemoryContext;
pub use optional::Optional;

use crate::UserInfo;

pub trait Context {
    /// One object, or `None` if it does not exist.
    fn get(&self, query: &Get) -> Result<Option<Value>, ContextError>;

    fn list(&self, query: &List) -> Result<Listing, ContextError>;

    /// A container image's `{manifest, digest, config}`, from its registry.
    fn image_config(&self, image: &str) -> Result<Value, ContextError>;

    /// Whether a user may do this. Where there is no cluster to ask, nobody may.
    fn can_i(&self, _user: &UserInfo, _right: &Right) -> Result<bool, ContextError> {
        Ok(false)
    }

    /// Whether the host can honour [`List::disable_cache`]. Kubewarden cannot.
    fn lists_uncached(&self) -> bool;
}

/// The payload of Kubewarden's `get_resource`.
#[derive(Clone, Debug, Default, Deserialize, Serialize, PartialEq, Eq)]
pub struct Get {
    pub api_version: String,
    pub kind: String,
    pub name: String,
    pub namespace: Option<String>,
    #[serde(default)]
    pub disable_cache: bool,
    pub field_masks: Option<Vec<String>>,
    /// The policy can do without the answer. slicegate's host then gives up on a slow one, and does
    /// not count the wait against the policy's time limit.
    #[serde(default)]
    pub optional: bool,
}

/// What [`Context::can_i`] asks about. An empty namespace means all of them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Right<'a> {
    pub verb: &'a str,
    pub group: &'a str,
    pub resource: &'a str,
    pub subresource: &'a str,
    pub namespace: &'a str,
}

/// The payload of Kubewarden's `list_resources_by_namespace` and `list_resources_all`.
///
/// Kubewarden keeps one watch for each distinct query, for ever: use constant selectors there.
#[derive(Clone, Debug, Default, Deserialize, Serialize, PartialEq, Eq)]
pub struct List {
    pub api_version: String,
    pub kind: String,
    pub namespace: Option<String>,
    pub label_selector: Option<String>,
    pub field_selector: Option<String>,
    pub field_masks: Option<Vec<String>>,
    /// Asks the API server and not the watch cache. Only slicegate's own host does so.
    #[serde(default)]
    pub disable_cache: bool,
    /// This many items will do. A host may send more.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub limit: Option<usize>,
}

impl Get {
    /// An uncached read of the whole object.
    pub fn new(api_version: &str, kind: &str, namespace: &str, name: &str) -> Self {
        Self {
            api_version: api_version.into(),
            kind: kind.into(),
            name: name.into(),
            namespace: Some(namespace.into()),
            disable_cache: true,
            field_masks: None,
            optional: false,
        }
    }

    /// For a read that serves only a warning.
    #[must_use]
    pub fn optional(self) -> Self {
        Self { optional: true, ..self }
    }

    /// Keeps only these dotted paths, and `metadata`.
    #[must_use]
    pub fn masked(self, masks: &[&str]) -> Self {
        Self { field_masks: Some(masks.iter().map(|&mask| mask.into()).collect()), ..self }
    }
}
