//! The slot that a new pod's own labels give it.

use slicegate_kit::Finding;
use slicegate_kit::object::label as text_label;
use slicegate_tpu::codes::HOST_COUNT;
use slicegate_tpu::env::{self, PLUGIN_ADDRESS};
use slicegate_tpu::keys::{HOST, RAY_HOST_INDEX, RAY_REPLICA_INDEX, SLICE};
use slicegate_tpu::{count, names};

use super::choice::{Choice, Slot, SlotSource};
use crate::codes::RAY_LABELS;
use crate::worker::{RayWorker, label, labels_path};

/// KubeRay repeats indices on purpose, and one denial costs it the slice, so a repeat is no fault.
pub fn from_kuberay(worker: &RayWorker) -> Result<Option<Choice>, Finding> {
    let host = if worker.hosts > 1 { index_label(worker, RAY_HOST_INDEX)? } else { Some(0) };
    let (Some(replica), Some(host)) = (index_label(worker, RAY_REPLICA_INDEX)?, host) else {
        return Ok(None);
    };
    let mut choice = Choice::new(Slot { replica, host }, SlotSource::KubeRay);
    if host >= worker.hosts {
        let path = labels_path().key(RAY_HOST_INDEX);
        let problem =
            format!("{path} is {host}, but the slice has only {}.", count(worker.hosts, "host"));
        let fix = format!("Set the group's numOfHosts to {}.", worker.hosts);
        choice.warnings.push(HOST_COUNT.warning(&path, problem).with_fix(fix));
    }
    Ok(Some(choice))
}

fn index_label(worker: &RayWorker, key: &str) -> Result<Option<u32>, Finding> {
    let Some(text) = label(worker.pod, key)? else { return Ok(None) };
    text.parse().map(Some).map_err(|_| {
        let path = labels_path().key(key);
        RAY_LABELS
            .error(&path, format!("{path} is {text:?}, which is not an index from 0."))
            .with_fix("Remove the label from the template: KubeRay sets it.")
    })
}

/// The labels alone are not enough: a template may have copied them from a live pod.
pub fn from_earlier_pass(worker: &RayWorker) -> Option<Slot> {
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
