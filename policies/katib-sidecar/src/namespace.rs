//! Reads the objects around a pod.

use serde_json::Value;
use slicegate_kit::context::{ContextError, Get};
use slicegate_kit::{Context, Finding};

use crate::codes::READ_FAILED;
use crate::field::owners_path;

#[derive(Clone, Copy)]
pub struct TrialNamespace<'a> {
    pub name: &'a str,
    pub context: &'a dyn Context,
}

impl TrialNamespace<'_> {
    /// An object's metadata and the `masks`, or `None` if it does not exist.
    pub fn get(
        &self,
        api_version: &str,
        kind: &str,
        name: &str,
        masks: &[&str],
    ) -> Result<Option<Value>, Finding> {
        let query = Get::new(api_version, kind, self.name, name).masked(masks);
        self.context.get(&query).map_err(|error| failure(&query, &error))
    }
}

pub fn failure(query: &Get, error: &ContextError) -> Finding {
    let Get { api_version, kind, name, .. } = query;
    let namespace = query.namespace.as_deref().unwrap_or_default();
    let problem = format!("{kind} {name:?} in namespace {namespace:?} cannot be read: {error}.");
    let fix = if error.is_refusal() {
        format!("Let the policy katib-sidecar get {api_version} {kind} objects.")
    } else {
        "Try again when it can be read.".into()
    };
    // The name may be one that another owner gave.
    let public = format!("A {kind} that the pod depends on cannot be read. {fix}");
    READ_FAILED.error(&owners_path(), problem).with_fix(fix).withheld_as(&public)
}
