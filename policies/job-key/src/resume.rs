//! Removes what an earlier Kueue flavor left in a Job.
//!
//! After an eviction Kueue restores only the JobSet's template. JobSet merges that template into
//! each Job on resume, and removes nothing. So the Job collects the selectors of all its flavors.

use serde_json::Value;
use slicegate_kit::object::{annotation, items, label, map_at};
use slicegate_kit::{FieldPath, Finding};
use slicegate_tpu::keys::{
    ACCELERATOR, JOB_KEY, JOBSET_JOB_KEY, KUEUE_PODSET_PREFIX, KUEUE_TOPOLOGY_GATE, LOCATION_HINT,
    TOPOLOGY, TPU_SLICE,
};
use slicegate_tpu::provisioning::keys::PROVISIONING_REQUEST;
use slicegate_tpu::provisioning::labels::is_reserved;
use slicegate_tpu::provisioning::{
    excluded_by_parent, opts_out, selects_other_nodes, superseded_selectors,
};
use slicegate_tpu::requests_tpu;

use crate::codes::STALE_SELECTOR;

pub const NODE_SELECTOR: &str = "/spec/template/spec/nodeSelector";
/// Kueue puts this label on the template of whatever it admits.
const POD_SET: &str = "kueue.x-k8s.io/podset";
/// On a Job that was kept suspended, so that it is kept only once.
const CLEARED: &str = "slicegate.io/selectors-cleared";
/// Every flavor overwrites the first two. JobSet's template lacks the rest, and cannot restore them.
const NEVER_CLEARED: [&str; 6] = [
    ACCELERATOR,
    TOPOLOGY,
    JOB_KEY,
    LOCATION_HINT,
    TPU_SLICE,
    "alpha.jobset.sigs.k8s.io/namespaced-job",
];

pub fn applies_to(job: &Value) -> bool {
    let pod = &job["spec"]["template"];
    label(job, JOBSET_JOB_KEY).is_some()
        && requests_tpu(pod)
        && !opts_out(pod)
        && excluded_by_parent(job, &Value::Null).is_none()
}

/// Removes the selectors that a newer one contradicts, such as a reservation beside spot.
pub fn drop_superseded(old: &Value, job: &mut Value) -> Option<Finding> {
    let selector = job.pointer_mut(NODE_SELECTOR)?.as_object_mut()?;
    let stale = superseded_selectors(old.pointer(NODE_SELECTOR)?, selector);
    selector.retain(|key, _| !stale.contains(key));
    (!stale.is_empty()).then(|| {
        let keys = stale.join(", ");
        STALE_SELECTOR.note(format!("Removed {keys}, which the Job's new selectors rule out."))
    })
}

/// Whatever else the Job has kept may be the old flavor's or the template's, and the Job does not
/// tell. So this clears it and keeps the Job suspended. JobSet then resumes the Job again at once,
/// and merges in exactly what its template has.
pub fn clear_and_hold(old: &Value, job: &mut Value) -> Result<Option<Finding>, Finding> {
    if annotation(job, CLEARED).is_some() {
        map_at(job, &FieldPath::new("/metadata/annotations"))?.remove(CLEARED);
        return Ok(None);
    }
    let (before, mut pod) = (&old["spec"]["template"], job["spec"]["template"].clone());
    let owners = items(&job["metadata"]["ownerReferences"]);
    if label(before, POD_SET).is_none() || !owners.iter().any(|owner| owner["kind"] == "JobSet") {
        return Ok(None);
    }
    // A pool of ours gets any label that its pod selects, so there an old one does no harm.
    let needs_other_nodes = selects_other_nodes(&pod, "").is_some();
    let mut kept = Vec::new();
    let mut clear = |pointer: &str, may_be_stale: &dyn Fn(&str) -> bool| {
        let Some(Value::Object(map)) = pod.pointer_mut(pointer) else { return };
        map.retain(|key, value| {
            if may_be_stale(key) && before.pointer(pointer).is_some_and(|old| old[key] == *value) {
                kept.push(key.clone());
            }
            !may_be_stale(key)
        });
    };
    clear("/spec/nodeSelector", &|key| {
        !NEVER_CLEARED.contains(&key) && (needs_other_nodes || is_reserved(key))
    });
    clear("/metadata/annotations", &|key| {
        PROVISIONING_REQUEST.contains(&key) || key.starts_with(KUEUE_PODSET_PREFIX)
    });
    if kept.is_empty() {
        return Ok(None);
    }
    if let Some(Value::Array(gates)) = pod.pointer_mut("/spec/schedulingGates") {
        gates.retain(|gate| gate["name"] != KUEUE_TOPOLOGY_GATE);
    }
    (job["spec"]["template"], job["spec"]["suspend"]) = (pod, true.into());
    map_at(job, &FieldPath::new("/metadata/annotations"))?.insert(CLEARED.into(), "true".into());
    Ok(Some(STALE_SELECTOR.note(format!(
        "Removed {}, which may be an earlier flavor's. The Job stays suspended until JobSet \
         resumes it again, with what its template has.",
        kept.join(", ")
    ))))
}
