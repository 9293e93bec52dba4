//! Kubernetes' StatefulSet. Its pods fill slices in the order of their ordinals.

use serde_json::Value;
use slicegate_kit::object::{label, non_empty};
use slicegate_kit::{Context, FieldPath, Finding};
use slicegate_tpu::names::last_index;

use crate::count::Count;
use crate::facts::{DerivedName, NameForm, PeerService, StartGate};
use crate::identity::future_name;
use crate::kind::{Kind, ReadFields, WorkloadType};
use crate::member::Member;
use crate::object::{Owner, editable, mark, notes};
use crate::plan::{Batch, Plan, PlanOptions, check_size};
use crate::pod::hosts_of;
use crate::program::has_readiness_probe;
use crate::workload::{Group, SliceNames, Workload};

const POD_NAME: &str = "statefulset.kubernetes.io/pod-name";
const POD_INDEX: &str = "apps.kubernetes.io/pod-index";

/// A StatefulSet's pods are labelled with its name and a hash of up to 10 characters.
pub(crate) const MAX_NAME_LENGTH: usize = 52;

pub(crate) fn derived_name(name: String, form: NameForm, path: &FieldPath) -> DerivedName {
    DerivedName {
        precedes_hash: true,
        ..DerivedName::new("StatefulSet", name, MAX_NAME_LENGTH, form, path)
    }
}

pub(crate) struct StatefulSet;

impl Kind for StatefulSet {
    const TYPES: &[WorkloadType] = &[WorkloadType {
        fields: &[ReadFields {
            values: "replicas selector serviceName podManagementPolicy ordinals",
            templates: "template",
            ..ReadFields::SPEC
        }],
        is_scalable: true,
        ..WorkloadType::new("apps/v1", "StatefulSet", "statefulsets")
    }];

    fn read<'a>(object: &'a Value, _: &dyn Context) -> Result<Workload<'a>, Finding> {
        let (spec, mut group) = (&object["spec"], Group::of_replicas("StatefulSet", object));
        group.service = non_empty(&spec["serviceName"]).map(|name| PeerService {
            name: name.into(),
            path: group.path.key("serviceName"),
            is_made: false,
        });
        group.start_gate = (spec["podManagementPolicy"] != "Parallel").then(|| StartGate {
            path: group.path.key("podManagementPolicy"),
            value: "OrderedReady",
            other_value: "Parallel",
            is_probed: has_readiness_probe(&group.template.pod),
        });
        let (path, name) = future_name(object);
        let derived_names = vec![derived_name(name, NameForm::Label, &path)];
        Ok(Workload { derived_names, ..Workload::new(&Self::TYPES[0], object, vec![group]) })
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
