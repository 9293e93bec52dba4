//! The groups of a Ray resource: its workers, and its head if that asks for TPUs.

use serde_json::Value;
use slicegate_kit::object::checked_items;
use slicegate_kit::{FieldPath, Finding};
use slicegate_tpu::ray::{cluster_spec_pointer, desired_replicas};
use slicegate_tpu::requests_tpu;

use crate::workload::{Count, Group, IdSource, SliceNames, Template, Workload};

/// The value of the head pod's group label.
const HEAD_GROUP: &str = "headgroup";

/// `kind` is the request's, since an object under review need not name its own.
pub fn read<'a>(object: &'a Value, kind: &str) -> Result<Workload<'a>, Finding> {
    let (cluster, path) = cluster_spec(object, kind);
    let path = path.key("workerGroupSpecs");
    let specs = checked_items(&cluster["workerGroupSpecs"], &path)?.iter().enumerate();
    let workers = specs.map(|(index, spec)| group(cluster, spec, path.index(index)));
    let head = Some(head(object, kind)).filter(|head| requests_tpu(&head.template.pod));
    Ok(Workload {
        object,
        groups: workers.chain(head).collect(),
        is_suspended: object["spec"]["suspend"] == true || cluster["suspend"] == true,
    })
}

/// The head, as a group of one slice of one pod.
pub fn head<'a>(object: &'a Value, kind: &str) -> Group<'a> {
    let (cluster, path) = cluster_spec(object, kind);
    let path = path.key("headGroupSpec");
    Group {
        name: HEAD_GROUP.into(),
        slices: Count::fixed(1, &path),
        max_slices: Some(1),
        pods: Count::fixed(1, &path),
        names: SliceNames::numbered(HEAD_GROUP),
        ..group(cluster, &cluster["headGroupSpec"], path)
    }
}

fn cluster_spec<'a>(object: &'a Value, kind: &str) -> (&'a Value, FieldPath) {
    let pointer = cluster_spec_pointer(kind).unwrap_or("/spec");
    (object.pointer(pointer).unwrap_or(&Value::Null), FieldPath::new(pointer))
}

fn group<'a>(cluster: &Value, spec: &'a Value, path: FieldPath) -> Group<'a> {
    let slices = desired_replicas(spec);
    // The CRD's default for "no maximum" says nothing about the group.
    let stated = spec["maxReplicas"].as_u64().filter(|most| *most < i32::MAX as u64);
    let unscaled = (cluster["enableInTreeAutoscaling"] != true).then_some(slices);
    let name = spec["groupName"].as_str().unwrap_or_default();
    Group {
        name: name.into(),
        noun: "group",
        template: Template::new(&spec["template"], path.key("template")),
        leader: None,
        slices: Count::read(spec, &path, "replicas", 0).meaning(slices),
        max_slices: stated.map(|most| most as u32).or(unscaled),
        pods: Count::read(spec, &path, "numOfHosts", 1),
        ids: IdSource::RayWebhook,
        exclusive: None,
        names: SliceNames::numbered(name),
        spec,
        path,
    }
}
