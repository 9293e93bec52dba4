//! Chooses the pod's slot. A cache may propose one, but only the API server confirms it.

mod confirm;
mod fence;
mod listed;
mod roster;

use slicegate_kit::context::ContextError;
use slicegate_kit::object::label as text_label;
use slicegate_kit::{Context, FieldPath, Finding};
use slicegate_tpu::env::{self, PLUGIN_ADDRESS};
use slicegate_tpu::keys::{HOST, RAY_HOST_INDEX, RAY_NODE_TYPE, RAY_REPLICA_INDEX, SLICE};
use slicegate_tpu::{count, names};

use crate::Lookup;
use crate::worker::{Worker, label, labels_path};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Slot {
    pub replica: u32,
    pub host: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    KubeRay,
    /// The pod already carries this policy's result.
    EarlierPass,
    Lookup,
}

pub struct Choice {
    pub slot: Slot,
    pub source: Source,
    /// The name that fences the slot.
    pub pod_name: Option<String>,
    pub warnings: Vec<Finding>,
    /// How often a slot that the cache proposed turned out to be held.
    pub found_taken: u32,
}

impl Choice {
    fn new(slot: Slot, source: Source) -> Self {
        Self { slot, source, pod_name: None, warnings: Vec::new(), found_taken: 0 }
    }
}

pub fn choose(
    worker: &Worker,
    lookup: Option<Lookup>,
    context: &dyn Context,
) -> Result<Choice, Finding> {
    if let Some(choice) = from_kuberay(worker)? {
        return Ok(choice);
    }
    if let Some(slot) = from_earlier_pass(worker) {
        return Ok(Choice::new(slot, Source::EarlierPass));
    }
    match lookup {
        Some(Lookup::Confirm) => confirm::choose(worker, context),
        None if context.lists_uncached() => confirm::choose(worker, context),
        Some(Lookup::Fence) | None => fence::choose(worker, context),
    }
}

/// KubeRay repeats indices on purpose, and one denial costs it the slice, so nothing is looked up.
fn from_kuberay(worker: &Worker) -> Result<Option<Choice>, Finding> {
    if text_label(worker.pod, RAY_NODE_TYPE) == Some("head") {
        return Ok(Some(Choice::new(Slot::default(), Source::KubeRay)));
    }
    let host = if worker.hosts > 1 { index_label(worker, RAY_HOST_INDEX)? } else { Some(0) };
    let (Some(replica), Some(host)) = (index_label(worker, RAY_REPLICA_INDEX)?, host) else {
        return Ok(None);
    };
    let mut choice = Choice::new(Slot { replica, host }, Source::KubeRay);
    if host >= worker.hosts {
        let path = labels_path().key(RAY_HOST_INDEX);
        let problem =
            format!("{path} is {host}, but the slice has only {}.", count(worker.hosts, "host"));
        let fix = format!("Set the group's numOfHosts to {}.", worker.hosts);
        choice.warnings.push(Finding::warning(&path, problem).with_fix(fix));
    }
    Ok(Some(choice))
}

fn index_label(worker: &Worker, key: &str) -> Result<Option<u32>, Finding> {
    let Some(text) = label(worker.pod, key)? else { return Ok(None) };
    text.parse().map(Some).map_err(|_| {
        let path = labels_path().key(key);
        Finding::error(&path, format!("{path} is {text:?}, which is not an index from 0."))
            .with_fix("Remove the label from the template: KubeRay sets it.")
    })
}

/// The labels alone are not enough: a template may have copied them from a live pod.
fn from_earlier_pass(worker: &Worker) -> Option<Slot> {
    let slice = text_label(worker.pod, SLICE)?;
    let slot = Slot {
        replica: names::last_index(slice)?,
        host: text_label(worker.pod, HOST)?.parse().ok()?,
    };
    let has_address = worker.hosts == 1
        || worker.pod["spec"]["hostname"] == names::hostname(worker.group, slot.replica, slot.host);
    let has_env = worker
        .tpu
        .containers
        .iter()
        .all(|each| env::is_set(worker.tpu.env(each), PLUGIN_ADDRESS, 0));
    let fits = slice == names::slice(worker.group, slot.replica) && slot.host < worker.hosts;
    (fits && has_address && has_env).then_some(slot)
}

/// The denial for a read that failed. A guessed slot could be held twice.
pub fn unreadable(worker: &Worker, verb: &str, resource: &str, error: &ContextError) -> Finding {
    let fix = match error.is_refusal() {
        true => format!(
            "Allow the webhook to {verb} {resource}, in its role and in contextAwareResources."
        ),
        false => "KubeRay will try again; if this lasts, check the API server.".into(),
    };
    let problem = format!(
        "The pod cannot be given a slot, because the policy could not {verb} {resource} in namespace {:?}: {error}.",
        worker.namespace
    );
    Finding::error(&FieldPath::default(), problem).with_fix(fix)
}
