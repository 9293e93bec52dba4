//! Read-only access to the cluster: host callbacks in a module, objects in memory elsewhere.

mod listing;
mod memory;

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use listing::{Listing, Marks};
pub use memory::MemoryContext;

pub trait Context {
    /// One object, or `None` if it does not exist.
    fn get(&self, query: &Get) -> Result<Option<Value>, ContextError>;

    fn list(&self, query: &List) -> Result<Listing, ContextError>;

    /// A container image's `{manifest, digest, config}`, from its registry.
    fn image_config(&self, image: &str) -> Result<Value, ContextError>;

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
        }
    }

    /// Keeps only these dotted paths, and `metadata`.
    #[must_use]
    pub fn masked(self, masks: &[&str]) -> Self {
        Self { field_masks: Some(masks.iter().map(|&mask| mask.into()).collect()), ..self }
    }
}

/// A failed host call. Kubewarden reports errors as text, so the kinds are told apart by it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ContextError(pub String);

impl ContextError {
    pub(crate) fn unreadable(error: serde_json::Error) -> Self {
        Self(format!("the host's reply cannot be read: {error}"))
    }

    /// The deployment's allow-list or the cluster's RBAC refuses the read.
    pub fn is_refusal(&self) -> bool {
        self.0.contains("has not been granted access") || self.0.contains(": Forbidden")
    }

    /// The cluster does not serve this kind, as when its CRD is not installed.
    pub fn is_unknown_kind(&self) -> bool {
        self.0.contains("Cannot find resource ") || self.0.contains("error finding resource ")
    }

    /// The object that `query` names does not exist.
    pub fn is_not_found(&self, query: &Get) -> bool {
        self.0.contains(&format!("Cannot find {}/{} named '", query.api_version, query.kind))
    }
}

impl fmt::Display for ContextError {
    /// The cause alone, without the prefixes and the backtrace that hosts put around it.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = self.0.lines().next().unwrap_or_default();
        let line = line.trim_start_matches("Host error: ");
        f.write_str(line.trim_start_matches("Callback evaluation failure: ").trim_end_matches('.'))
    }
}

impl std::error::Error for ContextError {}
