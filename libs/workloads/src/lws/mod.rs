//! LeaderWorkerSet. A slice is the TPU pods of a group, or of a subgroup.

pub mod keys;
mod pods;
mod spec;
mod variables;

use serde_json::Value;
use slicegate_kit::object::{annotation, label};
use slicegate_kit::{Context, Finding};

pub use self::spec::Spec;
use crate::facts::NameForm;
use crate::identity::future_name;
use crate::kind::{Joining, Kind, ReadFields, Restart, WorkloadType};
use crate::member::Member;
use crate::plan::{Plan, PlanOptions};
use crate::stateful_set;
use crate::workload::{SliceNames, Workload};

pub(crate) const TYPE: WorkloadType = WorkloadType {
    fields: &[ReadFields {
        values: "replicas startupPolicy networkConfig rolloutStrategy groupIdentity leaderWorkerTemplate/size \
                 leaderWorkerTemplate/subGroupPolicy leaderWorkerTemplate/restartPolicy",
        templates: "leaderWorkerTemplate/leaderTemplate leaderWorkerTemplate/workerTemplate",
        ..ReadFields::SPEC
    }],
    hides_parts: true,
    is_scalable: true,
    peers: Joining::ByController,
    restart: Restart::Pods,
    name_labels: &[keys::NAME],
    exclusive_key: Some(keys::EXCLUSIVE),
    ..WorkloadType::new("leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet", "leaderworkersets")
};

pub(crate) fn read(object: &Value) -> Result<Workload<'_>, Finding> {
    let (spec, (path, mut name)) = (Spec::of(object), future_name(object));
    if spec.size.value > 1 {
        name = format!("{name}-{}", spec.replicas.value.saturating_sub(1));
    }
    let derived_names = vec![stateful_set::derived_name(name, NameForm::ServiceName, &path)];
    Ok(Workload { derived_names, ..Workload::new(&TYPE, object, vec![spec.group()]) })
}

pub(crate) struct LeaderWorkerSet;

impl Kind for LeaderWorkerSet {
    const TYPES: &[WorkloadType] = &[TYPE];

    fn read<'a>(object: &'a Value, _: &dyn Context) -> Result<Workload<'a>, Finding> {
        read(object)
    }

    fn plan(object: &Value, options: &PlanOptions) -> Result<Plan, Finding> {
        pods::plan(&Spec::of(object), options)
    }

    /// The workers' StatefulSet is owned by the leader pod, so its owner does not tell.
    fn maker_named_by(object: &Value) -> Option<&str> {
        label(object, keys::NAME).filter(|_| object["kind"] == "StatefulSet")
    }

    fn member(pod: &Value) -> Option<Member<'_>> {
        let number = |text: Option<&str>| text?.parse::<u32>().ok();
        let (workload, group) = (label(pod, keys::NAME)?, label(pod, keys::GROUP_INDEX)?);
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
                SliceNames::single(&format!("{workload}-{group}"))
                    .name(0, (position / size).into()),
            ),
            incarnation: label(pod, keys::REVISION),
            revision: label(pod, keys::REVISION),
            // With `groupIdentity: Hash`, a group has no number.
            replica: number(Some(group))
                .map(|it| it.saturating_mul(subgroups).saturating_add(position / size)),
            host: Some(position % size),
            is_admitted: true,
            is_alone: false,
        })
    }
}
