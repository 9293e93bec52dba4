//! JobSet. Each Job of a replicated job is one slice.

mod jobs;
pub mod keys;
mod names;
mod spec;

use serde_json::Value;
use slicegate_kit::object::label;
use slicegate_kit::{Context, Finding};

pub(crate) use self::names::MAX_HOSTNAME_LENGTH;
pub(crate) use self::spec::read;
use crate::job;
use crate::kind::{Joining, Kind, ReadFields, Restart, WorkloadType};
use crate::member::Member;
use crate::plan::{Plan, PlanOptions};
use crate::workload::Workload;

/// Of its spec, but for its JobSpecs.
pub(crate) const FIELDS: ReadFields = ReadFields {
    values: "suspend managedBy network coordinator startupPolicy failurePolicy/restartStrategy \
             replicatedJobs/name replicatedJobs/groupName replicatedJobs/replicas replicatedJobs/dependsOn \
             replicatedJobs/template/metadata/labels replicatedJobs/template/metadata/annotations",
    ..ReadFields::SPEC
};
pub(crate) const TYPE: WorkloadType = WorkloadType {
    fields: &[FIELDS, job::FIELDS.below("spec/replicatedJobs/template/spec")],
    hides_parts: true,
    peers: Joining::ByController,
    runs_to_completion: true,
    // A Job counts a deleted pod as a failure, and by default one such failure fails a JobSet.
    restart: Restart::Owner(job::TYPE.kind),
    name_labels: &[keys::NAME],
    exclusive_key: Some(keys::EXCLUSIVE),
    ..WorkloadType::new("jobset.x-k8s.io/v1alpha2", "JobSet", "jobsets")
};

pub(crate) struct JobSet;

impl Kind for JobSet {
    const TYPES: &[WorkloadType] = &[TYPE];

    fn read<'a>(object: &'a Value, _: &dyn Context) -> Result<Workload<'a>, Finding> {
        read(object)
    }

    fn plan(object: &Value, options: &PlanOptions) -> Result<Plan, Finding> {
        jobs::plan(object, options)
    }

    fn maker_named_by(object: &Value) -> Option<&str> {
        label(object, keys::NAME).filter(|_| object["kind"] == job::TYPE.kind)
    }

    fn member(pod: &Value) -> Option<Member<'_>> {
        let (workload, group) = (label(pod, keys::NAME)?, label(pod, keys::REPLICATED_JOB)?);
        let replica = label(pod, keys::JOB_INDEX)?.parse().ok()?;
        let of_job = job::member(pod).unwrap_or_else(|| {
            let slice = Some(format!("{workload}-{group}-{replica}"));
            Member { slice, is_admitted: true, ..Member::default() }.alone_on_one_host(pod)
        });
        let replica = (!of_job.is_alone).then_some(replica);
        Some(Member { kind: TYPE.kind, workload, group, replica, ..of_job })
    }
}
