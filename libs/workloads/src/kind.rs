//! What each kind of workload has to say of itself.

use serde_json::Value;
use slicegate_kit::context::Get;
use slicegate_kit::{Context, Finding};

use crate::member::Member;
use crate::plan::{Plan, PlanOptions};
use crate::workload::Workload;

/// A type of object that is a workload.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    /// The version to write today. Any version of the group is read.
    pub api_version: &'static str,
    pub kind: &'static str,
    /// The plural, as in the API's paths.
    pub resource: &'static str,
}

impl Type {
    pub(crate) const fn new(
        api_version: &'static str,
        kind: &'static str,
        resource: &'static str,
    ) -> Self {
        Self { api_version, kind, resource }
    }

    /// Whether `object`, or an owner reference, is of this type.
    pub fn is_type_of(&self, object: &Value) -> bool {
        let group = |version: &'_ str| version.rfind('/').map_or(0, |slash| slash + 1);
        let (ours, its) = (self.api_version, object["apiVersion"].as_str().unwrap_or_default());
        object["kind"] == self.kind && ours[..group(ours)] == its[..group(its)]
    }
}

/// These are functions and not a table, so that a module links only the answers that it asks for.
pub(crate) trait Kind {
    const TYPES: &[Type];

    /// The other objects that `read` and `plan` will get from their context.
    fn references(_object: &Value, _namespace: &str) -> Vec<Get> {
        Vec::new()
    }

    fn read<'a>(object: &'a Value, context: &dyn Context) -> Result<Workload<'a>, Finding>;

    fn plan(object: &Value, options: &PlanOptions) -> Result<Plan, Finding>;

    /// Whether `object` shows by its labels that this kind's controller made it.
    fn has_marked(_object: &Value) -> bool {
        false
    }

    /// `None` for a pod that is not of this kind, or that a kind further down the list accounts for.
    fn member(_pod: &Value) -> Option<Member<'_>> {
        None
    }
}
