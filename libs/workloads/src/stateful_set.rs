//! Kubernetes' StatefulSet. Its pods fill slices in the order of their ordinals.

use serde_json::Value;
use slicegate_kit::object::label;
use slicegate_kit::{Context, FieldPath, Finding};
use slicegate_tpu::names::last_index;

use crate::kind::{Kind, Type};
use crate::member::Member;
use crate::object::{Owner, editable, mark, notes};
use crate::plan::{Batch, Plan, PlanOptions, check_size};
use crate::pod::hosts_of;
use crate::workload::{Count, Group, SliceNames, Workload};

const POD_NAME: &str = "statefulset.kubernetes.io/pod-name";
const POD_INDEX: &str = "apps.kubernetes.io/pod-index";

/// A StatefulSet's pods are labelled with its name and a hash of up to 10 characters.
pub const MAX_NAME_LENGTH: usize = 52;

pub(crate) struct StatefulSet;

impl Kind for StatefulSet {
    const TYPES: &[Type] = &[Type::new("apps/v1", "StatefulSet", "statefulsets")];

    fn read<'a>(object: &'a Value, _: &dyn Context) -> Result<Workload<'a>, Finding> {
        Ok(Workload::of(object, Group::of_replicas("StatefulSet", object)))
    }

    fn plan(object: &Value, options: &PlanOptions) -> Result<Plan, Finding> {
        let (spec, group) = (&object["spec"], Group::of_replicas("StatefulSet", object));
        let (owner, template) = (Owner::of(object, options.namespace)?, editable(&group.template)?);
        let count = group.pods.checked()?;
        check_size(count.into(), &group.pods.path)?;
        let start = Count::read(&spec["ordinals"], &FieldPath::new("/spec/ordinals"), "start", 0)
            .checked()?;
        let service = spec["serviceName"].as_str().unwrap_or_default().to_owned();
        let make = move |serial| pod(&owner, &template, start + serial, &service).into();
        let batches = vec![Batch::of_pods(&group.name, count, &group.template.path, make)];
        Ok(Plan { notes: notes(object, count.into()), batches, ..Plan::default() })
    }

    fn member(pod: &Value) -> Option<Member<'_>> {
        let name = label(pod, POD_NAME)?;
        let (set, ordinal) = (name.rsplit_once('-')?.0, last_index(name)?);
        let hosts = hosts_of(pod).unwrap_or(u32::MAX);
        let member = Member {
            kind: "StatefulSet",
            workload: set,
            group: set,
            slice: Some(SliceNames::single(set).name(0, (ordinal / hosts).into())),
            replica: Some(ordinal / hosts),
            host: Some(ordinal % hosts),
            is_admitted: true,
            ..Member::default()
        };
        Some(member.alone_on_one_host(pod))
    }
}

/// It lacks only `controller-revision-hash`, which cannot be worked out offline.
pub(crate) fn pod(set: &Owner, template: &Value, ordinal: u32, subdomain: &str) -> Value {
    let (mut pod, name) = (set.make("v1", "Pod", template), format!("{}-{ordinal}", set.name));
    mark(&mut pod, "labels", [(POD_NAME, name.clone()), (POD_INDEX, ordinal.to_string())]);
    pod["metadata"]["name"] = name.as_str().into();
    pod["spec"]["hostname"] = name.into();
    if !subdomain.is_empty() {
        pod["spec"]["subdomain"] = subdomain.into();
    }
    pod
}
