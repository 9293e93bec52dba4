//! A KubeRay that starts to set index labels counts from 0 again, past the pods that it has.

use slicegate_kit::context::ContextError;
use slicegate_kit::{Context, FieldPath, Finding};
use slicegate_tpu::names;

use super::choice::{Choice, Slot};
use super::confirm::{MAX_UNSEEN_PODS, Reader};
use super::held::HeldSlots;
use super::labelled::from_earlier_pass;
use super::listed::{Query, group_selector};
use crate::codes::READ_FAILED;
use crate::worker::RayWorker;

/// Moves a single-host pod off KubeRay's index if an older pod has that, or one that was moved.
pub fn avoid_older_pods(worker: &RayWorker, own: Choice, context: &dyn Context) -> Choice {
    let (replica, group) = (own.slot.replica, group_selector(worker, context));
    let cached = match HeldSlots::list(worker, context, Query::cached(&group)) {
        Ok(cached) if cached.has_unindexed() => cached,
        Ok(_) => return own,
        Err(error) => return Choice { warnings: vec![unchecked(worker, replica, &error)], ..own },
    };
    // KubeRay makes pods faster than the cache sees where the last one was moved to.
    let fresh = context.lists_uncached().then(|| {
        let unused = cached.runs.unused().take(MAX_UNSEEN_PODS as usize);
        let replicas: Vec<u32> = unused.chain([replica]).collect();
        Reader { worker, context, cached: &cached }.read_slices(&replicas).ok()
    });
    let fresh = fresh.flatten();
    let latest = fresh.as_ref().unwrap_or(&cached);
    if !latest.is_unindexed(replica) {
        return own;
    }
    let free = cached.runs.unused().find(|replica| !latest.runs.is_used(*replica));
    let moved = from_earlier_pass(worker).or(free.map(|replica| Slot { replica, host: 0 }));
    Choice { slot: moved.unwrap_or(own.slot), ..own }
}

fn unchecked(worker: &RayWorker, replica: u32, error: &ContextError) -> Finding {
    let problem = format!(
        "The policy could not list pods in namespace {:?}, so it did not check that no older pod is slice {} too: {error}.",
        worker.namespace,
        names::slice(worker.group, replica)
    );
    READ_FAILED
        .warning(&FieldPath::default(), problem)
        .with_fix("If the group has pods from before KubeRay 1.6, run slicegate doctor --live.")
}
