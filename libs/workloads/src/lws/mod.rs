//! LeaderWorkerSet. A slice is the TPU pods of a group, or of a subgroup.

pub mod keys;
mod pods;
mod spec;
mod variables;

use serde_json::Value;
use slicegate_kit::object::{annotation, label};
use slicegate_kit::{Context, Finding};

pub use self::spec::Spec;
use crate::kind::{Kind, Type};
use crate::member::Member;
use crate::plan::{Plan, PlanOptions};
use crate::workload::{SliceNames, Workload};

pub(crate) const TYPE: Type =
    Type::new("leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet", "leaderworkersets");

pub(crate) struct LeaderWorkerSet;

impl Kind for LeaderWorkerSet {
    const TYPES: &[Type] = &[TYPE];

    fn read<'a>(object: &'a Value, _: &dyn Context) -> Result<Workload<'a>, Finding> {
        Ok(Workload::of(object, Spec::of(object).group()))
    }

    fn plan(object: &Value, options: &PlanOptions) -> Result<Plan, Finding> {
        pods::plan(&Spec::of(object), options)
    }

    /// The workers' StatefulSet is owned by the leader pod, so its owner does not tell.
    fn has_marked(object: &Value) -> bool {
        matches!(object["kind"].as_str(), Some("StatefulSet" | "Pod"))
            && label(object, keys::NAME).is_some()
    }

    fn member(pod: &Value) -> Option<Member<'_>> {
        let number = |text: Option<&str>| text?.parse::<u32>().ok();
        let (workload, group) = (label(pod, keys::NAME)?, number(label(pod, keys::GROUP_INDEX))?);
        let worker = number(label(pod, keys::WORKER_INDEX))?;
        // A leader that is asked about has TPUs, and its workers are told so.
        let skipped =
            u32::from(worker > 0 && annotation(pod, keys::LEADER_HAS_TPUS) != Some("true"));
        let members = number(annotation(pod, keys::SIZE)).unwrap_or(1).saturating_sub(skipped);
        let size = number(annotation(pod, keys::SUBGROUP_SIZE)).filter(|size| *size > 0);
        let subgroups = size.map_or(1, |size| members.div_ceil(size));
        let (position, size) = (worker - skipped, size.unwrap_or(u32::MAX));
        Some(Member {
            kind: TYPE.kind,
            workload,
            group: workload,
            slice: Some(
                SliceNames::numbered(workload).name(group.into(), (position / size).into()),
            ),
            incarnation: label(pod, keys::REVISION),
            replica: Some(group.saturating_mul(subgroups).saturating_add(position / size)),
            host: Some(position % size),
            is_admitted: true,
            is_alone: false,
        })
    }
}
