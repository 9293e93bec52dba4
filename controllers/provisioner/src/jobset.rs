//! The little that the provisioner needs to know of a JobSet.

use std::time::SystemTime;

use serde_json::Value;
use slicegate_kit::object::items;

/// The label and annotation that name a pod's JobSet.
pub const NAME_KEY: &str = "jobset.sigs.k8s.io/jobset-name";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JobSet {
    pub phase: Phase,
    /// For each replicated Job, the start of its Jobs' names and their number.
    pub groups: Vec<(String, u64)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Active,
    /// Since when, if its status tells.
    Suspended(Option<SystemTime>),
    /// Deleted, and held back by a finalizer.
    Terminating,
    Completed,
    Failed,
}

impl JobSet {
    pub fn of(object: &Value) -> Self {
        let holds = |kind| condition(object, kind, "True");
        let phase = if holds("Completed").is_some() {
            Phase::Completed
        } else if holds("Failed").is_some() {
            Phase::Failed
        } else if !object["metadata"]["deletionTimestamp"].is_null() {
            Phase::Terminating
        } else if object["spec"]["suspend"] == true {
            Phase::Suspended(holds("Suspended").and_then(|it| time(&it["lastTransitionTime"])))
        } else {
            Phase::Active
        };
        let name = object["metadata"]["name"].as_str().unwrap_or_default();
        let groups = items(&object["spec"]["replicatedJobs"]).iter().map(|group| {
            let prefix = format!("{name}-{}-", group["name"].as_str().unwrap_or_default());
            (prefix, group["replicas"].as_u64().unwrap_or(1))
        });
        Self { phase, groups: groups.collect() }
    }

    /// Whether the spec lists its Jobs and this is none of them.
    pub fn lacks_job(&self, job: &str) -> bool {
        let has_job = |(prefix, replicas): &(String, u64)| {
            let index = job.strip_prefix(prefix).and_then(|index| index.parse::<u64>().ok());
            index.is_some_and(|index| index < *replicas)
        };
        !self.groups.is_empty() && !self.groups.iter().any(has_job)
    }
}

pub fn condition<'a>(object: &'a Value, kind: &str, status: &str) -> Option<&'a Value> {
    let mut conditions = items(&object["status"]["conditions"]).iter();
    conditions.find(|condition| condition["type"] == kind && condition["status"] == status)
}

pub fn time(text: &Value) -> Option<SystemTime> {
    text.as_str()?.parse::<jiff::Timestamp>().ok().map(SystemTime::from)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use serde_json::json;

    use super::*;

    #[test]
    fn only_true_conditions_count_and_the_spec_decides_suspension() {
        let phase = |suspend: bool, kind: &str, status: &str| {
            let condition = json!({
                "type": kind, "status": status, "lastTransitionTime": "1970-01-01T00:01:00Z",
            });
            let object =
                json!({"spec": {"suspend": suspend}, "status": {"conditions": [condition]}});
            JobSet::of(&object).phase
        };
        let minute = SystemTime::UNIX_EPOCH + Duration::from_secs(60);
        assert_eq!(phase(false, "Completed", "True"), Phase::Completed);
        assert_eq!(phase(true, "Failed", "True"), Phase::Failed);
        assert_eq!(phase(false, "Failed", "False"), Phase::Active);
        assert_eq!(phase(false, "Suspended", "True"), Phase::Active);
        assert_eq!(phase(true, "Suspended", "True"), Phase::Suspended(Some(minute)));
        assert_eq!(phase(true, "Suspended", "False"), Phase::Suspended(None));
    }

    #[test]
    fn jobs_are_recognised_by_group_and_index() {
        let groups = json!([{"name": "a", "replicas": 2}, {"name": "a-1"}]);
        let jobset =
            JobSet::of(&json!({"metadata": {"name": "s"}, "spec": {"replicatedJobs": groups}}));
        let lacks = ["s-a-1", "s-a-1-0", "s-a-2", "s-b-0"].map(|job| jobset.lacks_job(job));
        assert_eq!(lacks, [false, false, true, true]);
        assert!(!JobSet::of(&json!({})).lacks_job("s-a-0"));
    }
}
