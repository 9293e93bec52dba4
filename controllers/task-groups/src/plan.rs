//! What a phase wants written.

use std::collections::BTreeMap;

use jiff::Timestamp;
use kube::api::DynamicObject;
use serde_json::Value;

use crate::observed::{GroupLink, ObjectKey, Observed, TaskResource};
use crate::status::ObjectStatus;

/// The writes go in the order of the fields. The group's status is last, so that a phase is left
/// only when its work is done, and a pass that is cut short is simply made again.
#[derive(Debug, Default, PartialEq)]
pub struct PassPlan {
    /// The group's whole spec.
    pub spec: Option<Value>,
    pub new_resources: BTreeMap<ObjectKey, DynamicObject>,
    pub resources: BTreeMap<ObjectKey, ObjectStatus>,
    pub pods: BTreeMap<ObjectKey, PodEdit>,
    /// The group's. It is written only if it differs from the observed one.
    pub status: ObjectStatus,
    /// When to look again although nothing has changed.
    pub wake_at: Option<Timestamp>,
}

#[derive(Debug, Default, PartialEq)]
pub struct PodEdit {
    pub link: Option<GroupLink>,
    pub stamp: Option<String>,
    pub lift_gate: bool,
}

impl PassPlan {
    /// The plan that changes nothing.
    pub fn keep(seen: &Observed) -> Self {
        Self { status: seen.status.clone(), ..Self::default() }
    }

    pub fn writes_nothing(&self, seen: &Observed) -> bool {
        self.spec.is_none()
            && self.new_resources.is_empty()
            && self.resources.is_empty()
            && self.pods.is_empty()
            && self.status == seen.status
    }

    /// A TaskResource's status once this plan is carried out.
    pub fn status_of<'a>(
        &'a self,
        (key, resource): (&ObjectKey, &'a TaskResource),
    ) -> &'a ObjectStatus {
        self.resources.get(key).unwrap_or(&resource.status)
    }

    pub fn edit_resource(
        &mut self,
        found: (&ObjectKey, &TaskResource),
        edit: impl FnOnce(&mut ObjectStatus),
    ) {
        let mut status = self.status_of(found).clone();
        edit(&mut status);
        if status != *self.status_of(found) {
            self.resources.insert(found.0.clone(), status);
        }
    }

    pub fn edit_pod(&mut self, key: &ObjectKey) -> &mut PodEdit {
        self.pods.entry(key.clone()).or_default()
    }
}
