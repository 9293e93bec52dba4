//! Kubernetes' Deployment. Its pods have no order, so only one-host slices can be told apart.

use serde_json::Value;
use slicegate_kit::object::label;
use slicegate_kit::{Context, Finding};

use crate::identity::generated_name;
use crate::kind::{Kind, ReadFields, WorkloadType};
use crate::member::Member;
use crate::object::{Owner, controller, editable, mark, notes};
use crate::plan::{Batch, Plan, PlanOptions, check_size};
use crate::workload::{Group, Workload};

const TEMPLATE_HASH: &str = "pod-template-hash";

pub(crate) const TYPE: WorkloadType = WorkloadType {
    fields: &[ReadFields {
        values: "replicas selector strategy paused",
        templates: "template",
        ..ReadFields::SPEC
    }],
    is_scalable: true,
    ..WorkloadType::new("apps/v1", "Deployment", "deployments")
};

pub(crate) fn read(object: &Value) -> Result<Workload<'_>, Finding> {
    Ok(Workload::new(&TYPE, object, vec![Group::of_replicas(TYPE.kind, object)]))
}

pub(crate) struct Deployment;

impl Kind for Deployment {
    const TYPES: &[WorkloadType] = &[TYPE];

    fn read<'a>(object: &'a Value, _: &dyn Context) -> Result<Workload<'a>, Finding> {
        read(object)
    }

    fn plan(object: &Value, options: &PlanOptions) -> Result<Plan, Finding> {
        let (owner, group) =
            (Owner::of(object, options.namespace)?, Group::of_replicas("Deployment", object));
        let count = group.pods.checked()?;
        check_size(count.into(), &group.pods.path)?;
        let hash = generated_name("", 0);
        let replica_set = owner.go_between("ReplicaSet", &format!("{}-{hash}", owner.name));
        let mut pod = replica_set.make("v1", "Pod", &editable(&group.template)?);
        mark(&mut pod, "labels", [(TEMPLATE_HASH, hash)]);
        pod["metadata"]["generateName"] = format!("{}-", replica_set.name).into();
        let batch =
            Batch::of_pods(&group.name, count, &group.template.path, move |_| pod.clone().into());
        Ok(Plan { notes: notes(object, count.into()), batches: vec![batch], ..Plan::default() })
    }

    fn member(pod: &Value) -> Option<Member<'_>> {
        let (hash, replica_set) = (label(pod, TEMPLATE_HASH)?, controller(pod)?["name"].as_str()?);
        let name = replica_set.strip_suffix(hash)?.strip_suffix('-')?;
        Some(
            Member { revision: Some(hash), ..Member::unordered(TYPE.kind, name) }
                .alone_on_one_host(pod),
        )
    }
}
