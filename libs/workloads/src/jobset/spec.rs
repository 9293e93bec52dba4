//! What a JobSet's spec says, with JobSet's defaults.

use serde_json::Value;
use slicegate_kit::object::{annotation, checked_items, non_empty};
use slicegate_kit::{FieldPath, Finding};

use super::keys::{EXCLUSIVE, NODE_SELECTOR};
use crate::identity::display_name;
use crate::job;
use crate::workload::{Count, Group, IdSource, SliceNames, Workload};

/// A group's `spec` and `path` are those of its JobSpec.
pub fn read(set: &Value) -> Result<Workload<'_>, Finding> {
    let path = FieldPath::new("/spec/replicatedJobs");
    let entries = checked_items(&set["spec"]["replicatedJobs"], &path)?.iter().enumerate();
    Ok(Workload {
        object: set,
        groups: entries.map(|(index, entry)| group(set, entry, &path.index(index))).collect(),
        is_suspended: set["spec"]["suspend"] == true,
    })
}

fn group<'a>(set: &Value, entry: &'a Value, path: &FieldPath) -> Group<'a> {
    let (name, job) = (entry["name"].as_str().unwrap_or_default(), &entry["template"]);
    let group = job::group("replicated job", set, &job["spec"], path.join("/template/spec"));
    let slices = Count::read(entry, path, "replicas", 1);
    let has_subdomain =
        has_dns_hostnames(set) || non_empty(&group.template.pod["spec"]["subdomain"]).is_some();
    let places = [
        (job, path.key("template")),
        (set, FieldPath::default()),
        (&job["spec"]["template"], group.template.path.clone()),
    ];
    let exclusive = places.into_iter().find_map(|(object, path)| {
        Some((
            annotation(object, EXCLUSIVE)?.into(),
            path.join("/metadata/annotations").key(EXCLUSIVE),
        ))
    });
    Group {
        name: name.into(),
        max_slices: Some(slices.value),
        slices,
        ids: if is_indexed(group.spec) && has_subdomain { IdSource::Gke } else { IdSource::User },
        exclusive,
        names: SliceNames::numbered(format!("{}-{name}", display_name(set))),
        ..group
    }
}

/// Unlike a Job on its own, one in a JobSet is Indexed by default.
pub fn is_indexed(job_spec: &Value) -> bool {
    job_spec["completionMode"] != "NonIndexed"
}

/// Whether JobSet gives the pods its own subdomain, in place of their template's.
pub fn has_dns_hostnames(set: &Value) -> bool {
    set["spec"]["network"]["enableDNSHostnames"] != false
}

/// `name` is the JobSet's, once it has one.
pub fn subdomain<'a>(set: &'a Value, name: &'a str) -> &'a str {
    non_empty(&set["spec"]["network"]["subdomain"]).unwrap_or(name)
}

/// The hostname of the pod that `spec.coordinator` names.
pub fn coordinator(set: &Value, name: &str) -> Option<String> {
    let coordinator = &set["spec"]["coordinator"];
    let entry = coordinator["replicatedJob"].as_str()?;
    let [job, pod] = ["jobIndex", "podIndex"].map(|key| coordinator[key].as_u64().unwrap_or(0));
    Some(format!("{name}-{entry}-{job}-{pod}.{}", subdomain(set, name)))
}

/// Whether the group's exclusive placement goes by node labels, and so needs no pod 0.
pub fn selects_nodes(set: &Value, group: &Group) -> bool {
    let beside = group.exclusive.as_ref().and_then(|(_, path)| {
        let (annotations, _) = path.pointer().rsplit_once('/')?;
        set.pointer(annotations)?.get(NODE_SELECTOR)
    });
    beside.or(group.template.pod["metadata"]["annotations"].get(NODE_SELECTOR)).is_some()
}
