//! The worker groups of a Ray resource.

use serde_json::Value;
use slicegate_kit::object::checked_items;
use slicegate_kit::{FieldPath, Finding};
use slicegate_tpu::ray::{cluster_spec_pointer, desired_replicas};

use crate::workload::{Count, Group, IdSource, SliceNames, Template, Workload};

/// `kind` is the request's, since an object under review need not name its own.
pub fn read<'a>(object: &'a Value, kind: &str) -> Result<Workload<'a>, Finding> {
    let pointer = cluster_spec_pointer(kind).unwrap_or("/spec");
    let cluster = object.pointer(pointer).unwrap_or(&Value::Null);
    let path = FieldPath::new(pointer).key("workerGroupSpecs");
    let specs = checked_items(&cluster["workerGroupSpecs"], &path)?.iter().enumerate();
    Ok(Workload {
        object,
        groups: specs.map(|(index, spec)| group(cluster, spec, path.index(index))).collect(),
        is_suspended: object["spec"]["suspend"] == true || cluster["suspend"] == true,
    })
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
