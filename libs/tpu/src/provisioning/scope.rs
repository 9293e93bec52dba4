//! Which Jobs are the provisioner's at all.

use serde_json::Value;
use slicegate_kit::object::{annotation, label, non_empty};
use slicegate_kit::{FieldPath, Finding};

use super::codes::OTHER_PROVISIONER;
use super::keys::{
    INJECT_SELECTOR, PROVISIONING_REQUEST, QUEUED, SLICE_NAME, SLICE_PREFIX, SLICE_PROVISIONING,
};
use crate::catalog::is_dynamic;
use crate::keys::{
    ACCELERATOR, COMPUTE_CLASS, DISABLE_PROVISIONING, FLEX_START, NODE_POOL, SLICE_TOPOLOGY,
    TOPOLOGY, TOPOLOGY_MODE, TPU_RESOURCE, TPU_SLICE,
};
use crate::{Bounds, TpuPod, requests_tpu};

/// Selectors for nodes that another controller makes or assigns, with its name.
const OTHERS: [(&str, &str); 5] = [
    (COMPUTE_CLASS, "GKE's autoscaler, by a compute class"),
    (QUEUED, "GKE's queued provisioning"),
    (FLEX_START, "GKE's autoscaler, which alone starts flex-start nodes"),
    (TPU_SLICE, "a Slice"),
    (TOPOLOGY_MODE, "the scheduler that joins such pools into slices"),
];

/// Why a Job gets no pool.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NoPool {
    /// It does not ask for one, and nobody need be told.
    NotAsked(String),
    /// Another controller finds it nodes.
    Elsewhere(Finding),
    /// It asks for one, but none can be made that its pod is sure to fit.
    Unfit(Finding),
    /// Nothing is wrong but that it names no accelerator. GKE runs such a pod on no node, so
    /// whatever completes it must do so after the Job is admitted.
    NoAccelerator(Finding),
}

impl From<Finding> for NoPool {
    fn from(finding: Finding) -> Self {
        Self::Unfit(finding)
    }
}

impl NoPool {
    /// Whole sentences, on one line.
    pub fn text(&self) -> String {
        match self {
            Self::NotAsked(reason) => reason.clone(),
            Self::Elsewhere(why) | Self::Unfit(why) | Self::NoAccelerator(why) => why.text(),
        }
    }
}

/// Whether a pod or template turns provisioning off.
pub fn opts_out(pod: &Value) -> bool {
    [label(pod, DISABLE_PROVISIONING), annotation(pod, DISABLE_PROVISIONING)]
        .contains(&Some("true"))
}

fn opted_out() -> NoPool {
    NoPool::NotAsked(format!("The Job opts out with {DISABLE_PROVISIONING}."))
}

fn elsewhere(path: &FieldPath, whose: &str) -> NoPool {
    let problem = format!("{path} leaves the choice of nodes to {whose}.");
    let fix = "Remove it if the Job should have a node pool of its own.";
    NoPool::Elsewhere(OTHER_PROVISIONER.error(path, problem).with_fix(fix))
}

/// What a Job or a JobSet says in its own metadata, which its pods do not repeat.
pub fn excluded_by_parent(job: &Value, jobset: &Value) -> Option<NoPool> {
    if label(job, DISABLE_PROVISIONING) == Some("true") {
        return Some(opted_out());
    }
    let has_shape_labels =
        label(job, ACCELERATOR).is_some_and(is_dynamic) && label(job, TOPOLOGY).is_some();
    if label(job, INJECT_SELECTOR) == Some("true")
        || label(jobset, SLICE_PREFIX).is_some()
        || has_shape_labels
    {
        return Some(on_a_slice());
    }
    slice_request(jobset).map(|path| elsewhere(&path, "a Slice"))
}

fn on_a_slice() -> NoPool {
    NoPool::NotAsked("The Job runs on a Slice, which is made of pools that exist.".into())
}

/// Whether the pod has a mark of Google's slice-provisioner, or goes to its scheduler.
fn is_for_slice_scheduler(pod: &Value) -> bool {
    pod["spec"]["schedulerName"] == "slice-scheduler"
        || label(pod, SLICE_PREFIX)
            .or(label(pod, TPU_SLICE))
            .or(annotation(pod, SLICE_NAME))
            .is_some()
}

/// Where a JobSet asks Google's provisioner for a Slice, which has read that as a label or as an
/// annotation.
pub fn slice_request(jobset: &Value) -> Option<FieldPath> {
    ["labels", "annotations"].into_iter().find_map(|map| {
        non_empty(&jobset["metadata"][map][SLICE_PROVISIONING]).filter(|it| *it != "false")?;
        Some(FieldPath::new("/metadata").key(map).key(SLICE_PROVISIONING))
    })
}

/// A selector of the pod or template that no node of the pool `own` can have.
pub fn selects_other_nodes(pod: &Value, own: &str) -> Option<&'static str> {
    let selected = |key| non_empty(&pod["spec"]["nodeSelector"][key]);
    let another_pool = selected(NODE_POOL).filter(|name| *name != own).map(|_| NODE_POOL);
    another_pool
        .or_else(|| OTHERS.map(|(key, _)| key).into_iter().find(|key| selected(key).is_some()))
}

/// The pod, unless it asks for no pool or is another controller's.
pub(super) fn check<'a>(pod: &'a Value, path: &FieldPath, own: &str) -> Result<TpuPod<'a>, NoPool> {
    let not_asked = |reason: String| Err(NoPool::NotAsked(reason));
    let no_chips = || format!("No container of the Job asks for {TPU_RESOURCE}.");
    if opts_out(pod) {
        return Err(opted_out());
    } else if !requests_tpu(pod) {
        return not_asked(no_chips());
    } else if non_empty(&pod["spec"]["nodeSelector"][TOPOLOGY]).is_none() {
        return not_asked(format!(
            "The Job has no selector {TOPOLOGY}, so no node pool is made for it."
        ));
    } else if selects_other_nodes(pod, own) == Some(NODE_POOL) {
        return not_asked(format!(
            "The Job picks its own node pool with the selector {NODE_POOL}."
        ));
    }
    let Some(tpu) = TpuPod::read(pod, path)? else { return not_asked(no_chips()) };
    for (key, whose) in OTHERS {
        if let Some((_, path)) = tpu.node_label(key)?.filter(|(value, _)| *value != "false") {
            return Err(elsewhere(&path, whose));
        }
    }
    let annotations = path.join("/metadata/annotations");
    let queued = PROVISIONING_REQUEST.map(|key| (key, "GKE's queued provisioning"));
    let mut annotated = queued.into_iter().chain([(SLICE_TOPOLOGY, "the controller of slices")]);
    if let Some((key, whose)) = annotated.find(|(key, _)| annotation(pod, key).is_some()) {
        return Err(elsewhere(&annotations.key(key), whose));
    }
    if is_for_slice_scheduler(pod) {
        return Err(on_a_slice());
    }
    match tpu.bounds() {
        Bounds::Slice => Err(elsewhere(&path.join("/spec/affinity/nodeAffinity"), "a Slice")),
        Bounds::Kueue => {
            let problem = "Kueue's topology-aware scheduling places the pod, on nodes that exist.";
            Err(NoPool::Elsewhere(OTHER_PROVISIONER.error(&annotations, problem).with_fix(
                "For a node pool of its own, use a flavor without topologyName, and no \
                 annotation that asks for a topology.",
            )))
        }
        _ => Ok(tpu),
    }
}
