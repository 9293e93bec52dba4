//! A pod that no controller made. It is a slice, or a part of one with the others of its Kueue group.

use serde_json::Value;
use slicegate_kit::object::{annotation, label};
use slicegate_kit::{Context, FieldPath, Finding};

use crate::count::Count;
use crate::identity::display_name;
use crate::kind::{Kind, ReadFields, WorkloadType};
use crate::member::Member;
use crate::object::controller;
use crate::plan::{Plan, PlanOptions};
use crate::workload::{Group, Template, Workload};

pub const POD_GROUP: &str = "kueue.x-k8s.io/pod-group-name";
pub const POD_GROUP_SIZE: &str = "kueue.x-k8s.io/pod-group-total-count";

pub(crate) struct BarePod;

impl Kind for BarePod {
    const TYPES: &[WorkloadType] = &[WorkloadType {
        fields: &[ReadFields { below: "", pod_specs: "spec", ..ReadFields::SPEC }],
        ..WorkloadType::new("v1", "Pod", "pods")
    }];

    fn read<'a>(object: &'a Value, _: &dyn Context) -> Result<Workload<'a>, Finding> {
        let root = FieldPath::default();
        let (template, pods) = (Template::new(object, root.clone()), Count::fixed(1, &root));
        let size = annotation(object, POD_GROUP_SIZE).and_then(|size| size.parse::<u32>().ok());
        let path = FieldPath::new("/metadata/annotations").key(POD_GROUP_SIZE);
        let group = Group {
            pod_group: size.map(|size| Count { given: size.into(), ..Count::fixed(size, &path) }),
            ..Group::single("Pod", name(object), object, template, pods, root)
        };
        Ok(Workload::new(&Self::TYPES[0], object, vec![group]))
    }

    fn plan(object: &Value, _: &PlanOptions) -> Result<Plan, Finding> {
        Ok(Plan { own_pod: Some(object.clone()), ..Plan::default() })
    }

    fn member(pod: &Value) -> Option<Member<'_>> {
        controller(pod)
            .is_none()
            .then(|| Member::unordered("Pod", name(pod)).alone_on_one_host(pod))
    }
}

fn name(pod: &Value) -> &str {
    label(pod, POD_GROUP).unwrap_or(display_name(pod))
}
