//! The little that the provisioner needs to know of a JobSet.

use std::time::SystemTime;

use serde_json::Value;
use slicegate_kit::object::{items, label};
use slicegate_tpu::keys::KUEUE_QUEUE;
use slicegate_tpu::provisioning::{NoPool, excluded_by_parent, selects_other_nodes};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JobSetFacts {
    pub phase: JobSetPhase,
    pub groups: Vec<ReplicatedJob>,
    /// Why none of its Jobs gets a pool, whatever their pods say.
    pub excluded: Option<NoPool>,
    /// Kueue decides when it runs, so if it has pools and is suspended, it was evicted.
    pub is_queued: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ReplicatedJob {
    /// The start of its Jobs' names.
    pub prefix: String,
    pub replicas: u64,
    /// Why its Jobs get no pool, whatever their pods say.
    pub excluded: Option<NoPool>,
    /// A selector of its template, such as Kueue may add, for nodes that are not made here.
    pub other_nodes: Option<(&'static str, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JobSetPhase {
    Active,
    /// Since when, if its status tells.
    Suspended(Option<SystemTime>),
    /// Deleted, and held back by a finalizer.
    Terminating,
    Completed,
    Failed,
}

impl JobSetFacts {
    pub fn of(object: &Value) -> Self {
        let holds = |kind| condition(object, kind, "True");
        let phase = if holds("Completed").is_some() {
            JobSetPhase::Completed
        } else if holds("Failed").is_some() {
            JobSetPhase::Failed
        } else if !object["metadata"]["deletionTimestamp"].is_null() {
            JobSetPhase::Terminating
        } else if object["spec"]["suspend"] == true {
            JobSetPhase::Suspended(
                holds("Suspended").and_then(|it| time(&it["lastTransitionTime"])),
            )
        } else {
            JobSetPhase::Active
        };
        let name = object["metadata"]["name"].as_str().unwrap_or_default();
        let groups = items(&object["spec"]["replicatedJobs"]).iter().map(|group| {
            let (job, pod) = (&group["template"], &group["template"]["spec"]["template"]);
            let value =
                |key: &str| pod["spec"]["nodeSelector"][key].as_str().unwrap_or_default().into();
            ReplicatedJob {
                prefix: format!("{name}-{}-", group["name"].as_str().unwrap_or_default()),
                replicas: group["replicas"].as_u64().unwrap_or(1),
                excluded: excluded_by_parent(job, &Value::Null),
                other_nodes: selects_other_nodes(pod, "").map(|key| (key, value(key))),
            }
        });
        Self {
            phase,
            groups: groups.collect(),
            excluded: excluded_by_parent(&Value::Null, object),
            is_queued: label(object, KUEUE_QUEUE).is_some_and(|queue| !queue.is_empty()),
        }
    }

    fn group_of(&self, job: &str) -> Option<&ReplicatedJob> {
        self.groups.iter().find(|group| {
            let index = job.strip_prefix(&group.prefix).and_then(|index| index.parse::<u64>().ok());
            index.is_some_and(|index| index < group.replicas)
        })
    }

    /// Whether the spec lists its Jobs and this is none of them.
    pub fn lacks_job(&self, job: &str) -> bool {
        !self.groups.is_empty() && self.group_of(job).is_none()
    }

    pub fn excludes(&self, job: &str) -> Option<&NoPool> {
        self.excluded.as_ref().or_else(|| self.group_of(job)?.excluded.as_ref())
    }

    /// A selector by which the Job's pods cannot run on the pool of that name.
    pub fn selector_against(&self, job: &str, pool: &str) -> Option<String> {
        let (key, value) = self.group_of(job)?.other_nodes.as_ref()?;
        (value != pool).then(|| format!("{key}={value}"))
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
            JobSetFacts::of(&object).phase
        };
        let minute = SystemTime::UNIX_EPOCH + Duration::from_secs(60);
        assert_eq!(phase(false, "Completed", "True"), JobSetPhase::Completed);
        assert_eq!(phase(true, "Failed", "True"), JobSetPhase::Failed);
        assert_eq!(phase(false, "Failed", "False"), JobSetPhase::Active);
        assert_eq!(phase(false, "Suspended", "True"), JobSetPhase::Active);
        assert_eq!(phase(true, "Suspended", "True"), JobSetPhase::Suspended(Some(minute)));
        assert_eq!(phase(true, "Suspended", "False"), JobSetPhase::Suspended(None));
    }

    #[test]
    fn jobs_are_recognised_by_group_and_index() {
        let groups = json!([{"name": "a", "replicas": 2}, {"name": "a-1"}]);
        let jobset = JobSetFacts::of(
            &json!({"metadata": {"name": "s"}, "spec": {"replicatedJobs": groups}}),
        );
        let lacks = ["s-a-1", "s-a-1-0", "s-a-2", "s-b-0"].map(|job| jobset.lacks_job(job));
        assert_eq!(lacks, [false, false, true, true]);
        assert!(!JobSetFacts::of(&json!({})).lacks_job("s-a-0"));
    }
}
