//! The status of a group or of a TaskResource. They have one shape.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// Phases. A TaskResource's conditions have the names of its phases.
pub mod phase {
    pub const PENDING: &str = "Pending";
    pub const CREATING: &str = "Creating";
    pub const RESERVING: &str = "Reserving";
    pub const RESERVE_FAILED: &str = "ReserveFailed";
    pub const RESERVED: &str = "Reserved";
    pub const SCHEDULABLE: &str = "Schedulable";
    pub const FAILED: &str = "Failed";
}

/// The types of a group's conditions.
pub mod condition {
    pub const VALIDATED: &str = "TaskResourceGroupValidated";
    pub const NAMED: &str = "TaskResourceNameGenerated";
    pub const CREATED: &str = "TaskResourcesCreated";
    pub const PODS_UPDATED: &str = "PodAnnotationUpdated";
    pub const LISTED: &str = "TaskResourcesListed";
    pub const RESERVED: &str = "TaskResourcesReserved";
    pub const SCHEDULED: &str = "TaskResourcesScheduled";
    pub const EXPIRED: &str = "TaskResourceGroupExpired";
    pub const FAILED: &str = "TaskResourceGroupFailed";
}

/// Times stay text, so that those of other writers go back as they came.
#[derive(Clone, Debug, Default, Deserialize, Serialize, PartialEq)]
#[serde(default, rename_all = "camelCase")]
pub struct ObjectStatus {
    pub phase: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start_time: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_transition_time: Option<String>,
    /// Written as null when absent, so that a merge patch clears it.
    pub completion_time: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retry_count: Option<i64>,
    pub conditions: Vec<Condition>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, PartialEq)]
#[serde(default, rename_all = "camelCase")]
pub struct Condition {
    #[serde(rename = "type")]
    kind: String,
    status: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    reason: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    last_transition_time: Option<String>,
    /// A merge patch replaces the list whole, so fields that we do not know must travel with it.
    #[serde(flatten)]
    unknown: Map<String, Value>,
}

/// RFC 3339 in whole seconds, as Kubernetes writes times.
pub fn time_text(time: Timestamp) -> String {
    format!("{time:.0}")
}

impl ObjectStatus {
    pub fn is_complete(&self) -> bool {
        self.completion_time.is_some()
    }

    pub fn complete(&mut self, now: Timestamp) {
        self.completion_time.get_or_insert_with(|| time_text(now));
    }

    pub fn enter(&mut self, phase: &str, now: Timestamp) {
        if self.phase != phase {
            self.phase = phase.into();
            self.last_transition_time = Some(time_text(now));
        }
    }

    /// Moves a TaskResource to `phase`, unless it is there. Then its own reason stays.
    pub fn enter_with_condition(&mut self, phase: &str, reason: &str, now: Timestamp) {
        if self.phase != phase {
            self.enter(phase, now);
            self.set(phase, true, reason, now);
        }
    }

    /// The reason of the condition, if it has that value.
    pub fn reason_if(&self, kind: &str, value: bool) -> Option<&str> {
        let found = self.conditions.iter().find(|condition| condition.kind == kind)?;
        (found.status == status_text(value)).then_some(&found.reason)
    }

    /// Sets a condition. Its time moves only if its value or reason does.
    pub fn set(&mut self, kind: &str, value: bool, reason: &str, now: Timestamp) {
        if self.reason_if(kind, value) == Some(reason) {
            return;
        }
        let known = self.conditions.iter().position(|condition| condition.kind == kind);
        let index = known.unwrap_or_else(|| {
            self.conditions.push(Condition { kind: kind.into(), ..Condition::default() });
            self.conditions.len() - 1
        });
        let condition = &mut self.conditions[index];
        condition.status = status_text(value).into();
        condition.reason = reason.into();
        condition.last_transition_time = Some(time_text(now));
    }

    /// Sets a condition only if it has the opposite value.
    pub fn turn(&mut self, kind: &str, value: bool, reason: &str, now: Timestamp) {
        if self.reason_if(kind, !value).is_some() {
            self.set(kind, value, reason, now);
        }
    }
}

fn status_text(value: bool) -> &'static str {
    if value { "True" } else { "False" }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_condition_keeps_unknown_fields_and_its_time_moves_only_with_a_change() {
        let at = |second| Timestamp::new(second, 900_000_000).unwrap();
        let written = json!({"conditions": [{"type": "A", "status": "True", "future": 1}]});
        let mut status: ObjectStatus = serde_json::from_value(written).unwrap();
        status.set("A", false, "why", at(1));
        status.set("A", false, "why", at(2));
        let expected = json!([{"type": "A", "status": "False", "reason": "why", "future": 1,
                               "lastTransitionTime": "1970-01-01T00:00:01Z"}]);
        assert_eq!(json!(status.conditions), expected);
        status.set("A", false, "another reason", at(3));
        assert_eq!(
            status.conditions[0].last_transition_time.as_deref(),
            Some("1970-01-01T00:00:03Z")
        );
    }
}
