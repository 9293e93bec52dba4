//! From a Job or a pod to the name of its Slice. An error denies; a warning leaves it unchanged.

use serde_json::Value;
use slicegate_kit::context::Get;
use slicegate_kit::object::{items, label, non_empty};
use slicegate_kit::{Context, FieldPath, Finding};
use slicegate_workloads::slice_objects::keys::{INJECT_SELECTOR, SLICE_PROVISIONING};
use slicegate_workloads::slice_objects::{JOBSET, LEADER_WORKER_SET, SliceRequest, name_by_labels};
use slicegate_workloads::{WorkloadType, jobset, lws};

use crate::codes::SLICE_UNKNOWN;

fn unknown(why: &str) -> Finding {
    let path = FieldPath::new("/metadata/labels").key(INJECT_SELECTOR);
    SLICE_UNKNOWN.error(&path, format!("{path} asks for the selector of a Slice, but {why}."))
}

fn has_none(kind: &WorkloadType) -> Finding {
    let fix =
        format!("Remove the label, or give the {} the label {SLICE_PROVISIONING}.", kind.kind);
    unknown(&format!("no {} asks for a Slice for it", kind.kind)).with_fix(fix).into_warning()
}

/// A pod without its selector could land in another workload's Slice, so a failed read denies.
fn read(
    kind: &WorkloadType,
    namespace: &str,
    name: &str,
    context: &dyn Context,
) -> Result<Option<Value>, Finding> {
    context.get(&Get::new(kind.api_version, kind.kind, namespace, name)).map_err(|error| {
        unknown(&format!("its {} cannot be read: {error}", kind.kind))
            .with_fix(format!("Let the webhook get {}. The controller tries again.", kind.resource))
    })
}

pub fn of_job(job: &Value, namespace: &str, context: &dyn Context) -> Result<String, Finding> {
    let marks = || {
        let owner =
            items(&job["metadata"]["ownerReferences"]).iter().find(|it| JOBSET.is_type_of(it));
        let uid =
            owner.and_then(|owner| non_empty(&owner["uid"])).or(label(job, jobset::keys::UID))?;
        let index = label(job, jobset::keys::JOB_INDEX)?.parse().ok()?;
        Some((
            label(job, jobset::keys::NAME)?,
            uid,
            label(job, jobset::keys::REPLICATED_JOB)?,
            index,
        ))
    };
    let (set, uid, replicated_job, index) = marks().ok_or_else(|| has_none(JOBSET))?;
    let (name, is_sure) = name_by_labels(set, uid, replicated_job, index);
    let found = if is_sure { None } else { read(JOBSET, namespace, set, context)? };
    let request = found.and_then(|found| SliceRequest::of(&found, namespace));
    Ok(request.and_then(|request| request.name_for_job(replicated_job, index)).unwrap_or(name))
}

/// All leaders come from one StatefulSet, so only a pod can be sent to its own group's Slice.
pub fn of_pod(pod: &Value, namespace: &str, context: &dyn Context) -> Result<String, Finding> {
    if label(pod, jobset::keys::NAME).is_some() {
        return Err(slicegate_kit::code::SKIPPED
            .note("A pod of a JobSet gets the selector through its Job."));
    }
    let set = label(pod, lws::keys::NAME).ok_or_else(|| has_none(LEADER_WORKER_SET))?;
    let found = read(LEADER_WORKER_SET, namespace, set, context)?;
    let request = found.and_then(|found| SliceRequest::of(&found, namespace));
    let request = request.ok_or_else(|| has_none(LEADER_WORKER_SET))?;
    let (group, worker) = place(pod).ok_or_else(|| unknown("its group has no number"))?;
    request.name_for_pod(group, worker).ok_or_else(|| has_none(LEADER_WORKER_SET))
}

/// The group and the worker. LeaderWorkerSet's own webhook may not have labelled the pod yet.
fn place(pod: &Value) -> Option<(u32, u32)> {
    let ordinal = || pod["metadata"]["name"].as_str()?.rsplit_once('-').map(|(_, ordinal)| ordinal);
    let number = |key| label(pod, key).or_else(ordinal)?.parse().ok();
    Some((number(lws::keys::GROUP_INDEX)?, number(lws::keys::WORKER_INDEX)?))
}
