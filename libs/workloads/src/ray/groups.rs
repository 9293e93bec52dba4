//! The groups of a Ray resource: its workers, and its head if that asks for TPUs.

use serde_json::Value;
use slicegate_kit::object::checked_items;
use slicegate_kit::{FieldPath, Finding};
use slicegate_tpu::requests_tpu;

use super::resource::{ClusterFacts, desired_replicas, holding};
use crate::count::Count;
use crate::identity::future_name;
use crate::workload::{Group, IdSource, SliceNames, Template, Workload};

/// The value of the head pod's group label.
const HEAD_GROUP: &str = "headgroup";

/// `kind` is the request's, since an object under review need not name its own. `None` if it is
/// not one of KubeRay's.
pub fn read<'a>(object: &'a Value, kind: &str) -> Result<Option<Workload<'a>>, Finding> {
    let Some(holding) = holding(kind) else { return Ok(None) };
    let (cluster, path) =
        (object.pointer(holding.pointer).unwrap_or(&Value::Null), FieldPath::new(holding.pointer));
    let (head, path) = (head(cluster, path.key("headGroupSpec")), path.key("workerGroupSpecs"));
    let specs = checked_items(&cluster["workerGroupSpecs"], &path)?.iter().enumerate();
    let workers = specs.map(|(index, spec)| workers(cluster, spec, path.index(index)));
    let groups = workers.chain(requests_tpu(&head.template.pod).then(|| head.clone())).collect();

    let mut workload = Workload::new(holding.kind, object, groups);
    workload.is_suspended |= cluster["suspend"] == true;
    let (name_path, name) = future_name(object);
    workload.cluster = Some(Box::new(ClusterFacts {
        spec: cluster,
        head,
        cluster_name: holding
            .infix
            .map_or_else(|| name.clone(), |infix| format!("{name}{infix}xxxxx")),
        name,
        name_path,
        name_limit: holding.name_limit,
        // The other resources make a new cluster, or leave theirs as it is.
        keeps_pods: holding.infix.is_none() && cluster["upgradeStrategy"]["type"] != "Recreate",
    }));
    Ok(Some(workload))
}

/// One slice of one pod.
fn head(cluster: &Value, path: FieldPath) -> Group<'_> {
    let pods = Count::fixed(1, &path);
    Group { is_head: true, ..group(HEAD_GROUP, &cluster["headGroupSpec"], pods, path) }
}

fn workers<'a>(cluster: &Value, spec: &'a Value, path: FieldPath) -> Group<'a> {
    let slices = Count::read(spec, &path, "replicas", 0).meaning(desired_replicas(spec));
    let pods = Count::read(spec, &path, "numOfHosts", 1);
    let bounds = ["minReplicas", "maxReplicas"].into_iter().filter(|key| !spec[key].is_null());
    let slice_bounds: Vec<_> = bounds.map(|key| Count::read(spec, &path, key, 0)).collect();
    // The CRD takes a negative number of replicas, and KubeRay clamps or refuses it.
    let replicas =
        std::iter::once(&slices).chain(&slice_bounds).filter(|count| !count.given.is_i64());
    // The CRD's default for "no maximum" says nothing about the group.
    let stated = spec["maxReplicas"].as_u64().filter(|most| *most < i32::MAX as u64);
    let unscaled = (cluster["enableInTreeAutoscaling"] != true).then_some(slices.value);
    Group {
        name_path: Some(path.key("groupName")),
        unreadable: Count::first_fault(replicas.chain([&pods])),
        max_slices: stated.map(|most| most as u32).or(unscaled),
        slices,
        slice_bounds,
        ..group(spec["groupName"].as_str().unwrap_or_default(), spec, pods, path)
    }
}

fn group<'a>(name: &str, spec: &'a Value, pods: Count, path: FieldPath) -> Group<'a> {
    let template = Template::new(&spec["template"], path.key("template"));
    Group {
        ids: IdSource::RayWebhook,
        // KubeRay makes it, and tpu-pod looks for it.
        service: None,
        names: SliceNames::numbered(name),
        ..Group::single("group", name, spec, template, pods, path)
    }
}
