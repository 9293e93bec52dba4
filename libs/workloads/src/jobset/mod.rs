//! JobSet. Each Job of a replicated job is one slice.

mod jobs;
pub mod keys;
mod spec;

use serde_json::Value;
use slicegate_kit::object::label;
use slicegate_kit::{Context, Finding};

pub use self::spec::{coordinator, has_dns_hostnames, is_indexed, read, selects_nodes, subdomain};
use crate::job;
use crate::kind::{Kind, Type};
use crate::member::Member;
use crate::plan::{Plan, PlanOptions};
use crate::workload::Workload;

pub(crate) const TYPE: Type = Type::new("jobset.x-k8s.io/v1alpha2", "JobSet", "jobsets");

/// The longest `<set>-<replicated job>-<job>-<pod>`. JobSet keeps room for the random end of a
/// pod's name.
pub const MAX_HOSTNAME_LENGTH: usize = 57;

pub(crate) struct JobSet;

impl Kind for JobSet {
    const TYPES: &[Type] = &[TYPE];

    fn read<'a>(object: &'a Value, _: &dyn Context) -> Result<Workload<'a>, Finding> {
        read(object)
    }

    fn plan(object: &Value, options: &PlanOptions) -> Result<Plan, Finding> {
        jobs::plan(object, options)
    }

    fn has_marked(object: &Value) -> bool {
        object["kind"] == "Job" && label(object, keys::NAME).is_some()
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
