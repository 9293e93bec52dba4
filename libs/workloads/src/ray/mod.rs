//! KubeRay's resources. A slice is one replica of a worker group.

mod groups;
mod member;
mod plan;
mod resource;

use serde_json::Value;
use slicegate_kit::{Context, Finding};

pub use self::groups::read;
pub use self::member::{Marks, is_head, member};
pub(crate) use self::resource::max_name_length;
pub use self::resource::{ClusterFacts, NameLimit, desired_replicas};
use crate::kind::{Kind, WorkloadType};
use crate::member::Member;
use crate::plan::{Plan, PlanOptions};
use crate::workload::Workload;

pub(crate) struct Ray;

impl Kind for Ray {
    const TYPES: &[WorkloadType] = resource::TYPES;

    fn read<'a>(object: &'a Value, _: &dyn Context) -> Result<Workload<'a>, Finding> {
        let workload = read(object, object["kind"].as_str().unwrap_or_default())?;
        Ok(workload.unwrap_or_else(|| Workload::new(&resource::CLUSTER, object, Vec::new())))
    }

    fn plan(object: &Value, options: &PlanOptions) -> Result<Plan, Finding> {
        plan::plan(object, options)
    }

    fn member(pod: &Value) -> Option<Member<'_>> {
        member(pod)
    }
}
