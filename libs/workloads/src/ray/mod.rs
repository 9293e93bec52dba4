//! KubeRay's resources. A slice is one replica of a worker group.

mod groups;
mod member;
mod plan;

use serde_json::Value;
use slicegate_kit::{Context, Finding};

pub use self::groups::{head, read};
pub use self::member::{Marks, member};
pub use self::plan::{Group, Plan, PlannedPod, is_plannable};
use crate::kind::{Kind, Type};
use crate::member::Member;
pub use crate::plan::MAX_PODS;
use crate::plan::PlanOptions;
use crate::workload::Workload;

pub(crate) struct Ray;

impl Kind for Ray {
    const TYPES: &[Type] = &[
        Type::new("ray.io/v1", "RayCluster", "rayclusters"),
        Type::new("ray.io/v1", "RayJob", "rayjobs"),
        Type::new("ray.io/v1", "RayService", "rayservices"),
        Type::new("ray.io/v1", "RayCronJob", "raycronjobs"),
    ];

    fn read<'a>(object: &'a Value, _: &dyn Context) -> Result<Workload<'a>, Finding> {
        read(object, object["kind"].as_str().unwrap_or_default())
    }

    fn plan(object: &Value, options: &PlanOptions) -> Result<crate::plan::Plan, Finding> {
        let plan = Plan::new(object, options.namespace)?;
        Ok(plan.map(|plan| plan.into_batches(options.index_labels)).unwrap_or_default())
    }

    fn member(pod: &Value) -> Option<Member<'_>> {
        member(pod)
    }
}
