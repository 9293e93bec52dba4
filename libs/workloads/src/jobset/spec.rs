//! What a JobSet's spec says, with JobSet's defaults.

use serde_json::Value;
use slicegate_kit::object::{annotation, checked_items, items, label, non_empty};
use slicegate_kit::{FieldPath, Finding};
use slicegate_tpu::env::{NUM_SLICES, SLICE_ID};
use slicegate_tpu::provisioning::keys::SLICE_PREFIX;
use slicegate_tpu::requests_tpu;

use super::keys::{COORDINATOR, EXCLUSIVE, GLOBAL_INDEX, GLOBAL_REPLICAS, NODE_SELECTOR};
use super::{TYPE, names};
use crate::count::Count;
use crate::facts::{IdObstacle, MisleadingLabel, PeerService, Progress};
use crate::identity::display_name;
use crate::job;
use crate::workload::{Group, IdSource, SliceNames, Workload};

/// A group's `spec` and `path` are those of its JobSpec.
pub fn read(set: &Value) -> Result<Workload<'_>, Finding> {
    let path = FieldPath::new("/spec/replicatedJobs");
    let entries = checked_items(&set["spec"]["replicatedJobs"], &path)?.iter().enumerate();
    let mut groups: Vec<_> =
        entries.map(|(index, entry)| group(set, entry, &path.index(index))).collect();
    add_misleading_labels(set, &mut groups);
    let derived_names = names::derived(set, &groups);
    Ok(Workload { derived_names, is_multislice: true, ..Workload::new(&TYPE, set, groups) })
}

fn group<'a>(set: &Value, entry: &'a Value, path: &FieldPath) -> Group<'a> {
    let (name, template) = (entry["name"].as_str().unwrap_or_default(), &entry["template"]);
    let mut group =
        job::group("replicated job", set, &template["spec"], path.join("/template/spec"));
    if let Some(job) = &mut group.job {
        job.is_indexed = is_indexed(group.spec);
        // The restart in place demands the greatest backoffLimit.
        job.restarts_together = set["spec"]["failurePolicy"]["restartStrategy"] == "InPlaceRestart";
        job.refusal = "JobSet accepts that, and Kubernetes then refuses each Job";
    }
    group.has_slice_prefix = label(set, SLICE_PREFIX).is_some();
    if group.has_slice_prefix {
        group.template.select_by_labels(template);
        group.template.select_by_labels(&template["spec"]["template"]);
    }
    let slices = Count::read(entry, path, "replicas", 1);
    let places = [
        (template, path.key("template")),
        (set, FieldPath::default()),
        (&template["spec"]["template"], group.template.path.clone()),
    ];
    let placed = places
        .iter()
        .find_map(|(object, path)| Some((annotation(object, EXCLUSIVE)?, *object, path)));
    let has_node_labels =
        |object: &Value| object["metadata"]["annotations"].get(NODE_SELECTOR).is_some();
    let id_obstacle = id_obstacle(set, &group);
    let is_in_order = items(&set["status"]["conditions"]).iter().any(|condition| {
        condition["type"] == "StartupPolicyInProgress" && condition["status"] == "True"
    });
    Group {
        name: name.into(),
        name_path: Some(path.key("name")),
        part: Some((template, path.key("template"))),
        unreadable: Count::first_fault([&slices]).or(group.unreadable.take()),
        max_slices: Some(slices.value),
        ids: if id_obstacle.is_none() { IdSource::Gke } else { IdSource::User },
        id_obstacle,
        service: if has_dns_hostnames(set) { service(set) } else { group.service.take() },
        starts_late: is_in_order || !entry["dependsOn"].is_null(),
        exclusive: placed.map(|(label, _, path)| {
            (label.into(), path.join("/metadata/annotations").key(EXCLUSIVE))
        }),
        exclusive_key: TYPE.exclusive_key,
        is_placed_by_labels: placed.is_some_and(|(_, object, _)| has_node_labels(object))
            || has_node_labels(&group.template.pod),
        takes_job_key: true,
        progress: Some(progress(set, name, &group, slices.value)),
        slices,
        names: SliceNames::numbered(format!("{}-{name}", display_name(set))),
        ..group
    }
}

fn id_obstacle(set: &Value, group: &Group) -> Option<IdObstacle> {
    if !is_indexed(group.spec) {
        let path = group.path.key("completionMode");
        return Some(IdObstacle {
            path,
            state: "NonIndexed",
            fix: "Remove it, or set it to Indexed.",
        });
    }
    (!has_dns_hostnames(set) && group.service.is_none()).then(|| IdObstacle {
        path: FieldPath::new("/spec/network/enableDNSHostnames"),
        state: "false, and the pods have no subdomain of their own",
        fix: "Remove it, or give the pods a subdomain and a headless Service of that name.",
    })
}

fn service(set: &Value) -> Option<PeerService> {
    let names = [
        (&set["spec"]["network"]["subdomain"], "/spec/network/subdomain"),
        (&set["metadata"]["name"], "/metadata/name"),
    ];
    names.into_iter().find_map(|(name, pointer)| {
        Some(PeerService {
            name: non_empty(name)?.into(),
            path: FieldPath::new(pointer),
            is_made: true,
        })
    })
}

fn progress(set: &Value, name: &str, job: &Group, jobs: u32) -> Progress {
    let status =
        items(&set["status"]["replicatedJobsStatus"]).iter().find(|each| each["name"] == name);
    let each = job.spec["completions"].as_u64().unwrap_or(1);
    let done = status.and_then(|status| status["succeeded"].as_u64()).unwrap_or(0);
    Progress { done: done.saturating_mul(each), total: each.saturating_mul(jobs.into()) }
}

/// The global labels count the Jobs without TPUs too.
fn add_misleading_labels(set: &Value, groups: &mut [Group]) {
    let without = groups
        .iter()
        .position(|group| group.slices.value > 0 && !requests_tpu(&group.template.pod));
    let without = without.map(|index| (index, groups[index].title()));
    for (index, group) in groups.iter_mut().enumerate() {
        if let Some((first, title)) = &without {
            group.misleading_labels.push(MisleadingLabel {
                key: GLOBAL_REPLICAS,
                variable: Some(NUM_SLICES),
                why: format!("counts {title} too, though it has no TPUs"),
                fix: "Use jobset.sigs.k8s.io/replicatedjob-replicas, or group-replicas with a groupName for the TPU jobs.",
            });
            group.misleading_labels.extend((*first < index).then(|| MisleadingLabel {
                key: GLOBAL_INDEX,
                variable: Some(SLICE_ID),
                why: format!("counts {title} first, though it has no TPUs"),
                fix: "Use jobset.sigs.k8s.io/job-index, or job-group-index with a groupName for the TPU jobs.",
            }));
        }
        group.misleading_labels.extend(set["spec"]["coordinator"].is_null().then(|| {
            MisleadingLabel {
                key: COORDINATOR,
                variable: None,
                why: "is empty, as spec.coordinator is not set".into(),
                fix: "Set spec.coordinator.replicatedJob.",
            }
        }));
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
